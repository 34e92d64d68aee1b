"""The `weighted` method: a bias and signed rules, whose sum is the log-odds of a match."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamer.rules import proposals
from streamer.rules.index import Rows
from streamer.rules.lesson import Lesson
from streamer.rules.profile import Condition, Profile, Rule
from streamer.rules.regression import Regression, on_grid

RIDGE = 0.5
LASSO = 0.0
PRICE = 0.5
LONGER = 1.5
NEG = 1.0
POWER = 0.25
ROUNDS = 12
ADD = 16
BEAM = 24
BUDGET = 150_000
SHIFT = 0.0
BOOST = 4
UADD = 4
UBUDGET = 50_000
MARGIN = 1.0
OVER = 1.0


class _Induction:
    def __init__(self, lesson: Lesson, bias: float, rules: Sequence[Rule]) -> None:
        self.lesson = lesson
        index = lesson.index
        odds = lesson.negative.sum() / lesson.positive.sum()
        costs = lesson.positive * odds**POWER + lesson.negative
        offsets = np.full(len(index), -2.0)
        for rule in lesson.controls.pinned:
            offsets[index.cover(rule.conditions)] += rule.weight
        self.model = Regression(lesson.positive, costs, offsets)
        self.rules: list[tuple[Condition, ...]] = [(), *(rule.conditions for rule in rules)]
        self.model.add(
            [index.cover(each) for each in self.rules],
            [bias + 2, *(rule.weight for rule in rules)],
            np.array([(0.3, 0, 0), *(_penalties(r.conditions, r.weight) for r in rules)]),
        )

    def grow(self, sources: Rows | None, count: int, beam: int, budget: int) -> int:
        lesson, model = self.lesson, self.model
        pull, curvature = model.slopes()
        known = set(map(frozenset, self.rules))
        found = []
        for literals, features in proposals.propose(
            lesson, (pull, curvature), sources, beam, budget
        ):
            cover = lesson.index.cover_columns(
                (int(features[each // 2]), not each % 2) for each in literals
            )
            sums = np.array(
                [pull[cover].sum(), curvature[cover].sum(), on_grid(pull[cover] ** 2).sum()]
            )
            gain = proposals._quality(sums) / proposals.GAIN ** (len(literals) - 1)
            found.append((float(gain), literals, features, cover))
        found.sort(key=lambda each: -each[0])
        covers, weights, penalties = [], [], []
        for gain, literals, features, cover in found:
            if len(covers) == count or gain < PRICE:
                break
            conditions = lesson.conditions(literals, features)
            if frozenset(conditions) not in known:
                self.rules.append(conditions)
                covers.append(cover)
                weights.append(0.0)
                penalties.append(_penalties(conditions, pull[cover].sum()))
        if not covers:
            return 0
        model.add(covers, weights, np.array(penalties))
        model.fit(3, 2.0)
        self.prune(int(lesson.room * OVER))
        return len(set(map(frozenset, self.rules)) - known)

    def prune(self, room):
        self.rules = [self.rules[place] for place in self.model.prune(room + 1)]

    def result(self, profile: Profile) -> Profile:
        lesson = self.lesson
        bias, *weights = np.round(self.model.weights, 3).tolist()
        rules = [
            lesson.counted(Rule(conditions, weight), cover)
            for conditions, weight, cover in zip(
                self.rules[1:], weights, self.model.covers[1:], strict=True
            )
        ]
        rules += [lesson.counted(r) for r in lesson.controls.pinned]
        rules.sort(key=lambda rule: -rule.weight)
        return replace(profile, bias=round(bias - 2 + SHIFT, 3), rules=tuple(rules))


def _penalties(conditions, sign):
    scale = LONGER ** (len(conditions) - 1) * (NEG if sign < 0 else 1)
    return RIDGE * scale, LASSO * scale, PRICE * scale


def rebuild(lesson: Lesson, profile: Profile) -> Profile:
    induction = _Induction(lesson, -2.0, [])
    induction.model.fit(10)
    for turn in range(ROUNDS):
        if not induction.grow(None, min(ADD, 4 + 4 * turn), BEAM, BUDGET):
            break
    induction.model.fit(2)
    induction.prune(lesson.room)
    induction.model.fit(10)
    return induction.result(profile)


def teaches(profile: Profile, answer: bool, fired: Sequence[float]) -> bool:
    log_odds = profile.bias + sum(fired)
    return (log_odds if answer else -log_odds) < MARGIN


def update(lesson: Lesson, profile: Profile, hard: Rows) -> Profile:
    induction = _Induction(lesson, profile.bias - SHIFT, lesson.learned(profile))
    model = induction.model
    model.costs[hard[model.margins[hard] < 0]] *= BOOST
    induction.grow(np.append(hard, lesson.latest_positives()), UADD, lesson.settings.beam, UBUDGET)
    model.fit(1)
    induction.prune(lesson.room)
    return induction.result(profile)
