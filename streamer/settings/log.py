"""Settings of the two logs."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, model_validator

from streamer.settings.section import Section

Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]
Properties = dict[str, bool | int | float | str]

# The guarantees rest on these. The last three have settings of their own.
_RESERVED = re.compile(
    r"(request\.required\.)?acks|enable\.(auto\.commit|idempotence|partition\.eof)"
    r"|isolation\.level|auto\.offset\.reset|group\.(id|protocol)|transactional\.id"
    r"|max\.in\.flight.*|partition\.assignment\.strategy|allow\.auto\.create\.topics"
    r"|delivery\.report\.only\.error"
    r"|bootstrap\.servers|security\.protocol|sasl\.(plain\.)?password"
)


class KafkaSettings(Section):
    """How Kafka is reached."""

    scorer_client: Literal["kafka-python", "confluent-kafka"] = "kafka-python"
    """The scorers' client: `kafka-python`, or `confluent-kafka` from `streamer[confluent]`."""
    start: Literal["earliest", "latest"] = "earliest"
    """Where scorers with no offsets begin: `earliest` or `latest`."""
    exactly_once: bool = False
    """Write each batch and its offsets in [one transaction](kafka.md#exactly-once)."""
    transaction_size: PositiveInt = 8192
    """Replaces `scorer.batch_size` under `exactly_once`."""
    timeout_seconds: float = Field(default=15, ge=1)
    """How long a call waits for the cluster before it fails."""
    session_seconds: float = Field(default=10, ge=1, le=300)
    """The silence after which a replica loses its partitions or the lead."""
    refresh_seconds: PositiveFloat = 10
    """How soon new partitions are noticed."""
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "none"
    """The codec for writing. All are read."""
    partitioner: Literal["crc32", "murmur2"] = "crc32"
    """librdkafka's `crc32`, or Java's `murmur2`."""
    partitions: PositiveInt = 6
    """Of each input and output topic that streamer creates."""
    replication_factor: PositiveInt | None = None
    """Of created topics, and the least for state topics. By default, up to 3."""
    tls: bool = False
    """Encrypt connections, and check the brokers' certificates and names."""
    tls_ca_file: Path | None = None
    """PEM authorities for the brokers, instead of the system's."""
    tls_strict: bool = True
    """`false` drops Python 3.13's RFC 5280 checks, which many private authorities fail. Signatures,
    dates and names are still checked."""
    tls_certificate_file: Path | None = None
    """This client's PEM certificate."""
    tls_key_file: Path | None = None
    """Its PEM key."""
    tls_key_password: SecretStr | None = None
    """The key's password. Set it in the environment."""
    tls_key_password_file: Path | None = None
    """A file with that password."""
    sasl_mechanism: Mechanism | None = None
    """How to log in."""
    sasl_username: str | None = None
    """The name to log in with. For OAUTHBEARER, the client id."""
    sasl_password: SecretStr | None = None
    """The password, or for OAUTHBEARER the client secret. Set it in the environment."""
    sasl_password_file: Path | None = None
    """A file with that password."""
    oauth_token_url: str | None = Field(default=None, pattern=r"^https?://[!-~]+$")
    """For OAUTHBEARER, the issuer's token endpoint."""
    oauth_scope: str | None = None
    """The scope to ask it for."""
    oauth_extensions: dict[str, str] = Field(default={})
    """SASL extensions, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""
    aws_region: str | None = None
    """For AWS_MSK_IAM, the cluster's region. It needs the extra `streamer[aws]`."""
    properties: Properties = Field(default={}, repr=False)
    """Further options of kafka-python's clients, such as `client_rack`."""
    confluent_properties: Properties = Field(default={}, repr=False)
    """Further properties of confluent-kafka's clients, such as `"client.rack"`."""

    @model_validator(mode="after")
    def _properties_keep_the_guarantees(self) -> Self:
        for name in (*self.properties, *self.confluent_properties):
            if _RESERVED.fullmatch(name.replace("_", ".")):
                raise ValueError(f"streamer sets the client property {name} itself")
        return self

    @model_validator(mode="after")
    def _security_is_complete(self) -> Self:
        """A half-given setting would silently connect with less security than was meant."""
        if not self.tls and (self.tls_ca_file or self.tls_certificate_file):
            raise ValueError("certificates are given, but tls is not true")
        if bool(self.tls_certificate_file) != bool(self.tls_key_file):
            raise ValueError("tls_certificate_file and tls_key_file go together")
        login = (
            self.sasl_mechanism,
            self.sasl_username,
            self.sasl_password or self.sasl_password_file,
        )
        if (self.sasl_mechanism == "OAUTHBEARER") != bool(self.oauth_token_url):
            raise ValueError("the sasl_mechanism OAUTHBEARER and oauth_token_url go together")
        if self.sasl_mechanism == "AWS_MSK_IAM":
            if not (self.tls and self.aws_region) or any(login[1:]):
                raise ValueError("AWS_MSK_IAM needs tls and aws_region, and no name or password")
        elif any(login) and not all(login):
            raise ValueError(
                "a login needs sasl_mechanism, sasl_username, and sasl_password or "
                "sasl_password_file"
            )
        for secret in ("sasl_password", "tls_key_password"):
            if getattr(self, secret) and getattr(self, f"{secret}_file"):
                raise ValueError(f"give either {secret} or {secret}_file, not both")
        return self


class EmbeddedSettings(Section):
    """What the embedded log keeps."""

    retention_bytes: PositiveInt = 1_000_000_000
    """The most that a topic holds, state aside. Writes are refused before unconsumed input is
    dropped."""
    retention_seconds: PositiveFloat = 7 * 86_400
    """Older records are removed, unless they are state or inputs not yet consumed."""
    compaction_seconds: float = Field(default=30, ge=0)
    """How long replaced state stays for readers to finish."""
    max_message_bytes: int = Field(default=4_000_000, ge=1000, le=256_000_000)
    """The largest record of any topic, scores included."""
