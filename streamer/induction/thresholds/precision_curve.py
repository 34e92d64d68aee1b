"""The precision on the feed at each threshold, from held-out labels that may be no fair sample."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.rules.choice import Flags, Floats

_LABELS_PER_BIN = 15
_MAX_BINS = 20
_KOLMOGOROV_SMIRNOV = 1.22
"""The one-sided test's critical value at 5%."""
_HELD_OUT_GAP = 0.05
"""Held-out scores come from fewer examples than the feed's, so they are a little lower."""


class PrecisionCurve(NamedTuple):
    """Each array has an item for each distinct value of a label, highest first."""

    thresholds: Floats
    precision: Floats
    answers: NDArray[np.intp]
    """The labels at or above the threshold."""
    trials: Floats
    """How many of equal weight they are worth: (sum of weights)² / sum of squares."""

    def index_of(self, threshold: float) -> int | None:
        """The point that takes the same labels as a threshold does. None if that takes none."""
        taken = int((self.thresholds >= threshold).sum())
        return taken - 1 if taken else None


def precision_curve(values: Floats, right: Flags, feed: Floats | None) -> PrecisionCurve:
    """`values` are what the threshold is compared with. Those of 0 are below any threshold.

    Labels are weighted so that each range of values counts as much as it does in the `feed`. That
    corrects for labels that were chosen by their score, as review's and an audit's are.
    """
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
    values, right = values[order], right[order]
    weights = np.ones(len(values))
    if feed is not None and len(values):
        bins = min(max(len(values) // _LABELS_PER_BIN, 1), _MAX_BINS)
        edges = np.unique(np.quantile(values, np.arange(bins) / bins, method="lower"))
        own, theirs = (
            np.searchsorted(edges, v[v >= edges[0]], "right") - 1 for v in (values, feed)
        )
        # The half keeps the labels of a range that the feed's sample happens to lack.
        weights = ((np.bincount(theirs, minlength=len(edges)) + 0.5) / np.bincount(own))[own]
    last = np.flatnonzero(np.diff(values, append=0))
    total, hits, squares = (each.cumsum()[last] for each in (weights, weights * right, weights**2))
    return PrecisionCurve(values[last], hits / total, last + 1, total**2 / squares)


def at_least(values: Floats, thresholds: Floats | float) -> Floats:
    """The share of the values that reach each threshold."""
    below: Floats = np.searchsorted(np.sort(values), thresholds) / max(len(values), 1)
    return 1 - below


def is_like_feed(values: Floats, feed: Floats) -> bool:
    """Whether the labelled documents score as the feed does, but for chance.

    They score higher if the feed holds subjects that nobody has labelled, and lower if people
    label only what is wrong or doubtful.
    """
    gaps = at_least(values, values) - at_least(feed, values)
    chance = _KOLMOGOROV_SMIRNOV * math.sqrt(1 / max(len(values), 1) + 1 / len(feed))
    return bool(((gaps <= chance) & (gaps >= -chance - _HELD_OUT_GAP)).all())


def familiar_share(values: Floats, feed: Floats) -> float:
    """The most of the feed that can be like the labelled documents (a positive-unlabelled bound).

    It assumes that all of the feed is so that scores as high as their better half.
    """
    if not values.any():
        return 0
    median = float(np.median(values[values > 0]))
    return float(at_least(feed, median) / at_least(values, median))


def unlabelled_bound(values: Floats, right: Flags, feed: Floats, thresholds: Floats) -> Floats:
    """The most that precision can be, if all of the feed beyond `familiar_share` is wrong."""
    right_share = familiar_share(values, feed) * at_least(values * right, thresholds)
    return right_share / np.maximum(at_least(feed, thresholds), 1 / len(feed))
