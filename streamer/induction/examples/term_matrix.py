"""The TF-IDF of the examples' words and pairs, which all the profiles of a rebuild share."""

import numpy as np
from scipy.sparse import csr_array

from streamer.induction import constants
from streamer.induction.examples.index import Index, Rows
from streamer.induction.examples.vocabulary import is_kind

_BLOCK_ROWS = 2000
"""Bounds the copies that squaring makes, which would set a worker's peak memory."""


class TermMatrix:
    """Rows and terms are in the order of their hashes, so sums do not depend on arrival."""

    def __init__(self, index: Index, rows: Rows) -> None:
        self.rows = rows[np.argsort(index.hashes[rows])]
        frequencies = index.frequencies[self.rows]
        counts = np.bincount(frequencies.indices, minlength=index.width)
        keys = index.keys(np.arange(index.width))
        is_negated = is_kind(keys, "negated") & ~index.vocabulary.are_weak(keys)
        is_pair = is_kind(keys, "phrase") | is_negated  # The word is paired with its cue.
        columns = np.flatnonzero((is_kind(keys, "word") & (counts > 0)) | (is_pair & (counts > 1)))
        columns = columns[np.argsort(index.vocabulary.hashes(keys[columns]))]
        self.keys = keys[columns]
        idf = np.log((1 + len(rows)) / (1 + counts[columns])) + 1
        idf *= np.where(is_pair[columns], constants.PAIR_WEIGHT, 1)
        self.tfidf: csr_array = frequencies[:, columns]
        del frequencies
        self.tfidf.sort_indices()
        blocks = (self.tfidf[at : at + _BLOCK_ROWS] for at in range(0, len(rows) + 1, _BLOCK_ROWS))
        lengths = np.sqrt(np.concatenate([block.power(2) @ idf**2 for block in blocks]))
        self.factors = (idf / (lengths.mean() or 1)).astype(np.float32)
        """What each term's frequency is multiplied by, so that rows have a mean length of 1."""
        self.tfidf.data *= self.factors[self.tfidf.indices]


def narrowed(matrix: csr_array) -> tuple[csr_array, Rows]:
    """The matrix without its empty columns, and the numbers of the others."""
    used = np.zeros(matrix.shape[1], bool)
    used[matrix.indices] = True
    columns, places = np.flatnonzero(used), np.empty(len(used), np.int32)
    places[columns] = np.arange(len(columns))
    parts = matrix.data, places[matrix.indices], matrix.indptr
    return csr_array(parts, (matrix.shape[0], len(columns))), columns


def presence(matrix: csr_array) -> csr_array:
    """1 for each entry."""
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
