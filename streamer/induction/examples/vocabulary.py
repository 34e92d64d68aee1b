"""Terms as 64-bit keys, so that millions of phrases need no strings.

A key holds the kind, the number of the first stem and the number of the second (0 if none).
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamer.induction.examples.weak_words import is_weak
from streamer.induction.examples.working_set import stable_hash
from streamer.text import patterns
from streamer.text.analyser import ENGLISH, Analyser, is_listed
from streamer.text.terms import LISTED_KINDS, Kind, bans_term, digits, make_term, split_term
from streamer.values.evidence import WordEvidence

Keys = NDArray[np.int64]

KINDS = LISTED_KINDS
_BITS = 29
_MASK = (1 << _BITS) - 1
_FLAG = {kind: place << 2 * _BITS for place, kind in enumerate(KINDS)}
_UNKNOWN = -1


class WordNumbers(dict[str, int]):
    """The number of each word as it is written. Looking a new word up numbers it and its stem."""

    def __init__(self, analyser: Analyser) -> None:
        self._stem = analyser.stem
        self.stems = [""]
        self.numbers: dict[str, int] = {}
        self.forms: defaultdict[str, list[str]] = defaultdict(list)
        self.stem_of: list[str] = []
        self.parts_of = array("q")
        """For each word in turn, the numbers of its stem and of its `digits` part, or 0."""

    def __missing__(self, word: str) -> int:
        stem = self.number(self._stem(word))
        self.parts_of.extend((stem, self.number(digits(word)) if word.isdecimal() else 0))
        self.stem_of.append(self.stems[stem])
        self.forms[self.stems[stem]].append(word)
        return self.setdefault(word, len(self))

    def number(self, part: str) -> int:
        """The number of a stem, or of another part of a term."""
        number = self.numbers.setdefault(part, len(self.stems))
        if number == len(self.stems):
            self.stems.append(part)
        return number


class Vocabulary:
    """Numbers stems in order of arrival. No learned profile may depend on that order."""

    def __init__(self, analyser: Analyser = ENGLISH) -> None:
        self.analyser = analyser
        self.words = WordNumbers(analyser)
        self._hashes = np.zeros(1, np.uint64)
        self._weak = np.zeros(1, bool)
        self._evidence = WeakKeyDictionary[WordEvidence, tuple[Keys, NDArray[np.float64]]]()

    def key(self, term: str) -> int:
        """A term that is not listed, or has an unknown stem, gets a key that no document has."""
        kind, stems = split_term(term)
        numbers = [self.words.numbers.get(each, _UNKNOWN) for each in stems]
        if _UNKNOWN in numbers or not is_listed(term):
            return _UNKNOWN
        return _FLAG[kind] | numbers[0] << _BITS | sum(numbers[1:])

    def weights(self, evidence: WordEvidence, keys: Keys) -> tuple[Keys, NDArray[np.float64]]:
        """The places among these sorted keys of the evidence's terms, and their weights."""
        if evidence not in self._evidence:
            weights = evidence.read_weights()
            own = np.array(list(map(self.numbered_key, weights)), np.int64)
            order = np.argsort(own)
            self._evidence[evidence] = own[order], np.array([*weights.values()])[order]
        own, values = self._evidence[evidence]
        places = keys.searchsorted(own)
        found_at = np.flatnonzero(keys.take(places, mode="clip") == own) if len(keys) else own[:0]
        return places[found_at], values[found_at]

    def numbered_key(self, term: str) -> int:
        """Its stems are numbered now, so that the key stays right as documents come."""
        first, _, second = term.partition(" ")
        number = self.words.number
        if first.isalnum() and (not second or second.isalnum()):  # Nearly every term.
            return number(first) << _BITS | (_FLAG["phrase"] | number(second) if second else 0)
        for part in split_term(term)[1]:
            number(part)
        return self.key(term)

    def term(self, key: int) -> str:
        numbers = (key >> _BITS & _MASK, key & _MASK)
        stems = [self.words.stems[number] for number in numbers if number]
        return make_term(KINDS[key >> 2 * _BITS], stems)

    def stems_fitting(self, pattern: str) -> set[str]:
        """The stems of the known words that fit a pattern, such as `hydraul*`."""
        known = zip(self.words, self.words.stem_of, strict=True)
        return {stem for word, stem in known if patterns.matches(pattern, word, stem)}

    def hashes(self, keys: Keys) -> NDArray[np.uint64]:
        """Hashes of the terms' text, which break ties whatever the order of numbering."""
        if fresh := self.words.stems[len(self._hashes) :]:
            self._hashes = np.append(
                self._hashes, np.array(list(map(stable_hash, fresh)), np.uint64)
            )
        first, second = self._hashes[keys >> _BITS & _MASK], self._hashes[keys & _MASK]
        mixed: NDArray[np.uint64] = first * np.uint64(0x9E3779B97F4A7C15) + second
        return mixed + kinds(keys).astype(np.uint64)

    def are_weak(self, keys: Keys) -> NDArray[np.bool_]:
        """Which terms are made of weak words alone."""
        first, second = self._weak_words(keys)
        return first & np.where(keys & _MASK, second, True)

    def have_weak_words(self, keys: Keys) -> NDArray[np.bool_]:
        first, second = self._weak_words(keys)
        return first | second

    def _weak_words(self, keys: Keys) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        if new := self.words.stems[len(self._weak) :]:
            self._weak = np.append(self._weak, [is_weak(stem, self.analyser) for stem in new])
        return self._weak[keys >> _BITS & _MASK], self._weak[keys & _MASK]

    def mention(self, keys: Keys, banned: Iterable[str]) -> NDArray[np.bool_]:
        """Which keys one of these bans covers, as `bans_term` decides it."""
        banned = list(banned)
        pairs = [" ".join(pair) for term in banned for pair in pairwise(split_term(term)[1])]
        listed = np.array([self.key(term) for term in banned + pairs], np.int64)
        numbers = listed[kinds(listed) == KINDS.index("word")] >> _BITS
        held = np.isin(keys >> _BITS & _MASK, numbers) | np.isin(keys & _MASK, numbers)
        held &= ~np.isin(kinds(keys), [KINDS.index("digits"), KINDS.index("has")])
        if fields := [term for term in banned if split_term(term)[0] == "field"]:
            for at in np.flatnonzero(kinds(keys) == KINDS.index("field")).tolist():
                held[at] = any(bans_term(ban, self.term(int(keys[at]))) for ban in fields)
        return np.isin(keys, listed) | held


def make_keys(kind: Kind, first: Keys, second: Keys | int = 0) -> Keys:
    """From the numbers of the terms' parts."""
    return _FLAG[kind] | first << _BITS | second


def kinds(keys: Keys) -> Keys:
    """Each key's place in `KINDS`."""
    return keys >> 2 * _BITS


def is_kind(keys: Keys, *wanted: str) -> NDArray[np.bool_]:
    return np.array([kind in wanted for kind in KINDS])[kinds(keys)]


def plain_words(keys: Keys) -> Keys:
    """The keys of kind `word` for the first stems of these keys."""
    return keys & _MASK << _BITS


def distinct(keys: Keys) -> Keys:
    """As `np.unique`, which is several times slower on these."""
    ordered = np.sort(keys)
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]
