"""Splits a command or a reply into records, and joins them again."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from streamer.protocol.envelope import decoding, unwrap, wrap
from streamer.values.records import Message, Record


@dataclass(frozen=True, slots=True)
class Part:
    """A slice of the JSON text of a command, or of the reply to it."""

    request: str
    index: int
    count: int
    text: str
    author: str | None = None
    """The name of the token that sent the command."""


def split(
    topic: str, request: str, json: str, limit: int, author: str | None = None
) -> list[Message]:
    # A character of JSON text takes at most four bytes inside another JSON string.
    room = (limit - 6 * len(author or "")) // 5
    starts = range(0, len(json), room)
    parts = (
        Part(request, n, len(starts), json[at : at + room], author) for n, at in enumerate(starts)
    )
    return [Message(topic, request.encode(), wrap(**asdict(part))) for part in parts]


def read_part(record: Record) -> Part:
    with decoding(record.topic, record.offset):
        fields = unwrap(record.value or b"")
        return Part(
            str(fields["request"]),
            int(fields["index"]),
            int(fields["count"]),
            str(fields["text"]),
            fields.get("author") and str(fields["author"]),
        )


def join(parts: Iterable[Part]) -> str | None:
    """The whole text, or None while a part is missing."""
    distinct = {part.index: part for part in parts}
    if not distinct or any(part.count != len(distinct) for part in distinct.values()):
        return None
    return "".join(part.text for _, part in sorted(distinct.items()))
