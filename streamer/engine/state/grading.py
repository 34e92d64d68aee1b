"""Records the published verdicts on documents that are answered later, and keeps the figures."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from streamer.engine.context import Context
from streamer.engine.state.examples import Examples
from streamer.engine.state.profiles import Profiles
from streamer.evaluation.quality import LATEST_ANSWERS, current_quality
from streamer.labels.history import LabelEvent
from streamer.rules.basis import basis_of
from streamer.values.draw import Basis, Draw, Graded, Subject

_OUTCOMES = {
    (True, True): "true_positive",
    (True, False): "false_positive",
    (False, True): "false_negative",
}


class PublishedScore(NamedTuple):
    matched: list[str]
    at: float
    """In seconds since the epoch."""
    choices: Mapping[str, str | None]


class Grading:
    """Its figures follow `Examples.regraded` only between transactions, so none need undoing."""

    def __init__(self, context: Context, profiles: Profiles, examples: Examples) -> None:
        self._context = context
        self._profiles = profiles
        self._examples = examples
        self._by_id: dict[str, list[Graded]] = {}
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._random: defaultdict[Subject, dict[str, Graded]] = defaultdict(dict)
        """The draws that were made at random, by document."""
        self._figures: dict[Subject, tuple[Basis, dict[str, Any]]] = {}

    def grade(self, id: str, event: LabelEvent, score: PublishedScore) -> None:
        """A verdict is recorded once, by the first label that answers it."""
        history = self._examples.get(id)
        known = {draw.subject for draw in history.draws}
        new = [draw for draw in self._verdicts(event, score) if draw.subject not in known]
        if new:
            self._examples.save(replace(history, draws=(*history.draws, *new)))
        for (kind, name), chosen in ((draw.subject, draw.chosen) for draw in new):
            outcome = _OUTCOMES.get((chosen is not None, name in event.yes))
            if kind == "profile" and outcome:
                self._context.measure("graded", name, outcome)
                for pool in ("", *(g.name for g in self._examples.groups if name in g)):
                    self._context.measure(
                        "pooled_graded", pool, str(event.sampled).lower(), outcome
                    )

    def totals(self) -> dict[str, dict[str, int]]:
        """For each profile, its published scores by outcome."""
        self._follow()
        counts = ((name, each) for name, each in self._counts.items() if each.total())
        return {
            name: {outcome: each[outcome] for outcome in _OUTCOMES.values()}
            for name, each in counts
        }

    def quality(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By kind and name, the figures of each profile and group that has random draws."""
        self._follow()
        names = {"profile": self._profiles, "group": {g.name for g in self._examples.groups}}
        found: dict[str, dict[str, dict[str, Any]]] = {}
        for subject, draws in self._random.items():
            if draws and subject.name in names[subject.kind]:
                basis, known = self._basis(subject), self._figures.get(subject)
                if not known or known[0] != basis:
                    known = self._figures[subject] = basis, current_quality(draws.values(), basis)
                found.setdefault(subject.kind, {})[subject.name] = known[1]
        return found

    def drawn_for(self, group: str) -> set[str]:
        """The documents that were drawn uniformly for anything, or by an audit of this group."""
        self._follow()
        return {
            id
            for subject, draws in self._random.items()
            for id, each in draws.items()
            if each.draw.method == "uniform" or subject == ("group", group)
        }

    def _verdicts(self, event: LabelEvent, score: PublishedScore) -> Iterator[Draw]:
        profiles, groups, at = self._profiles, self._examples.groups, int(score.at * 1e6)
        matched = {profiles.former_names.get(name, name) for name in score.matched}
        # A review item carries its own verdict, and was drawn for that profile alone.
        is_uniform = event.sampled and not (event.audit and Draw.from_token(event.audit))
        names = {*matched, *event.yes} if event.profile is None else {event.profile}
        for group in groups:
            if any(name in group for name in event.yes) and not event.audit:
                names.update(name for name in matched if name in group)
            if is_uniform and group.name in score.choices:
                subject, chosen = Subject("group", group.name), score.choices[group.name]
                chosen = chosen and profiles.former_names.get(chosen, chosen)
                yield Draw(subject, self._basis(subject), at, chosen, "uniform")
        for name in sorted(names):
            # A profile cannot have missed a document that was scored before it could score.
            took_part = name in matched or score.at >= profiles.scoring_since.get(name, 0)
            if name in profiles and profiles[name].scores and took_part:
                subject, chosen = Subject("profile", name), name if name in matched else None
                if is_uniform:
                    yield Draw(subject, self._basis(subject), at, chosen, "uniform")
                else:
                    yield Draw(subject, Basis(), at, chosen, "picked")

    def _basis(self, subject: Subject) -> Basis:
        groups = {group.name: group for group in self._examples.groups}
        return basis_of(subject, self._profiles, groups, self._examples.counts.of)

    def _follow(self) -> None:
        regraded, self._examples.regraded = self._examples.regraded, {}
        for id, new in regraded.items():
            for each in self._by_id.pop(id, ()):
                self._count(id, each, -1)
            for each in new:
                self._count(id, each, 1)
            if new:
                self._by_id[id] = new

    def _count(self, id: str, graded: Graded, change: int) -> None:
        draw, subject = graded.draw, graded.draw.subject
        outcome = _OUTCOMES.get((draw.chosen is not None, bool(graded.belongs)))
        if subject.kind == "profile" and outcome and not graded.is_item:
            self._counts[subject.name][outcome] += change
        if draw.method == "picked":
            return
        self._figures.pop(subject, None)
        draws = self._random[subject]
        if change < 0:
            draws.pop(id, None)
            return
        draws[id] = graded
        if len(draws) > 4 * LATEST_ANSWERS:
            latest = heapq.nlargest(2 * LATEST_ANSWERS, draws.items(), lambda item: item[1].draw.at)
            self._random[subject] = dict(latest)
