"""Teaching one profile by itself: rank the sample, and estimate how much of it is positive."""

import math

import numpy as np

from streamer.induction import constants
from streamer.induction.index import Mask, Rows
from streamer.induction.linear import Matrix, fit_linear
from streamer.induction.regression import Floats
from streamer.induction.teacher.features import FeedFeatures, Vectors

_STEPS = 5


def probabilities(
    features: FeedFeatures, answered: Vectors, answers: Mask, keywords: str, hits: Mask
) -> Floats:
    """That each document of the sample is positive.

    `hits` says which the keywords match, of the sample and then of the answered documents.
    """
    size = len(features.rows)
    folds = np.where(answers, answers.cumsum(), (~answers).cumsum()) % constants.FOLDS
    targets: Matrix = np.repeat(hits[:size, None], constants.FOLDS + 1, axis=1).astype(float)
    own = size + np.arange(len(folds)), folds
    for _ in range(constants.TEACHING_ROUNDS):
        scores = _scores(features, answered, answers, folds, keywords, targets)
        leads = scores - np.median(scores[:size], axis=0)
        expected, is_hit = size * constants.LONE_SHARE, hits[:size]
        if is_hit.any():
            lead = leads[:size][is_hit].mean(axis=0)
            is_alike = leads[:size, -1] >= constants.HIT_LEAD * lead[-1]
            expected = float((is_hit | is_alike).sum())
            scores += constants.KEYWORD_BONUS * hits[:, None] * lead
        elif answers.sum() > 1:
            least = constants.POSITIVE_LEAD * leads[own][answers].mean()
            expected = 1 + (leads[:size, :-1] >= least).sum() / constants.FOLDS
        ranks = _ranks(scores, size)
        expected = min(max(count_by_answers(expected, ranks[own], answers), 3), size - 3)
        targets = _chance(ranks[:size], expected)
    return targets[:, -1].astype(float)


def _ranks(scores: Matrix, size: int) -> Rows:
    """In each column, from 1, among the first `size` rows. Tied scores share the worst."""
    ordered = np.sort(scores[:size], axis=0)
    places = [a.searchsorted(b) for a, b in zip(ordered.T, scores.T, strict=True)]
    return np.asarray(size + 1 - np.column_stack(places), np.intp)


def count_by_answers(expected: float, ranks: Rows, answers: Mask) -> float:
    """How many to teach as positive, given the rank at which answers turn from yes to no.

    A review shows the best matches, so the share of yeses says little. The chance of a yes at a
    given rank has no such bias, unless only yeses are given.
    """
    if answers.all():
        return expected
    shifts = np.linspace(-3, 3, 121)
    yes = _chance(ranks, expected / constants.BEST_F1_COUNT * np.exp(shifts)[:, None])
    yes = constants.ANSWER_NOISE + (1 - 2 * constants.ANSWER_NOISE) * yes
    log_posterior = np.log(np.where(answers, yes, 1 - yes)).sum(axis=1)
    log_posterior -= (shifts / constants.COUNT_SPREAD) ** 2 / 2
    weights = np.exp(log_posterior - log_posterior.max())
    return expected * math.exp(np.average(shifts, weights=weights))


def _chance(ranks: Rows, count: float | Floats) -> Floats:
    return np.asarray(1 / (1 + (ranks / count) ** constants.RANK_SLOPE))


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
