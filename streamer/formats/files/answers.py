"""The answers in one row of a file, in the forms that annotation tools and spreadsheets use."""

import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from streamer.errors import BadInput
from streamer.formats.files import label_cells
from streamer.formats.files.layout import AmbiguousCell, Layout
from streamer.formats.records.paths import FieldPath
from streamer.values.names import appearance

Answer = dict[str, Any]
"""The fields of a label message that say yes or no: `labels`, or `profile` and `match`."""

_TICKS = ("x", "✓", "✔")
_LABEL_STUDIO = FieldPath("annotations[?!was_cancelled] | [-1].result")


def from_annotation_tool(record: Mapping[str, Any], has_answer: bool) -> tuple[str, Any] | None:
    """The field in which an annotation tool keeps a record's labels, and those."""
    if type(record.get("accept")) is list and (_verdict(record) or not has_answer):
        return "accept", record["accept"]
    if record.get("label") == [] and "Comments" in record:
        return "label", ""  # doccano also exports the rows that nobody has seen.
    if has_answer:
        return None
    if record.get("cats") is not None:
        return "cats", record["cats"] or {}
    if type(record.get("annotations")) is list and "data" in record:
        results = _LABEL_STUDIO.find(record)
        values = [each.get("value") for each in _listed(results) if type(each) is dict]
        names = [name for value in values for name in _chosen(value) or ()]
        # An empty object answers nothing, as befits a task that nobody has done.
        return "annotations", names if names or results == [] else {}
    return None


