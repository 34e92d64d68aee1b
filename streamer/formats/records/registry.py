"""A client of Schema Registry's REST API, which Confluent defined and other registries serve too.

Only the registry's own word that it has no such schema makes a record bad. Any other failure is
`Unavailable`, so that the record is read again later.
"""

import re
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import orjson

from streamer.errors import BadInput, BadSettings, Unavailable
from streamer.settings.input import InputSettings
from streamer.settings.secrets import read_secret

MAX_SCHEMA_BYTES = 4_000_000
"""Of a schema, with all that it refers to."""
_MAX_REFERENCES = 100
_TIMEOUT_SECONDS = 5
# "Subject", "version" and "schema not found". A plain 404 comes from a wrong address or a proxy.
_NOT_FOUND = (40401, 40402, 40403)
# A registry's own text of a Protobuf schema may hold `option map_entry`, which protoc refuses.
_SERIALIZED = {"format": "serialized"}
_CONTEXT = re.compile(r":\.[^:]*:")


@dataclass(frozen=True, slots=True)
class Schema:
    kind: str
    """`AVRO`, `PROTOBUF` or `JSON`."""
    text: str
    references: tuple[tuple[str, str], ...] = ()
    """The name and text of each schema that it needs, each after those that it needs in turn."""


class Registry:
    def __init__(self, settings: InputSettings) -> None:
        self._url = (settings.registry_url or "").rstrip("/")
        self._failure: Unavailable | None = None
        self._retry_at = 0.0
        try:
            self._authorization = _authorization(settings)
            self._tls = ssl.create_default_context(cafile=settings.registry_ca_file)
            # Python 3.13 also demands RFC 5280's extensions, which many private authorities omit.
            # Signatures, dates and names are checked on every version.
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if settings.registry_certificate_file:
                files = (settings.registry_certificate_file, settings.registry_key_file)
                self._tls.load_cert_chain(*files, password="")
        except (OSError, ValueError) as error:
            detail = f"Cannot read a file of the input.registry_* settings: {error}"
            raise BadSettings("bad_setting", detail) from None

    def schema(self, id: int | str, topic: str) -> Schema:
        """By its GUID, or by its number. Each context has its own numbers, so give the topic."""
        path = f"/schemas/{'ids' if isinstance(id, int) else 'guids'}/{id}"
        query = {"subject": f"{topic}-value"} if topic and isinstance(id, int) else {}
        root = self._get(path, **query)
        if isinstance(root, dict) and root.get("schemaType") == "PROTOBUF":
            root = self._get(path, **query, **_SERIALIZED)
        if root is None:
            raise BadInput("unknown_schema", f"The registry has no schema {id}.")
        try:
            text = root["schema"]
            kind = root.get("schemaType") or "AVRO"
            references = () if kind == "JSON" else tuple(self._references(root, {}, len(text)))
        except (LookupError, TypeError, AttributeError):
            raise self._unavailable("its reply is not a schema") from None
        return Schema(kind, text, references)

    def check(self) -> None:
        """Raises `Unavailable` unless a registry answers here, to these credentials."""
        self._get("/subjects", limit="1")

    def _references(
        self, schema: Any, sizes: dict[str, int], own: int
    ) -> Iterator[tuple[str, str]]:
        for reference in schema.get("references") or ():
            name, subject = reference["name"], reference["subject"]
            if name in sizes:
                continue
            # A schema stays in use after the version that it refers to has been soft-deleted.
            query = {"deleted": "true"} | (
                _SERIALIZED if schema.get("schemaType") == "PROTOBUF" else {}
            )
            # A reference that names no context lies in that of the schema that has it.
            context = _CONTEXT.match(schema.get("subject") or "")
            subject = context[0] + subject if context and not _CONTEXT.match(subject) else subject
            path = f"/subjects/{quote(subject, safe='')}/versions/{reference['version']:d}"
            found = self._get(path, **query)
            if found is None:
                raise BadInput("unknown_schema", f"The registry lacks the reference {name}.")
            sizes[name] = len(found["schema"])
            if len(sizes) > _MAX_REFERENCES or own + sum(sizes.values()) > MAX_SCHEMA_BYTES:
                raise _too_large()
            yield from self._references(found, sizes, own)
            yield name, found["schema"]

    def _get(self, path: str, **query: str) -> Any:
        """The reply's JSON, or None if the registry does not have it."""
        if self._failure and time.monotonic() < self._retry_at:
            raise Unavailable(self._failure.reason, self._failure.detail)
        began = time.monotonic()
        try:
            return self._request(f"{path}?{urlencode(query)}" if query else path)
        except Unavailable as error:
            # A registry that hangs then takes at most a third of the caller's time.
            waited = time.monotonic() - began
            self._failure, self._retry_at = error, time.monotonic() + max(0.5, 2 * waited)
            raise

    def _request(self, path: str) -> Any:
        request = Request(self._url + path, headers={"Accept": "application/json, */*"})
        if self._authorization:
            # So that a redirect to another host does not carry the password there.
            request.add_unredirected_header("Authorization", self._authorization)
        try:
            try:
                response = urlopen(request, timeout=_TIMEOUT_SECONDS, context=self._tls)
            except HTTPError as error:
                response = error
            with response:
                status, body = response.status, response.read(MAX_SCHEMA_BYTES + 1)
        except (OSError, HTTPException) as error:
            raise self._unavailable(str(getattr(error, "reason", error))) from None
        if status == 200 and len(body) > MAX_SCHEMA_BYTES:
            raise _too_large()
        try:
            reply = orjson.loads(body)
        except ValueError:
            reply = None
        if status == 404 and isinstance(reply, dict) and reply.get("error_code") in _NOT_FOUND:
            return None
        if status in (401, 403):
            raise self._unavailable(f"HTTP {status}; see input.registry_username and its rights")
        if status != 200 or reply is None:
            raise self._unavailable(f"HTTP {status} is not a registry's reply")
        return reply

    def _unavailable(self, cause: str) -> Unavailable:
        detail = f"The Schema Registry at {self._url} cannot be used: {cause}."
        return Unavailable("registry_unavailable", detail)


def _authorization(settings: InputSettings) -> str | None:
    password = read_secret(settings.registry_password, settings.registry_password_file)
    if password is None:
        return None
    return "Basic " + b64encode(f"{settings.registry_username}:{password}".encode()).decode()


def _too_large() -> BadInput:
    limits = f"{MAX_SCHEMA_BYTES:,} bytes or {_MAX_REFERENCES} references"
    return BadInput("bad_schema", f"The schema is over {limits}.")
