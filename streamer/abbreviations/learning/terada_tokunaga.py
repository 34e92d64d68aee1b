"""Terada and Tokunaga's method, from "Automatic disabbreviation by using context information".

The lexicon stands in for their tagger. It knows no part of speech for an unknown word, so the
part-of-speech filter applies to candidates only.
"""

from collections.abc import Collection

import airportsdata
import numpy as np

from streamer.abbreviations.learning import spelling
from streamer.abbreviations.learning.candidates import (
    LetterIndex,
    Pairs,
    commonest,
    has_short_form_shape,
)
from streamer.abbreviations.learning.contexts import cosines
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.features import Features
from streamer.abbreviations.learning.forest import Forest
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import PREPOSITIONS

_X_PREFIXES = ("trans", "cross", "out")
_MAX_CANDIDATES = 3_000
_SHORTLIST_SIZE = 30
"""The tree sees this many candidates of each word, those of the best cosine."""
_LETTER_FEATURES = (
    "first_character",
    "final_character",
    "truncation",
    "missing_vowels",
    "mixed_substring",
    "consonant_substring",
)


def _letter_variants(short: str, rewrite_x: bool) -> list[str]:
    """The paper exempts X and the slash from appearing in the long form."""
    plain = short.replace("/", "")
    found = [plain.replace("x", "") or plain]
    if rewrite_x and len(plain) > 1 and plain[0] == "x":
        found = [prefix + plain[1:] for prefix in _X_PREFIXES] + found
    return found


def scored_pairs(stats: CorpusStatistics, rewrite_x: bool) -> tuple[Pairs, Features]:
    """Each unknown word with its best candidates, and the nine features of each pair."""
    words, lemmas = stats.words, stats.lexicon.lemmas
    own = stats.is_own_reference
    plain = stats.reference_contexts
    plain_counts = stats.in_reference + own * stats.in_text
    filtered = [
        word
        for word in np.argsort(-plain_counts, kind="stable").tolist()
        if plain_counts[word] and (words[word] in lemmas or words[word] in PREPOSITIONS)
    ]
    index = LetterIndex(stats.words, filtered, by_first_letter=False)
    unknown = np.flatnonzero((stats.in_text > 0) & ~stats.is_word).tolist()
    pairs = Pairs.of(
        (short, long)
        for short in commonest(stats, (w for w in unknown if has_short_form_shape(words[w])))
        for variant in _letter_variants(words[short], rewrite_x)
        for long in index.containing(variant, len(words[short]), _MAX_CANDIDATES)
    )

    ids = stats.vocabulary
    roots = {ids[word]: ids[lemmas[word]] for word in words if lemmas.get(word) in ids}
    ours = stats.text_contexts.with_replaced(roots).window()
    theirs = (plain + stats.text_contexts if own else plain).with_replaced(roots).window()
    scores = cosines(ours, pairs.shorts, theirs, pairs.longs)

    best = pairs.ranks(scores) < _SHORTLIST_SIZE
    pairs = pairs.where(best)
    rows = [_letter_features(words[s], words[w], rewrite_x) for s, w in zip(*pairs, strict=True)]
    table = np.array(rows, dtype=float).reshape(-1, len(_LETTER_FEATURES))
    return pairs, dict(zip(_LETTER_FEATURES, table.T, strict=True)) | {
        "score": scores[best],
        "short_frequency": stats.in_text[pairs.shorts],
        "long_frequency": plain_counts[pairs.longs],
    }


def _letter_features(short: str, long: str, rewrite_x: bool) -> tuple[bool, ...]:
    variant = next(r for r in _letter_variants(short, rewrite_x) if spelling.has_in_order(long, r))
    written = variant if len(variant) > len(short) else short
    start = spelling.shared_start(written, long)
    one_run = len(long) > len(written) and long.endswith(written[start:])
    removed = long[start : start + len(long) - len(written)]
    return (
        written[0] == long[0],
        written[-1] == long[-1],
        start == len(written),
        spelling.consonants("".join(spelling.dropped_runs(variant, long))) == 0,
        one_run and 0 < spelling.consonants(removed) < len(removed),
        one_run and spelling.consonants(removed) == len(removed),
    )


def decide(
    stats: CorpusStatistics,
    scored: tuple[Pairs, Features],
    rule: int,
    tree: Forest,
    acronyms: Collection[str],
    codes: Collection[str],
) -> tuple[Pairs, Floats]:
    """The pairs that a rule accepts, with their cosines. Without `codes`, rule 5 takes IATA's."""
    pairs, features = scored
    accepted = np.ones(len(pairs.shorts), dtype=bool)
    if rule >= 2:
        accepted = tree.probabilities(features) >= 0.5
    listed = set(acronyms) if rule >= 4 else set()
    if rule >= 5:
        listed.update(codes or map(str.lower, airportsdata.load("IATA")))
    accepted &= np.array([stats.words[short] not in listed for short in pairs.shorts], dtype=bool)
    return pairs.where(accepted), features["score"][accepted]
