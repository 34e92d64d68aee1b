"""Compares published scores with the labels that follow them."""

from collections.abc import Mapping
from dataclasses import replace

from streamer.engine.context import Context
from streamer.engine.state.examples import Examples
from streamer.engine.state.profiles import Profiles
from streamer.labels.history import LabelEvent
from streamer.labels.renaming import NewNames

_OUTCOMES = {
    (True, True): "true_positive",
    (True, False): "false_positive",
    (False, True): "false_negative",
}


class Grading:
    """A document's score is graded once for each profile, by the first label that answers it."""

    def __init__(
        self,
        context: Context,
        profiles: Profiles,
        examples: Examples,
        totals: Mapping[str, Mapping[str, int]],
    ) -> None:
        self.totals = dict(totals)
        self._context = context
        self._profiles = profiles
        self._examples = examples

    def grade(self, id: str, event: LabelEvent, matched: list[str], scored_at: float) -> None:
        history, profiles = self._examples.get(id), self._profiles
        if history.graded & {None, event.profile}:
            return
        matched = [profiles.former_names.get(name, name) for name in matched]
        names = {*matched, *event.yes} if event.profile is None else {event.profile}
        sampled = dict(history.sampled)
        for name in names - history.graded:
            profile = profiles.get(name)
            outcome = _OUTCOMES.get((name in matched, name in event.yes))
            # A profile cannot have missed a document that was scored before it could score.
            took_part = name in matched or scored_at >= profiles.scoring_since.get(name, 0)
            if not (profile and profile.scores and took_part):
                continue
            if outcome:
                self._count(name, outcome, event.sampled)
            if event.sampled:
                sampled[name] = int(scored_at * 1e6), name in matched
        graded = history.graded | {event.profile}
        self._examples.save(replace(history, graded=graded, sampled=sampled))

    def rename(self, names: NewNames) -> None:
        """Add each profile's totals to those under its new name, or drop them."""
        moved = [(new, self.totals.pop(old, None)) for old, new in names.items()]
        for new, totals in moved:
            if new is not None and totals:
                kept = self.totals.get(new, {})
                self.totals[new] = {key: n + kept.get(key, 0) for key, n in totals.items()}

    def _count(self, name: str, outcome: str, sampled: bool) -> None:
        totals = self.totals.get(name) or dict.fromkeys(_OUTCOMES.values(), 0)
        self.totals[name] = {**totals, outcome: totals[outcome] + 1}
        self._context.measure("graded", name, outcome)
        for pool in ("", *(group.name for group in self._examples.groups if name in group)):
            self._context.measure("pooled_graded", pool, str(sampled).lower(), outcome)
