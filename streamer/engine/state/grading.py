"""Records the published verdicts on documents that are answered later, and keeps the figures."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from streamer.engine.context import Context
from streamer.engine.state.examples import Examples
from streamer.engine.state.profiles import Profiles
from streamer.evaluation.quality import LATEST_ANSWERS, current_quality, figures, is_pooled, latest
from streamer.labels.history import LabelEvent
from streamer.rules.basis import basis_of
from streamer.values.draw import Basis, Draw, Graded, Subject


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
        self._random: defaultdict[Subject, dict[str, Graded]] = defaultdict(dict)
        """The draws that were made at random, by document."""
        self._figures: dict[Subject, tuple[Basis, dict[str, Any]]] = {}
        self._pooled: dict[tuple[str, Subject], Graded] = {}
        self._pooled_figures: dict[str, Any] | None = None

    def grade(self, id: str, event: LabelEvent, score: PublishedScore) -> None:
        """A verdict is recorded once, by the first sampled label that answers it."""
        history = self._examples.get(id)
        if any(not each.sampled and each.at < score.at * 1e6 for each in history.events):
            return  # It had been learned when it was scored.
        known = {draw.subject for draw in history.draws}
        if new := [draw for draw in self._verdicts(event, score) if draw.subject not in known]:
            self._examples.save(replace(history, draws=(*history.draws, *new)))

    def quality(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By kind and name, the figures of each profile and group that has draws, and of all."""
        self._follow()
        names = {"profile": self._profiles, "group": {g.name for g in self._examples.groups}}
        found: dict[str, dict[str, dict[str, Any]]] = {}
        for subject, draws in self._random.items():
            if draws and subject.name in names[subject.kind]:
                basis, known = self._basis(subject), self._figures.get(subject)
                if not known or known[0] != basis:
                    known = self._figures[subject] = basis, current_quality(draws.values(), basis)
                found.setdefault(subject.kind, {})[subject.name] = known[1]
        if self._pooled:
            self._pooled_figures = self._pooled_figures or figures(latest(self._pooled.values()))
            found["all"] = {"profiles": self._pooled_figures}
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
        names = {*matched, *event.yes} if event.profile is None else {event.profile}
        for group in groups:
            if any(name in group for name in event.yes):
                names.update(name for name in matched if name in group)
            if group.name in score.choices:
                subject, chosen = Subject("group", group.name), score.choices[group.name]
                chosen = chosen and profiles.former_names.get(chosen, chosen)
                yield Draw(subject, self._basis(subject), at, chosen, "uniform")
        for name in sorted(names):
            # A profile cannot have missed a document that was scored before it could score.
            took_part = name in matched or score.at >= profiles.scoring_since.get(name, 0)
            if name in profiles and profiles[name].scores and took_part:
                subject, chosen = Subject("profile", name), name if name in matched else None
                yield Draw(subject, self._basis(subject), at, chosen, "uniform")

    def _basis(self, subject: Subject) -> Basis:
        groups = {group.name: group for group in self._examples.groups}
        return basis_of(subject, self._profiles, groups, self._examples.counts.of)

    def _follow(self) -> None:
        regraded, self._examples.regraded = self._examples.regraded, {}
        for id, new in regraded.items():
            for each in self._by_id.pop(id, ()):
                self._change(id, each.draw, None)
            for each in new:
                self._change(id, each.draw, each)
            if new:
                self._by_id[id] = new

    def _change(self, id: str, draw: Draw, graded: Graded | None) -> None:
        self._figures.pop(draw.subject, None)
        _keep_latest(self._random[draw.subject], id, graded)
        if is_pooled(draw):
            self._pooled_figures = None
            _keep_latest(self._pooled, (id, draw.subject), graded)


def _keep_latest(draws: dict[Any, Graded], key: Hashable, graded: Graded | None) -> None:
    """None removes it. More are kept than count, since answers may be undone."""
    if graded is None:
        draws.pop(key, None)
        return
    draws[key] = graded
    if len(draws) > 4 * LATEST_ANSWERS:
        for old in sorted(draws, key=lambda each: draws[each].draw.at)[: -2 * LATEST_ANSWERS]:
            del draws[old]
