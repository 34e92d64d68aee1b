"""The sample of the feed that the teacher labels."""

import math
from collections.abc import Iterable, KeysView, Mapping
from typing import Any

from streamer.engine.context import Context
from streamer.errors import BadState
from streamer.induction.examples.feed_sample import Reservoir, day_of, priority, shortened
from streamer.induction.teacher.conditions import MIN_SAMPLE
from streamer.scoring.answered import text_key
from streamer.values.document import Document

_VERSION = 1


def read_sampled(stored: dict[str, Any]) -> Document:
    if stored["version"] > _VERSION:
        raise BadState("newer_state", "The feed's sample is from a newer version of streamer.")
    id, text, title, moment, named, cleaned = stored["document"]
    return Document(id, text, title, moment, tuple(map(tuple, named)), cleaned)


class Sample:
    def __init__(self, context: Context, added: int) -> None:
        settings = context.settings.teacher
        self.added = added
        """How many documents have entered since the profiles were last due for teaching."""
        self.reservoir = Reservoir(settings.sample_size if settings.enabled else 0)
        self._context = context
        self._text_keys: dict[str, str] = {}
        self.seconds: float | None = None
        """How long a document of the feed may stay, where its owner has set a retention."""
        self._sent_at: dict[str, float] = {}
        self._oldest = math.inf
        """No later than any of those."""
        # The bound may be lower than when the sample was stored.
        for _, stored in context.journal.stored("sample"):
            document, rank = read_sampled(stored), stored["priority"]
            self._keep(document, rank, stored.get("sent_at", day_of(document.id, rank)))

    def __len__(self) -> int:
        return len(self._text_keys)

    @property
    def is_enough(self) -> bool:
        return len(self) >= MIN_SAMPLE

    @property
    def ids(self) -> KeysView[str]:
        return self._text_keys.keys()

    def get(self, id: str) -> Document | None:
        return read_sampled(self._context.journal.get("sample", id)) if id in self.ids else None

    def text_keys(self) -> Mapping[str, str]:
        """By id."""
        return self._text_keys

    def priority_of(self, document: Document, seconds: float) -> float | None:
        """Of a document that came at this time. None unless it is drawn."""
        rank = priority(document.id, min(seconds, self._context.now))
        is_drawn = (document.text or document.title) and self.reservoir.would_keep(
            document.id, rank
        )
        return rank if is_drawn else None

    def add(self, document: Document, rank: float, sent_at: float | None) -> None:
        """`sent_at` is None for a document of a file, which no retention concerns."""
        if sent_at is not None and sent_at < self._cutoff:
            return
        d = shortened(document)
        content = d.id, d.text, d.title, d.time, d.fields, d.cleaned
        stored = {"version": _VERSION, "priority": rank, "document": content, "sent_at": sent_at}
        self._context.journal.put("sample", d.id, stored)
        self._keep(d, rank, sent_at)
        self.added += 1

    def forget(self, ids: Iterable[str], documents: Iterable[Document]) -> bool:
        """Remove documents, and their copies under other ids. Says whether there was any."""
        keys = {*map(self._text_keys.get, ids), *(text_key(shortened(d)) for d in documents)}
        return self._remove([copy for copy, key in self._text_keys.items() if key in keys])

    def expire(self) -> None:
        if self._oldest < (cutoff := self._cutoff):
            self._remove([id for id, sent_at in self._sent_at.items() if sent_at < cutoff])
            self._oldest = min(self._sent_at.values(), default=math.inf)

    @property
    def _cutoff(self) -> float:
        return -math.inf if self.seconds is None else self._context.now - self.seconds

    def _remove(self, ids: list[str]) -> bool:
        self.reservoir.remove(ids)
        for id in ids:
            self._drop(id)
        return bool(ids)

    def _keep(self, document: Document, rank: float, sent_at: float | None) -> None:
        self._text_keys[document.id] = text_key(document)
        if sent_at is not None:
            self._sent_at[document.id] = sent_at
            self._oldest = min(self._oldest, sent_at)
        if (left_out := self.reservoir.offer(document.id, rank)) is not None:
            self._drop(left_out)

    def _drop(self, id: str) -> None:
        del self._text_keys[id]
        self._sent_at.pop(id, None)
        self._context.journal.delete("sample", id)
