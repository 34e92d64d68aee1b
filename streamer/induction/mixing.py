"""How rules and word evidence become one profile whose score of 0.5 is near the best F1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamer.induction import constants
from streamer.induction.evidence import WordModel
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.linear import fit_logistic
from streamer.induction.search.regression import Floats
from streamer.rules.relevance import log_odds
from streamer.values.profile import Rule


def mix(
    training_set: TrainingSet, words: WordModel, bias: float, rules: Sequence[Rule]
) -> tuple[float, list[Rule], float, Floats]:
    """The mix's bias and rules, the factor on the words' weights, and its held-out log-odds.

    The held-out margins become log-odds by Platt's method. Keywords and tests of fields take part
    in that regression too, as the words cannot be relied on to stand in for them.
    """
    rows, (positives, negatives) = words.rows, training_set.class_weights
    rarity = negatives / (negatives + constants.RARE_ODDS * positives)
    share = constants.RULE_SHARE + (1 - constants.RULE_SHARE) * rarity
    fired = training_set.index.fired(rules)[rows]
    is_negative = ~training_set.positive[rows]
    typical = words.margins[is_negative].mean() if is_negative.any() else words.intercept
    keywords = len(training_set.starting_rules)
    shared = [n for n, rule in enumerate(rules) if n < keywords or _tests_a_field(rule)]
    features = np.c_[np.ones(len(rows)), words.margins - typical, fired[:, shared]]
    priors = np.zeros(features.shape[1])
    priors[: 2 + keywords] = (
        training_set.prior_bias,
        -constants.PRIOR_SLOPE * training_set.prior_bias,
        *training_set.keyword_priors,
    )
    ridges = np.array([1, constants.SLOPE_RIDGE, *[constants.KEYWORD_RIDGE] * len(shared)])
    pinned = training_set.pinned_log_odds()[rows]
    fitted = fit_logistic(
        features, ~is_negative, training_set.weights[rows], pinned, priors, ridges
    )
    fitted[1] = max(fitted[1], 1)  # Held-out margins of very few examples can run backwards.
    fitted *= 1 - share

    weights = share * np.array([rule.weight for rule in rules])
    held_out = features @ fitted + share * bias + fired @ weights + pinned
    weights[shared] += fitted[2:]
    bias = share * bias + fitted[0] + fitted[1] * (words.intercept - typical)
    mixed = [replace(rule, weight=w) for rule, w in zip(rules, weights.tolist(), strict=True)]
    shift = bias_shift(training_set, rows, held_out)
    if not training_set.taught[0]:
        shift += constants.FEW_POSITIVES_SHIFT / training_set.positives**0.5
    return float(bias + shift), mixed, float(fitted[1]), held_out + shift


def bias_shift(training_set: TrainingSet, rows: np.ndarray, scores: Floats) -> float:
    """What to add to these rows' log-odds, so that 0 is the best threshold.

    For probabilities, that is at half of the best F1 (Lipton et al., 2014). The teacher's labels
    are no truth to measure on, so a taught profile matches as much of the feed as the teacher did.
    """
    if count := training_set.taught[0]:
        feed = np.sort(scores[~training_set.index.labelled[rows]])[::-1]
        if count < len(feed):
            return -float(feed[count - 1] + feed[count]) / 2
    order = np.argsort(-scores, kind="stable")
    weights = training_set.weights[rows][order]
    right = weights * training_set.positive[rows][order]
    best = ((2 * right.cumsum() + 1) / (weights.cumsum() + right.sum() + 2)).max(initial=0.3)
    return -log_odds(best / 2)


def _tests_a_field(rule: Rule) -> bool:
    return any(condition.term.startswith("field:") for condition in rule.conditions)
