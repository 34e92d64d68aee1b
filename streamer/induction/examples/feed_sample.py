"""Which documents of the feed are kept for the teacher: a bounded sample that slowly renews.

It is forward-decay priority sampling. Each document has a priority, from its id and the day on
which it came, and those with the highest are kept. So reading a document again changes nothing.
"""

import heapq
import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from streamer.errors import BadInput
from streamer.induction.examples.working_set import stable_hash
from streamer.settings.teacher import TeacherSettings
from streamer.values.document import Document

MAX_CHARACTERS = 4000
"""Of a longer title or text, the start is kept."""
_DECAY_DAYS = 30
"""A document that came this much later is e times as likely to be kept."""
_DAY = 86_400


def priority(id: str, seconds: float) -> float:
    # The hash is salted: induction samples by the id's own hash, which must stay unbiased.
    uniform = (stable_hash(f"{id} sampled") + 1) / 2**64
    return seconds // _DAY / _DECAY_DAYS - math.log(uniform)


def day_of(id: str, rank: float) -> float:
    """The start of the day on which a document came, from its priority."""
    return round((rank - priority(id, 0)) * _DECAY_DAYS) * _DAY


def require_teacher(settings: TeacherSettings) -> None:
    if not settings.enabled:
        detail = "Unlabelled documents are of no use while teacher.enabled is false."
        raise BadInput("teacher_off", detail)


def shortened(document: Document) -> Document:
    title, text = document.title[:MAX_CHARACTERS], document.text[:MAX_CHARACTERS]
    return replace(document, title=title, text=text)


def draw_sample(documents: Iterable[Document], size: int) -> list[Document]:
    """The sample of documents that all came at one time, in bounded memory."""
    reservoir = Reservoir(size)
    kept: dict[str | None, Document] = {}
    for document in documents:
        rank = priority(document.id, 0)
        if (document.text or document.title) and reservoir.would_keep(document.id, rank):
            kept[document.id] = shortened(document)
            kept.pop(reservoir.offer(document.id, rank), None)
    return list(kept.values())


class Reservoir:
    """The ids with the highest priorities."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.priorities: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []

    def would_keep(self, id: str, priority: float) -> bool:
        if len(self._heap) < self._size:
            return id not in self.priorities
        return bool(self._heap) and (priority, id) > self._heap[0] and id not in self.priorities

    def offer(self, id: str, priority: float) -> str | None:
        """Returns the id that is left out: this one, one that it displaces, or None."""
        if id in self.priorities:
            return None
        self.priorities[id] = priority
        if len(self.priorities) <= self._size:
            heapq.heappush(self._heap, (priority, id))
            return None
        _, dropped = heapq.heappushpop(self._heap, (priority, id))
        del self.priorities[dropped]
        return dropped

    def remove(self, ids: Collection[str]) -> None:
        if ids:
            for id in ids:
                del self.priorities[id]
            self._heap = sorted((priority, id) for id, priority in self.priorities.items())
