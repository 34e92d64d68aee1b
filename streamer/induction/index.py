"""The examples in a worker, by row, with the terms of each and the rows of each term."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamer.induction.vocabulary import Keys, Vocabulary, distinct, is_kind
from streamer.induction.working_set import stable_hash
from streamer.text import technical
from streamer.text.analyser import ENGLISH, Analyser, DocumentTerms, is_listed
from streamer.text.fields import FieldValues
from streamer.text.templates import template_terms
from streamer.text.terms import is_pattern, phrases, plain_term, split_term
from streamer.text.words import join_words
from streamer.values.document import Document
from streamer.values.evidence import LENGTH_PRIOR
from streamer.values.example import Example
from streamer.values.profile import Condition, Rule

Rows = NDArray[np.intp]
Columns = NDArray[np.int32]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_MIN_TAIL = 64
_TEMPLATE_SAMPLE = 100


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
        self.columns: list[Columns] = []
        """The terms of each row."""
        self._values: list[NDArray[np.float32]] = []
        """With `columns`: the frequency of each term."""
        self._frequencies: csr_array | None = None
        self._spellings = {"person": Counter[str](), "teacher": Counter[str]()}
        """How often each word occurs in the living rows of each source."""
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
        """With the `columns` of a living row that has technical parts: which only those give."""
        self._technical: Mask | None = None
        self._template: list[str] | None = None
        self._keys: Keys = np.zeros(0, np.int64)
        """The key of each column: sorted for the compiled ones, then the tail's, then spare."""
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
        keys = []
        self._frequencies = self._technical = self._template = None
        for row, example in enumerate(examples, len(self)):
            own, frequencies = self._read(
                example.document, example.expanded, self._spellings[example.source]
            )
            keys.append(own)
            self._values.append(frequencies)
            self._note_short_forms(row, example, own)
            if (prose := technical.prose(example.expanded)) != example.expanded:
                self._outside_prose[row] = ~np.isin(own, self.vocabulary.mentions(prose))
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
        self.sizes = _extended(self.sizes, map(len, keys))
        self.hashes = _extended(self.hashes, (stable_hash(each.document.id) for each in examples))
        self.weights = _extended(self.weights, (each.weight for each in examples))
        self.times = _extended(self.times, (each.at for each in examples))
        self.labelled = _extended(self.labelled, (each.source == "person" for each in examples))
        self.alive = _extended(self.alive, (True for _ in examples))
        self.complete = _extended(self.complete, (each.answers.complete for each in examples))
        self.epochs = _extended(self.epochs, (each.answers.epoch for each in examples))
        self._has_yes = _extended(self._has_yes, (bool(each.answers.yes) for each in examples))
        if len(self) - self._compiled_rows > max(_MIN_TAIL, self._compiled_rows // 16):
            self._compile(keys)
        else:
            for each in keys:
                self._append(each)

    def remove(self, id: str) -> None:
        if id in self.row_of:
            row = self.row_of.pop(id)
            self.alive[row] = self.labelled[row] = False
            self._technical = self._template = None
            self._outside_prose.pop(row, None)
            self._spellings[self.examples[row].source].subtract(self._words(self.examples[row]))
            if self._short_forms.pop(row, None) is not None:
                self._all_short_forms = None

    @property
    def short_forms(self) -> Keys:
        """The terms that expansion replaces in some example, sorted."""
        if self._all_short_forms is None:
            parts = [np.zeros(0, np.int64), *self._short_forms.values()]
            self._all_short_forms = distinct(np.concatenate(parts))
        return self._all_short_forms

    @property
    def technical(self) -> Mask:
        """Which terms most of their documents have only in a URL, in code and the like."""
        if self._technical is None:
            found = [self.columns[row][outside] for row, outside in self._outside_prose.items()]
            outside, dead = (
                np.bincount(np.concatenate([np.zeros(0, np.intp), *each]), minlength=self.width)
                for each in (found, [self.gather(np.flatnonzero(~self.alive))])
            )
            is_worded = ~is_kind(self._keys[: self.width], "has")
            self._technical = is_worded & (2 * outside > self.row_counts - dead)
        return self._technical

    @property
    def template(self) -> list[str]:
        """The terms of the lines that most labelled documents share, judged on a sample."""
        if self._template is None:
            rows = np.flatnonzero(self.labelled)
            sample = rows[np.argsort(self.hashes[rows])[:_TEMPLATE_SAMPLE]].tolist()
            documents = [self.examples[row].expanded for row in sample]
            self._template = sorted(template_terms(documents, self.analyser))
        return self._template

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

    @property
    def frequencies(self) -> csr_array:
        """By row and term: what word evidence multiplies. Other kinds of term hold a 0."""
        if self._frequencies is None:
            values = np.concatenate([np.zeros(0, np.float32), *self._values])
            starts = np.append(0, np.cumsum(self.sizes)).astype(np.int32)
            parts = values, self.gather(np.arange(len(self))), starts
            self._frequencies = csr_array(parts, (len(self), self.width))
        return self._frequencies

    @property
    def row_counts(self) -> Rows:
        """For each term, the number of its `rows`."""
        counts = np.pad(np.diff(self._starts), (0, len(self._tail_columns)))
        counts[list(self._tail_postings)] += np.fromiter(
            map(len, self._tail_postings.values()), int
        )
        return counts

    def term_frequencies(self, document: Document, expanded: Document) -> dict[str, float]:
        """As a row of `frequencies`, for any document."""
        keys, values = self._read(document, expanded)
        terms = map(self.vocabulary.term, keys[values > 0].tolist())
        return dict(zip(terms, values[values > 0].tolist(), strict=True))

    def spell(self, term: str, with_sample: bool) -> str:
        """A word or a pair, with each stem as it is most often written."""
        people, sample = self._spellings["person"], self._spellings["teacher"]

        def rank(word: str) -> tuple[int, int, str]:
            return -people[word] - with_sample * sample[word], len(word), word

        forms = map(self.vocabulary.forms, split_term(term)[1])
        return join_words([min(each, key=rank) if len(each) > 1 else each[0] for each in forms])

    def fired(self, rules: Sequence[Rule]) -> Mask:
        """By row and rule."""
        fired = np.zeros((len(self), len(rules)), bool)
        for place, rule in enumerate(rules):
            fired[self.cover(rule.conditions), place] = True
        return fired

    def keys(self, columns: Columns | Rows) -> Keys:
        return self._keys[columns]

    def gather(self, rows: Rows) -> Columns:
        """The terms of these rows, concatenated."""
        return np.concatenate(
            [np.zeros(0, np.int32), *map(self.columns.__getitem__, rows.tolist())]
        )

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
            own, values = self.columns[row], self._values[row]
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

    def _read(
        self, document: Document, expanded: Document, word_counts: Counter[str] | None = None
    ) -> tuple[Keys, NDArray[np.float32]]:
        """The sorted keys of both forms, and their frequencies as scoring/evidence.py has them."""
        keys, counts = np.unique(
            self.vocabulary.mentions(expanded, word_counts), return_counts=True
        )
        if document != expanded:
            more, more_counts = np.unique(
                self.vocabulary.mentions(document, word_counts), return_counts=True
            )
            keys, counts = np.append(keys, more), np.append(counts, more_counts)
            order = np.argsort(-counts)
            keys, greatest = np.unique(keys[order], return_index=True)
            counts = counts[order][greatest]
        counted = is_kind(keys, "word", "phrase", "negated")
        length = (np.count_nonzero(is_kind(keys, "word", "phrase")) + LENGTH_PRIOR) ** 0.5
        return keys, ((1 + np.log(counts)) * counted / length).astype(np.float32)

    def _words(self, example: Example) -> list[str]:
        forms = {example.document, example.expanded}
        texts = (text for form in forms for text in (form.title, form.text))
        return [word for text in texts for word in self.analyser.words(text)]

    def _note_short_forms(self, row: int, example: Example, keys: Keys) -> None:
        if example.document != example.expanded:
            short = np.setdiff1d(keys, self.vocabulary.keys(example.expanded), assume_unique=True)
            self._short_forms[row] = short
            if self._all_short_forms is not None:
                self._all_short_forms = distinct(np.append(self._all_short_forms, short))

    def _append(self, keys: Keys) -> None:
        compiled = len(self._starts) - 1
        columns = self._keys[:compiled].searchsorted(keys)
        known = columns < compiled
        known[known] = self._keys[columns[known]] == keys[known]
        tail = self._tail_columns
        columns[~known] = [tail.setdefault(k, compiled + len(tail)) for k in keys[~known].tolist()]
        if self.width > len(self._keys):
            self._keys = np.pad(self._keys, (0, self.width - len(self._keys) + self.width // 8))
        self._keys[columns] = keys
        for column in columns.tolist():
            self._tail_postings[column].append(len(self.columns))
        self.columns.append(columns.astype(np.int32))

    def _compile(self, new_keys: list[Keys]) -> None:
        old = self._keys[: self.width]
        self._keys = distinct(np.concatenate([old, *new_keys]))
        moved = self._keys.searchsorted(old).astype(np.int32)
        entries = np.concatenate(
            [
                moved[self.gather(np.arange(len(self.columns)))],
                *(self._keys.searchsorted(keys).astype(np.int32) for keys in new_keys),
            ]
        )
        ends = np.cumsum(self.sizes)
        # As parts of one array each. Thousands of small ones would pin the freed keys' memory.
        values, bounds = np.concatenate(self._values), list(pairwise([0, *ends.tolist()]))
        self.columns = [entries[a:b] for a, b in bounds]
        self._values = [values[a:b] for a, b in bounds]
        starts = np.append(0, ends).astype(np.int32)
        shape = (len(self), len(self._keys))
        by_column = csr_array((np.ones(len(entries), bool), entries, starts), shape).tocsc()
        self._starts, self._postings = by_column.indptr.astype(np.intp), by_column.indices
        self._compiled_rows = len(self)
        self._column_cache.clear()
        self._tail_columns.clear()
        self._tail_postings.clear()


def _extended(start: NDArray[_Scalar], values: Iterable[object]) -> NDArray[_Scalar]:
    return np.concatenate((start, np.fromiter(values, start.dtype)))
