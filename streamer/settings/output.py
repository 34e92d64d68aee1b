"""Settings of what is published for each document."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from streamer.settings.paths import NamedPathList
from streamer.settings.section import Section
from streamer.settings.webhooks import Webhook

TOPIC_NAME = r"^[A-Za-z0-9._-]{1,200}$"
TopicName = Annotated[str, Field(pattern=TOPIC_NAME)]


class Route(Section):
    """Where matching scores are sent. Only settings name topics, so a label cannot create one."""

    group: str | None = None
    """Route by this group's choice. Without it, by every profile that matches."""
    topics: dict[str, TopicName] = Field(default_factory=dict)
    """The topic of each profile."""
    other: TopicName | None = None
    """For profiles that `topics` does not name."""
    unsure: TopicName | None = None
    """For a document with no choice, or with no match."""

    @model_validator(mode="after")
    def _has_topic(self) -> Self:
        if not self.all_topics():
            raise ValueError("a route needs `topics`, `other` or `unsure`")
        return self

    def all_topics(self) -> list[str]:
        return [topic for topic in (*self.topics.values(), self.other, self.unsure) if topic]


class OutputSettings(Section):
    """What a published score carries, and where else it goes. See [Output](output.md)."""

    key: Literal["id", "original"] = "id"
    """A score's key: the document's `id`, or its record's `original` key."""
    headers: tuple[str, ...] = ()
    """The record's headers to pass on, such as `["traceparent", "x-b3-*"]`, or `["*"]` for all."""
    fields: NamedPathList = ()
    """The record's values to pass on under `record`, as paths or `NAME = PATH`."""
    record: bool = False
    """Pass on the whole record under `record`, as JSON."""
    omit: tuple[Literal["text", "rules"], ...] = ()
    """Leave out the expanded `text`, which the console needs, or the `rules` that fired."""
    routes: tuple[Route, ...] = ()
    """Further topics for the scores of some documents, as `[[output.routes]]` tables."""
    webhooks: tuple[Webhook, ...] = ()
    """Addresses to post matches and alerts to, as [`[[output.webhooks]]` tables](webhooks.md)."""

    @model_validator(mode="after")
    def _webhooks_differ(self) -> Self:
        if len({hook.name for hook in self.webhooks}) < len(self.webhooks):
            raise ValueError("each webhook needs a name of its own")
        return self

    def route_topics(self) -> list[str]:
        return list(dict.fromkeys(topic for route in self.routes for topic in route.all_topics()))
