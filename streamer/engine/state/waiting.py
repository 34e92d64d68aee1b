"""Labels that name a document which the learner has not seen."""

import base64
from collections.abc import Callable, Iterable, KeysView
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from streamer.engine.storage import Journal
from streamer.formats.records.headers import BATCH, header
from streamer.labels.history import LabelEvent
from streamer.values.records import Record

_EXPIRED_PER_STEP = 10_000


def batch_of(record: Record) -> str | None:
    """The batch under which the sender wants to hear of this label's outcome."""
    batch = header(record.headers, BATCH)
    return batch[:64].decode(errors="replace") if batch else None


@dataclass(frozen=True, slots=True)
class ReceivedLabel:
    """A label with its record, which a dead letter would need."""

    id: str
    event: LabelEvent
    record: Record
    since: float
    """When it was read, in seconds since the epoch."""
    key: str = ""
    """The name of its record, while it waits."""

    def to_json(self) -> dict[str, Any]:
        record = self.record
        return {
            "id": self.id,
            "mark": tuple(self.event),
            "since": self.since,
            "source": record[:4],
            "key": _to_text(record.key),
            "value": _to_text(record.value),
            "headers": [(name, _to_text(value)) for name, value in record.headers],
        }

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> "ReceivedLabel":
        topic, partition, offset, timestamp = fields["source"]
        key, value = base64.b64decode(fields["key"]), base64.b64decode(fields["value"])
        headers = [(name, base64.b64decode(text)) for name, text in fields["headers"]]
        record = Record(topic, partition, offset, timestamp, key or None, value, headers)
        return cls(
            fields["id"], LabelEvent.from_json(fields["mark"]), record, fields["since"], name
        )


def _to_text(data: bytes | None) -> str:
    return base64.b64encode(data or b"").decode()


class _Summary(NamedTuple):
    since: float
    batch: str | None


class WaitingLabels:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._summaries: dict[str, _Summary] = {}
        """By key, oldest first."""
        self._keys_by_id: dict[str, tuple[str, ...]] = {}
        stored = (ReceivedLabel.from_json(*item) for item in journal.stored("waiting"))
        for label in sorted(stored, key=lambda label: label.since):
            self._index(label)

    def __len__(self) -> int:
        return len(self._summaries)

    @property
    def ids(self) -> KeysView[str]:
        return self._keys_by_id.keys()

    def add(self, label: ReceivedLabel) -> None:
        # Offsets start again in a topic that is made anew, so the time is part of the key.
        label = replace(label, key="/".join(map(str, label.record[:4])))
        if label.key not in self._summaries:
            self._index(label)
        self._journal.put("waiting", label.key, label.to_json())

    def remove(self, label: ReceivedLabel) -> None:
        self._journal.delete("waiting", label.key)
        del self._summaries[label.key]
        if others := tuple(key for key in self._keys_by_id.pop(label.id) if key != label.key):
            self._keys_by_id[label.id] = others

    def rewrite(
        self, labels: Iterable[ReceivedLabel], rewrite: Callable[[LabelEvent], LabelEvent | None]
    ) -> None:
        """Replace each label's event, or remove the label where None takes its place."""
        for label in labels:
            if (event := rewrite(label.event)) is None:
                self.remove(label)
            elif event != label.event:
                self._journal.put("waiting", label.key, replace(label, event=event).to_json())

    def all(self) -> list[ReceivedLabel]:
        return self._read(self._summaries)

    def of(self, id: str) -> list[ReceivedLabel]:
        return sorted(self._read(self._keys_by_id.get(id, ())), key=lambda each: each.event.stamp)

    def older_than(self, moment: float) -> list[ReceivedLabel]:
        old = takewhile(lambda key: self._summaries[key].since < moment, self._summaries)
        return self._read(islice(old, _EXPIRED_PER_STEP))

    def newest(self, count: int) -> list[ReceivedLabel]:
        return self._read(islice(reversed(self._summaries), count))

    def in_batch(self, batch: str | None) -> int:
        return sum(each.batch == batch for each in self._summaries.values()) if batch else 0

    def _read(self, keys: Iterable[str]) -> list[ReceivedLabel]:
        return [ReceivedLabel.from_json(key, self._journal.get("waiting", key)) for key in keys]

    def _index(self, label: ReceivedLabel) -> None:
        self._summaries[label.key] = _Summary(label.since, batch_of(label.record))
        self._keys_by_id[label.id] = (*self._keys_by_id.get(label.id, ()), label.key)
