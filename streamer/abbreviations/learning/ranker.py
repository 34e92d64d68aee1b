"""The default method: passes of small boosted trees that may abstain.

The first pass scores every pair alone. Each later one scores the best of them again, with the
neighbours already expanded and with what related abbreviations were found to mean. With no
reference, general English gives more candidates and features, and a language model can add its own.
"""

from collections.abc import Callable, Sequence

import numpy as np

from streamer.abbreviations import derivation
from streamer.abbreviations.derivation import BestLongForms
from streamer.abbreviations.learning import features, general_english
from streamer.abbreviations.learning.candidates import (
    Pairs,
    candidate_pairs,
    commonest,
    has_short_form_shape,
)
from streamer.abbreviations.learning.context_fit import ContextFit
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.features import Features
from streamer.abbreviations.learning.forest import PASSES, Forest, shipped_models
from streamer.abbreviations.learning.language_model import LanguageModel
from streamer.abbreviations.learning.statistics import CorpusStatistics

_SHORTLIST_SIZE = 6
_SHORTLIST_SIZE_FOR_MODEL = 10
_MIN_TO_SHORTLIST = 0.001
_MIN_TO_DERIVE_FROM = 0.2
_MIN_TO_EXPAND = 0.5


Score = Callable[[str, Pairs, Features], Floats]
"""The probabilities that the forest of a name gives to some pairs."""


def _shipped(name: str, pairs: Pairs, seen: Features) -> Floats:
    return shipped_models()[name].probabilities(seen)


def rank(
    stats: CorpusStatistics, model: LanguageModel | None = None, score: Score = _shipped
) -> tuple[Pairs, Floats]:
    """The pairs worth considering, and the probability that each is right."""
    first, last = PASSES["reference" if stats.has_reference else "general"]
    pairs, seen = _first_pass(stats)
    scores = score(first, pairs, seen)
    read, read_scores = Pairs.of([]), np.zeros(0)
    if model:
        fit, read, read_scores = ContextFit(stats, model), pairs, scores
        for name in PASSES["language_model"][1:]:
            read, seen = _next_pass(stats, read, read_scores, fit)
            read_scores = score(name, read, seen)
    # The model reads only the commonest forms. The rest gain from what it found for those.
    pairs, seen = _next_pass(stats, *_replace_scores(pairs, scores, read, read_scores), None)
    return _replace_scores(pairs, score(last, pairs, seen), read, read_scores)


def next_pass_features(
    stats: CorpusStatistics, passes: Sequence[Forest], model: LanguageModel | None = None
) -> tuple[Pairs, Features]:
    """The pairs and features that the pass after `passes` is trained on."""
    pairs, seen = _first_pass(stats)
    fit = ContextFit(stats, model) if model else None
    for forest in passes:
        pairs, seen = _next_pass(stats, pairs, forest.probabilities(seen), fit)
    return pairs, seen


def _replace_scores(
    pairs: Pairs, scores: Floats, top: Pairs, top_scores: Floats
) -> tuple[Pairs, Floats]:
    """The pairs and scores, with those of `top` in their place for each short form it has."""
    kept = ~np.isin(pairs.shorts, top.shorts)
    both = Pairs(*map(np.concatenate, zip(pairs.where(kept), top, strict=True)))
    order = np.argsort(both.shorts, kind="stable")
    return both.where(order), np.concatenate([scores[kept], top_scores])[order]


def _first_pass(stats: CorpusStatistics) -> tuple[Pairs, Features]:
    pairs = candidate_pairs(stats)
    if not stats.has_reference:
        pairs = general_english.add_lexicon_candidates(stats, pairs)
    return pairs, _features(stats, pairs, {})


def _next_pass(
    stats: CorpusStatistics, pairs: Pairs, scores: Floats, fit: ContextFit | None
) -> tuple[Pairs, Features]:
    """The best pairs by the last pass's `scores`, and the pairs derived from them."""
    words, ranks = stats.words, pairs.ranks(scores)
    leading = (ranks == 0) & (scores >= _MIN_TO_DERIVE_FROM)
    resolved = {
        words[short]: (words[long], float(probability))
        for short, long, probability in zip(*pairs.where(leading), scores[leading], strict=True)
    }
    expanded = dict(zip(*pairs.where(leading & (scores >= _MIN_TO_EXPAND)), strict=True))
    derived = _derived_pairs(stats, resolved)
    before = derived | dict(zip(zip(*pairs, strict=True), scores, strict=True))

    if fit:
        every = Pairs.of(before)
        likely = [max(before[pair], derived.get(pair, 0)) for pair in zip(*every, strict=True)]
        fit.read(every, np.array(likely), expanded)
        shortlist = pairs.where(ranks < _SHORTLIST_SIZE_FOR_MODEL)
        shortlist = general_english.add_candidates(stats, shortlist, fit.proposals())
    else:
        shortlist = pairs.where((ranks < _SHORTLIST_SIZE) & (scores > _MIN_TO_SHORTLIST))
    # No abbreviation stands for another: SWBND is not SWBOUND.
    unseen = (short for short, _ in derived if not stats.in_reference[short])
    abbreviations = {*expanded, *(s for s in unseen if not stats.in_english[s])}
    kept = Pairs.of(
        (short, long)
        for short, long in (*zip(*shortlist, strict=True), *derived)
        if long not in abbreviations and (not fit or fit.has_read(short))
    )
    listed = list(zip(*kept, strict=True))
    origin = np.array([derived.get(pair, 0.0) for pair in listed])
    # A derived word that the last pass never saw is as likely as the base that it comes from.
    earlier = np.array([before.get(pair, 0.0) for pair in listed])
    return kept, {
        **_features(stats, kept, expanded),
        **features.of_relatives(stats, kept, resolved),
        **(fit.features(kept) if fit else {}),
        "derived": origin,
        "derived_margin": kept.margin(origin),
        "first": earlier,
        "first_margin": kept.margin(earlier),
    }


def _features(stats: CorpusStatistics, pairs: Pairs, expanded: dict[int, int]) -> Features:
    return {
        **features.of_spelling(stats, pairs),
        **features.of_counts(stats, pairs),
        **features.of_contexts(stats, pairs, expanded),
        **({} if stats.has_reference else general_english.features(stats, pairs, expanded)),
    }


def _derived_pairs(
    stats: CorpusStatistics, resolved: BestLongForms
) -> dict[tuple[int, int], float]:
    words = stats.words
    unknown = np.flatnonzero((stats.in_text > 0) & ~stats.is_word).tolist()
    bases = {short: answer for short, answer in resolved.items() if "/" not in short}
    found = [
        (short, long, probability)
        for short in commonest(stats, (w for w in unknown if has_short_form_shape(words[w])))
        if "/" not in words[short]
        for long, probability in derivation.derived(words[short], bases, stats.vocabulary).items()
        if len(long) > len(words[short])
    ]
    stats.add_words([long for _, long, _ in found])
    return {(short, stats.vocabulary[long]): probability for short, long, probability in found}
