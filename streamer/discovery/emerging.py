"""Whether a set of documents is far more common lately than it was, and the search for such sets.

In a steady feed, which documents are recent has nothing to do with what they say. So the recent
ones in any set that was chosen by content are hypergeometric: Fisher's exact test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from streamer.discovery.term_matrix import Mask, Rows

MIN_RECENT = 5
_FALSE_ALARMS = 0.02
"""The most that one search of a steady feed raises, over all its windows and sets (Bonferroni)."""
_SAME_HOURS_P = 0.01
_ODDS, _RATE = 3, 2
"""Far above its past: this many times the odds among documents, and the documents per hour."""
_MAX_SUBJECTS = 10
_HOUR = 3600e6
_DAY, _WEEK = 24 * _HOUR, 168 * _HOUR
_LENGTHS = (_HOUR, _DAY, _WEEK, 4 * _WEEK, 13 * _WEEK)


@dataclass(frozen=True)
class Window:
    """The latest stretch of time, and what it is compared with."""

    since: float
    recent: Mask
    past: Mask
    same_hours: tuple[Mask, ...]
    """The same hours of earlier days, and of earlier weeks."""
    past_windows: float
    """How many times as long the past is."""

    def p_values(self, sets: csr_array, among: Mask) -> NDArray[np.float64]:
        """For each row of `sets`. It is 1 unless the set is far above its past and `same_hours`."""
        recent, total = sets @ (self.recent & among), (self.recent & among).sum()
        p = np.ones(len(recent))
        rows = np.flatnonzero(recent >= MIN_RECENT)
        for earlier in (self.past, *self.same_hours):
            before, others = sets[rows] @ (earlier & among), (earlier & among).sum()
            now = recent[rows]
            rose = now * (others - before) >= _ODDS * before * (total - now)
            if earlier is self.past:
                rose &= now * self.past_windows >= _RATE * before
            rows, now, before = rows[rose], now[rose], before[rose]
            chance = hypergeom.sf(now - 1, total + others, now + before, total)
            if earlier is self.past:
                p[rows] = chance
            else:
                # Where the earlier hours had too few documents to tell, it must be absent there.
                rows = rows[(chance < _SAME_HOURS_P) | (before == 0)]
        return np.where(np.isin(np.arange(len(p)), rows), p, 1)


def windows(times: NDArray[np.float64], complete_since: float = -np.inf) -> list[Window]:
    """Those with enough documents and enough past. A document with no time is NaN, and in none.

    Before `complete_since` the documents are a sample, so no window reaches further back.
    """
    dated = np.sort(times[~np.isnan(times)])
    if len(dated) < 4 * MIN_RECENT:
        return []
    # A few wrong dates must not move either end.
    start, end = dated[MIN_RECENT - 1], dated[-MIN_RECENT]
    ages, found = np.maximum(end - times, 0), list[Window]()
    longest = max(end - complete_since, 1)
    for length in [each for each in _LENGTHS if each <= longest] or [longest]:
        recent, past = ages < length, ages >= length
        same_hours = tuple(
            past & (ages % cycle < length) for cycle in (_DAY, _WEEK) if cycle > length
        )
        if end - start >= 2 * length and not (found and (found[-1].recent == recent).all()):
            found.append(Window(end - length, recent, past, same_hours, (end - start) / length - 1))
    return found


def rising(sets: csr_array, spans: Sequence[Window]) -> dict[int, Window]:
    """The rows of `sets` that are far above their past, each with the shortest such window."""
    limit, everything = (
        _FALSE_ALARMS / max(sets.shape[0] * len(spans), 1),
        np.ones(sets.shape[1], bool),
    )
    return {
        int(row): window
        for window in reversed(spans)
        for row in np.flatnonzero(window.p_values(sets, everything) < limit)
    }


def emerging_sets(
    families: Sequence[csr_array], graph: csr_array, spans: Sequence[Window]
) -> Iterator[tuple[Rows, Window]]:
    """Sets that share no document, the surest first. Each family has a candidate set in each row.

    The families share the false alarms equally, so one's size does not affect the others.
    """
    free = np.ones(graph.shape[0], bool)
    families = [sets[np.diff(sets.indptr) >= MIN_RECENT] for sets in families]
    limit = _FALSE_ALARMS / max(len(families) * len(spans), 1)
    searches = [
        (sets, window, limit / max(sets.shape[0], 1)) for sets in families for window in spans
    ]
    for _ in range(_MAX_SUBJECTS):
        passed = []
        for sets, window, most in searches:
            p = window.p_values(sets, free)
            if (p < most).any():
                passed.append((p.min() / most, sets[p < most], p[p < most].argmin(), window, most))
        if not passed:
            return
        searches = [(sets, window, most) for _, sets, _, window, most in passed]
        _, sets, row, window, _ = min(passed, key=lambda each: each[0])
        members = _with_neighbours((sets[[row]].toarray()[0] > 0) & free, graph, window, free)
        free[members] = False
        yield members, window


def _with_neighbours(seed: Mask, graph: csr_array, window: Window, free: Mask) -> Rows:
    """The seed and the documents nearest to it, as far as that raises the z-score of the rise."""
    degrees, nearness = np.maximum(graph.sum(axis=1), 1e-9), seed * 1.0
    for _ in range(4):
        nearness = 0.2 * seed + 0.8 * (graph @ nearness) / degrees
    order = np.argsort(-nearness - seed, kind="stable")
    order = order[free[order] & (nearness[order] > 0)]
    sizes, share = np.arange(1, len(order) + 1), window.recent[free].mean()
    excess = (np.cumsum(window.recent[order]) - share * sizes) / np.sqrt(sizes)
    return order[: seed.sum() + excess[seed.sum() - 1 :].argmax()]
