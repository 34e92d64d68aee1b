"""Records by kind and name: what the engine reads, and the changes that it asks to have stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile
from typing import Any, Protocol

import orjson

from streamer.protocol.table import Key

Changes = dict[Key, bytes | None]
"""Each record's new JSON, or None where it is deleted."""


class Storage(Protocol):
    """The records so far. Each write gives a record the next number of one revision counter."""

    def get(self, kind: str, name: str) -> bytes | None: ...

    def names(self, kind: str) -> Iterable[str]: ...

    def items(self, kind: str, after: int = 0) -> Iterable[tuple[int, str, bytes]]:
        """The revision, name and JSON of the records written after a revision, oldest first."""

    def unchanging(self) -> AbstractContextManager[None]:
        """Reads within it see no write that comes meanwhile."""


class MemoryStorage:
    def __init__(self) -> None:
        self._kinds: defaultdict[str, dict[str, tuple[int, str, bytes]]] = defaultdict(dict)
        self._revision = 0

    def get(self, kind: str, name: str) -> bytes | None:
        found = self._kinds[kind].get(name)
        return found[2] if found else None

    def names(self, kind: str) -> list[str]:
        return list(self._kinds[kind])

    def items(self, kind: str, after: int = 0) -> list[tuple[int, str, bytes]]:
        newest_first = reversed(self._kinds[kind].values())
        return list(takewhile(lambda item: item[0] > after, newest_first))[::-1]

    def unchanging(self) -> AbstractContextManager[None]:
        return nullcontext()

    def all(self) -> Changes:
        kinds = self._kinds.items()
        return {(kind, name): value for kind, items in kinds for _, name, value in items.values()}

    def write(self, changes: Changes) -> None:
        for (kind, name), value in changes.items():
            self._kinds[kind].pop(name, None)
            if value is not None:
                self._revision += 1
                self._kinds[kind][name] = self._revision, name, value


class Journal:
    """The stored records, under the changes that have not been handed out yet."""

    def __init__(self, storage: Storage) -> None:
        self.changes: Changes = {}
        self._storage = storage

    def get(self, kind: str, name: str = "") -> Any:
        key = kind, name
        value = self.changes[key] if key in self.changes else self._storage.get(*key)
        return value and orjson.loads(value)

    def stored(self, kind: str) -> Iterator[tuple[str, Any]]:
        """The names and values of a kind, for restoring. It leaves out the changes."""
        return ((name, orjson.loads(value)) for _, name, value in self._storage.items(kind))

    def stored_names(self, kind: str) -> Iterable[str]:
        return self._storage.names(kind)

    def put(self, kind: str, name: str, value: Any) -> None:
        self.changes[kind, name] = orjson.dumps(value)

    def delete(self, kind: str, name: str) -> None:
        self.changes[kind, name] = None
