"""What keeps learned rules worth reading: enough support, plain terms, and no two on one word."""

import math
from collections.abc import Sequence

import numpy as np

from streamer.induction import constants
from streamer.induction.examples.index import Mask, Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import Keys, is_kind
from streamer.induction.examples.weak_words import EMPTY_ENGLISH, is_weak
from streamer.text.analyser import Analyser
from streamer.text.terms import split_term
from streamer.values.profile import Condition

_PLAIN_KINDS = ("word", "digits", "field", "has")


def readable(training_set: TrainingSet, columns: Rows) -> Mask:
    """Which terms a learned rule may test.

    A term with a weak word must prove itself, and one from technical text must be in most of the
    positives. An abbreviation is left to its expansion, which every document that has it holds too.
    """
    index = training_set.index
    keys = index.keys(columns)
    inside, outside = (counts[columns] for counts in training_set.term_counts)
    positives, negatives = training_set.positive.sum(), training_set.negative.sum()
    is_telling = inside * (negatives + 1) >= constants.WEAK_LIFT * (outside + 1) * positives
    is_proven = is_telling & (inside >= constants.WEAK_SUPPORT) & ~is_kind(keys, "negated")
    most = min(max(constants.WEAK_SUPPORT, positives / 2), positives)
    is_defining = is_telling & (inside >= most)
    empty = EMPTY_ENGLISH if index.analyser.language == "english" else ()
    unwanted = np.append(index.short_forms, np.array(list(map(index.vocabulary.key, empty)), int))
    allowed: Mask = (
        (is_proven | ~index.vocabulary.have_weak_words(keys))
        & (is_defining | ~index.technical[columns])
        & (np.maximum(inside, outside) >= training_set.min_support)
        & ~np.isin(keys, np.append(unwanted, training_set.template))
    )
    return allowed


def is_informative(training_set: TrainingSet, inside: Rows, outside: Rows, in_favour: bool) -> Mask:
    """Whether tests that hold for so many positives and negatives say enough by themselves.

    The word evidence has the others. A profile of rules alone needs them all.
    """
    least = constants.MIN_INFORMATION if in_favour else -constants.MIN_INFORMATION_AGAINST
    is_enough = training_set.information(inside, outside) / least >= 1
    return is_enough | training_set.controls.rules_only


def may_lead(training_set: TrainingSet, columns: Rows) -> Mask:
    """Which terms may be a rule's first condition."""
    inside, outside = (counts[columns] for counts in training_set.term_counts)
    in_favour = is_informative(training_set, inside, outside, True)
    return in_favour | is_informative(training_set, inside, outside, False)


def term_penalties(keys: Keys) -> np.ndarray:
    return np.where(is_kind(keys, *_PLAIN_KINDS), 1, constants.FORM_PENALTY)


def rule_penalty(training_set: TrainingSet, keys: Keys, cover: Rows, in_favour: bool) -> float:
    """The factor on the penalties of a rule on these terms: about 1 for one informative word.

    Factor = complexity / (clip(log likelihood ratio, 0.5, 4) / 2), where the ratio is
    P(fires | positive) / P(fires | negative), inverted for a rule against. This keeps out words
    that say nothing alone and only compensate for other rules.
    """
    side = training_set.positive if in_favour else training_set.negative
    if np.count_nonzero(side[cover]) < max(
        training_set.min_support, constants.MIN_SUPPORT * (not in_favour)
    ):
        return math.inf
    yes, no = training_set.positive[cover].sum(), training_set.negative[cover].sum()
    if not is_informative(training_set, np.array(yes), np.array(no), in_favour):
        return math.inf
    positives, negatives = training_set.class_weights
    smoothing = 0.3 / min(positives, negatives)
    inside, outside = training_set.covered_weight(cover)
    ratio = math.log((inside / positives + smoothing) / (outside / negatives + smoothing))
    complexity = term_penalties(keys).prod() * constants.CONDITION_PENALTY ** (len(keys) - 1)
    return float(complexity) / (min(max(ratio if in_favour else -ratio, 0.5), 4) / 2)


def required_words(conditions: Sequence[Condition]) -> set[str]:
    """The parts of the terms that must be present."""
    return {part for each in conditions if each.present for part in split_term(each.term)[1]}


def subject(conditions: Sequence[Condition], analyser: Analyser) -> frozenset[str]:
    """What a rule is about, which is the same for `struck`, `struck TWICE` and `"struck the"`.

    It is the terms that must be present, each reduced to its content word if it has just one.
    """
    found = set()
    for term in (condition.term for condition in conditions if condition.present):
        kind, parts = split_term(term)
        content = [part for part in parts if not is_weak(part, analyser)]
        is_one_word = kind in ("phrase", "title", "twice", "affirmed") and len(content) == 1
        found.add(content[0] if is_one_word else term)
    return frozenset(found)
