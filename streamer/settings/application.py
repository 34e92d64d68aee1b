"""The top-level settings, which hold every section."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from streamer.settings.abbreviations import AbbreviationSettings
from streamer.settings.http import HttpSettings
from streamer.settings.input import InputSettings
from streamer.settings.log import EmbeddedSettings, KafkaSettings
from streamer.settings.output import TOPIC_NAME, OutputSettings, TopicName
from streamer.settings.rules import RuleSettings
from streamer.settings.runtime import HaltSettings, LearnerSettings, ScorerSettings
from streamer.settings.scoring import ScoringSettings
from streamer.settings.section import Section
from streamer.settings.teacher import DEFAULT_ENCODER, TeacherSettings
from streamer.values.addresses import is_loopback, is_remote_http, split_address
from streamer.values.records import Topic

Role = Literal["all", "scorer", "learner"]


class TopicSettings(Section):
    """The topics that users write and read."""

    documents: str = Field(default="documents", pattern=TOPIC_NAME)
    """The feed."""
    more_documents: tuple[TopicName, ...] = ()
    """Further feed topics, with the same `input` settings. Kafka only."""
    labels: str = Field(default="labels", pattern=TOPIC_NAME)
    """People's answers."""
    scores: str = Field(default="scores", pattern=TOPIC_NAME)
    """One score for each document."""
    dead_letters: str = Field(default="dead-letters", pattern=TOPIC_NAME)
    """Records that could not be used."""

    @property
    def feeds(self) -> tuple[str, ...]:
        """Every topic of documents. `send` writes to the first."""
        return (self.documents, *self.more_documents)


class Settings(Section):
    """Where the log is, and what this process does."""

    application_id: str = Field(default="streamer", pattern=TOPIC_NAME)
    """The prefix of the daemon's own topics, consumer groups and transactional id."""
    data_dir: Path = Path("streamer-data")
    """The folder of the embedded log."""
    brokers: str | None = None
    """Kafka's `HOST:PORT,...`. Without it, the embedded log is used."""
    role: Role = "all"
    """`all`, or on Kafka only the `scorer` or the `learner`."""
    listen: str = "127.0.0.1:8400"
    """The `HOST:PORT` of the HTTP server."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages written to standard error."""
    allow_cleartext_secrets: bool = False
    """Let a password or token go to another machine without TLS."""

    topics: TopicSettings = TopicSettings()
    input: InputSettings = InputSettings()
    output: OutputSettings = OutputSettings()
    kafka: KafkaSettings = KafkaSettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    http: HttpSettings = HttpSettings()
    scorer: ScorerSettings = ScorerSettings()
    halt: HaltSettings = HaltSettings()
    scoring: ScoringSettings = ScoringSettings()
    learner: LearnerSettings = LearnerSettings()
    rules: RuleSettings = RuleSettings()
    teacher: TeacherSettings = TeacherSettings()
    abbreviations: AbbreviationSettings = AbbreviationSettings()

    @model_validator(mode="after")
    def _topics_differ(self) -> Self:
        """Two uses of one topic could loop: scores sent to the feed would be scored for ever."""
        names = [topic.name for topic in self.all_topics()]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"each topic needs a name of its own, but {twice} is given twice")
        return self

    @model_validator(mode="after")
    def _secrets_are_encrypted(self) -> Self:
        """SCRAM proves a password without sending it, so it needs no TLS."""
        kafka, input = self.kafka, self.input
        hosts = [split_address(broker.strip())[0] for broker in (self.brokers or "").split(",")]
        exposed = {
            f"{kafka.sasl_mechanism} without kafka.tls": self.brokers
            and kafka.sasl_mechanism in ("PLAIN", "OAUTHBEARER")
            and not (kafka.tls or all(map(is_loopback, hosts))),
            "an http:// kafka.oauth_token_url": is_remote_http(kafka.oauth_token_url or ""),
            "an http:// input.registry_url": input.registry_username
            and is_remote_http(input.registry_url or ""),
            "a webhook's http:// url": any(
                is_remote_http(hook.url.get_secret_value()) for hook in self.output.webhooks
            ),
        }
        for cause, is_exposed in exposed.items():
            if is_exposed and not self.allow_cleartext_secrets:
                raise ValueError(
                    f"{cause} would send a secret in clear to another machine. Use TLS, or set "
                    "allow_cleartext_secrets = true"
                )
        return self

    @model_validator(mode="after")
    def _encoder_can_read(self) -> Self:
        encoder, is_english = self.teacher.encoder, self.input.is_english
        is_unfit = encoder in ("", "none") or (encoder == DEFAULT_ENCODER and not is_english)
        if self.scoring.semantic and is_unfit:
            raise ValueError(
                f"scoring.semantic needs a teacher.encoder that reads {self.input.language}, "
                f"and {encoder!r} does not"
            )
        return self

    @property
    def state_topic(self) -> str:
        """Examples, waiting labels, kept versions and offsets. Only the learner reads it."""
        return f"{self.application_id}.state"

    @property
    def models_topic(self) -> str:
        """Profiles and the glossary. Every replica reads all of it."""
        return f"{self.application_id}.models"

    @property
    def commands_topic(self) -> str:
        return f"{self.application_id}.commands"

    @property
    def replies_topic(self) -> str:
        return f"{self.application_id}.replies"

    @property
    def positions_topic(self) -> str:
        """How far webhooks and `tail --position` have come. It exists only once they are used."""
        return f"{self.application_id}.positions"

    def all_topics(self) -> list[Topic]:
        return [
            *(Topic(name, "input") for name in self.topics.feeds),
            Topic(self.topics.labels, "input"),
            Topic(self.topics.scores, "output"),
            *(Topic(name, "output") for name in self.output.route_topics()),
            Topic(self.topics.dead_letters, "output"),
            Topic(self.state_topic, "state"),
            Topic(self.models_topic, "state"),
            Topic(self.commands_topic, "queue"),
            Topic(self.replies_topic, "output"),
            *([Topic(self.positions_topic, "state")] if self.output.webhooks else []),
        ]
