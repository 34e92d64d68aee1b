"""Reads times, as microseconds since the epoch."""

import re
import time
from contextlib import suppress
from datetime import datetime

from streamer.errors import BadInput
from streamer.values.periods import parse_duration
from streamer.values.times import as_microseconds

_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")
# Seconds from 1979 to 2191. The range spans less than a factor of 1000, so it tells the unit of a
# number, and it leaves out dates written as digits, such as 202405170930.
_EPOCH_SECONDS = (3 * 10**8, 7 * 10**9)
# Days from 1980 to 2069, as Debezium writes a date. Excel's numbers of this century lie above them.
_EPOCH_DAYS = range(3652, 36525)


def parse_time(text: object) -> int:
    """A label's time, which orders answers and so must have its zone."""
    with suppress(ValueError, OverflowError):
        if (moment := _from_iso(str(text))).tzinfo:
            return as_microseconds(moment)
    raise BadInput(
        "bad_time", "`at` must be an RFC 3339 time with its zone, such as 2024-05-17T09:30:00Z."
    )


def parse_document_time(value: object, pattern: str | None = None) -> int:
    """By a `strptime` pattern, ISO 8601, or a Unix time in days, or seconds down to nanoseconds."""
    text = str(value).strip()
    with suppress(ValueError, OverflowError, re.error):
        if pattern:
            return as_microseconds(datetime.strptime(text, pattern))
    if type(value) is int and value in _EPOCH_DAYS:
        return value * 86_400 * 10**6
    with suppress(ValueError):
        number = int(text) if text.isdigit() else float(text)
        for per_second in (1, 10**3, 10**6, 10**9):
            if _EPOCH_SECONDS[0] * per_second <= number <= _EPOCH_SECONDS[1] * per_second:
                return int(number * 10**6 // per_second)
    with suppress(ValueError, OverflowError):
        # `fromisoformat` takes any character, even a digit, between the date and the time.
        if not text.isdigit() or len(text) == len("20240517"):
            return as_microseconds(_from_iso(text.removesuffix(" UTC").replace("/", "-")))
    raise BadInput(
        "bad_time",
        "The document's time is neither ISO 8601, such as 2024-05-17 09:30, nor a Unix time. "
        "Give its form in input.time_format or --time-format, such as %d/%m/%Y.",
    )


def parse_moment(text: str) -> int:
    """An end of a range, as people type it: a date, a time, or an age such as `30d`."""
    with suppress(BadInput):
        return max(0, time.time_ns() // 1000 - int(parse_duration(text) * 1e6))
    with suppress(BadInput):
        return parse_document_time(text)
    detail = "Write a time as 2026-03-01 or 2026-03-01T09:30:00+01:00, or an age as 30d."
    raise BadInput("bad_time", detail)


def _from_iso(text: str) -> datetime:
    """Python has no leap seconds."""
    return datetime.fromisoformat(_LEAP_SECOND.sub("59", text).upper())
