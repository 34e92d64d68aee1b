"""The sample of the feed that the teacher labels."""

from typing import Any

from streamer.engine.context import Context
from streamer.errors import BadState
from streamer.induction.feed_sample import Reservoir, priority, shortened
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
        # The bound may be lower than when the sample was stored.
        for _, stored in context.journal.stored("sample"):
            self._keep(read_sampled(stored), stored["priority"])

    def __len__(self) -> int:
        return len(self._text_keys)

    @property
    def is_enough(self) -> bool:
        return len(self) >= MIN_SAMPLE

    def priority_of(self, document: Document, seconds: float) -> float | None:
        """Of a document that came at this time. None unless it is drawn."""
        rank = priority(document.id, min(seconds, self._context.now))
        is_drawn = (document.text or document.title) and self.reservoir.would_keep(
            document.id, rank
        )
        return rank if is_drawn else None

    def add(self, document: Document, rank: float) -> None:
        d = shortened(document)
        content = d.id, d.text, d.title, d.time, d.fields, d.cleaned
        stored = {"version": _VERSION, "priority": rank, "document": content}
        self._context.journal.put("sample", d.id, stored)
        self._keep(d, rank)
        self.added += 1

    def forget(self, id: str, document: Document | None) -> bool:
        """Remove a document, and its copies under other ids. Says whether there was any."""
        keys = self._text_keys.get(id), document and text_key(shortened(document))
        copies = [copy for copy, key in self._text_keys.items() if key in keys]
        for copy in copies:
            self.reservoir.remove(copy)
            self._drop(copy)
        return bool(copies)

    def _keep(self, document: Document, rank: float) -> None:
        self._text_keys[document.id] = text_key(document)
        if (left_out := self.reservoir.offer(document.id, rank)) is not None:
            self._drop(left_out)

    def _drop(self, id: str) -> None:
        del self._text_keys[id]
        self._context.journal.delete("sample", id)