class AnswerReader:
    def __init__(self, layout: Layout, note: Callable[[str], None]) -> None:
        self._layout = layout
        self._note = note
        self._spellings: dict[str, str] = {}

    def read(self, row: Mapping[str, Any], is_table: bool) -> list[Answer]:
        """One for each label message that the row stands for. A row may stand for none."""
        answers = self._answers(row, is_table)
        for answer in answers:
            if answer.get("profile") is not None:
                answer["profile"] = self._first_spelling(answer["profile"])
            if answer.get("labels"):
                answer["labels"] = list(map(self._first_spelling, answer["labels"]))
        return answers

    def is_list(self, cell: object) -> bool:
        """Whether it is written as a list, and so claims to hold all of a document's labels."""
        if isinstance(cell, str):
            return label_cells.structure_in(cell, self._layout.label_separator is None) is not None
        return isinstance(cell, list | dict)

    def _answers(self, row: Mapping[str, Any], is_table: bool) -> list[Answer]:
        if self._layout.label_columns:
            return self._from_columns(row["label_columns"])
        verdict = _verdict(row)
        if verdict == "ignore":
            self._note("Rows whose `answer` is `ignore` were passed over.")
            return []
        answer = {name: row[name] for name in ("labels", "profile", "match") if name in row}
        if answer.get("profile") is not None:
            answer["profile"] = label_cells.name_of(answer["profile"])
            if answer.get("match") == "" and self._layout.empty_label:
                return [answer | {"match": False}] if self._empty_is_no() else []
            if "match" in answer:
                answer["match"] = label_cells.match_of(answer["match"])
        elif "labels" in answer and answer["labels"] is None and row.keys() & {"text", "title"}:
            answer["labels"] = ""  # A data frame's empty cell. Forgetting needs only the id.
        if answer.get("labels") is None:
            return [answer]
        names = self._names(answer["labels"], is_table)
        if isinstance(names, dict):
            if verdict != "reject":
                return self._from_scores(names)
            names = [each["profile"] for each in self._from_scores(names) if each["match"]]
        if verdict == "reject" or (verdict and names and not isinstance(answer["labels"], list)):
            # Prodigy asked about these labels only, so the row says nothing of any other.
            return [{"profile": name, "match": verdict == "accept"} for name in names]
        if names or answer.get("profile"):
            return [answer | {"labels": names}]
        is_empty = not self.is_list(answer["labels"]) or self._layout.empty_label
        return [answer | {"labels": []}] if not is_empty or self._empty_is_no() else []

    def _empty_is_no(self) -> bool:
        if self._layout.empty_label is None:
            raise AmbiguousCell(
                "empty_label",
                "A label cell is empty, or holds a placeholder such as NA. Give --skip-unlabelled "
                "if that means not labelled yet, or --empty-means-no if it means no.",
            )
        return self._layout.empty_label == "no"

    def _first_spelling(self, name: object) -> object:
        """Names that look alike take the first spelling."""
        if not isinstance(name, str):
            return name
        label_cells.refuse_error_value(name, "bad_answer", "label")
        name = unicodedata.normalize("NFC", name.strip())
        first = self._spellings.setdefault(appearance(name), name)
        if first != name:
            self._note("Spellings of one name, such as in another case, were read as one profile.")
        return first

    def _names(self, value: Any, is_table: bool) -> list[Any] | dict[str, Any]:
        if isinstance(value, str):
            guesses = self._layout.label_separator is None
            if guesses and value.strip() in label_cells.MISSING:
                self._note(f"The label `{value.strip()}` was read as an empty cell.")
                return []
            structure = label_cells.structure_in(value, guesses)
            value = self._split(value, is_table) if structure is None else structure
        if isinstance(value, dict) and _chosen(value) is None:
            return value
        items = ([item] if (names := _chosen(item)) is None else names for item in _listed(value))
        return [label_cells.name_of(name) for names in items for name in names]

    def _split(self, cell: str, is_table: bool) -> list[str]:
        separator = self._layout.label_separator
        if separator is None and not is_table:
            separator = ""
        names = label_cells.split_names(cell, separator)
        if separator is None and "," in cell:
            self._note("Labels were split at commas. If names hold commas, see --label-separator.")
        if separator is None and label_cells.HASH.search(cell):
            self._note("Labels were split at #. If names hold it, see --label-separator.")
        return names

    def _from_scores(self, scores: dict[str, Any]) -> list[Answer]:
        """spaCy's `cats`. A profile that it leaves out, or gives null, has no answer."""
        given = {name: score for name, score in scores.items() if score is not None}
        if not given:
            self._note(
                "Rows that nobody has annotated with choices, a taxonomy or cats were passed over."
            )
        if not all(isinstance(score, int | float) and 0 <= score <= 1 for score in given.values()):
            raise BadInput("bad_answer", "Labels in an object need a number from 0 to 1 each.")
        if any(0 < score < 1 for score in given.values()):
            self._note("A label's number between 0 and 1 was read as yes from 0.5 up.")
        return [{"profile": name, "match": score >= 0.5} for name, score in given.items()]

    def _from_columns(self, cells: Mapping[str, Any]) -> list[Answer]:
        if not cells:
            raise BadInput("missing_answer", "The row has none of the --label-columns.")
        matches = {name: self._match_in_column(name, cell) for name, cell in cells.items()}
        return [{"profile": name, "match": m} for name, m in matches.items() if m is not None]

    def _match_in_column(self, column: str, cell: object) -> bool | None:
        text = "" if cell is None else str(cell).strip()
        if not text or text in label_cells.MISSING - {"null"}:
            return False if self._empty_is_no() else None
        label_cells.refuse_error_value(text, "bad_answer", "label")
        return text.lower() in _TICKS or label_cells.match_of(text, f"`{column}`")


def _chosen(value: object) -> list[Any] | None:
    """The names in a value of Label Studio. A path in a taxonomy is named as `Money/Refund`."""
    match value:
        case {"choices": list() | str() as choices} | {"taxonomy": list(choices)}:
            return ["/".join(map(str, n)) if type(n) is list else n for n in _listed(choices)]
    return None


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _verdict(row: Mapping[str, Any]) -> str | None:
    """Prodigy's `answer`. A field of that name with any other value is not Prodigy's."""
    answer = row.get("answer")
    verdict = answer.strip().lower() if isinstance(answer, str) else None
    return verdict if verdict in ("accept", "reject", "ignore") else None
