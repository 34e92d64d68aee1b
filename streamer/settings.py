"""All settings. Flags override `STREAMER_*` variables, which override the file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from streamer.abbreviations.settings import AbbreviationSettings
from streamer.daemon.settings import HaltSettings, LearnerSettings, ScorerSettings
from streamer.errors import BadSettings
from streamer.log.interface import Topic
from streamer.log.settings import EmbeddedSettings, KafkaSettings
from streamer.messages.settings import InputSettings
from streamer.rules.settings import RuleSettings
from streamer.scoring.settings import ScoringSettings
from streamer.section import Section
from streamer.web.settings import HttpSettings

Role = Literal["all", "scorer", "learner"]
_PREFIX = "STREAMER_"
_TOPIC_NAME = r"^[A-Za-z0-9._-]{1,200}$"


class TopicSettings(Section):
    """The topics that users write and read."""

    documents: str = Field(default="documents", pattern=_TOPIC_NAME)
    """The feed."""
    labels: str = Field(default="labels", pattern=_TOPIC_NAME)
    """People's answers."""
    scores: str = Field(default="scores", pattern=_TOPIC_NAME)
    """One score for each document."""
    dead_letters: str = Field(default="dead-letters", pattern=_TOPIC_NAME)
    """Records that could not be used."""


class Settings(Section):
    """Where the log is, and what this process does."""

    application_id: str = Field(default="streamer", pattern=_TOPIC_NAME)
    """Starts the names of the daemon's own topics, its consumer groups and its transactional id."""
    data_dir: Path = Path("streamer-data")
    """The folder of the embedded log."""
    brokers: str | None = None
    """Kafka's `HOST:PORT,...`. Without it, the embedded log is used."""
    role: Role = "all"
    """`scorer` or `learner` runs only that half. The embedded log takes only `all`."""
    listen: str = "127.0.0.1:8400"
    """The `HOST:PORT` of the HTTP server."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages written to standard error."""

    topics: TopicSettings = TopicSettings()
    input: InputSettings = InputSettings()
    kafka: KafkaSettings = KafkaSettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    http: HttpSettings = HttpSettings()
    scorer: ScorerSettings = ScorerSettings()
    halt: HaltSettings = HaltSettings()
    scoring: ScoringSettings = ScoringSettings()
    learner: LearnerSettings = LearnerSettings()
    rules: RuleSettings = RuleSettings()
    abbreviations: AbbreviationSettings = AbbreviationSettings()

    @model_validator(mode="after")
    def _topics_differ(self) -> Self:
        """Scores written to the documents topic, for one, would be scored again for ever."""
        names = [topic.name for topic in self.all_topics()]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"each topic needs a name of its own, but {twice} is given twice")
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

    def all_topics(self) -> list[Topic]:
        return [
            Topic(self.topics.documents, "input"),
            Topic(self.topics.labels, "input"),
            Topic(self.topics.scores, "output"),
            Topic(self.topics.dead_letters, "output"),
            Topic(self.state_topic, "state"),
            Topic(self.models_topic, "state"),
            Topic(self.commands_topic, "queue"),
            Topic(self.replies_topic, "output"),
        ]


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Read the file, the environment and the flags. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    values: dict[str, Any] = {}
    for layer in (_read_file(config), _read_variables(), given):
        if "data_dir" in layer and layer.get("brokers"):
            raise BadSettings("bad_setting", "Give either a data directory or brokers, not both.")
        if "data_dir" in layer:
            values.pop("brokers", None)
        values = _merge(values, layer)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(map(_in_words, error.errors()))
        raise BadSettings("bad_setting", f"Bad setting. {faults}") from None


def _in_words(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"])) or "topics"
    if fault["type"] == "extra_forbidden":
        return f"{place}: there is no such setting"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def _read_file(config: Path | None) -> dict[str, Any]:
    if config is None:
        return {}
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadSettings("bad_setting", f"Cannot read {config}: {error}") from None


def _read_variables() -> dict[str, Any]:
    if not any(name.upper().startswith(_PREFIX) for name in os.environ):
        return {}
    # Imported here, since it would add a tenth of a second to every command.
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

    variables = type("Variables", (Settings, BaseSettings), {"__module__": __name__})
    source = EnvSettingsSource(
        variables, env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )
    try:
        return source()
    except SettingsError as error:
        raise BadSettings("bad_setting", f"Bad STREAMER_* variable: {error}") from None


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for name, value in over.items():
        below = merged.get(name)
        both = isinstance(below, dict) and isinstance(value, dict)
        merged[name] = _merge(under[name], value) if both else value
    return merged
