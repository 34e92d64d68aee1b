"""The options that describe a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from streamer.errors import BadInput

Format = Literal["jsonl", "csv", "lines", "json", "xlsx", "parquet", "avro", "fasttext"]


class AmbiguousCell(BadInput):
    """Its meaning needs an option. A guess would be wrong for many rows, so the file stops."""


@dataclass(frozen=True, slots=True)
class Layout:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for a field of the message, such as `{"text": "Body"}`."""
    format: Format | None = None
    separator: str | None = None
    label_separator: str | None = None
    empty_label: Literal["no", "skip"] | None = None
    """What an empty label cell means. None stops the reading at such a cell."""
    quote: str | None = None
    """Empty for none. By default `"`, where it opens a cell."""
    header: tuple[str, ...] = ()
    """The names of the columns, for a table that has no header."""
    sheet: str | None = None
    time_format: str | None = None
    decimal_mark: Literal[".", ","] | None = None
    """Of named fields in a table. None stops the reading at a number that depends on it."""
    label_columns: tuple[str, ...] = ()
    """Columns that are named for a profile, and hold its yes or no."""
    carried: tuple[str, ...] = ()
    """Columns whose values are wanted as they are, beside each document."""
