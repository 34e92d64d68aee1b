"""Settings of how records are read."""

from pathlib import Path
from typing import Literal, Self

import Stemmer
from pydantic import Field, PositiveInt, SecretStr, field_validator, model_validator

from streamer.settings.paths import NamedPathList, TextPath
from streamer.settings.section import Section

CleaningStep = Literal["html", "replies", "quotes", "signature"]


class InputSettings(Section):
    """How documents and labels are read."""

    format: Literal["json", "text", "avro", "protobuf"] = "json"
    """Of documents: `json`, plain UTF-8 `text`, or `avro` or `protobuf`, which need `schema_file`
    or `registry_url`."""
    id_field: str = Field(default="id", min_length=1)
    """The [path](records.md#paths) of a document's id, such as `ticket.id`."""
    text_field: TextPath = "text"
    """The path of its text, or a list of paths to join."""
    title_field: TextPath = "title"
    """The path of its title."""
    time_field: str | None = Field(default=None, min_length=1)
    """The path of its time: ISO 8601 (UTC by default) or Unix time."""
    time_format: str | None = None
    """The `strptime` pattern of times in any other form, such as `%d/%m/%Y %H:%M`."""
    fields: NamedPathList = ()
    """Fields that rules may test, such as `["plan", "tag = labels[*].name"]`."""
    clean: tuple[CleaningStep, ...] = ("html", "replies")
    """What to [remove](records.md#cleaning): `html`, `replies`, `quotes`, `signature`."""
    language: str = "english"
    """The Snowball stemmer and stop words by which profiles read text, such as `german`, or `none`.
    A change rebuilds the profiles."""
    id_from_key: bool = False
    """Give a document with no id its record's key, instead of a hash of its content."""
    max_record_bytes: PositiveInt = 1_000_000
    """The largest document or label."""
    max_json_depth: int = Field(default=64, ge=2, le=1000)
    """How deeply a record's objects and arrays may nest."""
    max_id_length: int = Field(default=1024, ge=32)
    """The longest document id."""
    max_name_length: PositiveInt = 1024
    """The longest name of a profile or an author."""
    schema_file: Path | None = None
    """An Avro schema, a .proto file or a Protobuf descriptor set, where there is no registry."""
    message_type: str | None = None
    """The Protobuf message, where `schema_file` has several."""
    registry_url: str | None = Field(default=None, pattern=r"^https?://[^\s@,?#]+$")
    """A Schema Registry. A record that names a schema is read by it, whatever `format` says."""
    registry_username: str | None = None
    """For basic authentication: on Confluent Cloud, the API key."""
    registry_password: SecretStr | None = None
    """Its password or secret. Set it in the environment."""
    registry_password_file: Path | None = None
    """A file with that password."""
    registry_ca_file: Path | None = None
    """PEM authorities for the registry, instead of the system's."""
    registry_certificate_file: Path | None = None
    """This client's PEM certificate."""
    registry_key_file: Path | None = None
    """Its unencrypted PEM key, if in a separate file."""

    @field_validator("language")
    @classmethod
    def _has_stemmer(cls, language: str) -> str:
        if language.lower() not in (known := (*Stemmer.algorithms(), "none")):
            raise ValueError(f"it must be one of {', '.join(known)}")
        return language.lower()

    @model_validator(mode="after")
    def _schema_source_is_complete(self) -> Self:
        needs_schema = self.format in ("avro", "protobuf")
        if needs_schema and bool(self.schema_file) == bool(self.registry_url):
            raise ValueError(f"{self.format} needs either schema_file or registry_url")
        if self.schema_file and not needs_schema:
            raise ValueError("schema_file needs the format avro or protobuf")
        passwords = bool(self.registry_password) + bool(self.registry_password_file)
        if passwords != bool(self.registry_username):
            raise ValueError("a login needs registry_username, and one password or its file")
        has_tls_files = self.registry_ca_file or self.registry_certificate_file
        if has_tls_files and not (self.registry_url or "").startswith("https:"):
            raise ValueError("certificates are given, but registry_url is not https")
        return self

    @property
    def is_english(self) -> bool:
        return self.language in ("english", "porter")

    def as_json(self) -> Self:
        """These settings with the format JSON, for documents that do not come from the topic."""
        return self.model_copy(update={"format": "json", "schema_file": None, "registry_url": None})
