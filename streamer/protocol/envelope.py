"""The version that every record of the daemon's own topics carries."""

from typing import Any

import orjson

from streamer.errors import BadInput, BadState

FORMAT = 3
"""Of the daemon's own topics. Earlier formats are read too."""
_WRONG_SHAPE = ValueError, LookupError, TypeError, AttributeError, BadInput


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


class decoding:  # noqa: N801
    """Reports a record of the wrong shape as damage, with its place and without its content.

    It is entered for every record of a restore, and costs a quarter of what a generator would.
    """

    def __init__(self, topic: str, offset: int | None = None) -> None:
        self._topic, self._offset = topic, offset

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error and isinstance(error, _WRONG_SHAPE):
            cause = error.detail if isinstance(error, BadInput) else type(error).__name__
            record = "a record" if self._offset is None else f"the record at offset {self._offset}"
            raise damaged(f"{record} of {self._topic} is unreadable ({cause})") from None


def damaged(cause: str) -> BadState:
    return BadState(
        "damaged_state",
        f"The stored state is damaged: {cause}. Restore it from a backup, or start afresh with "
        "another data directory or application id.",
    )
