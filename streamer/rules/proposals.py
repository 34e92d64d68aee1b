"""The `weighted` method's side of the search: which rules would lower the loss most."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from streamer.rules.index import Rows
from streamer.rules.lesson import Lesson
from streamer.rules.regression import Floats, on_grid
from streamer.rules.search import Limits, Literals, beam_search
from streamer.rules.vocabulary import kinds

RIDGE = 1.0
LONE = 0.8
KIND = [1, 1, 1, 0.9, 1]
AGAINST = 1.0
GAIN = 1.25
BEST = 200
HEAVY = 600


def propose(
    lesson: Lesson, slopes: tuple[Floats, Floats], sources: Rows | None, count: int, budget: int
) -> list[tuple[Literals, Rows]]:
    rows, sums = _sample(lesson, *slopes, budget)
    index = lesson.index
    entries = index.gather(rows)
    starts = np.append(0, np.cumsum(index.sizes[rows])).astype(np.int32)
    if sources is None:
        holders = np.bincount(entries, minlength=index.width)
        columns = np.flatnonzero(holders > (lesson.positive.sum() > 3))
    else:
        columns = np.unique(index.gather(sources)).astype(np.intp)
    columns = lesson.allowed(columns)
    if not len(columns):
        return []
    matrix = _restricted(entries, starts, columns, index.width)
    totals = matrix.T @ np.column_stack((sums, np.abs(sums[:, 0])))
    priors = np.array(KIND)[kinds(index.keys(columns))]
    quality = _quality(totals) * priors
    chosen = np.flatnonzero(_top(quality, BEST) | _top(totals[:, 3], HEAVY))
    chosen = chosen[np.argsort(index.vocabulary.lots(index.keys(columns[chosen])))]
    features, priors = columns[chosen], priors[chosen]
    matrix = _restricted(matrix.indices, matrix.indptr, chosen, len(columns))
    by_column = matrix.tocsc()

    def cover(literals: Literals) -> Rows:
        holds = np.ones(len(rows), bool)
        for literal in literals:
            has = np.zeros(len(rows), bool)
            has[
                by_column.indices[
                    by_column.indptr[literal // 2] : by_column.indptr[literal // 2 + 1]
                ]
            ] = True
            holds &= has != literal % 2
        return holds

    def judge(beam: Sequence[Literals]) -> Floats:
        qualities = np.zeros((len(beam), len(features), 2))
        if beam == [()]:
            qualities[0, :, 0] = quality[chosen]
            return qualities.reshape(1, -1)
        for place, literals in enumerate(beam):
            covered = np.flatnonzero(cover(literals))
            whole = sums[covered].sum(axis=0)
            lengths = matrix.indptr[covered + 1] - matrix.indptr[covered]
            held = matrix.indices[
                np.repeat(matrix.indptr[covered + 1] - np.cumsum(lengths), lengths)
                + np.arange(lengths.sum())
            ]
            within = np.column_stack(
                [
                    np.bincount(held, np.repeat(each, lengths), len(features))
                    for each in sums[covered].T
                ]
            )
            found = np.column_stack((_quality(within), _quality(whole - within)))
            found *= priors[:, None] / GAIN ** len(literals)
            floor = _quality(whole[None])[0] / GAIN ** (len(literals) - 1)
            qualities[place] = np.where(found > floor, found, 0)
        return qualities.reshape(len(beam), -1)

    limits = Limits(count, 1, lesson.settings.max_conditions, lesson.controls.negations)
    return [(each, features) for each in beam_search(judge, limits, lesson.taken(features))]


def _quality(sums: Floats) -> Floats:
    pull, curvature, squares = sums[..., 0], sums[..., 1], sums[..., 2]
    return (pull**2 - LONE * squares) / (curvature + RIDGE) * np.where(pull < 0, AGAINST, 1)


def _sample(lesson: Lesson, pull: Floats, curvature: Floats, budget: int) -> tuple[Rows, Floats]:
    index = lesson.index
    rows = np.flatnonzero(pull)
    chances = np.ones(len(rows))
    if index.sizes[rows].sum() > budget:
        size = np.abs(pull[rows])
        priority = size / ((index.lots[rows] + 1.0) / 2.0**64)
        order = np.argsort(-priority)
        last = max(int(np.cumsum(index.sizes[rows[order]]).searchsorted(budget)), 100)
        if last < len(rows):
            bar = priority[order[last]]
            rows, chances = rows[priority > bar], np.minimum(size[priority > bar] / bar, 1)
    pull, curvature = pull[rows] / chances, curvature[rows] / chances
    return rows, on_grid(np.column_stack((pull, curvature, pull**2)))


def _restricted(entries, starts, columns, width):
    places = np.full(width, -1, np.int32)
    places[columns] = np.arange(len(columns))
    moved = places.take(entries)
    kept = np.flatnonzero(moved >= 0)
    shape = (len(starts) - 1, len(columns))
    return csr_array(
        (np.ones(len(kept)), moved[kept], kept.searchsorted(starts).astype(np.int32)), shape
    )


def _top(values: Floats, count: int):
    return (
        values >= np.partition(values, -count)[-count] if len(values) > count else values > -np.inf
    )
