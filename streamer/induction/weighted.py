"""The `weighted` method: score = logistic(bias + the rules that fire + word evidence)."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from streamer.induction import constants
from streamer.induction.corrections import corrections
from streamer.induction.evidence import constant_weights, fit_words
from streamer.induction.examples.index import Mask, Rows
from streamer.induction.examples.term_matrix import TermMatrix
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import Keys
from streamer.induction.linear import Matrix
from streamer.induction.meaning import fit_meaning
from streamer.induction.mixing import bias_shift, mix
from streamer.induction.scored_rows import ScoredRows
from streamer.induction.search.rule_learning import further_rules, learn_rules
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.rules.keywords import KEYWORD_WEIGHT
from streamer.text.terms import split_term
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.meaning import Meaning
from streamer.values.profile import Profile, Rule


def rebuild(
    training_set: TrainingSet,
    profile: Profile,
    terms: Callable[[], TermMatrix],
    encode: VectorCache | None,
) -> Profile:
    """Rules and word evidence are learned apart, so that the rules sum the profile up alone.

    With `encode`, it learns a meaning too.
    """
    index, rules_only = training_set.index, profile.controls.rules_only
    limit = min(
        training_set.max_learned, training_set.max_learned if rules_only else constants.RULES
    )
    bias, rules = learn_rules(training_set, limit)
    meaning = None
    if not (training_set.positive.any() and training_set.negative.any()):
        profile = _assembled(training_set, profile, bias, rules)
    elif rules_only:
        rows = np.flatnonzero(training_set.weights)
        rows = rows[np.argsort(index.hashes[rows])]
        fitted = ScoredRows(index, rows).log_odds(_assembled(training_set, profile, bias, rules))
        profile = _assembled(
            training_set, profile, bias + bias_shift(training_set, rows, fitted), rules
        )
    else:
        words = fit_words(training_set, terms())
        bias, rules, factor, held_out = mix(training_set, words, bias, rules)
        meaning = fit_meaning(training_set, words.rows, held_out, encode) if encode else None
        weights = factor * words.weights
        if bias > 0:  # A text that is like no example would match. Their words take the bias over.
            excess, bias = bias - constants.HIGHEST_BIAS, constants.HIGHEST_BIAS
            weights += excess * constant_weights(training_set, terms(), words.keys)
        evidence = _evidence(training_set, words.keys, weights)
        profile = _assembled(training_set, replace(profile, evidence=evidence), bias, rules)
    if rules_only:
        return profile
    changes = _corrections(training_set, profile)
    return replace(profile, evidence=_summed(profile.evidence, changes, meaning))


def needs_update(profile: Profile, window: ScoredRows, answers: Mask) -> Mask:
    """Which of the window's examples, with these answers, are wrong or nearly so."""
    return np.where(answers, 1, -1) * window.log_odds(profile) < constants.WRONG_MARGIN


def update(training_set: TrainingSet, profile: Profile, hard: Rows, search: bool) -> Profile:
    """Add a rule or two for the hard examples, if it may `search`, or else add to the adjustments.

    A taught profile gets no rule: without the sample, one could not be judged.
    """
    index, rules_only = training_set.index, profile.controls.rules_only
    limit = training_set.max_learned if rules_only else constants.RULES + constants.SPARE_RULES
    room = min(limit, training_set.max_learned) - len(training_set.learned(profile))
    unadjusted = profile if rules_only else replace(profile, adjustments=NO_EVIDENCE)
    is_due = room > 0 and (search or rules_only)
    found: list[Rule] = []
    if is_due and not profile.taught_negatives and training_set.negative.any():
        scores = ScoredRows(index).log_odds(unadjusted)
        found = further_rules(training_set, profile.rules, scores, hard, room)
        rules = _by_weight([*profile.rules, *_published(training_set, found)])
        unadjusted = replace(unadjusted, rules=rules)
    if rules_only:
        return unadjusted
    if found or len(profile.adjustments) > 2 * constants.CORRECTION_TERMS:
        return replace(unadjusted, adjustments=_corrections(training_set, unadjusted))
    added = _corrections(training_set, profile, hard)
    return replace(profile, adjustments=_summed(profile.adjustments, added))


def _assembled(
    training_set: TrainingSet, profile: Profile, bias: float, rules: list[Rule]
) -> Profile:
    """The first rules are the keywords'. One matches by itself unless answers outvote it."""
    index, rules = training_set.index, list(rules)
    for place, start in enumerate(training_set.starting_rules):
        least = constants.KEYWORD_FLOOR * start.weight
        counted = training_set.with_support(start)
        if counted.negatives <= counted.positives + constants.KEYWORD_ANSWERS:
            keyword = " ".join(each.word for each in start.conditions)
            words = index.evidence_of(profile.evidence, keyword)
            least = max(least, (1 - bias) * start.weight / KEYWORD_WEIGHT - words)
        rules[place] = replace(start, weight=max(rules[place].weight, least))
    pinned = map(training_set.with_support, training_set.controls.pinned)
    published = _by_weight([*_published(training_set, rules), *pinned])
    return replace(profile, bias=round(bias, 3), rules=published)


def _summed(one: WordEvidence, other: WordEvidence, meaning: Meaning | None = None) -> WordEvidence:
    weights = Counter(one.read_weights())
    weights.update(other.read_weights())
    return WordEvidence(weights, one.read_words() | other.read_words(), meaning)


def _published(training_set: TrainingSet, rules: Iterable[Rule]) -> list[Rule]:
    return [training_set.with_support(replace(r, weight=round(r.weight, 3))) for r in rules]


def _by_weight(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(sorted(rules, key=lambda rule: -rule.weight))


def _corrections(
    training_set: TrainingSet, profile: Profile, checked: Rows | None = None
) -> WordEvidence:
    # At the usual threshold, so that what is learned does not depend on a person's.
    found = corrections(training_set, replace(profile, threshold=0.5), checked)
    return _evidence(training_set, *found)


def _evidence(training_set: TrainingSet, keys: Keys, weights: Matrix) -> WordEvidence:
    index = training_set.index
    terms = list(map(index.vocabulary.term, keys.tolist()))
    is_taught = any(training_set.taught)
    words = {term: index.spellings.as_written(split_term(term)[1], is_taught) for term in terms}
    return WordEvidence(dict(zip(terms, weights.tolist(), strict=True)), words)
