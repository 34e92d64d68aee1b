"""The rules of the `weighted` method: a logistic regression whose features are searched for."""

import math
from collections.abc import Sequence

import numpy as np

from streamer.induction import constants
from streamer.induction.examples.index import Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.search.candidates import Candidate, SearchBudget, find_candidates
from streamer.induction.search.readability import required_words, subject
from streamer.induction.search.regression import Floats, Regression
from streamer.values.profile import Condition, Rule

_REBUILD, _RULES_A_ROUND = SearchBudget(beam=24, entries=150_000), 16
_UPDATE_ENTRIES, _UPDATE_RULES = 40_000, 2
_SWAPPING_ROUNDS = 2


def learn_rules(training_set: TrainingSet, limit: int) -> tuple[float, list[Rule]]:
    """A bias and the rules, keywords included, that classify by themselves.

    Rules come in rounds, each followed by a fit and by pruning, so late ones may swap in.
    """
    keywords = training_set.starting_rules
    offsets = training_set.pinned_log_odds() + training_set.prior_bias
    induction = _Induction(training_set, offsets, keywords + list(training_set.controls.pinned))
    induction.add_keywords(keywords)
    for _ in range(math.ceil(limit / _RULES_A_ROUND) + _SWAPPING_ROUNDS):
        if not induction.grow(_RULES_A_ROUND, limit, _REBUILD, None):
            break
    induction.model.fit(10)
    return training_set.prior_bias + float(induction.model.weights[0]), induction.rules()


def further_rules(
    training_set: TrainingSet, rules: Sequence[Rule], log_odds: Floats, hard: Rows, room: int
) -> list[Rule]:
    """Rules that help with these new examples, beside a profile that gives these log-odds."""
    induction = _Induction(training_set, log_odds, rules)
    induction.model.freeze_intercept = True
    budget = SearchBudget(training_set.settings.beam, _UPDATE_ENTRIES)
    induction.grow(_UPDATE_RULES, room, budget, hard)
    return induction.rules()


class _Induction:
    """Rules and their regression. The intercept is the rule of no conditions."""

    def __init__(self, training_set: TrainingSet, offsets: Floats, given: Sequence[Rule]) -> None:
        """No rule is learned on the subject of a `given` one."""
        self._training_set = training_set
        self._given = [rule.conditions for rule in given]
        positives, negatives = training_set.class_weights
        class_weight = (negatives / positives) ** constants.RULE_POSITIVE_POWER
        # Penalties shrink with few examples, which could otherwise support no rule at all.
        examples = min(class_weight * positives, negatives)
        self._penalties = np.array(constants.PENALTIES) * examples / (examples + 3)
        weights = training_set.weights * np.where(training_set.positive, class_weight, 1)
        self.model = Regression(training_set.positive, weights, offsets)
        self._rules: list[tuple[Condition, ...]] = [()]
        self.model.add([training_set.index.cover(())], np.array([[1.0, 0, 0]]))

    def add_keywords(self, keywords: Sequence[Rule]) -> None:
        """With no L0 penalty they are never pruned."""
        training_set = self._training_set
        self._rules += [rule.conditions for rule in keywords]
        covers = [training_set.index.cover(rule.conditions) for rule in keywords]
        penalties = np.tile([constants.KEYWORD_RIDGE, 0, 0], (len(keywords), 1))
        self.model.add(covers, penalties, training_set.keyword_priors)
        self.model.fit(10)

    def grow(self, count: int, limit: int, budget: SearchBudget, hard: Rows | None) -> bool:
        """Try up to `count` new rules, fit all the weights and prune. Says whether any stayed."""
        training_set, before = self._training_set, set(self._rules)
        analyser = training_set.index.analyser
        subjects = {subject(each, analyser) for each in self._rules + self._given}
        covers: list[Rows] = []
        factors = []
        for each in find_candidates(training_set, *self.model.derivatives(), budget, hard):
            about = subject(each.conditions, analyser)
            is_wanted = len(covers) < count and each.gain > self._penalties[2]
            if is_wanted and about not in subjects and not self._repeats(each, covers):
                subjects.add(about)
                self._rules.append(each.conditions)
                covers.append(each.cover)
                factors.append(each.penalty)
        if not covers:
            return False
        self.model.add(covers, np.outer(factors, self._penalties))
        self.model.fit(4, tolerance=1)
        self._rules = [self._rules[place] for place in self.model.prune(limit + 1)]
        return not before.issuperset(self._rules)

    def _repeats(self, candidate: Candidate, covers: list[Rows]) -> bool:
        """Whether it only narrows a rule that is precise already, as `"left knee"` does `knee`."""
        words = required_words(candidate.conditions)
        for conditions, cover in zip(self._rules[1:], self.model.covers[1:] + covers, strict=True):
            if candidate.in_favour and required_words(conditions) < words:
                positives, negatives = self._training_set.covered_weight(cover)
                if positives > negatives:
                    return True
        return False

    def rules(self) -> list[Rule]:
        weights = (self.model.weights + self.model.priors).tolist()
        return list(map(Rule, self._rules[1:], weights[1:]))
