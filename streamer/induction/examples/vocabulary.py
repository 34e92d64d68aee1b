"""Terms as 64-bit keys, so that millions of phrases need no strings.

A key holds the kind, the number of the first stem and the number of the second (0 if none).
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, pairwise
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamer.induction.examples.weak_words import is_weak
from streamer.induction.examples.working_set import stable_hash
from streamer.text import patterns
from streamer.text.analyser import ENGLISH, Analyser, is_listed
from streamer.text.terms import LISTED_KINDS, bans_term, make_term, split_term
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence

Keys = NDArray[np.int64]

KINDS = LISTED_KINDS
_BITS = 29
_MASK = (1 << _BITS) - 1
_FLAG = {kind: place << 2 * _BITS for place, kind in enumerate(KINDS)}
_UNKNOWN = -1


class _WordNumbers(dict[str, int]):
    """The number of each word's stem. Looking a new word up numbers it."""

    def __init__(self, analyser: Analyser) -> None:
        self._stem = analyser.stem
        self.stems = [""]
        self.numbers: dict[str, int] = {}
        self.forms: defaultdict[str, list[str]] = defaultdict(list)

    def __missing__(self, word: str) -> int:
        self[word] = self.number(stem := self._stem(word))
        self.forms[stem].append(word)
        return self[word]

    def number(self, part: str) -> int:
        """The number of a stem, or of another part of a term."""
        number = self.numbers.setdefault(part, len(self.stems))
        if number == len(self.stems):
            self.stems.append(part)
        return number


class Vocabulary:
    """Numbers stems in order of arrival. No learned profile may depend on that order."""

    def __init__(self, analyser: Analyser = ENGLISH) -> None:
        self._analyser = analyser
        self._words = _WordNumbers(analyser)
        self._hashes = np.zeros(1, np.uint64)
        self._weak = np.zeros(1, bool)
        self._evidence = WeakKeyDictionary[WordEvidence, tuple[Keys, NDArray[np.float64]]]()

    def keys(self, *forms: Document) -> Keys:
        """The keys of `terms` for a document in each of its forms, sorted."""
        return distinct(np.concatenate(list(map(self.mentions, forms))))

    def mentions(self, document: Document, word_counts: Counter[str] | None = None) -> Keys:
        """The keys of its terms. A word or a pair is there once for each time that it occurs."""
        words = self._words
        found = self._analyser.terms_by_kind(
            document, words.__getitem__, words.number, words.stems.__getitem__, word_counts
        )
        # One array for all kinds, since numpy costs more by the call than by the term.
        firsts = [parts[0] for parts in found.values()]
        seconds = (parts[1] if parts[1:] else [0] * len(parts[0]) for parts in found.values())
        first, second = np.frombuffer(array("q", [*chain(*firsts, *seconds)]), np.int64).reshape(
            2, -1
        )
        flags = np.array([_FLAG[kind] for kind in found]).repeat(list(map(len, firsts)))
        keys: Keys = flags | first << _BITS | second
        return keys

    def forms(self, stem: str) -> list[str]:
        """The words that have been read with this stem."""
        return self._words.forms[stem]

    def key(self, term: str) -> int:
        """A term that is not listed, or has an unknown stem, gets a key that no document has."""
        kind, stems = split_term(term)
        numbers = [self._words.numbers.get(each, _UNKNOWN) for each in stems]
        if _UNKNOWN in numbers or not is_listed(term):
            return _UNKNOWN
        return _FLAG[kind] | numbers[0] << _BITS | sum(numbers[1:])

    def weights(self, evidence: WordEvidence, keys: Keys) -> tuple[Keys, NDArray[np.float64]]:
        """The places among these sorted keys of the evidence's terms, and their weights."""
        if evidence not in self._evidence:
            weights = {term: w for term, w in evidence.read_weights().items() if is_listed(term)}
            number = self._words.number
            # Its stems are numbered now, so that its keys stay right as documents come.
            found = [
                _FLAG[kind] | number(first) << _BITS | sum(map(number, second))
                for kind, (first, *second) in map(split_term, weights)
            ]
            own = np.array(found, np.int64)
            order = np.argsort(own)
            self._evidence[evidence] = own[order], np.array([*weights.values()])[order]
        own, values = self._evidence[evidence]
        places = keys.searchsorted(own)
        found_at = np.flatnonzero(keys.take(places, mode="clip") == own) if len(keys) else own[:0]
        return places[found_at], values[found_at]

    def term(self, key: int) -> str:
        numbers = (key >> _BITS & _MASK, key & _MASK)
        stems = [self._words.stems[number] for number in numbers if number]
        return make_term(KINDS[key >> 2 * _BITS], stems)

    def stems_fitting(self, pattern: str) -> set[str]:
        """The stems of the known words that fit a pattern, such as `hydraul*`."""
        known = ((word, self._words.stems[number]) for word, number in self._words.items())
        return {stem for word, stem in known if patterns.matches(pattern, word, stem)}

    def hashes(self, keys: Keys) -> NDArray[np.uint64]:
        """Hashes of the terms' text, which break ties whatever the order of numbering."""
        if fresh := self._words.stems[len(self._hashes) :]:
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
        if new := self._words.stems[len(self._weak) :]:
            self._weak = np.append(self._weak, [is_weak(stem, self._analyser) for stem in new])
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
