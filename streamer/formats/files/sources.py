"""Tells a file's format, and reads its rows as records.

To add a format, name it in `layout.Format`, and give it a line in `detect_format` and `Source`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.formats.files.headers import Header, Row, Wanted
from streamer.formats.files.json_arrays import UNWRAP_ADVICE, array_items
from streamer.formats.files.layout import Format, Layout
from streamer.formats.files.tables import MAX_ROW, Table
from streamer.formats.files.text_files import TextFile, is_decoded
from streamer.formats.files.typed_tables import read_avro, read_parquet, read_workbook
from streamer.formats.files.wrapped_rows import Paths, wrapped_rows
from streamer.formats.records.decoding import decode_object, too_large
from streamer.settings.input import InputSettings

Records = Iterator[tuple[int, dict[str, Any] | BadInput]]

_BY_MAGIC: dict[bytes, Format] = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet", b"Obj\x01": "avro"}
_BY_SUFFIX: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
}
# An array, or an object that goes on in the next line.
_JSON = re.compile(r"\[\s*(\{|\]?\s*$)|\{(?:[^\n]*(?:[\[{]|,(?!\s*\n\{)))?[ \t\r]*\n")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def detect_format(file: TextFile) -> Format | None:
    """By its first bytes, else by its name. None leaves it to the first line."""
    for magic, kind in _BY_MAGIC.items():
        if file.starts_with(magic):
            return kind
    if _JSON.match(head := file.head()):
        return "json"
    return _BY_SUFFIX.get(file.suffix) or ("fasttext" if head.startswith("__label__") else None)


class Source:
    """A table's record holds its wanted columns. Any other record holds all that it has."""

    def __init__(
        self,
        file: TextFile,
        layout: Layout,
        settings: InputSettings,
        wanted: Wanted,
        paths: Paths,
        note: Callable[[str], None],
    ) -> None:
        self.header: Header | None = None
        self.records: Records = iter(())
        self.format = layout.format or detect_format(file)
        self._file = file
        self._settings = settings
        self._paths = None if layout.format == "jsonl" else paths
        """None where each object is a row, whatever it holds."""
        self._note = note
        if self.format == "xlsx":
            self._take_table(*read_workbook(file.binary(), wanted, layout.sheet))
        elif self.format == "parquet":
            self._take_table(*read_parquet(file.binary(), wanted))
        elif self.format == "avro":
            self.records = read_avro(file.binary(), settings)
        elif self.format == "json":
            self.records = self._objects(array_items(file.read_some))
        elif lines := self._lines(layout):
            if self.format == "csv":
                table = Table(lines, wanted, layout, note)
                self._take_table(table.header, table)
            else:
                self.records = self._one_a_line(lines)

    def _lines(self, layout: Layout) -> Iterator[str] | None:
        lines = self._file.lines(max(MAX_ROW, self._settings.max_record_bytes))
        blank, first = next(((n, text) for n, text in enumerate(lines) if text.strip()), (0, ""))
        if not first:
            return None
        self.format = self.format or ("jsonl" if first.lstrip().startswith("{") else "csv")
        if "\0" in first or (self.format == "csv" and not is_decoded(first)):
            raise self._file.wrong_encoding()
        return chain(("\n" for _ in range(blank)), [first], lines)

    def _take_table(self, header: Header, rows: Iterable[Row | BadInput]) -> None:
        self.header = header
        self.records = ((r.line or 0, r) if isinstance(r, BadInput) else r for r in rows)

    def _one_a_line(self, lines: Iterator[str]) -> Records:
        texts = ((n, text.rstrip("\r\n")) for n, text in enumerate(lines, 1) if text.strip())
        if self.format == "jsonl":
            return self._objects(texts)
        if self.format == "fasttext":
            return ((line, _fasttext(text)) for line, text in texts)
        return ((line, {"text": text}) for line, text in texts)

    def _objects(self, texts: Iterator[tuple[int, str]]) -> Records:
        limit = self._settings.max_record_bytes
        wrapper = self._settings.model_copy(update={"max_record_bytes": max(limit, MAX_ROW)})
        may_join = _BY_SUFFIX.get(self._file.suffix) == "jsonl"
        items = count(1)
        for line, text in texts:
            try:
                record = decode_object(value := text.encode(), wrapper)
            except UnicodeEncodeError:
                yield line, self._file.wrong_encoding()
            except BadInput as error:
                yield line, _too_long(error) if len(text) > MAX_ROW else error
            else:
                if self._paths and (found := wrapped_rows(record, self._paths, may_join)):
                    self._note(f"The rows are the items of `{found[0]}`, numbered as lines.")
                    yield from ((next(items), self._item(item)) for item in found[1])
                else:
                    self._paths = None  # A file that starts with a row has no wrappers.
                    yield line, too_large(self._settings) if len(value) > limit else record

    def _item(self, item: object) -> dict[str, Any] | BadInput:
        try:
            return decode_object(orjson.dumps(item), self._settings)
        except BadInput as error:
            return error


def _too_long(error: BadInput) -> BadInput:
    return BadInput(error.reason, f"The line is over {MAX_ROW:,} characters. {UNWRAP_ADVICE}")


def _fasttext(line: str) -> dict[str, Any]:
    """Labels may stand anywhere in the line. With none, it reads as an empty cell does."""
    return {
        "labels": _FASTTEXT_LABEL.findall(line) or "",
        "text": _FASTTEXT_LABEL.sub("", line).strip(),
    }
