"""What `learn` understood of its files: their rows and columns, and the profiles in them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from streamer.cli.inputs import Inputs
from streamer.cli.terminal import count
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, Rows
from streamer.formats.files.text_files import STANDARD_INPUT
from streamer.settings import Settings
from streamer.values.label import Label

_PROFILES_SHOWN = 20
_MAX_PROFILES = 100_000
"""Further names are not counted, so that memory stays bounded when a column of texts is named."""
_MANY_PROFILES = 20
_SENTENCE_WORDS = 8
_YES_OR_NO = {"0", "1", "0.0", "1.0", "true", "false", "yes", "no", "y", "n"}


class Preview:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._files: list[dict[str, Any]] = []
        self._yes: Counter[str] = Counter()
        self._no: Counter[str] = Counter()
        self._lists: dict[str, tuple[str, ...]] = {}
        """Each document's latest list, which is a no for every profile that it does not name."""
        self._named_in_lists: Counter[str] = Counter()
        self._text_hashes: dict[str, int] = {}
        self._reused_ids = 0

    def read_ahead(self, paths: Sequence[Path], inputs: Inputs) -> bool:
        """Count the files' labels before any is sent. False for a pipe, which is read only once."""
        if STANDARD_INPUT in paths or not all(path.is_file() for path in paths):
            return False

        def rows(reader: FileReader) -> Rows[Label]:
            yield from (row for row in self.rows(reader) if not isinstance(row[1], BadInput))
            reader.notes.clear()

        settings = self._settings.input.model_copy(update={"clean": ()})
        for _ in replace(inputs).read(paths, settings, rows):
            pass
        return True

    def rows(self, reader: FileReader) -> Rows[Label]:
        """The reader's labels, counted as they pass."""
        for line, label in reader.labels():
            if isinstance(label, Label) and len(self._yes) + len(self._no) < _MAX_PROFILES:
                self._count(label)
            yield line, label
        self._files.append({"name": reader.name, "rows": reader.rows, "columns": reader.columns})

    def to_json(self) -> dict[str, Any]:
        return {"files": self._files, "profiles": self._profiles(), "warnings": [*self._warnings()]}

    def print(self, write: Callable[[str], None]) -> None:
        for file in self._files:
            columns = ", ".join(
                name if name.endswith(f" {column}") else f"{name} from `{column}`"
                for name, column in file["columns"].items()
            )
            write(f"{file['name']}: {count(file['rows'], 'row')}; {columns or 'no columns'}")
        profiles = self._profiles()
        if profiles:
            write(f"{count(len(profiles), 'profile')}:")
        for name, counts in list(profiles.items())[:_PROFILES_SHOWN]:
            write(f"{counts['yes']:>9,} yes {counts['no']:>9,} no  {name[:80]}")
        if len(profiles) > _PROFILES_SHOWN:
            write(f"and {len(profiles) - _PROFILES_SHOWN:,} more")
        for warning in self._warnings():
            write(f"Warning: {warning}")

    def _count(self, label: Label) -> None:
        if label.document and label.at is None:
            text_hash = hash(label.document.text)
            self._reused_ids += self._text_hashes.get(label.id, text_hash) != text_hash
            self._text_hashes[label.id] = text_hash
        if label.labels is not None:
            earlier, self._lists[label.id] = self._lists.get(label.id, ()), label.labels
            for counts in (self._yes, self._named_in_lists):
                counts.subtract(earlier)
                counts.update(label.labels)
        elif label.profile is not None and label.match is not None:
            (self._yes if label.match else self._no)[label.profile] += 1

    def _profiles(self) -> dict[str, dict[str, int]]:
        names = sorted(
            self._yes.keys() | self._no.keys(), key=lambda name: (-self._yes[name], name)
        )
        return {
            name: {
                "yes": self._yes[name],
                "no": self._no[name] + len(self._lists) - self._named_in_lists[name],
            }
            for name in names
        }

    def _warnings(self) -> Iterator[str]:
        names, limit = list(self._yes), self._settings.learner.max_profiles
        single = sum(number == 1 for number in self._yes.values())
        if len(names) >= _MANY_PROFILES and 2 * single > len(names):
            yield (
                f"{single:,} of {len(names):,} profiles have one example each. Check that "
                "--label-column names the labels, and that --label-separator splits them."
            )
        elif 2 * sum(len(name.split()) >= _SENTENCE_WORDS for name in names) > len(names):
            yield "The labels look like sentences. Are the columns of text and labels swapped?"
        if self._reused_ids:
            yield (
                f"An earlier row's id returns with another text {count(self._reused_ids, 'time')}, "
                "and replaces that example. If these are different documents, give --id-column ''."
            )
        if len(names) > limit:
            yield f"Labels that make over {limit:,} profiles are refused (learner.max_profiles)."
        if names and all(name.lower() in _YES_OR_NO for name in names):
            yield (
                f"The profiles are named {' and '.join(sorted(names))}. If the column says yes or "
                "no to one profile, name it with --label-columns."
            )
