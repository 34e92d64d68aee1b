"""The words around each word, and the similarity of two words' contexts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from streamer.abbreviations.learning.corpus import Corpus, Floats, Ints, run_positions

WINDOW = 3
_EM_ROUNDS = 12
_CELLS_PER_BATCH = 500_000


@dataclass(frozen=True)
class Contexts:
    """Counts with a row for each word and a column for each word near it."""

    left: csr_array
    right: csr_array
    farther: csr_array
    """The rest of the window, on both sides."""

    def __add__(self, other: "Contexts") -> "Contexts":
        return Contexts(
            self.left + other.left, self.right + other.right, self.farther + other.farther
        )

    def with_replaced(self, renamed: Mapping[int, int]) -> "Contexts":
        """The counts as they would be if some neighbours had been written as other words."""
        if not renamed:
            return self
        size = self.left.shape[1]
        target = np.arange(size)
        target[list(renamed)] = list(renamed.values())
        change = _square(np.ones_like(target), np.arange(size), target, size)
        return Contexts(self.left @ change, self.right @ change, self.farther @ change)

    def resize(self, words: int) -> None:
        """Add empty rows and columns for words that have joined the vocabulary."""
        for part in (self.left, self.right, self.farther):
            part.resize((words, words))  # type: ignore[arg-type]

    def adjacent(self) -> csr_array:
        """Left neighbours, then right ones."""
        return csr_array(hstack([self.left, self.right], format="csr"))

    def window(self) -> csr_array:
        return csr_array(self.left + self.right + self.farther)


def count_contexts(corpus: Corpus, words: int, phrases: Mapping[tuple[int, int], int]) -> Contexts:
    """`phrases` gives rows of their own to some pairs of adjacent words."""
    ids = corpus.ids
    rows, first, last = ids, np.arange(len(ids)), np.arange(len(ids))
    if phrases:
        codes = np.array(sorted(a * words + b for a, b in phrases))
        adjacent = ids[:-1] * words + ids[1:]
        places = np.flatnonzero(np.isin(adjacent, codes))
        phrase_ids = np.array([phrases[pair] for pair in sorted(phrases)])
        rows = np.concatenate([ids, phrase_ids[np.searchsorted(codes, adjacent[places])]])
        first, last = np.concatenate([first, places]), np.concatenate([last, places + 1])
    is_token = rows != 0
    rows, first, last = rows[is_token], first[is_token], last[is_token]
    documents = corpus.documents[first]

    def counted(*offsets: int) -> csr_array:
        cells = []
        for offset in offsets:
            near = np.clip((first if offset < 0 else last) + offset, 0, len(ids) - 1)
            cells.append((rows * words + ids[near])[corpus.documents[near] == documents])
        distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
        return _square(counts, *np.divmod(distinct, words), words)

    farther = [offset for offset in range(-WINDOW, WINDOW + 1) if abs(offset) > 1]
    return Contexts(counted(-1), counted(1), counted(*farther))


def _square(counts: Ints, rows: Ints, columns: Ints, size: int) -> csr_array:
    """In 32 bits, since these matrices are most of the memory that learning takes."""
    places = (rows.astype(np.int32), columns.astype(np.int32))
    return csr_array((counts.astype(np.float32), places), shape=(size, size))


def _with_data(matrix: csr_array, data: Floats) -> csr_array:
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def _row_of_cells(matrix: csr_array) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def background(counts: csr_array) -> Floats:
    """How likely each column is beside any word."""
    totals = counts.sum(axis=0) + 0.5
    return np.asarray(totals / totals.sum())


def ppmi(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information, times count / (count + 1) to discount rare pairs."""
    expected = counts.sum(axis=1)[_row_of_cells(counts)] * background(counts)[counts.indices]
    seen = counts.data
    return _with_data(counts, np.maximum(np.log(seen / expected), 0) * seen / (seen + 1))


def square_roots(counts: csr_array) -> csr_array:
    return _with_data(counts, np.sqrt(counts.data))


def _batches(ours: csr_array, rows: Ints) -> list[Ints]:
    """The pairs in batches of bounded memory. Those of one row stay together."""
    cells = np.cumsum(np.diff(ours.indptr)[rows], dtype=np.int64)
    batch_ids = cells[np.searchsorted(rows, rows)] // _CELLS_PER_BATCH
    return np.split(np.arange(len(rows)), np.flatnonzero(np.diff(batch_ids)) + 1)


def _cells(
    ours: csr_array, rows: Ints, theirs: csr_array, others: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """Each filled cell of our rows: its pair, its place, its value, and the other row's there."""
    pairs, within = run_positions(np.diff(ours.indptr)[rows])
    cells = ours.indptr[rows][pairs] + within
    if not len(cells):
        return pairs, cells, np.zeros(0), np.zeros(0)
    # scipy searches rows by bisection only if asked for many cells of a canonical matrix.
    needed, each = np.unique(others, return_inverse=True)
    partners = theirs[needed]
    partners.sum_duplicates()
    return pairs, cells, ours.data[cells], np.asarray(partners[each[pairs], ours.indices[cells]])


def cosines(ours: csr_array, rows: Ints, theirs: csr_array, others: Ints) -> Floats:
    """The cosine of each of our rows, which are given in order, with its partner among theirs."""
    dots = np.zeros(len(rows))
    for batch in _batches(ours, rows):
        pairs, _, mine, partner = _cells(ours, rows[batch], theirs, others[batch])
        dots[batch] = np.bincount(pairs, mine * partner, minlength=len(batch))
    lengths = np.sqrt(ours.power(2).sum(axis=1)[rows] * theirs.power(2).sum(axis=1)[others])
    return np.asarray(dots / np.maximum(lengths, 1e-9))


def lifts(seen: Floats, total: Floats, distinct: Floats, usual: Floats) -> Floats:
    """How much likelier a neighbour is beside a word than anywhere, smoothed by Witten and Bell."""
    unseen = distinct + 2
    return (seen / usual + unseen) / (total + unseen)


def mixture(
    ours: csr_array, rows: Ints, theirs: csr_array, others: Ints, usual: Floats
) -> tuple[Floats, Floats]:
    """Model each of our rows as a mixture of its partners and of the `usual` background.

    Gives each partner's share, fitted by expectation-maximization, and the mean log of its lift.
    """
    sizes = np.maximum(ours.sum(axis=1), 1)
    totals, distinct = theirs.sum(axis=1), np.diff(theirs.indptr).astype(float)
    shares, mean_lifts = np.zeros((2, len(rows)))
    for batch in _batches(ours, rows):
        row, other = rows[batch], others[batch]
        pairs, cells, seen, partner = _cells(ours, row, theirs, other)
        lift = lifts(
            partner, totals[other][pairs], distinct[other][pairs], usual[ours.indices[cells]]
        )
        # A word with no contexts equals the background, so its share is fixed at 0.
        share = (totals[other] > 0) / (np.bincount(row)[row] + 1)
        for _ in range(_EM_ROUNDS):
            rest = np.maximum(1 - np.bincount(row, share)[row], 1e-6)
            weighted = share[pairs] * lift
            blend = np.bincount(cells, weighted)[cells] + rest[pairs]
            share = np.bincount(pairs, seen * weighted / blend, len(row)) / (sizes[row] + 1)
        shares[batch] = share
        mean_lifts[batch] = np.bincount(pairs, seen * np.log(lift), len(row)) / sizes[row]
    return shares, mean_lifts
