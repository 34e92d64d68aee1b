"""Features of a short form and a candidate. None of them names a word or a field."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from streamer.abbreviations.derivation import BestLongForms
from streamer.abbreviations.learning import spelling
from streamer.abbreviations.learning.candidates import Pairs
from streamer.abbreviations.learning.contexts import (
    background,
    cosines,
    mixture,
    ppmi,
    square_roots,
)
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.text.stemming import stem

Features = dict[str, Floats]


def of_spelling(stats: CorpusStatistics, pairs: Pairs) -> Features:
    words, lexicon = stats.words, stats.lexicon
    rows = [
        spelling.features(words[short], words[long], lexicon.lemmas.get(words[long], words[long]))
        for short, long in zip(pairs.shorts.tolist(), pairs.longs.tolist(), strict=True)
    ]
    table = np.array(rows, dtype=float).reshape(-1, len(spelling.FEATURE_NAMES))
    ids, each = np.unique(pairs.shorts, return_inverse=True)
    shorts = [words[short] for short in ids]
    own = {
        "short_length": [len(short) for short in shorts],
        "short_vowels": [1 - spelling.consonants(short) / len(short) for short in shorts],
        "short_wordlike": [lexicon.wordlikeness(short) for short in shorts],
        "short_slashed": ["/" in short for short in shorts],
    }
    return dict(zip(spelling.FEATURE_NAMES, table.T, strict=True)) | {
        name: np.array(values, dtype=float)[each] for name, values in own.items()
    }


def of_counts(stats: CorpusStatistics, pairs: Pairs) -> Features:
    shorts, longs = pairs
    in_text, in_reference = stats.in_text, stats.in_reference
    # What a count in the reference would be in a corpus of the text's size.
    scale = stats.text.size / max(stats.reference.size, 1)
    elsewhere = in_reference * scale + 0.5 * min(scale, 1)
    expected = stats.in_english * stats.text.size / stats.lexicon.total
    seen = in_text + in_reference
    capitals, amid_lower = stats.text.capitalised(len(seen))
    plain_capitals, plain_amid_lower = stats.reference.capitalised(len(seen))
    long_seen = np.log1p(seen[longs])
    return {
        "short_count": np.log(in_text[shorts]),
        "short_is_word": stats.is_word[shorts].astype(float),
        "short_in_english": np.log1p(stats.in_english[shorts]),
        "short_over_english": np.log(in_text[shorts] / (expected[shorts] + 0.1)),
        "short_in_reference": in_reference[shorts] * scale / (in_text[shorts] + 1),
        "short_capitals": (capitals[shorts] + 0.25) / (amid_lower[shorts] + 0.5),
        "long_is_word": stats.is_word[longs].astype(float),
        "long_in_english": np.log1p(stats.in_english[longs]),
        "long_count": long_seen,
        "long_count_margin": pairs.margin(long_seen),
        "long_capitals": ((capitals + plain_capitals) / (amid_lower + plain_amid_lower + 1))[longs],
        # A word that is being abbreviated is rarer than it should be, by its short form's count.
        "long_missing": np.log((elsewhere[longs] + 0.5) / (in_text[longs] + 0.5)),
        "count_ratio": np.log(in_text[shorts] / np.maximum(elsewhere, in_text)[longs]),
    }


def of_contexts(stats: CorpusStatistics, pairs: Pairs, expanded: Mapping[int, int]) -> Features:
    """`expanded` gives the long forms under which neighbours are read."""
    shorts, longs = pairs
    text = stats.text_contexts.with_replaced(expanded)
    reference = stats.reference_contexts.with_replaced(expanded)
    both = text + reference
    adjacent, all_adjacent = text.adjacent(), both.adjacent()
    near = ppmi(adjacent)
    share, lift = mixture(adjacent, shorts, all_adjacent, longs, background(all_adjacent))
    features = {
        "left": cosines(square_roots(text.left), shorts, square_roots(both.left), longs),
        "right": cosines(square_roots(text.right), shorts, square_roots(both.right), longs),
        "near": cosines(near, shorts, ppmi(all_adjacent), longs),
        "wide": cosines(ppmi(text.window()), shorts, ppmi(both.window()), longs),
        "share": share,
        "lift": lift,
    }
    features |= {f"{name}_margin": pairs.margin(values) for name, values in features.items()}
    ids, each = np.unique(shorts, return_inverse=True)
    own_contexts = cosines(near, ids, ppmi(reference.adjacent()), ids)[each]
    return features | {"near_minus_own": features["near"] - own_contexts}


def of_relatives(stats: CorpusStatistics, pairs: Pairs, resolved: BestLongForms) -> Features:
    """For each pair: how surely other short forms mean a word of its stem, or that very word."""
    families = defaultdict(list)
    for short, (long, probability) in resolved.items():
        families[stem(long)].append((short, long, probability))
    family_support, taken_by_other = np.zeros((2, len(pairs.shorts)))
    for at, (short_id, long_id) in enumerate(zip(*pairs, strict=True)):
        short, long = stats.words[short_id], stats.words[long_id]
        for other, its_long, probability in families.get(stem(long), ()):
            if other == short:
                continue
            roots = [form.removesuffix(spelling.ending(form)) for form in (short, other)]
            if its_long == long:
                times = stats.in_text[stats.vocabulary[other]] / stats.in_text[short_id]
                taken_by_other[at] = max(taken_by_other[at], probability * np.log1p(times))
            elif spelling.shared_start(*roots) == min(map(len, roots)) > 1:
                family_support[at] = max(family_support[at], probability)
    return {"family_support": family_support, "taken_by_other": taken_by_other}
