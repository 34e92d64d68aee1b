"""Which words may be abbreviations, and which longer words each may stand for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamer.abbreviations.learning import spelling
from streamer.abbreviations.learning.corpus import Floats, Ints
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import FUNCTION_WORDS, Lexicon

_MAX_SHORT_LENGTH = 16
_MAX_DICTIONARY_SHORT_LENGTH = 6
_MAX_LONG_LENGTH = 30
_MAX_SHORT_FORMS = 6_000
_MAX_TRIED = 400
_MAX_NEIGHBOURS = 2_000
_MAX_WORK = 8_000_000
"""Occurrences times candidates. Only text that is nearly all unknown words comes to this."""

Ranked = dict[int, list[tuple[int, float]]]
"""Each short form's candidates with their scores, best first."""


class Pairs(NamedTuple):
    """Short forms beside their candidates, as word ids, grouped by short form."""

    shorts: Ints
    longs: Ints

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, int]]) -> "Pairs":
        shorts, longs = np.array(sorted(set(pairs)), dtype=np.int64).reshape(-1, 2).T
        return cls(shorts, longs)

    def where(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.shorts[chosen], self.longs[chosen])

    def groups(self) -> Iterator[tuple[int, list[int]]]:
        """Each short form with its candidates."""
        shorts, starts = np.unique(self.shorts, return_index=True)
        for short, longs in zip(shorts.tolist(), np.split(self.longs, starts[1:]), strict=False):
            yield short, longs.tolist()

    def shares(self, log_odds: Floats) -> Floats:
        """The softmax over each short form's candidates."""
        odds = np.exp(log_odds)
        return np.asarray(odds / np.bincount(self.shorts, odds)[self.shorts])

    def ranks(self, scores: Floats) -> Ints:
        """Each pair's place among those of its short form, 0 for the best."""
        ranks = np.empty(len(scores), dtype=np.int64)
        first = np.searchsorted(self.shorts, self.shorts)
        ranks[np.lexsort((-scores, self.shorts))] = np.arange(len(scores)) - first
        return ranks

    def margin(self, scores: Floats) -> Floats:
        """How far each score is above the best other one of its short form, or above 0."""
        ranks = self.ranks(scores)
        best, second = np.zeros((2, self.shorts.max(initial=0) + 1))
        best[self.shorts[ranks == 0]] = scores[ranks == 0]
        second[self.shorts[ranks == 1]] = scores[ranks == 1]
        return np.asarray(scores - np.where(ranks == 0, second[self.shorts], best[self.shorts]))


class LetterIndex:
    """Finds the words that hold some letters in order, in the order in which they were given."""

    def __init__(self, words: Sequence[str], ids: Iterable[int], by_first_letter: bool) -> None:
        self._words = words
        self._start = int(by_first_letter)
        groups = defaultdict(list)
        for word in ids:
            groups[self._words[word][: self._start]].append(word)
        self._groups = {
            start: (np.array(group), np.array([_mask(self._words[word]) for word in group]))
            for start, group in groups.items()
        }

    def containing(self, wanted: str, longer_than: int, most: int) -> list[int]:
        if wanted[: self._start] not in self._groups:
            return []
        ids, masks = self._groups[wanted[: self._start]]
        mask = _mask(wanted)
        found = []
        for word in ids[masks & mask == mask][: max(most, _MAX_TRIED)].tolist():
            long = self._words[word]
            if len(long) > longer_than and spelling.has_in_order(long, wanted):
                found.append(word)
                if len(found) == most:
                    break
        return found


def _mask(word: str) -> int:
    return sum({1 << ord(letter) % 63 for letter in word})


def commonest(stats: CorpusStatistics, chosen: Iterable[int]) -> list[int]:
    """The most frequent of these words, up to the limit on short forms."""
    return sorted(chosen, key=lambda word: -stats.in_text[word])[:_MAX_SHORT_FORMS]


def has_short_form_shape(word: str) -> bool:
    return len(word) <= _MAX_SHORT_LENGTH and word.replace("/", "").isalpha()


def possible_short_forms(stats: CorpusStatistics) -> list[int]:
    """Unknown words, and short known ones that are much commoner here than in plain text."""
    rate = stats.in_text / max(stats.text.size, 1)
    in_english = (stats.in_english + 100) / stats.lexicon.total
    in_reference = stats.in_reference / max(stats.reference.size, 1)
    overused = (rate > 4 * np.minimum(in_english, in_reference + in_english / 4)) & (
        rate > in_reference / 2
    )

    def may_be_short(word: int) -> bool:
        written = stats.words[word]
        if not stats.is_word[word]:
            return has_short_form_shape(written)
        short = len(written) <= _MAX_DICTIONARY_SHORT_LENGTH and written not in FUNCTION_WORDS
        return short and overused[word] and stats.in_text[word] > 1

    return commonest(stats, filter(may_be_short, np.flatnonzero(stats.in_text).tolist()))


def _is_compound(long: str, head: str, rest: str, lexicon: Lexicon) -> bool:
    """Whether a word or phrase has two parts that start as the two parts of a form such as A/C."""
    if " " in long:
        first, second = long.split(" ")
        return first.startswith(head) and second.startswith(rest)
    return long.startswith(head) and any(
        long[cut] == rest[0] and spelling.has_in_order(long[cut:], rest)
        for cut in range(2, len(long) - 2)
        if lexicon.is_word(long[:cut]) and lexicon.is_word(long[cut:])
    )


def candidate_pairs(stats: CorpusStatistics) -> Pairs:
    """Each short form with the commonest words that hold its letters, and those that it starts."""
    seen = stats.in_text + stats.in_reference
    listed = stats.is_word | (stats.in_english > 0)
    # An unlisted word may be one more abbreviation, unless it is long and recurs.
    plausible = [
        word
        for word in np.lexsort((-stats.in_english, -seen)).tolist()
        if 2 < len(written := stats.words[word]) <= _MAX_LONG_LENGTH
        and written.isalpha()
        and (listed[word] or (len(written) > 5 and seen[word] > 1 + (len(written) < 8)))
    ]
    index = LetterIndex(stats.words, plausible, by_first_letter=True)
    pairs = []
    work = 0
    for short in possible_short_forms(stats):
        written = stats.words[short]
        if "/" in written:
            head, _, rest = written.partition("/")
            found = index.containing(head + rest, len(written) + 2, _MAX_TRIED) + stats.phrases
            longs = [w for w in found if _is_compound(stats.words[w], head, rest, stats.lexicon)]
        else:
            longs = _longer_words(stats, index, short)
        work += len(longs) * min(stats.in_text[short], _MAX_NEIGHBOURS)
        if work > _MAX_WORK:
            break
        pairs += [(short, long) for long in longs]
    return Pairs.of(pairs)


def _longer_words(stats: CorpusStatistics, index: LetterIndex, short: int) -> list[int]:
    written = stats.words[short]
    if stats.is_word[short]:
        # A dictionary word is only ever a truncation of its long form, as EQUIP is.
        stem = written.removesuffix("s")
        found = index.containing(written, len(written) + 1, 60)
        return [word for word in found if stats.words[word].startswith(stem)][:8]
    limit = 10 if stats.in_text[short] < 3 else 20 if len(written) > 2 else 60
    longs = []
    for variant in spelling.letter_variants(written):
        found = index.containing(variant, max(len(written), len(variant) - 1), 3 * limit)
        closest = sorted(found, key=lambda word: _distance(variant, stats.words[word]))
        longs += found[:limit] + closest[: limit // 3]
    return longs


def _distance(variant: str, long: str) -> int:
    return 0 if long.startswith(variant) else spelling.consonants(long)
