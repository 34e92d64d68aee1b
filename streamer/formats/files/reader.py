"""Documents and labels from a file of any format, one row at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import orjson

from streamer.errors import BadInput
from streamer.formats.files import label_cells
from streamer.formats.files.answers import AnswerReader, from_annotation_tool
from streamer.formats.files.headers import Header, Wanted
from streamer.formats.files.label_export import ESCAPED, field_column, unescaped
from streamer.formats.files.label_rows import LabelJoiner
from streamer.formats.files.layout import AmbiguousCell, Layout
from streamer.formats.files.numbers import plain_number
from streamer.formats.files.sources import Source
from streamer.formats.files.text_files import STANDARD_INPUT, TextFile
from streamer.formats.records.change_events import Deleted, is_delete
from streamer.formats.records.decoding import too_large
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.paths import FieldPath, NamedPaths
from streamer.formats.records.values import text_of
from streamer.formats.times import parse_document_time
from streamer.settings.input import InputSettings
from streamer.settings.paths import paths_by_name
from streamer.values.document import Document
from streamer.values.label import Label

__all__ = ["FileReader", "FileRow", "Layout", "Rows"]

T = TypeVar("T")
Json = dict[str, Any]
Rows = Iterator[tuple[int, T | BadInput]]
"""Each row's line, and what it holds or why it is refused. A row may hold several labels."""

_DOCUMENT = ("id", "text", "title", "time", "cleaned")
_MARKS = ("machine", "audit", "sampled")
_LABEL = (*_DOCUMENT, "labels", "profile", "match", "by", "at", "answer", *_MARKS)
_CONTENT = ("text", "title")
_ABSENT = object()
_ROUNDED_ID = re.compile(r"\d[.,]\d++E\+\d\d", re.I)
_HINTS = {
    "missing_column": "Name your own with --text-column, --label-column or --id-column, "
    "or give a file that has no header its --columns.",
    "missing_text": "Name your own with --text-column.",
    "missing_answer": "Name your own with --label-column.",
    "missing_id": "Name your own with --id-column or --text-column.",
}


class FileRow(NamedTuple):
    document: Document
    columns: Json
    """The values of `Layout.carried` that the row has."""
    labels: tuple[Label, ...] = ()


