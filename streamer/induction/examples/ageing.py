"""Sample weights that fade with age, for a profile that has a half-life.

Fading every example costs accuracy where nothing changes, and a half-life that is long enough to
avoid that is slow to follow a change. So only the examples from before the last change fade.

A change between two consecutive labels has the prior odds 2^(gap / half_life) - 1: over many
half-lives it is taken for granted. Its Bayes factor compares two models of each telling term's
share of positives: one share throughout, or one before and another after.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln

from streamer.induction.examples.index import Index, Mask, Rows
from streamer.induction.search.regression import Floats

_MIN_CLASS_WEIGHT = 2.0
"""Without it, a few new examples of one class would leave nothing to tell them from."""
_MAX_HALVINGS = 60
_MAX_TERMS = 300
_PSEUDOCOUNT = 0.5
_MAX_CHANGES = 20
_MIN_LOG_ODDS = 2.0


def age_weights(
    index: Index, positive: Mask, negative: Mask, lasting: Mask, half_life: float
) -> Floats:
    """0.5^(age / half_life) before the last change, and 1 after it or for a `lasting` row.

    Age counts back from the newest answer, not from the clock. So a rebuild depends on its examples
    alone, and a profile that nobody labels stays as it is. `half_life` is in seconds.
    """
    weights = np.ones(len(index))
    rows = np.flatnonzero(positive | negative)
    rows = rows[np.lexsort((index.hashes[rows], index.times[rows]))]
    if len(rows) < 2:
        return weights
    ages = (index.times[rows[-1]] - index.times[rows]) / 1e6 / half_life
    start = 0
    for _ in range(_MAX_CHANGES):
        if not (change := _likeliest_change(index, rows[start:], positive, ages[start:])):
            break
        start += change
    weights[rows[:start]] = 0.5 ** np.minimum(ages[:start], _MAX_HALVINGS)
    weights[lasting] = 1
    for members in (positive, negative):
        if 0 < (total := weights[members].sum()) < (least := min(_MIN_CLASS_WEIGHT, members.sum())):
            weights[members] *= least / total
    return np.minimum(weights, 1)


def _likeliest_change(index: Index, rows: Rows, positive: Mask, ages: Floats) -> int:
    """How many of these rows, which are in order of time, precede it. 0 if none is likely."""
    gaps = np.minimum(-np.diff(ages), _MAX_HALVINGS)
    if not gaps.any():
        return 0
    with np.errstate(divide="ignore"):
        log_odds = np.log(np.expm1(gaps * math.log(2)))
    answers = positive[rows]
    if covers := _telling_terms(index, rows, answers):
        positions = np.concatenate(covers)
        terms = np.repeat(np.arange(len(covers)), list(map(len, covers)))
        steps = _evidence_steps(terms, answers[positions])
        log_factors = np.bincount(positions, steps, len(rows)).cumsum()[:-1]
        # The terms of one document are far from independent, so each document counts once.
        log_odds += log_factors * len(np.unique(positions)) / len(positions)
    best = int(log_odds.round(6).argmax())
    return best + 1 if log_odds[best] > _MIN_LOG_ODDS else 0


def _telling_terms(index: Index, rows: Rows, answers: Mask) -> list[Rows]:
    """For the frequent terms that favour positives: the positions in `rows` that hold each."""
    counts = np.bincount(index.gather(rows[answers]), minlength=_MAX_TERMS + 1)
    frequent = np.flatnonzero(
        counts > max(1, np.partition(counts, -_MAX_TERMS - 1)[-_MAX_TERMS - 1])
    )
    position_of = np.full(len(index), -1)
    position_of[rows] = np.arange(len(rows))
    least_share = min(2 * answers.mean(), (1 + answers.mean()) / 2)
    covers = []
    for column in frequent.tolist():
        positions = position_of[index.rows(column)]
        positions = positions[positions >= 0]
        if counts[column] >= least_share * len(positions):
            covers.append(np.sort(positions))
    return covers


def _evidence_steps(terms: NDArray[np.intp], answers: Mask) -> Floats:
    """How each occurrence moves its term's log Bayes factor, as the change moves past it.

    Occurrences are sorted by term, then time. A change affects each term with probability 1/2.
    """
    first, end = terms.searchsorted(terms), terms.searchsorted(terms, "right")
    running = np.append(0, answers.cumsum())
    after = np.arange(1, len(terms) + 1)

    def log_likelihood(low: NDArray[np.intp], high: NDArray[np.intp]) -> Floats:
        """The Beta-Bernoulli marginal likelihood of the answers in low:high."""
        yeses, a = running[high] - running[low], _PSEUDOCOUNT
        logs: Floats = betaln(yeses + a, high - low - yeses + a) - betaln(a, a)
        return logs

    factors = log_likelihood(first, after) + log_likelihood(after, end) - log_likelihood(first, end)
    # At a term's last occurrence this is 0, so the next term starts from 0.
    return np.diff(np.logaddexp(factors, 0) - math.log(2), prepend=0)
