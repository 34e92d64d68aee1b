"""Word evidence: a linear SVM on words and pairs, with the margins that cross-validation gives."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from streamer.induction import constants
from streamer.induction.examples.index import Mask, Rows
from streamer.induction.examples.term_matrix import TermMatrix, narrowed, presence
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import Keys
from streamer.induction.linear import Matrix, fit_linear
from streamer.induction.search.regression import Floats

_CONSTANT_ROWS = 3000


@dataclass(frozen=True, slots=True)
class WordModel:
    keys: Keys
    weights: Matrix
    intercept: float
    """A document's margin is this plus the sum of weight * frequency."""
    rows: Rows
    margins: Floats
    """Of `rows`, each by a model that did not learn from it. An only positive is left out."""


def fit_words(training_set: TrainingSet, terms: TermMatrix) -> WordModel:
    """It needs a positive and a negative. The last column is the model, the others the folds'."""
    positive, weights = training_set.positive[terms.rows], training_set.weights[terms.rows]
    folds = (np.where(positive, positive.cumsum(), (~positive & (weights > 0)).cumsum())) % (
        constants.FOLDS
    )
    chosen, inverse_chances = _sample(terms.tfidf, positive, weights, training_set.enough_negatives)
    tfidf, columns = narrowed(terms.tfidf[chosen])
    is_positive = positive[chosen, None]
    seen = folds[chosen, None] != np.arange(constants.FOLDS + 1)
    costs = ((weights[chosen] * inverse_chances)[:, None] * seen).astype(np.float32)
    positives, negatives = (costs * is_positive).sum(axis=0), (costs * ~is_positive).sum(axis=0)

    allowed = training_set.may_be_evidence(terms.keys[columns])
    squares = _scales(tfidf, costs, is_positive) ** 2 * allowed[:, None]
    odds = negatives[-1] / positives[-1]
    costs *= constants.SVM_COST * np.where(is_positive, odds**constants.POSITIVE_POWER, 1)
    signs, by_term = np.where(is_positive, 1, -1).astype(np.float32), tfidf.T
    duals = fit_linear(
        lambda duals: tfidf @ (squares * (by_term @ duals)) + duals.sum(axis=0), signs, costs, signs
    )
    coefficients, intercepts = squares * (by_term @ duals), duals.sum(axis=0)
    _prune(coefficients, tfidf, int(positive.sum()))

    widened = np.zeros((len(terms.keys), constants.FOLDS), np.float32)
    widened[columns] = coefficients[:, :-1]
    known = np.flatnonzero((weights > 0) & (positives * negatives > 0)[folds])
    margins = (terms.tfidf @ widened)[known, folds[known]] + intercepts[folds[known]]
    kept = np.flatnonzero(coefficients[:, -1])
    return WordModel(
        terms.keys[columns[kept]],
        coefficients[kept, -1] * terms.factors[columns[kept]],
        float(intercepts[-1]),
        terms.rows[known],
        margins.astype(float),
    )


def constant_weights(training_set: TrainingSet, terms: TermMatrix, keys: Keys) -> Matrix:
    """Weights for these terms that give every example an evidence of about 1. Weak words get 0."""
    rows = np.flatnonzero(training_set.weights[terms.rows])[:_CONSTANT_ROWS]
    columns = np.flatnonzero(np.isin(terms.keys, keys))
    tfidf = terms.tfidf[rows][:, columns]
    is_content = ~training_set.index.vocabulary.are_weak(keys)[:, None]
    ones = np.ones((len(rows), 1))
    duals = fit_linear(lambda a: tfidf @ (is_content * (tfidf.T @ a)), ones, ones, steps=10)
    weights = (is_content * (tfidf.T @ duals))[:, 0]
    scaled: Matrix = weights * terms.factors[columns] / max((tfidf @ weights).mean(), 0.5)
    return scaled


def _sample(tfidf: csr_array, positive: Mask, weights: Floats, size: int) -> tuple[Rows, Floats]:
    """The rows to learn from, and how many each stands for.

    Half of the negatives are those most like the positives, and half are drawn evenly.
    """
    positives, negatives = np.flatnonzero(positive), np.flatnonzero(~positive & (weights > 0))
    half = size // 2
    counts = positive.astype(float)
    if len(negatives) > 2 * half:
        likeness = tfidf @ tfidf[positives].sum(axis=0)
        negatives = negatives[np.argsort(-likeness[negatives], kind="stable")]
        stride = -(-len(negatives) // half) - 1
        counts[negatives[half::stride]], negatives = stride, negatives[:half]
    counts[negatives] = 1
    return np.flatnonzero(counts), counts[counts > 0]


def _scales(tfidf: csr_array, weights: Matrix, is_positive: Mask) -> Matrix:
    """Terms that are much commoner in one class are scaled up, and so penalized less."""
    by_term = presence(tfidf).T
    inside, outside = by_term @ (weights * is_positive) + 1, by_term @ (weights * ~is_positive) + 1
    ratios = np.abs(np.log(inside / inside.sum(axis=0) / (outside / outside.sum(axis=0))))
    mean = ratios.sum(axis=0) / max(len(ratios), 1) + 1e-9
    scales: Matrix = 1 - constants.RATIO_SHARE + constants.RATIO_SHARE * ratios / mean
    return scales


def _prune(coefficients: Matrix, tfidf: csr_array, positives: int) -> None:
    """Zero all but the terms that add most to the margins."""
    wanted = constants.MIN_TERMS + constants.TERMS_PER_POSITIVE * positives
    if (spare := len(coefficients) - min(wanted, constants.MAX_TERMS)) > 0:
        spread = np.sqrt(np.bincount(tfidf.indices, tfidf.data**2)).astype(np.float32)
        importance = np.abs(coefficients.T) * spread
        coefficients *= (importance > np.partition(importance, spare - 1)[:, spare - 1, None]).T
