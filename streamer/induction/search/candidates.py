"""Candidate rules for the `weighted` method, ranked by their gain as in gradient boosting.

The search runs on a sample drawn in proportion to the gradient, so its cost does not grow with the
working set. The candidates are then evaluated again on all the examples.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from streamer.induction import constants
from streamer.induction.examples.index import Columns, Mask, Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import Keys, distinct
from streamer.induction.search.beam_search import Literals, SearchLimits, beam_search
from streamer.induction.search.readability import may_lead, readable, rule_penalty, term_penalties
from streamer.induction.search.regression import Floats, on_grid
from streamer.values.profile import Condition

_L2 = 0.4
"""Added to a rule's curvature, so that a rule which covers almost nothing gains little."""
_TOP_BY_GAIN, _TOP_BY_GRADIENT = 200, 600
"""Conditions come from the terms with the most gain, and those with the most sum(|g|)."""
_MIN_SAMPLE = 100


@dataclass(frozen=True, slots=True)
class SearchBudget:
    beam: int
    entries: int
    """About how many terms the sampled examples hold together."""


@dataclass(frozen=True, slots=True)
class Candidate:
    conditions: tuple[Condition, ...]
    cover: Rows
    penalty: float
    gain: float
    in_favour: bool


def find_candidates(
    training_set: TrainingSet,
    gradient: Floats,
    curvature: Floats,
    budget: SearchBudget,
    sources: Rows | None,
) -> list[Candidate]:
    """Rules that help with one of `sources`, or with any example, the greatest gain first."""
    sample = _Sample(training_set, gradient, curvature, budget.entries, sources)
    features = sample.features
    limits = SearchLimits(
        budget.beam, 1, training_set.settings.max_conditions, training_set.controls.negations
    )
    squares = on_grid(gradient**2)
    candidates = []
    found = beam_search(sample.evaluate, limits, training_set.excluded(features))
    for conditions, keys, cover in _rules(training_set, features, found):
        sums = np.array([gradient[cover].sum(), curvature[cover].sum(), squares[cover].sum()])
        if (
            sources is not None
            and not np.isin(sources[gradient[sources] * sums[0] > 0], cover).any()
        ):
            continue
        penalty = rule_penalty(training_set, keys, cover, sums[0] > 0)
        gain = float(_gain(sums)) / penalty
        candidates.append(Candidate(conditions, cover, penalty, gain, sums[0] > 0))
    return sorted(candidates, key=lambda candidate: -candidate.gain)


