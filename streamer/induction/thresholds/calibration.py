"""Thresholds and probabilities from cross-validation: scores of examples that were held out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from streamer.induction.thresholds.cutoff import HeldOutLabels, choose_cutoff
from streamer.rules import choice
from streamer.rules.choice import Flags, Floats
from streamer.rules.groups import MIN_FEED, is_kept
from streamer.values.answers import Answers
from streamer.values.group import Calibration, Cutoff, Group
from streamer.values.profile import Profile

FOLDS = 5
_ENOUGH_EXAMPLES = 2500
"""A group needs no further fold once it has this many. The standard error of a precision of 0.95
is then under 0.005."""
_RIDGE = 2.0
"""Pulls the coefficients towards their defaults, which matters only with few examples."""

HeldOut = tuple[list[str], Floats, Floats]
"""The ids, scores and strengths of one fold, by one profile that was learned without it."""


def group_folds(examples: int) -> int:
    """Where half of the examples are enough to measure on, the folds are half the size.

    Rules learned from 90% are more like the final ones than rules learned from 80%.
    """
    return 2 * FOLDS if examples >= 2 * _ENOUGH_EXAMPLES else FOLDS


def profile_cutoff(
    precision: float,
    strengths: Floats,
    positive: Flags,
    least: float,
    feed: Floats | None = None,
    drawn: Flags | None = None,
) -> Cutoff:
    """`least` is the strength of a document on which no rule fires, which must never match."""
    drawn = np.zeros(len(positive), bool) if drawn is None else drawn
    held_out = HeldOutLabels(np.where(strengths > least, strengths, 0), positive, drawn)
    feed = None if feed is None else np.where(feed > least, feed, 0)
    return choose_cutoff(held_out, feed, precision, max(precision, 0.5), is_group=False)


class GroupValidation:
    """Gathers the held-out scores of a group's members, fold by fold."""

    def __init__(self, group: Group, members: Sequence[Profile], drawn: Collection[str]) -> None:
        """`drawn` are the examples that were drawn at random."""
        self._drawn = drawn
        self._group = group
        self._members = members
        self._ids: list[str] = []
        self._scores: list[list[float]] = []
        self._matches: list[bool] = []
        self._right: list[bool] = []

    def folds(self) -> Iterator[int]:
        """The folds to `add`, for as long as more are needed. Drawn examples are always scarce."""
        return (fold for fold in range(FOLDS) if self._drawn or len(self._right) < _ENOUGH_EXAMPLES)

    def add(self, results: Sequence[HeldOut], answers_of: Callable[[str], Answers]) -> None:
        """One fold, with a result for each member. Labels may have come between two of them."""
        by_id = [
            dict(zip(ids, zip(scores.tolist(), strengths.tolist(), strict=True), strict=True))
            for ids, scores, strengths in results
        ]
        for id in sorted(set.intersection(*map(set, by_id))):
            scores = [member[id][0] for member in by_id]
            best = scores.index(max(scores))
            if (answer := answers_of(id).of(self._members[best].name)) is not None:
                self._ids.append(id)
                self._scores.append(scores)
                self._matches.append(by_id[best][id][1] >= self._members[best].threshold)
                self._right.append(answer)

    def calibration(
        self, labels: int, feed: tuple[Floats, Flags] | None = None, sample: int = 0
    ) -> Calibration:
        """Fit the probabilities, and choose the threshold if the group asks for a precision.

        `feed` has the members' scores and matches on the unlabelled documents of the feed's sample,
        which holds `sample` in all.
        """
        scores = np.array(self._scores).reshape(-1, len(self._members)).T
        right, wanted = np.array(self._right, bool), self._group.precision
        coefficients = _fit(choice.features(scores), right)
        drawn = np.array([id in self._drawn for id in self._ids], bool)
        usual = choice.DEFAULT_THRESHOLD if wanted is None else max(wanted, 0.5)

        def calibrated(needs_match: bool) -> Calibration:
            support = choice.Support(self._members, needs_match)

            def values(scores: Floats, matched: Flags) -> Floats:
                is_supported = support.of(scores.argmax(axis=0), scores.max(axis=0), matched)
                return choice.probabilities(scores, coefficients) * is_supported

            held_out = HeldOutLabels(values(scores, np.array(self._matches, bool)), right, drawn)
            feed_values = None
            if feed and feed[0].shape[1] >= MIN_FEED:
                best = feed[0].argmax(axis=0)
                feed_values = values(feed[0], feed[1][best, np.arange(len(best))])
            cutoff = choose_cutoff(held_out, feed_values, wanted, usual, is_group=True)
            return Calibration(coefficients, cutoff, labels, sample, needs_match)

        if wanted and len(right) >= _ENOUGH_EXAMPLES:
            wider = calibrated(needs_match=False)
            if is_kept(replace(self._group, calibration=wider)):
                return wider
        return calibrated(needs_match=True)


def _fit(features: Floats, right: Flags) -> tuple[float, float, float]:
    """Logistic regression, with the default coefficients as its prior."""
    from scipy.optimize import minimize  # It takes a while to load, and few users have a group.

    prior = np.array(Calibration().coefficients)

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        log_odds, shift = features @ coefficients, coefficients - prior
        loss = (np.logaddexp(0, log_odds) - right * log_odds).sum() + _RIDGE * shift @ shift / 2
        return float(loss), features.T @ (expit(log_odds) - right) + _RIDGE * shift

    intercept, best, others = minimize(loss_and_gradient, prior, jac=True).x.round(4).tolist()
    return intercept, best, others
