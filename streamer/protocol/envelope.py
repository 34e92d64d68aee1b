"""The version that every record of the daemon's own topics carries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from streamer.errors import BadInput, BadState

FORMAT = 3
"""Of the daemon's own topics. Earlier formats are read too."""


def wrap(**fields: Any) -> bytes:
    return orjson.dumps({"format": FORMAT, **fields})


def unwrap(payload: bytes) -> dict[str, Any]:
    """The fields of a record. Call it inside `decoding`."""
    fields: dict[str, Any] = orjson.loads(payload)
    check_format(fields["format"])
    return fields


def check_format(format: int) -> None:
    if format > FORMAT:
        raise BadState(
            "newer_state",
            f"The stored state has format {format}, from a newer version of streamer; "
            f"this one reads format {FORMAT}. Upgrade streamer.",
        )


@contextmanager
def decoding(topic: str, offset: int | None = None) -> Iterator[None]:
    """Report a record of the wrong shape as damage, with its place and without its content."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, BadInput) as error:
        cause = error.detail if isinstance(error, BadInput) else type(error).__name__
        record = "a record" if offset is None else f"the record at offset {offset}"
        raise damaged(f"{record} of {topic} is unreadable ({cause})") from None


def damaged(cause: str) -> BadState:
    return BadState(
        "damaged_state",
        f"The stored state is damaged: {cause}. Restore it from a backup, or start afresh with "
        "another data directory or application id.",
    )