def _rules(
    training_set: TrainingSet, features: Rows, found: Iterable[Literals]
) -> Iterator[tuple[tuple[Condition, ...], Keys, Rows]]:
    """The conditions, keys and cover of each rule.

    `AFFIRMED smoke` has no column for the search to find. It comes with `NEGATED smoke`, and takes
    the place of a rule with `NOT NEGATED smoke`, which is hard to read.
    """
    index, controls = training_set.index, training_set.controls
    for literals in found:
        conditions = training_set.conditions(literals, features)
        columns = features[[each // 2 for each in literals]]
        tests = zip(columns.tolist(), (not each % 2 for each in literals), strict=True)
        negated = [each for each in conditions if each.term.startswith("negated:")]
        if all(each.present for each in negated):
            yield conditions, index.keys(columns), index.cover_columns(tests)
        for each in negated:
            affirmed = (Condition(each.term.replace("negated:", "affirmed:")),)
            if all(rule.conditions != affirmed for rule in controls.pinned + controls.disabled):
                yield affirmed, np.array([index.vocabulary.key(each.term)]), index.cover(affirmed)


class _Sample:
    """Sampled examples by candidate terms. Sums are of gradient g, curvature h and g^2."""

    def __init__(
        self,
        training_set: TrainingSet,
        gradient: Floats,
        curvature: Floats,
        size: int,
        sources: Rows | None,
    ) -> None:
        index = training_set.index
        rows, probabilities = _sample_rows(training_set, np.abs(gradient), size)
        gradient, curvature = gradient[rows] / probabilities, curvature[rows] / probabilities
        self._sums = on_grid(np.stack((gradient, curvature, gradient**2)))
        entries, starts = index.gather(rows), np.append(0, np.cumsum(index.sizes[rows]))
        if sources is None:
            columns = np.flatnonzero(np.bincount(entries) >= min(training_set.min_support, 2))
        else:
            columns = distinct(index.gather(sources).astype(np.intp))
        columns = training_set.allowed(columns[readable(training_set, columns)])
        matrix = _restricted(entries, starts, columns, index.width)
        totals = (matrix.T @ np.vstack((self._sums, np.abs(self._sums[0]))).T).T
        keys = index.keys(columns)
        penalties = term_penalties(keys)
        gains, hashes = _gain(totals) / penalties, index.vocabulary.hashes(keys)
        gains *= may_lead(training_set, columns)
        best = _top(gains, hashes, _TOP_BY_GAIN)
        chosen = distinct(np.append(best, _top(totals[3], hashes, _TOP_BY_GRADIENT)))
        chosen = chosen[np.argsort(hashes[chosen])]
        self.features = columns[chosen]
        self._penalties, self._gains = penalties[chosen], gains[chosen]
        self._by_row = _restricted(matrix.indices, matrix.indptr, chosen, len(columns))
        self._by_term = self._by_row.tocsc()

    def evaluate(self, beam: Sequence[Literals]) -> Floats:
        if not beam[0]:
            return np.column_stack((self._gains, np.zeros(len(self._gains)))).reshape(1, -1)
        covers = np.array([np.logical_and.reduce(list(map(self._holds, each))) for each in beam])
        whole = (self._sums @ covers.T)[..., None, None]
        present = self._within(covers)
        kept = np.stack((present, whole[..., 0] - present), axis=-1)
        gradient, curvature, squares = kept[..., ::-1]
        deviation = gradient - curvature * (whole[0] / (whole[1] + _L2))
        gain: Floats = _gain(kept) / (self._penalties[:, None] * constants.MIN_IMPROVEMENT)
        gain *= (gain > _gain(whole)) & (deviation**2 > constants.SIGNIFICANCE * (squares + 0.1))
        # A rule against a match that holds a negation is hard to read.
        gain[..., 1] *= kept[0, ..., 1] > 0
        return gain.reshape(len(beam), -1) / constants.MIN_IMPROVEMENT ** (len(beam[0]) - 1)

    def _holds(self, literal: int) -> Mask:
        feature, absent = divmod(literal, 2)
        start, end = self._by_term.indptr[feature : feature + 2]
        holds = np.full(self._sums.shape[1], bool(absent))
        holds[self._by_term.indices[start:end]] = not absent
        return holds

    def _within(self, covers: Mask) -> Floats:
        """The sums over the examples that each cover shares with each term."""
        parents, rows = covers.nonzero()
        held = self._by_row[rows]
        counts = np.bincount(parents, np.diff(held.indptr), len(covers)).astype(np.intp)
        cells = held.indices + np.repeat(np.arange(len(covers)) * len(self.features), counts)
        shape = (len(covers) * len(self.features), len(rows))
        totals = csc_array((held.data, cells, held.indptr), shape) @ self._sums[:, rows].T
        return np.ascontiguousarray(totals.T).reshape(3, len(covers), -1)


def _gain(sums: Floats) -> Floats:
    """(sum(g)^2 - share * sum(g^2)) / (sum(h) + l2): about twice the fall in the loss."""
    gradient, curvature, squares = sums[:3]
    gain: Floats = (gradient**2 - constants.NOISE_SHARE * squares) / (curvature + _L2)
    return np.where(gradient < 0, constants.AGAINST_DISCOUNT * gain, gain)


def _sample_rows(training_set: TrainingSet, importance: Floats, size: int) -> tuple[Rows, Floats]:
    """Priority sampling, seeded by document id. Returns rows and inclusion probabilities."""
    index = training_set.index
    rows = np.flatnonzero(importance)
    count = max(size * len(rows) // max(int(index.sizes[rows].sum()), 1), _MIN_SAMPLE)
    count = min(count, training_set.enough_negatives)
    if len(rows) <= count:
        return rows, np.ones(len(rows))
    priority = importance[rows] * 2.0**64 / (index.hashes[rows] + 1.0)
    cutoff = np.partition(priority, -count - 1)[-count - 1]
    rows = rows[priority > cutoff]
    return rows, np.minimum(importance[rows] / cutoff, 1)


def _restricted(entries: Columns, starts: Rows | Columns, columns: Rows, width: int) -> csr_array:
    """The CSR matrix of `entries` and `starts`, with only these columns, in their order."""
    wanted = np.zeros(width, bool)
    wanted[columns] = True
    kept = np.flatnonzero(wanted.take(entries))
    places = np.empty(width, np.int32)
    places[columns] = np.arange(len(columns))
    parts = np.ones(len(kept)), places.take(entries[kept]), kept.searchsorted(starts).astype("i4")
    return csr_array(parts, (len(starts) - 1, len(columns)))


def _top(values: Floats, hashes: NDArray[np.uint64], count: int) -> Rows:
    """The places of the greatest values. Ties are broken by hash."""
    if len(values) <= count:
        return np.arange(len(values))
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.lexsort((hashes[places], -values[places]))[:count]]
