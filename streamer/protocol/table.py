"""JSON values of any size, by key, in a compacted topic.

A value that outgrows a record is written as pieces under keys of their own, followed by a head
that holds their digest.
"""

import hashlib
from typing import Any, NamedTuple

import orjson

from streamer.protocol.envelope import FORMAT, damaged, decoding, unwrap, wrap
from streamer.values.records import Message, Record

Key = tuple[str, str]
"""The kind of a value, and its name within that kind."""


class Row(NamedTuple):
    """A key's new value, or None where it was deleted."""

    kind: str
    name: str
    value: Any
    offset: int | None = None


class Table:
    """Turns one topic's records into rows, and changes into messages."""

    def __init__(self, topic: str, format: int = FORMAT) -> None:
        self.topic = topic
        self._format = format
        self._piece_counts: dict[Key, int] = {}
        self._pieces: dict[Key, dict[int, bytes]] = {}
        self._broken: set[Key] = set()
        self._changes: dict[Key, bytes | None] = {}

    def read(self, record: Record) -> Row | None:
        """The row that this record completes, if any."""
        with decoding(self.topic, record.offset):
            kind, name, *piece = orjson.loads(record.key or b"")
            key = (kind, name)
            if piece:
                if record.value is not None:
                    self._pieces.setdefault(key, {})[piece[0]] = record.value
                return None
            pieces = self._pieces.pop(key, {})
            self._broken.discard(key)
            self._piece_counts.pop(key, None)
            if record.value is None:
                return Row(kind, name, None, record.offset)
            fields = unwrap(record.value)
            if "pieces" in fields:
                self._piece_counts[key] = fields["pieces"]
                whole = b"".join(data for _, data in sorted(pieces.items()))
                if _digest(whole) != fields["digest"]:
                    # Compaction can take an old value's pieces before its head. A newer head
                    # must then follow.
                    self._broken.add(key)
                    return None
                fields = unwrap(whole)
            return Row(kind, name, fields["value"], record.offset)

    def check_whole(self) -> None:
        """Call at the end of the topic."""
        for kind, _ in self._broken:
            raise damaged(f"pieces of a stored {kind} are missing from {self.topic}")

    def put(self, kind: str, name: str, value: Any) -> None:
        self._changes[kind, name] = wrap(format=self._format, value=value)

    def delete(self, kind: str, name: str) -> None:
        self._changes[kind, name] = None

    @property
    def changes(self) -> int:
        return len(self._changes)

    def drain(self, limit: int) -> list[Message]:
        """The changes since the last call, as messages of at most `limit` bytes each."""
        changes, self._changes = self._changes, {}
        messages = []
        for key, payload in changes.items():
            messages += self._write(key, payload, limit)
        return messages

    def _write(self, key: Key, payload: bytes | None, limit: int) -> list[Message]:
        head_key = orjson.dumps(key)
        room = limit - len(head_key) - 16
        stale = self._piece_counts.pop(key, 0)
        pieces: list[bytes | None] = []
        if payload is not None and len(payload) > room:
            pieces = [payload[start : start + room] for start in range(0, len(payload), room)]
            self._piece_counts[key] = len(pieces)
            payload = wrap(format=self._format, pieces=len(pieces), digest=_digest(payload))
        pieces += [None] * (stale - len(pieces))
        return [
            *(Message(self.topic, orjson.dumps((*key, n)), data) for n, data in enumerate(pieces)),
            Message(self.topic, head_key, payload),
        ]


def _digest(payload: bytes) -> str:
    return hashlib.blake2b(payload, digest_size=16).hexdigest()
