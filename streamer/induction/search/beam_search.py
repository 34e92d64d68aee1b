"""CN2's beam search from general rules to specific ones. Both methods use it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Literals = tuple[int, ...]
"""A conjunction. Feature `f` is literal `2 * f` when present and `2 * f + 1` when absent."""

Evaluate = Callable[[Sequence[Literals]], NDArray[np.float64]]
"""Gives quality[conjunction, literal] of each specialization. One of 0 or less is dropped."""


@dataclass(frozen=True, slots=True)
class SearchLimits:
    beam: int
    children: int
    """The most places in the beam that the specializations of one rule may take."""
    conditions: int
    negations: bool


def beam_search(
    evaluate: Evaluate, limits: SearchLimits, excluded: Iterable[Literals] = ()
) -> list[Literals]:
    """Every conjunction that was in the beam, best first and, of equals, the shorter.

    Each starts with a present term, so that no rule fires on a document for what it lacks alone.
    """
    seen = set(map(frozenset, excluded))
    found: list[tuple[float, Literals]] = []
    beam: list[Literals] = [()]
    for length in range(limits.conditions):
        qualities = evaluate(beam)
        if not (length and limits.negations):
            qualities[:, 1::2] = 0
        children = []
        for parent, row in zip(beam, qualities, strict=True):
            wanted = limits.children if length else limits.beam
            children += _best_children(parent, row, wanted, seen)
        children.sort(key=lambda child: -child[0])
        found += children[: limits.beam]
        beam = [literals for _, literals in children[: limits.beam]]
        if not beam:
            break
    return [literals for _, literals in sorted(found, key=lambda each: -each[0])]


def _best_children(
    parent: Literals, qualities: NDArray[np.float64], wanted: int, seen: set[frozenset[int]]
) -> list[tuple[float, Literals]]:
    for literal in parent:
        qualities[literal] = qualities[literal ^ 1] = 0
    children: list[tuple[float, Literals]] = []
    while len(children) < wanted and len(qualities):
        literal = int(qualities.argmax())
        quality = float(qualities[literal])
        if quality <= 0:
            break
        qualities[literal] = 0
        child = (*parent, literal)
        if (content := frozenset(child)) not in seen:
            seen.add(content)
            children.append((quality, child))
    return children
