"""The `hybrid` method: unordered CN2 with the Laplace heuristic, as in Mock (1999)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from streamer.induction.examples.index import Mask, Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import KINDS, kinds, plain_words
from streamer.induction.scored_rows import ScoredRows
from streamer.induction.search.beam_search import Literals, SearchLimits, beam_search
from streamer.values.profile import Profile, Rule

Bits = NDArray[np.uint64]

_MIN_LAPLACE = 0.5
"""A rule whose Laplace value is not above this is dropped."""
_MAX_NEW_WORDS = 20
"""How many of one positive's words may be tried as new features."""
_FEATURE_GROWTH = 10
"""The features may grow to this many times their first number before a rebuild renews them."""


def laplace(positives: int, negatives: int) -> float:
    return (positives + 1) / (positives + negatives + 2)


def rebuild(training_set: TrainingSet, profile: Profile) -> Profile:
    """Cover all the positives with rules made of their most frequent words."""
    positives = np.flatnonzero(training_set.positive)
    features = _frequent_words(training_set, positives)
    rules = _Coverage(training_set, positives, features).rules()
    return recount(training_set, replace(profile, rules=tuple(rules), features=tuple(features)))


def needs_update(profile: Profile, window: ScoredRows, answers: Mask) -> Mask:
    """A positive may need a rule, and any example changes the counts of the rules that fire."""
    is_needed = answers.copy()
    for rule in profile.rules:
        is_needed[window.cover(rule.conditions)] = True
    return is_needed


def update(training_set: TrainingSet, profile: Profile, new_rows: Rows) -> Profile:
    """Add rules for new positives, from the latest positives and all the negatives."""
    missed = new_rows[training_set.positive[new_rows]]
    window = np.union1d(missed, training_set.latest_positives())
    profile = recount(training_set, profile)
    rules, features = list(profile.rules), list(profile.features)
    covered = np.zeros(len(training_set.index), bool)

    def mark_covered(found: Sequence[Rule]) -> None:
        for rule in found:
            covered[training_set.index.cover(rule.conditions)] = True

    def induce(positives: Rows, features: list[str]) -> None:
        found = _Coverage(training_set, positives, features).rules()
        rules.extend(found)
        mark_covered(found)

    mark_covered([rule for rule in rules if rule.weight > _MIN_LAPLACE])
    if not covered[missed].all():
        induce(window, features)
    for row in missed.tolist():
        if covered[row] or len(features) >= _FEATURE_GROWTH * training_set.settings.hybrid_features:
            continue
        # A positive that no word separates from the negatives stays uncovered.
        new_words = [word for word in _words_of(training_set, row) if word not in features][
            :_MAX_NEW_WORDS
        ]
        for count in range(1, len(new_words) + 1):
            induce(window[~covered[window]], features + new_words[:count])
            if covered[row]:
                features += new_words[:count]
                break
    return recount(training_set, replace(profile, rules=tuple(rules), features=tuple(features)))


def recount(training_set: TrainingSet, profile: Profile) -> Profile:
    """Give each rule the Laplace value of its present counts, and drop the weakest rules."""
    learned = {}
    for rule in training_set.learned(profile):
        counted = training_set.with_support(rule)
        weight = laplace(counted.positives, counted.negatives)
        if weight > _MIN_LAPLACE:
            learned[frozenset(rule.conditions)] = replace(counted, weight=round(weight, 4))
    best = sorted(learned.values(), key=lambda rule: -rule.weight)[: training_set.max_learned]
    pinned = list(map(training_set.with_support, training_set.controls.pinned))
    for rule in map(training_set.with_support, training_set.starting_rules):
        # A keyword counts as two positives more, and is never dropped.
        best = [other for other in best if other.id != rule.id]
        pinned.append(replace(rule, weight=round(laplace(rule.positives + 2, rule.negatives), 4)))
    return replace(profile, rules=tuple(sorted(pinned + best, key=lambda rule: -rule.weight)))


