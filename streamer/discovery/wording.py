"""A rise in words, for the terminal and for chat."""

from typing import Any


def describe_rise(rise: dict[str, Any]) -> str:
    since = rise["since"][:16].replace("T", " ")
    return f"{rise['recent']:,} since {since} UTC, where its past suggests {rise['expected']:,g}."
