"""The `weighted` method's prior: how strongly each rule is regularized."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from streamer.induction.index import Rows
from streamer.induction.training_set import TrainingSet
from streamer.text.analyser import Analyser
from streamer.text.terms import Kind, split_term
from streamer.values.profile import Condition

KIND_PENALTY: dict[Kind, float] = {
    "word": 1,
    "title": 1.1,
    "twice": 1.2,
    "phrase": 1.5,
    "digits": 1,
    "field": 1,
    "negated": 1.5,
    "affirmed": 1.5,
    "has": 1,
    "near": 1,
    "any": 1,
}
"""The more terms a kind has, the more of them fit by chance."""
_CONDITION_PENALTY = 1.8
_FUNCTION_WORD_PENALTY = 1.5
_PSEUDOCOUNT = 0.3
_MANY, _ENOUGH_SUPPORT, _ENOUGH_SHARE = 30, 16, 1 / 8


def penalty_factor(
    training_set: TrainingSet, conditions: Sequence[Condition], cover: Rows, in_favour: bool
) -> float:
    """The factor on a rule's penalties: about 1 for one informative word.

    Factor = complexity / (clip(log likelihood ratio, 0.5, 4) / 2), where the ratio is
    P(fires | positive) / P(fires | negative), inverted for a rule against. This keeps out words
    that say nothing alone and only compensate for other rules.
    """
    positives, negatives = training_set.class_weights
    smoothing = _PSEUDOCOUNT / min(positives, negatives)
    covered_positives, covered_negatives = training_set.covered_weight(cover)
    ratio = math.log(
        (covered_positives / positives + smoothing) / (covered_negatives / negatives + smoothing)
    )
    evidence = min(max(ratio if in_favour else -ratio, 0.5), 4) / 2
    complexity = math.prod(_term_penalty(c.term, training_set.index.analyser) for c in conditions)
    complexity *= _CONDITION_PENALTY ** (len(conditions) - 1)
    return complexity * _rarity(training_set, cover, in_favour) / evidence


def _rarity(training_set: TrainingSet, cover: Rows, in_favour: bool) -> float:
    """How many times a rule's support falls short of 16 examples, or of an eighth of the positives.

    A long text always has some rare word, and a rule on it fits that one text by chance.
    """
    if training_set.has_short_texts or training_set.positives < _MANY:
        return 1
    support = np.count_nonzero(
        (training_set.positive if in_favour else training_set.negative)[cover]
    )
    enough = min(_ENOUGH_SUPPORT, _ENOUGH_SHARE * training_set.positives)
    return max(enough / max(int(support), 1), 1)


@lru_cache(maxsize=1 << 14)
def _term_penalty(term: str, analyser: Analyser) -> float:
    kind, stems = split_term(term)
    return KIND_PENALTY[kind] * (
        _FUNCTION_WORD_PENALTY if analyser.function_stems.issuperset(stems) else 1
    )