class _Coverage:
    """For each literal, a bitset of the positives that it holds for, then of the negatives."""

    def __init__(self, training_set: TrainingSet, positives: Rows, features: Sequence[str]) -> None:
        index = training_set.index
        self._training_set = training_set
        columns = [column for column in map(index.column, features) if column is not None]
        self._columns = training_set.allowed(np.array(columns, np.intp))
        holds = np.zeros((len(self._columns), 2, len(index)), bool)
        for place, column in enumerate(self._columns.tolist()):
            holds[place, 0, index.rows(column)] = True
        holds[:, 1] = ~holds[:, 0]
        literals = holds.reshape(-1, len(index))
        self._positives = _pack(literals.take(positives, axis=1))
        self._negatives = _pack(literals.compress(training_set.negative, axis=1))
        self._uncovered = _pack(np.ones((1, len(positives)), bool))[0]

    def rules(self) -> list[Rule]:
        """Take the best rule, set aside the positives that it covers, and go on."""
        training_set, settings = self._training_set, self._training_set.settings
        beam, negations = settings.beam, training_set.controls.negations
        limits = SearchLimits(beam, beam, settings.max_conditions, negations)
        excluded = list(training_set.excluded(self._columns))
        rules: list[Rule] = []
        while len(rules) < training_set.max_learned and self._uncovered.any():
            found = beam_search(self._evaluate, limits, excluded)
            if not found:
                break
            best = list(found[0])
            positives = np.bitwise_and.reduce(self._positives[best]) & self._uncovered
            negatives = np.bitwise_and.reduce(self._negatives[best])
            weight = laplace(int(_count(positives)), int(_count(negatives)))
            if weight <= _MIN_LAPLACE:
                break
            self._uncovered &= ~positives
            rules.append(Rule(training_set.conditions(found[0], self._columns), weight))
        return rules

    def _evaluate(self, beam: Sequence[Literals]) -> NDArray[np.float64]:
        parents = np.array(beam, np.intp)
        positives = np.bitwise_and.reduce(self._positives[parents], axis=1) & self._uncovered
        negatives = np.bitwise_and.reduce(self._negatives[parents], axis=1)
        true_positives = _count(positives[:, None] & self._positives)
        false_positives = _count(negatives[:, None] & self._negatives)
        # A condition that excludes no negative cannot help, even after further conditions.
        helps = false_positives < _count(negatives)[:, None] if parents.size else True
        return np.where(
            (true_positives > 0) & helps,
            (true_positives + 1) / (true_positives + false_positives + 2),
            0.0,
        )


def _pack(holds: Mask) -> Bits:
    padded = np.pad(holds, ((0, 0), (0, -holds.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64)


def _count(bits: Bits) -> NDArray[np.int32]:
    counts: NDArray[np.int32] = np.bitwise_count(bits).sum(axis=-1, dtype=np.int32)
    return counts


def _is_feature(training_set: TrainingSet, word: str) -> bool:
    return word not in training_set.index.analyser.function_stems and not word.isdecimal()


def _frequent_words(training_set: TrainingSet, positives: Rows) -> list[str]:
    """A word counts at most twice a document, so that one long document cannot dominate."""
    index, vocabulary = training_set.index, training_set.index.vocabulary
    keys = index.keys(index.gather(positives))
    counted = np.isin(kinds(keys), [KINDS.index("word"), KINDS.index("twice")])
    keys, counts = np.unique(plain_words(keys[counted]), return_counts=True)
    allowed = ~vocabulary.mention(keys, (each.term for each in training_set.controls.banned))
    keys, counts = keys[allowed], counts[allowed]
    ranked = map(vocabulary.term, keys[np.lexsort((vocabulary.hashes(keys), -counts))].tolist())
    features = (word for word in ranked if _is_feature(training_set, word))
    return list(islice(features, training_set.settings.hybrid_features))


def _words_of(training_set: TrainingSet, row: int) -> list[str]:
    """The stems of one example, the most frequent first."""
    expanded = training_set.index.examples[row].expanded
    counts = Counter(training_set.index.analyser.stems(f"{expanded.title} {expanded.text}"))
    banned = {condition.term for condition in training_set.controls.banned}
    return [
        word
        for word, _ in counts.most_common()
        if _is_feature(training_set, word) and word not in banned
    ]
