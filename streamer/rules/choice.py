"""How the scores of a group's members become one choice and its probability.

    P(the best member is right) = logistic(c0 + c1 * best + c2 * log(sum(exp(others))))

`best` and `others` are log-odds, and "none of them" is among the others.
"""

import numpy as np
from numpy.typing import NDArray

from streamer.rules.relevance import logistic
from streamer.values.group import Group
from streamer.values.profile import Profile

Floats = NDArray[np.float64]

DEFAULT_THRESHOLD = 0.7
"""The probability under which a group that asks for no precision is unsure."""
NO_CHOICES = 1.0
"""The threshold of a group that chooses only what people have answered."""
_LEAST_EVIDENCE = 1.0
"""In log-odds."""
_ODDS_OF_NONE = 0.2
_LEAST_SCORE = 5e-5
"""Scores have four decimals, so 0 and 1 stand for anything within this of them."""


def threshold(group: Group) -> float:
    if group.precision is None:
        return DEFAULT_THRESHOLD
    return group.calibration.cutoff.threshold if group.calibration.cutoff else NO_CHOICES


def base_score(profile: Profile) -> float:
    """The most that a document scores with no rule in its favour."""
    return float(logistic(profile.bias)) + 1e-4 if profile.method == "weighted" else 0.0


def least_supported_score(profile: Profile) -> float:
    """The score that a member needs to be chosen. With a high bias it would otherwise be chosen
    for any text that lacks the other members' words."""
    return float(logistic(profile.bias + _LEAST_EVIDENCE)) if profile.method == "weighted" else 0.0


def features(scores: Floats) -> Floats:
    """The model's three inputs for each document, from scores by member and document."""
    clipped = scores.clip(_LEAST_SCORE, 1 - _LEAST_SCORE)
    odds = clipped / (1 - clipped)
    best = odds.max(axis=0)
    others = odds.sum(axis=0) - best + _ODDS_OF_NONE
    return np.column_stack((np.ones(len(best)), np.log(best), np.log(others)))


def probabilities(scores: Floats, coefficients: tuple[float, float, float]) -> Floats:
    """For each document, the probability that its best-scoring member is the right one."""
    return logistic(features(scores) @ coefficients).round(4)
