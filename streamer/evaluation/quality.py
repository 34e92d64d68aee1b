"""The one definition of precision and recall on the feed. docs/quality.md explains it."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from streamer.rules.basis import is_current
from streamer.values.draw import STRATA, Basis, Draw, Graded
from streamer.values.estimate import Estimate, wilson
from streamer.values.times import format_time

LATEST_ANSWERS = 1000
_MAX_SPAN = 30 * 86400 * 10**6
"""With `LATEST_ANSWERS`: older answers say little of today's feed."""


def current_quality(graded: Collection[Graded], now: Basis) -> dict[str, Any]:
    """What `GET /v1/quality` gives for one profile or group."""
    current = latest(each for each in graded if is_current(each.draw.basis, now, len(graded)))
    found = figures(current)
    audited = [each.draw.stratum for each in current if each.draw.method == "strata"]
    return {
        **found,
        "answers": len(current),
        "audited": {stratum: audited.count(stratum) for stratum in STRATA},
        "since": format_time(current[0].draw.at) if current else None,
        "until": format_time(current[-1].draw.at) if current else None,
        "missing": _what_is_missing(found, bool(graded and not current), bool(audited)),
    }


def latest(graded: Iterable[Graded]) -> list[Graded]:
    """Those that are recent enough to count, oldest first."""
    found = sorted(graded, key=lambda each: each.draw.at)[-LATEST_ANSWERS:]
    return [each for each in found if each.draw.at > found[-1].draw.at - _MAX_SPAN]


def is_pooled(draw: Draw) -> bool:
    """Whether it counts for all profiles together. Audits differ in their weights, so do not."""
    return draw.subject.kind == "profile" and draw.method == "uniform"


def figures(graded: Sequence[Graded]) -> dict[str, Any]:
    """Precision and recall, from the draws of one subject."""
    # Either method draws uniformly among the matches, so these need no weights.
    matches = [each.right for each in graded if each.draw.chosen is not None]
    precision = wilson(sum(matches), len(matches))
    recalls = (
        _stratified_recall([each for each in graded if each.draw.method == "strata"]),
        _uniform_recall([each for each in graded if each.draw.method == "uniform"]),
    )
    recall = min(filter(None, recalls), key=lambda each: each.high - each.low, default=None)
    return {"precision": precision and asdict(precision), "recall": recall and asdict(recall)}


def _uniform_recall(graded: Sequence[Graded]) -> Estimate | None:
    if any(each.belongs is None for each in graded):
        return None
    return wilson(sum(each.right for each in graded), sum(bool(each.belongs) for each in graded))


def _stratified_recall(graded: Sequence[Graded]) -> Estimate | None:
    """found / (found + missed), where each is a sum over the strata of share * rate."""
    if not graded or any(each.belongs is None for each in graded):
        return None
    found, missed = [], []
    for index, stratum in enumerate(STRATA):
        share = fmean(each.draw.shares[index] for each in graded)
        own = [each for each in graded if each.draw.stratum == stratum]
        hits, belonging = sum(each.right for each in own), sum(bool(each.belongs) for each in own)
        if share and not own:
            return None
        if stratum == "match":
            found.append((share, wilson(hits, len(own))))
        # A profile misses none of its matches. A group does, by choosing the wrong member.
        if stratum != "match" or graded[0].draw.subject.kind == "group":
            missed.append((share, wilson(belonging - hits, len(own))))
    (hit, hit_low, hit_high), (miss, miss_low, miss_high) = _total(found), _total(missed)
    if not hit + miss:
        return None
    ratios = ((hit, miss), (hit_low, miss_high), (hit_high, miss_low))
    estimate, low, high = (round(a / (a + b), 4) if a else 0.0 for a, b in ratios)
    return Estimate(estimate, low, high, len(graded))


def _total(parts: Sequence[tuple[float, Estimate | None]]) -> tuple[float, float, float]:
    """A weighted sum and its interval. The parts' distances to their bounds add in squares."""
    rates = [(share, rate) for share, rate in parts if rate]
    total = sum(share * rate.estimate for share, rate in rates)
    below = math.hypot(*(share * (rate.estimate - rate.low) for share, rate in rates))
    above = math.hypot(*(share * (rate.high - rate.estimate) for share, rate in rates))
    return total, max(total - below, 0), total + above


def _what_is_missing(found: dict[str, Any], is_outdated: bool, is_audited: bool) -> str:
    if is_outdated:
        return "It has changed too much since it was last measured. Audit it again."
    if is_audited and not found["precision"]:
        return "No answer of its audit is for a match or a choice, so there is no precision yet."
    if not found["precision"]:
        return "No match that was drawn at random has an answer. An audit of 45 gives a precision."
    if not found["recall"]:
        return "Recall needs more audit answers. For a group, each must name a member, or none."
    return ""
