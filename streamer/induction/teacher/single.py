"""Teaching one profile by itself: rank the sample, and estimate how much of it is positive."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streamer.induction import constants
from streamer.induction.examples.index import Mask, Rows
from streamer.induction.linear import Matrix, fit_linear, fit_logistic
from streamer.induction.search.regression import Floats
from streamer.induction.teacher.features import FeedFeatures, Vectors

_STEPS = 5


class Keywords(NamedTuple):
    """The rows are the sample's documents, and then the answered ones."""

    text: str
    fired: Mask
    """By row and keyword."""
    hits: Mask
    """The rows that the keywords match."""


def probabilities(
    features: FeedFeatures, answered: Vectors, answers: Mask, keywords: Keywords
) -> Floats:
    """That each document of the sample is positive."""
    size, hits = len(features.rows), keywords.hits
    folds = np.where(answers, answers.cumsum(), (~answers).cumsum()) % constants.FOLDS
    targets: Matrix = np.repeat(hits[:size, None], constants.FOLDS + 1, axis=1).astype(float)
    own = size + np.arange(len(folds)), folds
    likeness = features.sample.similarities(answered[np.flatnonzero(answers)])
    copies = np.count_nonzero(likeness.max(axis=1, initial=0) >= constants.NEAR_COPY)
    for _ in range(constants.TEACHING_ROUNDS):
        scores = _scores(features, answered, answers, folds, keywords.text, targets)
        leads = scores - np.median(scores[:size], axis=0)
        expected = size * constants.UNSEEN_SHARE + hits[:size].sum()
        if hits[:size].any():
            lead = leads[:size][hits[:size]].mean(axis=0)
            scores += constants.KEYWORD_BONUS * hits[:, None] * lead
        elif answers.any():
            least = constants.POSITIVE_LEAD * leads[own][answers].mean()
            alike = 1 + (leads[:size, :-1] >= least).sum() / constants.FOLDS
            pairs = answers.sum() * (answers.sum() - 1) / 2
            trust = pairs / (pairs + constants.USUAL_SHARE_WEIGHT)
            expected = alike**trust * (size * constants.USUAL_SHARE) ** (1 - trust)
        log_odds = constants.RANK_SLOPE * np.log(max(expected, copies + 3) / _ranks(scores, size))
        shifts = shifts_by_answers(log_odds[own], answers, keywords.fired[size:])
        targets = expit(log_odds[:size] + shifts[0] + keywords.fired[:size] @ shifts[1:, None])
    return targets[:, -1].astype(float)


def _ranks(scores: Matrix, size: int) -> Rows:
    """In each column, from 1, among the first `size` rows. Tied scores share the worst."""
    ordered = np.sort(scores[:size], axis=0)
    places = [a.searchsorted(b) for a, b in zip(ordered.T, scores.T, strict=True)]
    return np.asarray(size + 1 - np.column_stack(places), np.intp)


def shifts_by_answers(log_odds: Floats, answers: Mask, fired: Mask) -> Floats:
    """What to add to all log-odds, and then to those of each keyword's hits.

    A review shows chosen documents, so the share of yeses says little. The chance of a yes at a
    given rank has no such bias, unless only yeses are given.
    """
    keywords = fired.shape[1]
    ridges = np.full(1 + keywords, constants.HIT_RIDGE if keywords else constants.COUNT_RIDGE)
    if answers.all():
        return np.zeros(len(ridges))
    features, weights = np.c_[np.ones(len(answers)), fired], np.ones(len(answers))
    offsets = log_odds - constants.BEST_F1_SHIFT
    return fit_logistic(features, answers, weights, offsets, np.zeros(len(ridges)), ridges)


def _scores(
    features: FeedFeatures,
    answered: Vectors,
    answers: Mask,
    folds: Rows,
    keywords: str,
    weak: Matrix,
) -> Matrix:
    """A column without each fold of the answers, and a last one with all.

    It is a ridge regression in which the sample's `weak` targets weigh little, and the keywords
    as a text are one more positive.
    """
    sample, size = features.sample, len(features.rows)
    given = answered + features.of_text(keywords)
    targets = np.ones((size + len(given), constants.FOLDS + 1))
    targets[:size], targets[size:-1] = weak, answers[:, None]
    costs = np.full((len(targets), constants.FOLDS + 1), constants.FEED_COST)
    costs[size:-1] = constants.ANSWER_COST * (folds[:, None] != np.arange(constants.FOLDS + 1))
    costs[-1] = constants.ANSWER_COST * bool(keywords)

    def kernel(duals: Matrix) -> Matrix:
        weights = sample.combine(duals[:size]) + given.combine(duals[size:])
        scores: Matrix = np.concatenate((sample.dot(weights), given.dot(weights)))
        scores += duals.sum(axis=0)  # The intercept.
        return scores

    return kernel(fit_linear(kernel, targets, costs, None, _STEPS))[:-1]
