"""The documents that one search looks at, and their vectors."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from streamer.induction.examples.feed_sample import draw_sample, shortened
from streamer.induction.examples.working_set import stable_hash
from streamer.settings import Settings
from streamer.text import encoder
from streamer.values.document import Document

MAX_DOCUMENTS = 20_000


@dataclass(frozen=True)
class Sample:
    documents: Sequence[Document]
    total: int
    """How many they were drawn from."""
    complete_since: float = -math.inf
    """Every document after this time is in it."""


def take_sample(documents: Iterable[Document], size: int = MAX_DOCUMENTS) -> Sample:
    """Half are the latest, where a small new subject must not be thinned, and half are random."""
    latest: list[tuple[float, int, Document]] = []
    total = 0

    def older() -> Iterable[Document]:
        nonlocal total
        for total, document in enumerate(documents, 1):
            heapq.heappush(latest, (time_of(document), total, shortened(document)))
            if len(latest) > size // 2:
                yield heapq.heappop(latest)[2]

    kept = [*draw_sample(older(), size // 2), *(entry[2] for entry in latest)]
    return Sample(kept, total, latest[0][0]) if total > size else Sample(kept, len(kept))


def time_of(document: Document) -> float:
    """Cut to whole milliseconds, or as a float the end of the year 9999 would round past it."""
    return -math.inf if document.time is None else document.time // 1000 * 1000


class Vectors:
    """The sentence encoder's, if it is installed. Those of the last call are kept for the next."""

    def __init__(self, settings: Settings, budget: int | None = None) -> None:
        """With a `budget`, a call encodes only that many texts, and gives None if more are new."""
        self._model, self._is_english = settings.teacher.encoder, settings.input.is_english
        self._budget = budget
        self._known: dict[int, NDArray[np.float32]] = {}

    def of(self, documents: Sequence[Document]) -> NDArray[np.float32] | None:
        texts = [f"{d.title}\n{d.text}".strip() for d in documents]
        if self._model in ("", "none") or not encoder.is_installed() or not self._can_read(texts):
            return None
        keyed = {stable_hash(text): text for text in texts}
        known = self._known = {key: self._known[key] for key in keyed if key in self._known}
        if new := list(islice((key for key in keyed if key not in known), self._budget)):
            encoded = encoder.load_encoder(self._model).encode(keyed[key] for key in new)
            known.update(zip(new, encoded, strict=True))
        if len(known) < len(keyed):
            return None
        return np.array([known[stable_hash(text)] for text in texts])

    def _can_read(self, texts: list[str]) -> bool:
        """The default encoder knows only English, and elsewhere does worse than words alone."""
        latin = sum(len(text.encode("ascii", "ignore")) for text in texts) / sum(map(len, texts))
        return self._model != encoder.DEFAULT_MODEL or (self._is_english and latin > 0.8)