class FileReader:
    """Reads one file. A fault of the whole file raises `BadInput`."""

    def __init__(self, file: TextFile, layout: Layout, settings: InputSettings) -> None:
        self.notes: list[str] = []
        """Assumptions that the user may want to correct, without repeats."""
        self.columns: dict[str, str] = {}
        """For each field of the message, the column that it was first read from."""
        self.rows = 0
        self.name = file.name
        self._file = file
        self._layout = layout
        time_format = layout.time_format or settings.time_format
        self._settings = settings.model_copy(update={"time_format": time_format})
        self._parser = RecordParser(self._settings)
        self._answers = AnswerReader(layout, self._note)
        self._names = _column_names(layout, settings)
        self._fields = NamedPaths(paths_by_name(settings.fields))
        names = paths_by_name(settings.fields)
        self._renamed = {field_column(name): name for name in names if field_column(name) != name}
        self._carried = NamedPaths({name: name for name in layout.carried})
        self._is_table = False
        self._reads_ahead = file.size is not None and file.path != STANDARD_INPUT
        self._joiner = LabelJoiner()
        self._joined: dict[int, tuple[str, ...] | None] | None = None
        """`LabelJoiner.joined` of the whole file, where it could be read ahead."""

    def documents(self) -> Rows[Document]:
        return self._read(_DOCUMENT, [_CONTENT], lambda message, _: [self._document(message)])

    def rows_with_columns(self) -> Rows[FileRow]:
        def make(message: Json, record: Json) -> list[FileRow]:
            return [FileRow(self._document(message), self._carried.find(record))]

        return self._read(_DOCUMENT, [_CONTENT], make)

    def rows_with_labels(self) -> Rows[FileRow]:
        """As `rows_with_columns`, with the labels of those rows that have any."""

        def make(message: Json, record: Json) -> list[FileRow]:
            labels: tuple[Label, ...] = ()
            if "labels" in message or "match" in message or self._layout.label_columns:
                try:
                    labels = tuple(self._labels(message, record))
                except AmbiguousCell:
                    raise
                except BadInput:
                    self._note("Rows whose label cannot be read count as unlabelled.")
            document = (labels and labels[0].document) or self._document(message)
            return [FileRow(document, self._carried.find(record), labels)]

        try:
            self._read_ahead(FileReader.rows_with_labels)
        except AmbiguousCell as error:
            self._note(f"Its labels were left out. Line {error.line}: {error.detail}")
            return self.rows_with_columns()
        return self._read((*_DOCUMENT, "labels", "profile", "match", "answer"), [_CONTENT], make)

    def texts(self) -> Rows[Document]:
        """As `documents`, for prose, where a .txt file is one text a line and never a table."""
        if self._layout.format is None and self._file.suffix == ".txt":
            self._layout = replace(self._layout, format="lines")
        return self.documents()

    def labels(self) -> Rows[Label]:
        answer = [] if self._layout.label_columns else [("labels", "profile")]
        self._read_ahead(FileReader.labels)
        return self._read(_LABEL, [*answer, ("id", *_CONTENT)], self._labels)

    def _read_ahead(self, rows: Callable[["FileReader"], Iterable[object]]) -> None:
        """Find the rows to join, and any fault of the whole file, before a label is used."""
        if not self._reads_ahead:
            return
        with TextFile(self._file.path, self._file.encoding) as file:
            reader = FileReader(file, self._layout, self._settings.model_copy(update={"clean": ()}))
            reader._reads_ahead = False
            deque(rows(reader), maxlen=0)
        self._joined = reader._joiner.joined

    def _read(
        self,
        wanted: Sequence[str],
        needed: Sequence[Sequence[str]],
        make: Callable[[Json, Json], Iterable[T]],
    ) -> Rows[T]:
        paths = {name: list(map(FieldPath, self._names[name])) for name in wanted}
        try:
            columns = self._wanted(paths, needed)
            source = Source(self._file, self._layout, self._settings, columns, paths, self._note)
        except BadInput as error:
            raise _with_hint(error, error.line) from None
        self._is_table = source.header is not None
        is_json = source.format in ("json", "jsonl", "avro")
        if source.header:
            paths = _present(paths, source.header)
        elif not is_json:
            paths = {name: [FieldPath(name)] for name in ("text", "labels") if name in wanted}
        for line, record in source.records:
            self.rows += 1
            try:
                if isinstance(record, BadInput):
                    raise record
                record = unescaped(record) if self._is_table else record
                message = self._message(record, paths, is_json)
                items = list(make(message, record))
            except Deleted:
                self._note("Change events that delete a row or lack its text were passed over.")
            except AmbiguousCell as error:
                raise AmbiguousCell(error.reason, error.detail, line) from None
            except BadInput as error:
                yield line, _with_hint(error, line)
            else:
                yield from ((line, item) for item in items)
        self._note_missing_fields(wanted)

    def _wanted(self, paths: dict[str, list[FieldPath]], needed: Sequence[Sequence[str]]) -> Wanted:
        layout = self._layout
        columns = {name: [c for path in each for c in path.columns] for name, each in paths.items()}
        groups = [columns[name] for name in layout.columns if paths.get(name)]
        groups += [[name] for name in (*layout.label_columns, *layout.carried)]
        groups += [
            [column for name in group for column in columns[name]]
            for group in needed
            if not any(map(layout.columns.get, group))
        ]
        lists = [*self._fields.columns, *self._renamed, *layout.carried, ESCAPED]
        optional = ("labels", "answer", "time", "cleaned", *_MARKS)
        lists += [column for name in optional for column in columns.get(name, ())]
        return Wanted(groups, [*chain(*columns.values()), *lists], lists)

    def _message(self, record: Json, paths: dict[str, list[FieldPath]], is_json: bool) -> Json:
        """The record under the standard names."""
        if is_json:
            self._parser.unwrap(record)
            if "annotations" in record and type(record.get("data")) is dict:
                record = record["data"] | record  # A task of Label Studio.
        message = {}
        for name, candidates in paths.items():
            for path in candidates:
                value = record.get(path.text, _ABSENT)
                if value is _ABSENT and path.is_nested:
                    value = path.find(record, _ABSENT)
                if value is not _ABSENT:
                    message[name] = self._value(name, value, path)
                    self.columns.setdefault(name, path.text)
                    break
        if self._settings.fields:
            message["fields"] = self._named_fields(record)
        if "time" in message and not (self._settings.time_field or "time" in self._layout.columns):
            self._drop_unreadable_time(message)
        if not is_json:
            self._check_size(message)
        elif message.get("text") is None and message.get("title") is None and is_delete(record):
            raise Deleted
        return message

    def _value(self, name: str, value: Any, path: FieldPath) -> Any:
        if self._is_table and name in ("id", "text"):
            label_cells.refuse_error_value(value, f"bad_{name}", name)
        if name in _CONTENT:
            return value if value is None else text_of(value, path)
        if name in ("cleaned", "machine", "sampled"):
            return str(value).lower() == "true"
        if not (self._is_table and isinstance(value, str)):
            return label_cells.whole_number(value)
        if name == "id" and _ROUNDED_ID.fullmatch(value):
            detail = "A spreadsheet has rounded the id, so others may equal it. Format ids as text."
            raise BadInput("bad_id", detail)
        if name == "id" and value.strip().endswith(".0"):
            self._note("Ids end in .0, as numbers do. They are text: 12.0 does not name 12.")
        return value.strip()

    def _named_fields(self, record: Json) -> Json:
        found = self._fields.find(record)
        found |= {name: record[key] for key, name in self._renamed.items() if key in record}
        for name, value in found.items():
            self.columns.setdefault(f"field {name}", name)
            if self._is_table and isinstance(value, str):
                number = plain_number(value, self._layout.decimal_mark)
                found[name] = None if label_cells.is_error_value(value) else number
            if self._is_table and isinstance(value, str) and value.startswith("["):
                found[name] = label_cells.structure_in(value, any_list=False) or value.strip("[]")
        return found

    def _drop_unreadable_time(self, message: Json) -> None:
        """A column that merely has the name `time` may hold anything, such as a duration."""
        try:
            parse_document_time(str(message["time"]), self._settings.time_format)
        except BadInput:
            del message["time"]

    def _check_size(self, message: Json) -> None:
        """Apply the size limit of a message to a row."""
        try:
            size = len(orjson.dumps(message))
        except orjson.JSONEncodeError:
            raise self._file.wrong_encoding() from None
        if size > self._settings.max_record_bytes:
            raise too_large(self._settings)

    def _document(self, message: Json) -> Document:
        return self._parser.document_from(message, own=True)

    def _labels(self, message: Json, record: Json) -> Iterator[Label]:
        if self._is_table:
            message = _without_blanks(message)
        elif "labels" not in self._layout.columns and (
            found := from_annotation_tool(record, "labels" in message or "profile" in message)
        ):
            self.columns["labels"], message["labels"] = found
        if "by" in message:
            message["by"] = label_cells.name_of(message["by"])
        if columns := self._layout.label_columns:
            message["label_columns"] = {name: record[name] for name in columns if name in record}
            self.columns.update({f"profile {name}": name for name in message["label_columns"]})
        answers = self._answers.read(message, self._is_table)
        rest = {n: value for n, value in message.items() if n not in ("labels", "profile", "match")}
        for answer in answers:
            label = self._parser.label_from(rest | answer, own=True)
            if self._joined is None:
                is_list = self._answers.is_list(message.get("labels"))
                yield self._joiner.add(self.rows, label, is_list)
            elif self.rows not in self._joined:
                yield label
            elif names := self._joined[self.rows]:
                self._note("Rows that give one document different labels were joined.")
                yield replace(label, labels=names)

    def _note_missing_fields(self, wanted: Sequence[str]) -> None:
        if not self.columns:
            self._note("It holds no rows that could be read.")
            return
        named = (name for name, column in self._layout.columns.items() if column)
        expected = {*named, *(["text"] if "title" in self.columns else [])}
        for name in sorted(expected.intersection(wanted) - self.columns.keys()):
            self._note(f"No row has `{self._names[name][0]}`, so the {name} was left out.")
        names = [f"profile {name}" for name in self._layout.label_columns]
        if "text" in self.columns:
            names += [f"field {name}" for name in paths_by_name(self._settings.fields)]
        for name in names:
            if name not in self.columns:
                self._note(f"No row has the {name}.")

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _column_names(layout: Layout, settings: InputSettings) -> dict[str, list[str]]:
    """For each field of the message, the columns that may hold it. The first one found counts."""
    names = {name: [name] for name in _LABEL} | {
        "id": [settings.id_field, "id"],
        "text": [settings.text_field, "text"],
        "title": [settings.title_field, "title"],
        "time": [settings.time_field or "time", "time"],
        "labels": ["labels", "label"],
    }
    # A column that merely has the usual name of another kind of answer is not one.
    if "labels" in layout.columns or layout.label_columns:
        names.update(profile=[], match=[])
    if "profile" in layout.columns or layout.label_columns:
        names.update(labels=[])
    names.update({name: [column] if column else [] for name, column in layout.columns.items()})
    return {name: list(dict.fromkeys(columns)) for name, columns in names.items()}


def _present(paths: dict[str, list[FieldPath]], header: Header) -> dict[str, list[FieldPath]]:
    return {
        name: [path for path in each if not header.indexes.keys().isdisjoint(path.columns)]
        for name, each in paths.items()
    }


def _without_blanks(cells: Json) -> Json:
    """A table cannot leave a field out, so an empty cell does."""
    unused = {name for name in ("profile", "at") if not cells.get(name)}
    if cells.get("profile"):
        unused.update([] if cells.get("labels") else ["labels"])
    elif not cells.get("match"):
        unused.add("match")
    if cells.get("id") and not cells.get("text") and not cells.get("title"):
        unused.update(_CONTENT)
    return {name: cell for name, cell in cells.items() if name not in unused}


def _with_hint(error: BadInput, line: int | None) -> BadInput:
    return BadInput(error.reason, f"{error.detail} {_HINTS.get(error.reason, '')}".strip(), line)
