"""The `weighted` method: score = logistic(bias + the rules that fire + word evidence)."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from streamer.induction import constants
from streamer.induction.corrections import corrections
from streamer.induction.evidence import constant_weights, fit_words
from streamer.induction.index import Index, Rows
from streamer.induction.linear import Matrix
from streamer.induction.meaning import fit_meaning
from streamer.induction.mixing import bias_shift, mix
from streamer.induction.regression import Floats
from streamer.induction.rule_learning import further_rules, learn_rules
from streamer.induction.teacher.features import Encode, embed
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.term_matrix import TermMatrix
from streamer.induction.training_set import TrainingSet
from streamer.induction.vocabulary import Keys
from streamer.rules.evidence import DECISIVE_PIN, bias_alone, evidence_in_force
from streamer.rules.keywords import KEYWORD_WEIGHT
from streamer.rules.meaning import added_log_odds, firm_rules, meaning_in_force
from streamer.values.document import Document
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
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
        fitted = profile_log_odds(index, _assembled(training_set, profile, bias, rules))[rows]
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
    base, changes = profile.evidence, _corrections(training_set, profile)
    summed = Counter(base.weights)
    summed.update(changes.weights)
    return replace(profile, evidence=WordEvidence(summed, {**base.words, **changes.words}, meaning))


def needs_update(
    profile: Profile, answer: bool, fired: Sequence[float], frequencies: Mapping[str, float]
) -> bool:
    """Whether an example, on which rules of these weights fire, is wrong or nearly so."""
    added = sum(fired) + sum(_weigh(part, frequencies) for part in evidence_in_force(profile))
    score = profile.bias + added if round(added, 3) else bias_alone(profile)
    return (score if answer else -score) < constants.WRONG_MARGIN


def update(training_set: TrainingSet, profile: Profile, hard: Rows) -> Profile:
    """Add a rule or two for the hard examples, and work out the adjustments afresh.

    A taught profile gets no rule: without the sample, one could not be judged.
    """
    rules_only = profile.controls.rules_only
    limit = training_set.max_learned if rules_only else constants.RULES + constants.SPARE_RULES
    room = min(limit, training_set.max_learned) - len(training_set.learned(profile))
    unadjusted = profile if rules_only else replace(profile, adjustments=NO_EVIDENCE)
    if room > 0 and not profile.taught_negatives and training_set.negative.any():
        scores = profile_log_odds(training_set.index, unadjusted)
        found = further_rules(training_set, profile.rules, scores, hard, room)
        rules = _by_weight([*profile.rules, *_published(training_set, found)])
        unadjusted = replace(unadjusted, rules=rules)
    if rules_only:
        return unadjusted
    return replace(unadjusted, adjustments=_corrections(training_set, unadjusted))


def profile_log_odds(index: Index, profile: Profile, encode: Encode | None = None) -> Floats:
    """Of every row, as the scorer has them. Meaning counts only with `encode`."""
    weights = np.zeros(index.width)
    for part in evidence_in_force(profile):
        for term, weight in part.weights.items():
            if (column := index.column(term)) is not None:
                weights[column] += weight
    scores: Floats = index.frequencies @ weights
    for rule in profile.controls.pinned:
        if abs(rule.weight) >= DECISIVE_PIN:
            cover = index.cover(rule.conditions)
            scores[cover[scores[cover] * rule.weight < 0]] = 0
    for rule in profile.rules:
        scores[index.cover(rule.conditions)] += rule.weight
    has_evidence = scores.round(3) != 0
    scores = np.where(has_evidence, scores + profile.bias, bias_alone(profile)).round(3)
    if encode and (meaning := meaning_in_force(profile)):
        is_firm = index.fired(firm_rules(profile)).any(axis=1)
        rows = np.flatnonzero((abs(scores) < meaning.band) & has_evidence & ~is_firm & index.alive)
        scores[rows] += added_log_odds(meaning, scores[rows], embed(index, rows, encode))
    return scores


def _assembled(
    training_set: TrainingSet, profile: Profile, bias: float, rules: list[Rule]
) -> Profile:
    """The first rules are the keywords'. One matches by itself unless answers outvote it."""
    index, rules = training_set.index, list(rules)
    for place, start in enumerate(training_set.starting_rules):
        least = constants.KEYWORD_FLOOR * start.weight
        counted = training_set.with_support(start)
        if counted.negatives <= counted.positives + constants.KEYWORD_ANSWERS:
            keyword = Document("", " ".join(each.word for each in start.conditions))
            words = _weigh(profile.evidence, index.term_frequencies(keyword, keyword))
            least = max(least, (1 - bias) * start.weight / KEYWORD_WEIGHT - words)
        rules[place] = replace(start, weight=max(rules[place].weight, least))
    pinned = map(training_set.with_support, training_set.controls.pinned)
    published = _by_weight([*_published(training_set, rules), *pinned])
    return replace(profile, bias=round(bias, 3), rules=published)


def _weigh(evidence: WordEvidence, frequencies: Mapping[str, float]) -> float:
    weights = evidence.weights
    return math.fsum(
        weights[term] * frequencies[term] for term in frequencies.keys() & weights.keys()
    )


def _published(training_set: TrainingSet, rules: Iterable[Rule]) -> list[Rule]:
    return [training_set.with_support(replace(r, weight=round(r.weight, 3))) for r in rules]


def _by_weight(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(sorted(rules, key=lambda rule: -rule.weight))


def _corrections(training_set: TrainingSet, profile: Profile) -> WordEvidence:
    # At the usual threshold, so that what is learned does not depend on a person's.
    scores = profile_log_odds(training_set.index, replace(profile, threshold=0.5))
    return _evidence(training_set, *corrections(training_set, scores))


def _evidence(training_set: TrainingSet, keys: Keys, weights: Matrix) -> WordEvidence:
    index = training_set.index
    terms = list(map(index.vocabulary.term, keys.tolist()))
    words = {term: index.spell(term, any(training_set.taught)) for term in terms}
    return WordEvidence(dict(zip(terms, weights.tolist(), strict=True)), words)
