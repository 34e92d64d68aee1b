"""Entries that no ranker scores: texts' own definitions, and frequent words with no guess."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from streamer.abbreviations.glossary import Entry
from streamer.abbreviations.learning.candidates import Ranked, commonest, has_short_form_shape
from streamer.abbreviations.learning.definitions import defined_entries
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import FUNCTION_WORDS
from streamer.settings.abbreviations import AbbreviationSettings

RUNNERS_UP = 3
CONTEXTS = 3
_MIN_UNKNOWN_COUNT = 3
_MIN_WITHIN_DEFINITION = 0.8
_MIN_TO_OUTWEIGH = 20
_MAX_UNKNOWN = 300


def unknown_word_entries(
    stats: CorpusStatistics, ranked: Ranked, excluded: Collection[str]
) -> dict[str, Entry]:
    """Frequent unknown words that look like abbreviations, for a person to fill in."""
    words = stats.words
    expected = stats.in_english * stats.text.size / stats.lexicon.total
    frequent = ~stats.is_word & (stats.in_text >= np.maximum(_MIN_UNKNOWN_COUNT, 50 * expected))
    shorts = commonest(
        stats,
        (
            word
            for word in np.flatnonzero(frequent).tolist()
            if 1 < len(words[word]) <= 6 and has_short_form_shape(words[word])
            if words[word] not in excluded and words[word] not in FUNCTION_WORDS
        ),
    )[:_MAX_UNKNOWN]
    spellings, found = stats.text.spellings(shorts), {}
    for short in shorts:
        written = spellings[short].most_common(1)[0][0]
        # A name has a capital, and a word that the dictionary lacks can be pronounced.
        wordlike = len(written) > 4 and stats.lexicon.wordlikeness(words[short]) > 0
        if not (written.istitle() and stats.lexicon.wordlikeness(words[short])) and not wordlike:
            weak = tuple((words[w], round(p, 3)) for w, p in ranked.get(short, [])[:RUNNERS_UP])
            found[words[short]] = Entry(written, "", "suggested", confidence=0, runners_up=weak)
    return found


def accepted_definitions(
    stats: CorpusStatistics,
    ranked: Mapping[str, Entry],
    acronyms: Collection[str],
    codes: Collection[str],
    settings: AbbreviationSettings,
) -> dict[str, Entry]:
    """The texts' own definitions, unless the reference gives a frequent form a surer meaning."""
    found = {}
    known = {key: e.long for key, e in ranked.items() if e.confidence >= _MIN_WITHIN_DEFINITION}
    for key, given in defined_entries(stats.text.texts).items():
        # A definition may itself be abbreviated: FINAL APCH FIX (FAF).
        entry = replace(given, long=" ".join(known.get(w, w) for w in given.long.split()))
        rival = ranked.get(key) if stats.has_reference else None
        attested = rival and rival.confidence > entry.confidence and rival.count >= _MIN_TO_OUTWEIGH
        if key in acronyms or (rival and attested and rival.long != entry.long):
            continue
        waits = (
            settings.approval == "always" or key in codes or entry.confidence < settings.confidence
        )
        found[key] = replace(entry, status="suggested" if waits else "active")
    return found


def with_contexts(stats: CorpusStatistics, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """A form such as R&D is no word of the corpus, so it has no count."""
    return {
        key: replace(
            entry, count=int(stats.in_text[word]), contexts=stats.text.examples(word, CONTEXTS)
        )
        if (word := stats.vocabulary.get(key))
        else entry
        for key, entry in entries.items()
    }
