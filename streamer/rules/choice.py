"""How the scores of a group's members become one choice and its probability.

    P(the best member is right) = logistic(c0 + c1 * best + c2 * log(sum(exp(others))))

`best` and `others` are log-odds, and "none of them" is among the others.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamer.rules.relevance import logistic
from streamer.values.group import Group
from streamer.values.profile import Profile

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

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


class Support:
    """Whether a member that leads may be chosen, or leads only by the absence of the others."""

    def __init__(self, members: Sequence[Profile], needs_match: bool) -> None:
        # One with a high bias matches any text that lacks the other members' words.
        least = (p.bias + _LEAST_EVIDENCE if p.method == "weighted" else -np.inf for p in members)
        self._least = logistic(np.fromiter(least, float))
        self._needs_match = np.array([needs_match or _has_own_threshold(p) for p in members], bool)

    def of(self, best: NDArray[np.intp], scores: Floats, matched: Flags) -> Flags:
        """For each document, given its best member, that one's score and whether it matches."""
        supported: Flags = (matched | ~self._needs_match[best]) & (scores > self._least[best])
        return supported


def _has_own_threshold(profile: Profile) -> bool:
    controls = profile.controls
    return profile.method == "hybrid" or (controls.threshold, controls.precision) != (None, None)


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
