"""Records as the rows that hold them.

A row holds a block of records, because the sqlite3 module gives up the interpreter's lock at every
row, and getting it back from a busy thread takes milliseconds.
"""

import struct
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from streamer.values.records import Headers, Message, Record

BLOCK_BYTES = 128 * 1024
BLOCK_RECORDS = 256
ROW_BYTES = 48
"""About what SQLite adds to a row."""
ERASED = (("streamer-erased", b""),)


class Block(NamedTuple):
    """Offsets `first` to `last`. Only state, one record to a block, fills `key`.

    Elsewhere `tombstone` says that some of the records were erased.
    """

    last: int
    first: int
    timestamp: int
    key: bytes | None
    tombstone: bool
    checksum: int
    data: bytes

    def is_intact(self) -> bool:
        try:
            return self.checksum == _checksum(self)
        except (struct.error, TypeError):
            return False  # Damage has changed the type of a column.

    def records(self, topic: str) -> list[Record]:
        fields = iter(_unpack(self.data))
        offsets, timestamp = range(self.first, self.last + 1), self.timestamp
        return [
            Record(topic, 0, offset, timestamp, key, value, _headers(headers) if headers else ())
            for offset, key, value, headers in zip(offsets, fields, fields, fields, strict=True)
        ]


def without(block: Block, offsets: Collection[int]) -> Block:
    """An erased record keeps its offset, as a tombstone with the header `ERASED`."""
    fields = _unpack(block.data)
    for offset in offsets:
        at = 3 * (offset - block.first)
        fields[at : at + 3] = None, None, _pack_headers(ERASED)
    block = block._replace(tombstone=True, data=_pack(fields))
    return block._replace(checksum=_checksum(block))


def to_blocks(messages: Sequence[Message], first: int, timestamp: int, state: bool) -> list[Block]:
    blocks = []
    for run in ([message] for message in messages) if state else _runs(messages):
        fields: list[bytes | None] = []
        for _, key, value, headers in run:
            fields += (key, value, _pack_headers(headers) if headers else None)
        key, tombstone = (run[0].key, run[0].value is None) if state else (None, False)
        block = Block(first + len(run) - 1, first, timestamp, key, tombstone, 0, _pack(fields))
        blocks.append(block._replace(checksum=_checksum(block)))
        first += len(run)
    return blocks


def _runs(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    start = size = 0
    for end, message in enumerate(messages, 1):
        size += len(message.value or b"")
        if size >= BLOCK_BYTES or end - start == BLOCK_RECORDS or end == len(messages):
            yield messages[start:end]
            start, size = end, 0


def _checksum(block: Block) -> int:
    head = struct.pack("<4q", block.last, block.first, block.timestamp, block.tombstone)
    return zlib.crc32(block.data, zlib.crc32(head + (block.key or b"")))


def _pack(fields: Sequence[bytes | None]) -> bytes:
    """A count, each field's length (-1 for None), then the fields."""
    lengths = [-1 if field is None else len(field) for field in fields]
    head = struct.pack(f"<I{len(fields)}i", len(fields), *lengths)
    return b"".join([head, *filter(None, fields)])


def _unpack(data: bytes) -> list[bytes | None]:
    (count,) = struct.unpack_from("<I", data)
    at = 4 + 4 * count
    return [
        None if length < 0 else data[at : (at := at + length)]
        for length in struct.unpack_from(f"<{count}i", data, 4)
    ]


def _pack_headers(headers: Headers) -> bytes:
    return _pack([field for name, value in headers for field in (name.encode(), value)])


@lru_cache(maxsize=16)
def _headers(data: bytes) -> Headers:
    """Cached, since the records of one batch mostly have the same headers."""
    fields = (field or b"" for field in _unpack(data))
    return tuple((name.decode(), value) for name, value in zip(fields, fields, strict=True))
