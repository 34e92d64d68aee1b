"""A document of the feed, and a batch of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from streamer.values.times import format_time

FieldValue = str | float
Fields = tuple[tuple[str, FieldValue], ...]


@dataclass(frozen=True, slots=True)
class Document:
    """A text with an optional title. Either may be empty."""

    id: str
    text: str
    title: str = ""
    time: int | None = None
    """The document's own time, in microseconds since the epoch."""
    fields: Fields = ()
    """Named values, such as ("plan", "enterprise"). A list gives one pair for each of its items."""
    cleaned: bool = False
    """`input.clean` has changed the text or title, and must not be applied to them again."""
    original: "Document | None" = field(default=None, compare=False, repr=False)
    """As it was before cleaning. Never stored, it finds the answers for the uncleaned text."""

    def to_json(self) -> dict[str, Any]:
        """As a document message."""
        return {"id": self.id, "title": self.title, "text": self.text, **self.attributes()}

    def attributes(self) -> dict[str, Any]:
        """Those of `time`, `fields` and `cleaned` that are set, as a message holds them."""
        attributes: dict[str, Any] = {}
        if self.time is not None:
            attributes["time"] = format_time(self.time)
        if self.fields:
            lists: dict[str, list[FieldValue]] = {}
            for name, value in self.fields:
                lists.setdefault(name, []).append(value)
            attributes["fields"] = {n: v[0] if len(v) == 1 else v for n, v in lists.items()}
        if self.cleaned:
            attributes["cleaned"] = True
        return attributes


@dataclass(frozen=True, slots=True)
class Batch:
    """Documents, each with the columns that it carries and any answer that came with it."""

    documents: Sequence[Document]
    columns: Sequence[Mapping[str, Any]] | None = None
    answers: Sequence[bool | None] | None = None
