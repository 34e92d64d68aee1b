"""A document of the feed, and a batch of documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from streamer.values.times import format_time

FieldValue = str | float
Fields = tuple[tuple[str, FieldValue], ...]

_BATCH_DOCUMENTS = 512
_BATCH_CHARACTERS = 500_000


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


def small_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Runs that are small enough for their arrays to stay in the CPU's cache."""
    part: list[Document] = []
    characters = 0
    for document in documents:
        part.append(document)
        characters += len(document.text) + len(document.title)
        if len(part) == _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part
