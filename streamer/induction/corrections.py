"""Changes to the word evidence that keep texts like an answered one on the side of its answer."""

import numpy as np
from scipy.sparse import csr_array

from streamer.induction import constants
from streamer.induction.index import Rows
from streamer.induction.linear import Matrix, fit_linear
from streamer.induction.regression import Floats
from streamer.induction.term_matrix import narrowed
from streamer.induction.training_set import TrainingSet
from streamer.induction.vocabulary import Keys

_STEPS = 30


def corrections(training_set: TrainingSet, log_odds: Floats) -> tuple[Keys, Matrix]:
    """The least weights that put right the people's answers that these log-odds get wrong.

    It is a second SVM, on the rarer terms of the wrong answers. Every other answer asks only to
    keep its margin, so answers that contradict each other are settled by their number.
    """
    index = training_set.index
    rows = np.flatnonzero(training_set.answered)
    rows = rows[np.argsort(index.hashes[rows])]
    signs = np.where(training_set.positive[rows], 1, -1)
    margins = signs * log_odds[rows]
    is_wrong = training_set.binding[rows] & (margins < constants.WRONG_MARGIN)
    if not is_wrong.any():
        return np.zeros(0, np.int64), np.zeros(0)
    frequencies = index.frequencies[rows]
    columns, rarity = _rarest_terms(training_set, frequencies, np.flatnonzero(is_wrong))
    matrix = frequencies[:, columns]
    matrix.sort_indices()
    wanted = np.minimum(margins, constants.CORRECTED_MARGIN)
    wanted[is_wrong] = constants.CORRECTED_MARGIN
    costs = constants.CORRECTION_COST * training_set.weights[rows]
    touched = np.flatnonzero(np.diff(matrix.indptr))
    matrix, squares = matrix[touched], rarity[:, None] ** 2
    by_term = matrix.T
    duals = fit_linear(
        lambda duals: matrix @ (squares * (by_term @ duals)),
        (signs * (wanted - margins))[touched, None],
        costs[touched, None],
        signs[touched, None].astype(np.float32),
        _STEPS,
    )
    return index.keys(columns), (squares * (by_term @ duals))[:, 0]


def _rarest_terms(
    training_set: TrainingSet, frequencies: csr_array, wrong: Rows
) -> tuple[Rows, Matrix]:
    """The columns that may change, and their rarity, from 0 to 1. A keyword's never may."""
    index, size = training_set.index, frequencies.shape[0]
    vocabulary = index.vocabulary
    own = frequencies[wrong]
    own.eliminate_zeros()
    own, columns = narrowed(own)
    keys = index.keys(columns)
    hashes = vocabulary.hashes(keys)
    counts = np.bincount(frequencies.indices, minlength=index.width)[columns]
    rarity = np.log((size + 1) / counts) / np.log(size + 1)
    rarity[vocabulary.are_weak(keys)] /= 2
    keywords = [c.term for rule in training_set.starting_rules for c in rule.conditions]
    rarity *= training_set.may_be_evidence(keys)
    rarity *= ~np.isin(keys, list(map(vocabulary.key, keywords)))
    each = min(constants.TERMS_PER_CORRECTION, max(constants.CORRECTION_TERMS // len(wrong), 4))
    row_of = np.repeat(np.arange(len(wrong)), np.diff(own.indptr))
    order = np.lexsort((hashes[own.indices], -own.data * rarity[own.indices], row_of))
    chosen = np.unique(own.indices[order][np.arange(len(order)) - own.indptr[row_of] < each])
    chosen = chosen[np.argsort(hashes[chosen])]
    return columns[chosen], rarity[chosen].astype(np.float32)
