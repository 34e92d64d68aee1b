"""The terms of many documents at once, as `Analyser.terms` lists them, with their counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from streamer.induction.examples.vocabulary import Keys, Vocabulary, is_kind, make_keys
from streamer.text import technical
from streamer.text.fields import FieldValues
from streamer.values.document import Document
from streamer.values.evidence import LENGTH_PRIOR

_EMPTY = Document("", "")


class TermCounts(NamedTuple):
    keys: Keys
    """Of the columns, sorted."""
    counts: csr_array
    """By document and column. Only those of words, pairs and negated words are exact."""
    words: Keys
    """The number of each word that was read."""

    def of(self, row: int) -> Keys:
        """The keys of one document's terms, sorted."""
        starts = self.counts.indptr
        return self.keys[self.counts.indices[starts[row] : starts[row + 1]]]

    def frequencies(self) -> NDArray[np.float32]:
        """For each entry of `counts`, as scoring/evidence.py has it. Other kinds of term get 0."""
        columns, starts = self.counts.indices, self.counts.indptr
        running = np.append(0, is_kind(self.keys, "word", "phrase")[columns].cumsum())
        lengths = np.sqrt(np.diff(running[starts]) + LENGTH_PRIOR).repeat(np.diff(starts))
        is_counted = is_kind(self.keys, "word", "phrase", "negated")[columns]
        return np.asarray((1 + np.log(self.counts.data)) * is_counted / lengths, np.float32)


class ExampleTerms(NamedTuple):
    terms: TermCounts
    """A term's count is the greater of those in the written and the expanded form."""
    short_forms: dict[int, Keys]
    """For a row that expansion changed: the terms that it replaced."""
    outside_prose: dict[int, NDArray[np.bool_]]
    """For a row with technical parts: which of its terms occur only inside them."""


def read_examples(
    vocabulary: Vocabulary, written: Sequence[Document], expanded: Sequence[Document]
) -> ExampleTerms:
    proses, size = list(map(technical.prose, expanded)), len(expanded)
    with_parts = [row for row in range(size) if proses[row] is not expanded[row]]
    changed = [row for row in range(size) if written[row] != expanded[row]]
    unexpanded = [_EMPTY] * (size if changed else 0)
    for row in changed:
        unexpanded[row] = written[row]
    searched = [*with_parts, *(size + row for row in changed)]
    terms = by_form = count_term_keys(vocabulary, [*expanded, *unexpanded], searched)
    if changed:
        terms = by_form._replace(counts=by_form.counts[:size].maximum(by_form.counts[size:]))
    short_forms = {row: np.setdiff1d(terms.of(row), by_form.of(row), True) for row in changed}
    outside_prose = {}
    if with_parts:
        in_prose = count_term_keys(vocabulary, [proses[row] for row in with_parts])
        outside_prose = {r: ~np.isin(terms.of(r), in_prose.of(n)) for n, r in enumerate(with_parts)}
    return ExampleTerms(terms, short_forms, outside_prose)


def count_term_keys(
    vocabulary: Vocabulary, documents: Sequence[Document], searched: Sequence[int] | None = None
) -> TermCounts:
    """Technical parts are looked for in the `searched` documents, by default in all."""
    words, sizes, negated = _read_words(vocabulary, documents)
    texts = np.arange(len(sizes)).repeat(sizes)
    rows, is_title, is_pair = texts // 2, texts % 2 == 0, texts[1:] == texts[:-1]
    stems, digits = np.frombuffer(vocabulary.words.parts_of, np.int64).reshape(-1, 2)[words].T
    ordered = np.sort(rows << 32 | stems)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    wordless = np.array(list(_wordless_terms(vocabulary, documents, searched)), np.int64)
    mentions = [
        (rows, make_keys("word", stems)),
        (rows[is_title], make_keys("title", stems[is_title])),
        (repeated >> 32, make_keys("twice", repeated & 0xFFFFFFFF)),
        (rows[1:][is_pair], make_keys("phrase", stems[:-1], stems[1:])[is_pair]),
        (rows[digits > 0], make_keys("digits", digits[digits > 0])),
        (rows[negated], make_keys("negated", stems[negated])),
        tuple(wordless.reshape(-1, 2).T),
    ]
    rows, keys = map(np.concatenate, zip(*mentions, strict=True))
    keys, columns = np.unique(keys, return_inverse=True)
    places = rows.astype(np.int32), columns.astype(np.int32)
    counts = coo_array((np.ones(len(rows), np.int32), places), (len(documents), len(keys)))
    # By way of columns, each row's terms come out in order with no sorting.
    return TermCounts(keys, counts.tocsc().tocsr(), words)


def _read_words(vocabulary: Vocabulary, documents: Sequence[Document]) -> Iterator[Keys]:
    """All words' numbers, how many each title and text has, and the places of negated ones."""
    analyser, known = vocabulary.analyser, vocabulary.words
    words: list[int] = []
    negated: list[int] = []
    sizes = []
    for text in (text for document in documents for text in (document.title, document.text)):
        if own := list(map(known.__getitem__, analyser.words(text))):
            stems = list(map(known.stem_of.__getitem__, own))
            negated += (len(words) + at for at in analyser.negated(text, stems))
            words += own
        sizes.append(len(own))
    return (np.array(each, np.int64) for each in (words, sizes, negated))


def _wordless_terms(
    vocabulary: Vocabulary, documents: Sequence[Document], searched: Sequence[int] | None
) -> Iterator[tuple[int, int]]:
    """The row and key of each."""
    for row, document in enumerate(documents):
        for test in FieldValues(document.fields).learnable_tests() if document.fields else ():
            yield row, vocabulary.numbered_key(f"field:{test}")
    for row in range(len(documents)) if searched is None else searched:
        for text in documents[row].title, documents[row].text:
            yield from (
                (row, vocabulary.numbered_key(f"has:{k}")) for k in technical.kinds_in(text)
            )
