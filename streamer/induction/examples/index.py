"""The examples in a worker, by row, with the terms of each and the rows of each term."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamer.induction.examples.spellings import Spellings
from streamer.induction.examples.term_counts import count_term_keys, read_examples
from streamer.induction.examples.vocabulary import Keys, Vocabulary, distinct, is_kind
from streamer.induction.examples.working_set import stable_hash
from streamer.text.analyser import ENGLISH, Analyser, DocumentTerms, is_listed
from streamer.text.fields import FieldValues
from streamer.text.templates import template_terms
from streamer.text.terms import is_pattern, phrases, plain_term, split_term
from streamer.values.document import Document, small_batches
from streamer.values.evidence import WordEvidence
from streamer.values.example import Example
from streamer.values.profile import Condition, Rule

Rows = NDArray[np.intp]
Columns = NDArray[np.int32]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_MIN_TAIL = 64
_TEMPLATE_SAMPLE = 100


class _Part(NamedTuple):
    """Some new rows, with columns of their own."""

    keys: Keys
    columns: Columns
    """The terms of each row in turn, as places among `keys`."""
    frequencies: NDArray[np.float32]
    sizes: Columns
    """How many terms each row has."""

    def keys_by_row(self) -> list[Keys]:
        return np.split(self.keys[self.columns], np.cumsum(self.sizes[:-1]))


class Index:
    """An inverted index: a compiled sparse matrix, and a short tail of rows added since.

    A removed example leaves a dead row, and the owner starts a new index when there are many.
    Row and column numbers depend on the order of arrival, so ties are broken by `hashes`.
    """

    def __init__(self, analyser: Analyser = ENGLISH) -> None:
        self.analyser = analyser
        self.vocabulary = Vocabulary(analyser)
        self.examples: list[Example] = []
        self.row_of: dict[str, int] = {}
        self._row_starts = np.zeros(1, np.int32)
        self._entries: Columns = np.zeros(0, np.int32)
        """The terms of each row in turn, and then spare room."""
        self._values = np.zeros(0, np.float32)
        """With `_entries`: the frequency of each term."""
        self.spellings = Spellings(self.vocabulary.words)
        self.sizes = np.zeros(0, np.intp)
        self.hashes = np.zeros(0, np.uint64)
        self.weights = np.zeros(0)
        self.times = np.zeros(0, np.int64)
        self.labelled = np.zeros(0, bool)
        """The rows that people labelled. The other living rows are the sample of the feed."""
        self.complete = np.zeros(0, bool)
        """The rows that answer for every profile."""
        self.epochs = np.zeros(0, np.int64)
        self._short_forms: dict[int, Keys] = {}
        self._all_short_forms: Keys | None = None
        self._outside_prose: dict[int, Mask] = {}
        """For a living row with technical parts: which of its terms occur only inside them."""
        self._keys: Keys = np.zeros(0, np.int64)
        """The key of each column: sorted for the compiled ones, then the tail's, then spare."""
        self._counts: Columns = np.zeros(0, np.int32)
        self._compiled_rows = 0
        self._starts = np.zeros(1, np.intp)
        self._postings = np.zeros(0, np.int32)
        self._column_cache: dict[str, int] = {}
        self._scanned: dict[str, tuple[int, Rows]] = {}
        """For a term with no column: how many rows were searched, and those that hold it."""
        self._tail_columns: dict[int, int] = {}
        self._tail_postings: defaultdict[int, array[int]] = defaultdict(lambda: array("i"))
        self.alive = np.zeros(0, bool)
        self._has_yes = np.zeros(0, bool)
        self._rows_by_answer: defaultdict[tuple[str, bool | None], list[int]] = defaultdict(list)
        self._machine_rows: list[int] = []

    def __len__(self) -> int:
        """The number of rows, dead ones included."""
        return len(self.examples)

    @property
    def width(self) -> int:
        return len(self._starts) - 1 + len(self._tail_columns)

    def add(self, examples: Sequence[Example]) -> None:
        """Add examples whose ids are not in the index."""
        self._forget("frequencies", "technical", "template")
        parts = list(self._read(examples))
        for row, example in enumerate(examples, len(self)):
            if example.of_people not in (None, example.answers):
                self._machine_rows.append(row)
            self.row_of[example.document.id] = row
            answers = example.answers
            for answer, names in (
                (True, answers.yes),
                (False, answers.no),
                (None, answers.forgotten),
            ):
                for name in names:
                    self._rows_by_answer[name, answer].append(row)
        self.examples += examples
        self.sizes = np.concatenate([self.sizes, *(each.sizes for each in parts)])
        self.hashes = _extended(self.hashes, (stable_hash(each.document.id) for each in examples))
        self.weights = _extended(self.weights, (each.weight for each in examples))
        self.times = _extended(self.times, (each.at for each in examples))
        self.labelled = _extended(self.labelled, (each.source == "person" for each in examples))
        self.alive = _extended(self.alive, (True for _ in examples))
        self.complete = _extended(self.complete, (each.answers.complete for each in examples))
        self.epochs = _extended(self.epochs, (each.answers.epoch for each in examples))
        self._has_yes = _extended(self._has_yes, (bool(each.answers.yes) for each in examples))
        filled = int(self._row_starts[-1])
        self._row_starts = np.append(0, np.cumsum(self.sizes)).astype(np.int32)
        self._values = _written(self._values, filled, [each.frequencies for each in parts])
        if len(self) - self._compiled_rows > max(_MIN_TAIL, self._compiled_rows // 16):
            self._compile(filled, parts)
        else:
            keys = (of_row for each in parts for of_row in each.keys_by_row())
            rows = enumerate(keys, len(self) - len(examples))
            self._entries = _written(self._entries, filled, [self._append(*row) for row in rows])

    def remove(self, id: str) -> None:
        if id in self.row_of:
            row = self.row_of.pop(id)
            self.alive[row] = self.labelled[row] = False
            self._forget("technical", "template")
            self._outside_prose.pop(row, None)
            example = self.examples[row]
            self.spellings.count(self._words(example), example.source == "teacher", -1)
            if self._short_forms.pop(row, None) is not None:
                self._all_short_forms = None

    @property
    def short_forms(self) -> Keys:
        """The terms that expansion replaces in some example, sorted."""
        if self._all_short_forms is None:
            parts = [np.zeros(0, np.int64), *self._short_forms.values()]
            self._all_short_forms = distinct(np.concatenate(parts))
        return self._all_short_forms

    @cached_property
    def technical(self) -> Mask:
        """Which terms most of their documents have only in a URL, in code and the like."""
        found = [self.columns(row)[outside] for row, outside in self._outside_prose.items()]
        outside, dead = (
            np.bincount(np.concatenate([np.zeros(0, np.intp), *each]), minlength=self.width)
            for each in (found, [self.gather(np.flatnonzero(~self.alive))])
        )
        is_worded = ~is_kind(self._keys[: self.width], "has")
        return is_worded & (2 * outside > self.row_counts - dead)

    @cached_property
    def template(self) -> list[str]:
        """The terms of the lines that most labelled documents share, judged on a sample."""
        rows = np.flatnonzero(self.labelled)
        sample = rows[np.argsort(self.hashes[rows])[:_TEMPLATE_SAMPLE]].tolist()
        return sorted(template_terms([self.examples[r].expanded for r in sample], self.analyser))

    def answers(self, profile: str, implied_negatives: bool) -> tuple[Mask, Mask]:
        """The positive and the negative rows of a profile, as `Answers.of` decides them."""
        positive = np.zeros(len(self), bool)
        positive[self._rows_by_answer.get((profile, True), [])] = True
        negative = self.complete | (self._has_yes & implied_negatives)
        negative[self._rows_by_answer.get((profile, False), [])] = True
        negative[self._rows_by_answer.get((profile, None), [])] = False
        return positive & self.alive, negative & self.alive & ~positive

    def by_machine(self, profile: str, implied_negatives: bool) -> Mask:
        """The rows that no person answered for this profile, and a machine may have."""
        rows = np.zeros(len(self), bool)
        for row in self._machine_rows:
            people = self.examples[row].of_people
            rows[row] = not people or people.of(profile, implied_negatives) is None
        return rows

    @cached_property
    def frequencies(self) -> csr_array:
        """By row and term: what word evidence multiplies. Other kinds of term hold a 0."""
        filled = self._row_starts[-1]
        values, entries = self._values[:filled], self._entries[:filled]
        values.flags.writeable = entries.flags.writeable = False
        return csr_array((values, entries, self._row_starts), (len(self), self.width))

    @property
    def row_counts(self) -> Columns:
        """For each term, the number of its `rows`."""
        return self._counts[: self.width]

    def evidence_of(self, evidence: WordEvidence, text: str) -> float:
        terms = count_term_keys(self.vocabulary, [Document("", text)])
        places, weights = self.vocabulary.weights(evidence, terms.keys)
        return math.fsum(weights * terms.frequencies()[places])

    def fired(self, rules: Sequence[Rule]) -> Mask:
        """By row and rule."""
        fired = np.zeros((len(self), len(rules)), bool)
        for place, rule in enumerate(rules):
            fired[self.cover(rule.conditions), place] = True
        return fired

    def keys(self, columns: Columns | Rows) -> Keys:
        return self._keys[columns]

    def columns(self, row: int) -> Columns:
        """The terms of a row."""
        return self._entries[self._row_starts[row] : self._row_starts[row + 1]]

    def gather(self, rows: Rows) -> Columns:
        """The terms of these rows, concatenated."""
        return np.asarray(self.frequencies[rows].indices)

    def column(self, term: str) -> int | None:
        if term in self._column_cache:
            return self._column_cache[term]
        key = self.vocabulary.key(term)
        compiled = self._keys[: len(self._starts) - 1]
        place = int(compiled.searchsorted(key))
        if place < len(compiled) and compiled[place] == key:
            return self._column_cache.setdefault(term, place)
        return self._tail_columns.get(key)

    def rows(self, column: int | None) -> Rows:
        """The rows that hold a term, dead ones included, in order."""
        if column is None:
            return np.zeros(0, np.intp)
        compiled = column + 1 < len(self._starts)
        start, end = self._starts[column : column + 2].tolist() if compiled else (0, 0)
        if tail := self._tail_postings.get(column):
            return np.concatenate((self._postings[start:end], tail), dtype=np.intp)
        return self._postings[start:end].astype(np.intp)

    def cover(self, conditions: Iterable[Condition]) -> Rows:
        """The rows on which a conjunction fires."""
        return self._intersect([(self.term_rows(each.term), each.present) for each in conditions])

    def cover_columns(self, tests: Iterable[tuple[int | None, bool]]) -> Rows:
        return self._intersect([(self.rows(column), present) for column, present in tests])

    def term_rows(self, term: str) -> Rows:
        """The rows that hold any term, also one that only people write and that has no column."""
        if term in self._column_cache or is_listed(term):
            return self.rows(self.column(term))
        kind, parts = split_term(term)
        if kind == "any":
            return distinct(np.concatenate([self.term_rows(part) for part in parts]))
        searched, found = self._scanned.get(term, (0, np.zeros(0, np.intp)))
        if searched < len(self):
            found = np.append(found, self._search(term, searched))
            self._scanned[term] = len(self), found
        return found

    def _search(self, term: str, first: int) -> Rows:
        """The rows from `first` on that hold a term. Only those that have its words are read."""
        is_many = len(self) - first > _MIN_TAIL
        parts = [p for phrase in phrases(term) for p in phrase if is_many or not is_pattern(p)]
        rows = self._intersect([(self._part_rows(part), True) for part in parts])
        rows = rows[rows >= first]
        holds = np.zeros(len(rows), bool)
        if is_listed(negated := term.replace("affirmed:", "negated:")):
            holds = ~np.isin(rows, self.term_rows(negated))
        holds[~holds] = [self._holds(row, term) for row in rows[~holds].tolist()]
        return rows[holds]

    def _part_rows(self, part: str) -> Rows:
        stems = self.vocabulary.stems_fitting(part) if is_pattern(part) else {part}
        return distinct(np.concatenate([np.zeros(0, np.intp), *map(self.term_rows, stems)]))

    def _holds(self, row: int, term: str) -> bool:
        example, (kind, parts) = self.examples[row], split_term(term)
        if kind == "field":
            return FieldValues(example.document.fields).passes(parts[0])
        if kind == "affirmed" and is_listed(word := plain_term(term)) and len(parts) == 1:
            own = self.columns(row)
            values = self._values[self._row_starts[row] :][: len(own)]
            every, negated = (values[own == self.column(t)] for t in (word, f"negated:{word}"))
            if every > negated or example.document == example.expanded:
                return bool(every > negated)
        return term in DocumentTerms(self.analyser, example.document, example.expanded)

    def _intersect(self, tests: list[tuple[Rows, bool]]) -> Rows:
        covered = None
        for rows, present in sorted(tests, key=lambda test: not test[1]):
            if covered is None and present:
                covered = rows
                continue
            holds = np.full(len(self), not present)
            holds[rows] = present
            covered = np.flatnonzero(holds) if covered is None else covered[holds[covered]]
        return np.arange(len(self)) if covered is None else covered

    def _read(self, examples: Sequence[Example]) -> Iterator[_Part]:
        """The next rows, a few at a time."""
        first = len(self)
        for source, run in groupby(examples, attrgetter("source")):
            alike = list(run)
            documents = (each.document for each in alike)
            for expanded in small_batches(each.expanded for each in alike):
                written = list(islice(documents, len(expanded)))
                terms, short_forms, outside = read_examples(self.vocabulary, written, expanded)
                self.spellings.count(terms.words, source == "teacher")
                self._outside_prose.update((first + n, each) for n, each in outside.items())
                self._short_forms.update((first + n, each) for n, each in short_forms.items())
                if short_forms and self._all_short_forms is not None:
                    every = [self._all_short_forms, *short_forms.values()]
                    self._all_short_forms = distinct(np.concatenate(every))
                first += len(expanded)
                sizes = np.diff(terms.counts.indptr)
                yield _Part(terms.keys, terms.counts.indices, terms.frequencies(), sizes)

    def _words(self, example: Example) -> Keys:
        forms = {example.document, example.expanded}
        texts = (text for form in forms for text in (form.title, form.text))
        words = (word for text in texts for word in self.analyser.words(text))
        return np.fromiter(map(self.vocabulary.words.__getitem__, words), np.int64)

    def _append(self, row: int, keys: Keys) -> Columns:
        compiled = len(self._starts) - 1
        columns = self._keys[:compiled].searchsorted(keys)
        known = columns < compiled
        known[known] = self._keys[columns[known]] == keys[known]
        tail = self._tail_columns
        columns[~known] = [tail.setdefault(k, compiled + len(tail)) for k in keys[~known].tolist()]
        if self.width > len(self._keys):
            spare = 0, self.width - len(self._keys) + self.width // 8
            self._keys, self._counts = np.pad(self._keys, spare), np.pad(self._counts, spare)
        self._keys[columns] = keys
        self._counts[columns] += 1
        for column in columns.tolist():
            self._tail_postings[column].append(row)
        return columns.astype(np.int32)

    def _compile(self, filled: int, parts: list[_Part]) -> None:
        old = self._keys[: self.width]
        self._keys = distinct(np.concatenate([old, *(each.keys for each in parts)]))
        numbered = [(old, self._entries[:filled]), *((e.keys, e.columns) for e in parts)]
        entries = self._entries = np.concatenate(
            [self._keys.searchsorted(keys).astype(np.int32)[columns] for keys, columns in numbered]
        )
        presence = np.ones(len(entries), bool), entries, self._row_starts
        by_column = csr_array(presence, (len(self), len(self._keys))).tocsc()
        self._starts, self._postings = by_column.indptr.astype(np.intp), by_column.indices
        self._counts, self._compiled_rows = np.diff(by_column.indptr), len(self)
        self._column_cache.clear()
        self._tail_columns.clear()
        self._tail_postings.clear()

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)


def _written(room: NDArray[_Scalar], start: int, parts: list[NDArray[_Scalar]]) -> NDArray[_Scalar]:
    """`room` with the parts from `start` on. It grows by an eighth more, so it is seldom copied."""
    end = start + sum(map(len, parts))
    if end > len(room):
        room = np.pad(room[:start], (0, end + end // 8 - start))
    if parts:
        np.concatenate(parts, out=room[start:end])
    return room


def _extended(start: NDArray[_Scalar], values: Iterable[object]) -> NDArray[_Scalar]:
    return np.concatenate((start, np.fromiter(values, start.dtype)))
