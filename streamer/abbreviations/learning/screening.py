"""Checks on the ranker's guesses when there is no reference.

The trees have seen few misspellings and few words of a trade, and with no plain text nothing else
says that a form is one.
"""

from collections.abc import Collection, Iterator
from string import ascii_lowercase

from streamer.abbreviations.learning.candidates import Ranked
from streamer.abbreviations.learning.general_english import books, slashed_form_phrases
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import FUNCTION_WORDS, plural
from streamer.text.stemming import stem

MIN_TO_SUGGEST = 0.2
_MAX_CONFIDENCE = 0.999
_SHORTEST_MISSPELLING = 5
_COMMONER = 3
"""How many times as often as a slip the text holds the word that was meant."""
_MIN_SHARE_AFTER_QUANTITY = 0.5
_WORD_FACTOR = 0.5
_LETTER_FACTOR = 0.75
_RARE_FACTOR = 0.8
_MIN_COUNT = 3
"""A rarer form has too few contexts to be sure of, and may be a slip."""
_LIKELY = 0.5
_PHRASE_FACTOR = 0.3

Guesses = list[tuple[str, float]]
"""Long forms with their confidences, best first."""


def screen_guesses(stats: CorpusStatistics, ranked: Ranked, acronyms: Collection[str]) -> Ranked:
    """The guesses that stand, each in the number that its form calls for."""
    words = stats.words
    guesses = {
        words[short]: _in_one_number(stats, short, [(words[long], p) for long, p in best])
        for short, best in ranked.items()
    }
    kept: dict[str, Guesses] = {}
    for short, best in guesses.items():
        long = best[0][0]
        if _is_misspelling(stats, short, long) or _is_acronym_plural(
            stats, short, guesses, acronyms
        ):
            continue
        factor = _confidence_factor(stats, short, long)
        kept[short] = [(long, p * factor) for long, p in best]
    for short in stats.slashed_forms():
        kept[short] = _with_phrases(stats, short, kept.get(short, []))
    stats.add_words([long for best in kept.values() for long, _ in best])
    ids = stats.vocabulary
    return {ids[s]: [(ids[long], p) for long, p in best] for s, best in kept.items() if best}


def _in_one_number(stats: CorpusStatistics, short: int, best: Guesses) -> Guesses:
    """Singular and plural as one guess. It is plural for CYLS, or for a unit as in 30 FT."""
    written, lemmas = stats.words[short], stats.lexicon.lemmas
    total: dict[str, float] = {}
    likelier: dict[str, str] = {}
    for long, probability in best:
        singular = lemmas[long] if _is_plural(stats, long) and lemmas[long] != written else long
        likelier.setdefault(singular, long)
        # The scores are not shares of one whole, so a sum must not overtake the best guess.
        if singular == next(iter(likelier)) or singular not in total:
            total[singular] = min(total.get(singular, 0) + probability, _MAX_CONFIDENCE)
    may_be_plural = written.endswith("s") or (
        any(singular != long for singular, long in likelier.items())
        and not stats.count(f"{written}s")
        and stats.text.share_after_quantity(short) > _MIN_SHARE_AFTER_QUANTITY
    )
    return _best_first({likelier[long] if may_be_plural else long: p for long, p in total.items()})


def _is_plural(stats: CorpusStatistics, word: str) -> bool:
    lemma = stats.lexicon.lemmas.get(word, word)
    return lemma != word and plural(lemma) == word


def _is_misspelling(stats: CorpusStatistics, short: str, long: str) -> bool:
    """GASKT lacks one letter of its guess, and ENGIEN is one slip from a commoner word."""
    if len(short) < _SHORTEST_MISSPELLING or "/" in short:
        return False
    if len(long) == len(short) + 1:
        return True
    least = _COMMONER * stats.count(short)
    return not stats.lexicon.is_word(short) and any(
        stats.count(word) >= least and stats.lexicon.is_word(word) for word in _single_edits(short)
    )


def _single_edits(word: str) -> Iterator[str]:
    """Two letters swapped, and in a longer word one letter added, changed or dropped."""
    for head, tail in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        yield head + tail[1:2] + tail[:1] + tail[2:]
        if len(word) > _SHORTEST_MISSPELLING:
            yield head + tail[1:]
            yield from (head + c + rest for c in ascii_lowercase for rest in (tail, tail[1:]))


def _is_acronym_plural(
    stats: CorpusStatistics, short: str, guesses: dict[str, Guesses], acronyms: Collection[str]
) -> bool:
    """RPMS is the plural of RPM, so it is not "replacements" unless RPM may be "replacement"."""
    singular, long = short.removesuffix("s"), guesses[short][0][0]
    if singular == short or len(singular) < 3 or not _is_plural(stats, long):
        return False
    if singular in acronyms:
        return True
    is_known = stats.count(singular) or singular in books().rates
    if not is_known or stats.lexicon.is_word(singular) or long.startswith(singular):
        return False
    return all(stem(w) != stem(long) for w, p in guesses.get(singular, ()) if p >= MIN_TO_SUGGEST)


def _confidence_factor(stats: CorpusStatistics, short: str, long: str) -> float:
    lexicon = stats.lexicon
    if len(short) == 1:
        return 0 if long in FUNCTION_WORDS or long in ("have", "been") else _LETTER_FACTOR
    if lexicon.is_word(short) or lexicon.is_spoken_noun(short):
        # TEMP is short and TAB is not, and only plain text of the field can tell them apart.
        return 0 if lexicon.lemmas.get(short, short) == lexicon.lemmas.get(long) else _WORD_FACTOR
    return 1 if stats.count(short) >= _MIN_COUNT else _RARE_FACTOR


def _with_phrases(stats: CorpusStatistics, short: str, best: Guesses) -> Guesses:
    """A log that always writes R/H never holds "right hand", so general English proposes it."""
    if best and best[0][1] >= (MIN_TO_SUGGEST if stats.count(best[0][0]) else _LIKELY):
        return best
    found = {long: min(p, MIN_TO_SUGGEST) for long, p in best}
    for place, (phrase, share) in enumerate(slashed_form_phrases(stats, short)):
        confidence = _PHRASE_FACTOR * share + MIN_TO_SUGGEST * (place == 0)
        found[phrase] = max(found.get(phrase, 0), confidence)
    return _best_first(found)


def _best_first(confidences: dict[str, float]) -> Guesses:
    return sorted(confidences.items(), key=lambda guess: -guess[1])
