"""Which of a window's examples a profile must learn from, found without reading the others."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from streamer.induction import hybrid, weighted
from streamer.induction.index import Index, Rows
from streamer.text.analyser import DocumentTerms, is_listed
from streamer.values.profile import Profile, Rule


class Window:
    """Its examples are read once, for all the profiles."""

    def __init__(self, index: Index, ids: Sequence[str], implied_negatives: bool) -> None:
        self._implied_negatives = implied_negatives
        rows = sorted({index.row_of[id] for id in ids if id in index.row_of})
        self._examples = [
            (
                row,
                each.answers,
                DocumentTerms(index.analyser, each.document, each.expanded),
                index.term_frequencies(each.document, each.expanded),
            )
            for row in rows
            for each in [index.examples[row]]
        ]

    def answers(self, profile: Profile) -> bool:
        """Whether any example says yes or no to it."""
        implied = self._implied_negatives
        return any(each.of(profile.name, implied) is not None for _, each, _, _ in self._examples)

    def hard_rows(self, profile: Profile) -> Rows:
        rules, hard = _RuleIndex(profile.rules), []
        for row, answers, terms, frequencies in self._examples:
            if (answer := answers.of(profile.name, self._implied_negatives)) is None:
                continue
            if profile.method == "hybrid":
                is_hard = hybrid.needs_update(answer, rules.weights(terms))
            else:
                is_hard = weighted.needs_update(profile, answer, rules.weights(terms), frequencies)
            hard += [row] * is_hard
        return np.array(hard, np.intp)


class _RuleIndex:
    """A profile's rules indexed by a required term, to find quickly those that fire."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._by_term: defaultdict[str, list[tuple[list[str], list[str], float]]]
        self._by_term = defaultdict(list)
        for rule in rules:
            required = [c.term for c in rule.conditions if c.present]
            negated = [c.term for c in rule.conditions if not c.present]
            self._by_term[next(filter(is_listed, required), "")].append(
                (required, negated, rule.weight)
            )
        self._terms = frozenset(self._by_term)

    def weights(self, held: DocumentTerms) -> list[float]:
        """The weights of the rules that fire on a document with these terms, in no order."""
        return [
            weight
            for term in ("", *self._terms & held.listed)
            for required, negated, weight in self._by_term[term]
            if all(each in held for each in required) and not any(each in held for each in negated)
        ]
