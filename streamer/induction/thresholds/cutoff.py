"""The threshold for a precision, and whether held-out answers back it on the feed."""

import math
from typing import NamedTuple

import numpy as np

from streamer.induction.thresholds.precision_curve import (
    PrecisionCurve,
    at_least,
    familiar_share,
    is_like_feed,
    precision_curve,
    unlabelled_bound,
)
from streamer.rules.choice import NO_CHOICES, Flags, Floats
from streamer.values.estimate import Z, wilson_interval
from streamer.values.group import Cutoff

TOLERANCE = 0.03
"""A promise is made if the precision is, with 95% confidence, at most this far below it."""
_ONE_SIDED_Z = 1.645
_SHOWN_Z = 2.58
"""Wider than a plain sample's 1.96 for 95%: the same answers chose the threshold, and the rules in
use are not those that scored them."""
_MOSTLY_FAMILIAR = 2 / 3
"""Below this share of the feed, unlabelled subjects reach even the highest scores in numbers."""
_UNLIKE = "The labelled documents are not like the feed"


class HeldOutLabels(NamedTuple):
    values: Floats
    """What the threshold is compared with, or 0 for a document that no threshold takes."""
    right: Flags
    drawn: Flags
    """Whether it was drawn at random, uniformly or by an audit."""


def choose_cutoff(
    labels: HeldOutLabels, feed: Floats | None, wanted: float | None, usual: float, is_group: bool
) -> Cutoff:
    """`usual` is the threshold if no precision is `wanted`, and the lowest while none is backed.

    All the labels are evidence if they are like the feed, and else only those drawn from it.
    """
    values, right, drawn = labels
    of_all = precision_curve(values, right, feed)
    of_drawn = precision_curve(values[drawn], right[drawn], feed)
    is_refuted = _refutes(of_drawn, of_all, (wanted and _backed(of_all, wanted)) or usual)
    is_typical = not is_refuted and (feed is None or is_like_feed(values, feed))
    curve = of_all if is_typical else of_drawn

    threshold, warning = usual, ""
    if wanted is not None and (backed := _backed(curve, wanted)) is not None:
        threshold = backed
    elif wanted is not None:
        is_safe = (of_all.precision >= wanted) & (not is_refuted)
        if feed is not None and not is_typical:
            is_safe &= familiar_share(values, feed) >= _MOSTLY_FAMILIAR
            is_safe &= unlabelled_bound(values, right, feed, of_all.thresholds) >= wanted
        # A profile that matched nothing would leave an audit nothing to draw.
        threshold = _safe(of_all, is_safe, usual) or (NO_CHOICES if is_group else usual)
        warning = _why_not(wanted, curve, is_typical, is_group)

    point = curve.index_of(threshold) if threshold < NO_CHOICES else None
    if point is None:
        if not (warning or is_typical):
            warning = f"{_UNLIKE}, so they give no precision. An audit does."
        return Cutoff(threshold, len(values), warning=warning)
    precision = float(curve.precision[point])
    low, high = wilson_interval(precision, float(curve.trials[point]), _SHOWN_Z)
    precision, low, high = (round(share, 4) for share in (precision, low, high))
    # An audit draws mostly matches, so it would flatter recall.
    covered = (values if feed is None else feed) if is_group else values[right & is_typical]
    coverage = round(float(at_least(covered, threshold)), 4) if len(covered) else None
    answers = int(curve.answers[point])
    return Cutoff(threshold, len(values), precision, coverage, warning, low, high, answers)


def _needed(precision: float) -> int:
    """The rule of three: n results with no error bound the error rate at 3 / n, 95% surely."""
    return math.ceil(round(3 / (1 - precision), 6))


def _backed(curve: PrecisionCurve, wanted: float) -> float | None:
    """The lowest threshold at which the precision can be promised."""
    is_reached = (curve.precision >= wanted) & (curve.answers >= _needed(wanted))
    for point in np.flatnonzero(is_reached)[::-1]:
        low, _ = wilson_interval(curve.precision[point], curve.trials[point], _ONE_SIDED_Z)
        if low >= wanted - TOLERANCE:
            return _just_below(curve.thresholds[point])
    return None


def _safe(curve: PrecisionCurve, is_safe: Flags, usual: float) -> float | None:
    """`usual`, or the lowest threshold above it that is safe."""
    point = curve.index_of(usual) or 0
    if not len(safe := np.flatnonzero(is_safe[: point + 1])):
        return None
    return usual if safe[-1] == point else _just_below(curve.thresholds[safe[-1]])


def _refutes(drawn: PrecisionCurve, everything: PrecisionCurve, threshold: float) -> bool:
    """Whether the answers that were drawn at random rule out what all the labels say."""
    own, other = drawn.index_of(threshold), everything.index_of(threshold)
    if own is None or other is None:
        return False
    _, high = wilson_interval(drawn.precision[own], drawn.trials[own], Z)
    return bool(high < everything.precision[other] - TOLERANCE)


def _just_below(value: float) -> float:
    """A `hybrid` rule must exceed its threshold, and a score is rounded to four decimals."""
    return math.floor(value * 1e4 - 1e-6) / 1e4


def _why_not(wanted: float, curve: PrecisionCurve, is_typical: bool, is_group: bool) -> str:
    have, needed = int(curve.answers.max(initial=0)), _needed(wanted)
    if not is_typical:
        cause = f"{_UNLIKE}, so a precision of {wanted:g} is not promised: {have:,} drawn at random"
    elif have < 4 * needed:
        cause = f"Too few labels to promise a precision of {wanted:g}: {have:,} that match"
    else:
        cause = f"The rules do not reach a precision of {wanted:g}: {have:,} labels that match"
    remedy = (
        "Label more documents" if is_typical else f"Audit the {'group' if is_group else 'profile'}"
    )
    return f"{cause} give no threshold with {needed:,} or more results that good. {remedy}."
