"""Cross-validates the profiles to find the labels that are likeliest to be wrong."""

from collections.abc import Iterator

from streamer.engine.context import Wait
from streamer.engine.scheduling.jobs import ScoreHeldOut
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.labels.suspects import Suspect, Suspects

_FOLDS = 5
_LEAST_POSITIVES = 5
"""With fewer, a profile scores any held-out yes low."""


def find_suspects(state: State, profile: str | None) -> Wait[Iterator[tuple[str, Suspect]]]:
    """Documents' ids, the likeliest first, among the answers for one profile or for all."""
    names = [
        name
        for name, each in state.profiles.items()
        if profile in (None, name) and each.scores
        if state.examples.counts.of(name)[0] >= _LEAST_POSITIVES
    ]
    suspects = Suspects(state.examples.answers)
    for name in names:
        jobs = [ScoreHeldOut((name,), fold, _FOLDS) for fold in range(_FOLDS)]
        for result in (yield from state.queue.run(Kind.QUERY, jobs)):
            for ids, scores, _ in result:
                suspects.add(name, ids, scores.tolist())
    return suspects.ranked()
