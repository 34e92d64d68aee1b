"""The vectors that the teacher sees: TF-IDF, beside LSA or a sentence encoder's embedding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from streamer.induction import constants
from streamer.induction.examples.index import Index, Rows
from streamer.induction.examples.term_counts import count_term_keys
from streamer.induction.examples.term_matrix import presence
from streamer.induction.examples.vocabulary import Keys, is_kind
from streamer.induction.linear import Matrix
from streamer.text.encoder import encoder_text
from streamer.values.document import Document

Encode = Callable[[Sequence[str]], Matrix]

_BLOCK = 256


@dataclass(frozen=True)
class Vectors:
    """Rows of about unit length, each with a sparse and a dense part."""

    sparse: csr_array
    dense: Matrix

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Rows) -> "Vectors":
        return Vectors(self.sparse[rows], self.dense[rows])

    def __add__(self, other: "Vectors") -> "Vectors":
        """The rows of both."""
        sparse = csr_array(vstack((self.sparse, other.sparse)))
        return Vectors(sparse, np.concatenate((self.dense, other.dense)))

    def dot(self, coefficients: Matrix) -> Matrix:
        """X @ coefficients."""
        split = self.sparse.shape[1]
        product: Matrix = self.sparse @ coefficients[:split] + self.dense @ coefficients[split:]
        return product

    def similarities(self, other: "Vectors") -> Matrix:
        """The cosine of each row with each of the other's."""
        cosines: Matrix = (self.sparse @ other.sparse.T).toarray() + self.dense @ other.dense.T
        return cosines

    def combine(self, weights: Matrix) -> Matrix:
        """X.T @ weights: a weighted sum of the rows, for each column of weights."""
        return np.concatenate((self.sparse.T @ weights, self.dense.T @ weights))


class FeedFeatures:
    """Fitted to the sample alone. Rows and terms are ordered by hash, so sums are repeatable."""

    def __init__(self, index: Index, rows: Rows, encode: Encode | None) -> None:
        self._index, self.encode = index, encode
        self.rows = rows[np.argsort(index.hashes[rows])]
        counts = np.bincount(index.gather(self.rows))
        columns = np.flatnonzero(counts >= 2)
        keys = index.keys(columns)
        weights = np.where(
            is_kind(keys, "word", "title", "twice"), 1, constants.TEACHER_PAIR_WEIGHT
        )
        weights *= np.where(index.vocabulary.are_weak(keys), constants.TEACHER_WEAK_WEIGHT, 1)
        weights *= np.log(len(rows) / counts[columns]) ** constants.TEACHER_IDF_POWER
        order = np.argsort(index.vocabulary.hashes(keys))
        self._keys, self._weights = keys[order], weights[order].astype(np.float32)
        self._by_key = np.argsort(self._keys)

        self._tfidf = self._tfidf_of(self.rows)
        self._share = constants.LSA_SHARE
        if encode:
            is_short = np.median(index.sizes[rows]) <= constants.SHORT_TERMS
            self._share = (
                constants.SHORT_ENCODER_SHARE if is_short else constants.LONG_ENCODER_SHARE
            )
        documents = [index.examples[row].expanded for row in self.rows.tolist()]
        dense = self._embed(self._tfidf, documents)
        self._centre = dense.mean(axis=0)
        self.sample = self._join(self._tfidf, dense)

    def of_rows(self, rows: Rows) -> Vectors:
        tfidf = self._tfidf_of(rows)
        documents = [self._index.examples[row].expanded for row in rows.tolist()]
        return self._join(tfidf, self._embed(tfidf, documents))

    def of_text(self, text: str) -> Vectors:
        document = Document("", text)
        tfidf = self._to_tfidf(*count_term_keys(self._index.vocabulary, [document])[:2])
        return self._join(tfidf, self._embed(tfidf, [document]))

    @cached_property
    def graph(self) -> csr_array:
        """The sample's nearest-neighbour graph W, as D^-1/2 (W + W.T) D^-1/2."""
        size, dense, count = len(self.rows), self.sample.dense, constants.NEIGHBOURS
        neighbours, similarities = [], []
        for start in range(0, size, _BLOCK):
            if self.encode:
                block = dense[start : start + _BLOCK] @ dense.T / self._share
            else:
                block = (self._tfidf[start : start + _BLOCK] @ self._tfidf.T).toarray()
            np.fill_diagonal(block[:, start:], 0)
            neighbours.append(np.argpartition(block, -count)[:, -count:].copy())
            similarities.append(np.take_along_axis(block, neighbours[-1], axis=1))
        weights = np.maximum(np.concatenate(similarities).ravel(), 0) ** 3
        starts = np.arange(size + 1) * count
        edges = csr_array((weights, np.concatenate(neighbours).ravel(), starts), (size, size))
        edges = csr_array(edges + edges.T)
        scale = diags_array((edges.sum(axis=1) + 1e-9) ** -0.5)
        return csr_array(scale @ edges @ scale)

    def _tfidf_of(self, rows: Rows) -> csr_array:
        index = self._index
        return self._to_tfidf(index.keys(np.arange(index.width)), index.frequencies[rows])

    def _to_tfidf(self, keys: Keys, terms: csr_array) -> csr_array:
        """`terms` has a row for each document, and a column for each key."""
        nearest = self._keys.searchsorted(keys, sorter=self._by_key)
        given = np.flatnonzero(nearest < len(self._keys))
        own = self._by_key[nearest[given]]
        is_known = self._keys[own] == keys[given]
        given, own = given[is_known], own[is_known]
        places = given.astype(np.int32), own.astype(np.int32)
        weights = csr_array((self._weights[own], places), (len(keys), len(self._keys)))
        matrix = csr_array(presence(terms).astype(np.float32, copy=False) @ weights)
        matrix.sort_indices()
        lengths = np.sqrt((matrix * matrix).sum(axis=1)) + 1e-9
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def _embed(self, tfidf: csr_array, documents: Sequence[Document]) -> Matrix:
        if self.encode:
            return self.encode(list(map(encoder_text, documents)))
        projected: Matrix = tfidf @ self._lsa
        return projected

    def _join(self, tfidf: csr_array, dense: Matrix) -> Vectors:
        centred = unit_rows(dense - self._centre)
        return Vectors(tfidf * (1 - self._share) ** 0.5, centred * self._share**0.5)

    @cached_property
    def _lsa(self) -> Matrix:
        """Terms by topics, from a seeded randomized SVD. A topic is scaled by sqrt(its value)."""
        tfidf = self._tfidf
        shape = tfidf.shape[0], constants.LSA_DIMENSIONS
        basis = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(3):
            basis = np.linalg.qr(tfidf @ (tfidf.T @ basis))[0]
        topics = tfidf.T @ basis
        squares, rotation = np.linalg.eigh(topics.T @ topics)
        scaled: Matrix = topics @ rotation / np.maximum(squares, 1e-3) ** 0.75
        return scaled


def embed(index: Index, rows: Rows, encode: Encode) -> Matrix:
    return encode([encoder_text(index.examples[row].expanded) for row in rows.tolist()])


def unit_rows(matrix: Matrix) -> Matrix:
    unit: Matrix = matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + np.float32(1e-9))
    return unit
