"""Changes to the word evidence that keep texts like an answered one on the side of its answer."""

import numpy as np

from streamer.induction import constants
from streamer.induction.examples.index import Rows
from streamer.induction.examples.term_matrix import narrowed
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import Keys, distinct
from streamer.induction.linear import Matrix, fit_linear
from streamer.induction.scored_rows import ScoredRows
from streamer.values.profile import Profile

_STEPS = 30
_MIN_TERMS, _COMMON_DOCUMENTS = 4, 100
"""Beyond its first `_MIN_TERMS`, a correction changes only terms in under `_COMMON_DOCUMENTS`."""


def corrections(
    training_set: TrainingSet, profile: Profile, checked: Rows | None
) -> tuple[Keys, Matrix]:
    """The least weights that put right the people's answers that the profile gets wrong.

    It is a second SVM, on the rarer terms of the wrong answers among the `checked` rows, or with
    None among all. Every other answer asks only to keep its margin, so answers that contradict
    each other are settled by their number.
    """
    index, signs = training_set.index, np.where(training_set.positive, 1, -1)
    scored = ScoredRows(index, checked)
    margins = signs[scored.rows] * scored.log_odds(profile)
    wrong = scored.rows[training_set.binding[scored.rows] & (margins < constants.WRONG_MARGIN)]
    if not len(wrong):
        return np.zeros(0, np.int64), np.zeros(0)
    columns, rarity = _rarest_terms(training_set, wrong)
    rows = distinct(np.concatenate([wrong, *map(index.rows, columns.tolist())]))
    rows = rows[training_set.answered[rows]]
    rows = rows[np.argsort(index.hashes[rows])]
    signs = signs[rows]
    if checked is None:
        margins = margins[rows]
    else:
        margins = signs * ScoredRows(index, rows).log_odds(profile)
    matrix, squares = index.frequencies[rows][:, columns], rarity[:, None] ** 2
    matrix.sort_indices()
    wanted = np.minimum(margins, constants.CORRECTED_MARGIN)
    is_wrong = training_set.binding[rows] & (margins < constants.WRONG_MARGIN)
    wanted[is_wrong] = constants.CORRECTED_MARGIN
    by_term = matrix.T
    duals = fit_linear(
        lambda duals: matrix @ (squares * (by_term @ duals)),
        (signs * (wanted - margins))[:, None],
        constants.CORRECTION_COST * training_set.weights[rows, None],
        signs[:, None].astype(np.float32),
        _STEPS,
    )
    return index.keys(columns), (squares * (by_term @ duals))[:, 0]


def _rarest_terms(training_set: TrainingSet, wrong: Rows) -> tuple[Rows, Matrix]:
    """The columns that may change, and their rarity, from 0 to 1. A keyword's never may."""
    index, vocabulary = training_set.index, training_set.index.vocabulary
    size = np.count_nonzero(training_set.positive | training_set.negative)
    own = index.frequencies[wrong]
    own.eliminate_zeros()
    own, columns = narrowed(own)
    keys = index.keys(columns)
    hashes = vocabulary.hashes(keys)
    counts = np.add(*(each[columns] for each in training_set.term_counts))
    rarity = np.log((size + 1) / counts) / np.log(size + 1)
    rarity[vocabulary.are_weak(keys)] /= 2
    keywords = [c.term for rule in training_set.starting_rules for c in rule.conditions]
    rarity *= training_set.may_be_evidence(keys)
    rarity *= ~np.isin(keys, list(map(vocabulary.key, keywords)))
    each = min(
        constants.TERMS_PER_CORRECTION, max(constants.CORRECTION_TERMS // len(wrong), _MIN_TERMS)
    )
    row_of = np.repeat(np.arange(len(wrong)), np.diff(own.indptr))
    order = np.lexsort((hashes[own.indices], -own.data * rarity[own.indices], row_of))
    ranked, ranks = own.indices[order], np.arange(len(order)) - own.indptr[row_of]
    chosen = np.unique(
        ranked[ranks < np.where(counts[ranked] < _COMMON_DOCUMENTS, each, _MIN_TERMS)]
    )
    chosen = chosen[np.argsort(hashes[chosen])]
    return columns[chosen], rarity[chosen].astype(np.float32)
