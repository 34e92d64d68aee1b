"""What a person says about a document."""

from dataclasses import dataclass

from streamer.values.document import Document

Source = tuple[str, int, int]
"""The topic, partition and offset of a document's record."""


def source_to_json(source: Source) -> dict[str, object]:
    return dict(zip(("topic", "partition", "offset"), source, strict=True))


@dataclass(frozen=True, slots=True)
class Label:
    """One label message.

    With a `profile`, `match` answers for that profile alone, and None forgets that answer.
    Without one, `labels` is yes for those profiles and no for every other, and None forgets the
    document.
    """

    id: str
    labels: tuple[str, ...] | None = None
    profile: str | None = None
    match: bool | None = None
    document: Document | None = None
    """The labelled text, where the message carries it."""
    by: str | None = None
    at: int | None = None
    """Microseconds since the epoch."""
    sampled: bool = False
    """The document was drawn at random, so the answer counts towards estimates of quality."""
    source: Source | None = None
    """Copied from the document's score, so that the learner can fetch just that record."""
    machine: bool = False
    """A program gave it. It teaches at a lower weight, and never overrules a score."""
    audit: str | None = None
    """Copied from a review item that was drawn for an audit."""
