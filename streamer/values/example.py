"""What induction learns from."""

from dataclasses import dataclass
from typing import Literal

from streamer.values.answers import Answers
from streamer.values.document import Document


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled document."""

    document: Document
    expanded: Document
    answers: Answers
    at: int
    """When it was last labelled, in microseconds."""
    weight: float = 1.0
    """The sample weight, above 0. An example of weight 2 counts as two of weight 1."""
    source: Literal["person", "teacher"] = "person"
    of_people: Answers | None = None
    """The answers without machines' labels. None means that all are people's."""
    drawn: frozenset[str] = frozenset()
    """The profiles for which it was drawn at random."""
