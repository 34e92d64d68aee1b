"""What the compiled kernel asks Python, mostly once for each word or chunk that is new to it."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from streamer.abbreviations.expander import Expander
from streamer.abbreviations.matcher import Match, in_case_of, upper
from streamer.scoring.json_text import to_json
from streamer.text.analyser import Analyser
from streamer.text.patterns import matches
from streamer.text.stemming import ascii_stemmer
from streamer.text.terms import digits
from streamer.text.words import word_spans

Spec = tuple[Any, ...]
"""Nested tuples, which the C source reads by position."""


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Callbacks:
    """It keeps the answers into which the kernel's cache points."""

    def __init__(self, analyser: Analyser, expander: Expander, patterns: Iterable[str]) -> None:
        self._analyser, self._expander = analyser, expander
        self._read = lru_cache(1 << 13)(partial(_read_word, analyser, tuple(patterns)))
        self._kept: list[Spec] = []
        self._meanings: dict[str, tuple[Spec, Spec]] = {}

    def functions(self) -> tuple[Callable[..., Any], ...]:
        """In the order of `new_cache`."""
        stem = ascii_stemmer(self._analyser.language)
        return stem, self._words, self._matches, self._end_keys, self._resolve, self._fits_pattern

    def _words(self, chunk: str) -> Spec:
        """Each as (what `_read_word` gives, start, end)."""
        spans = word_spans(chunk, self._analyser.version)
        return tuple([(self._read(word), start, end) for word, start, end in spans])

    def _fits_pattern(self, word: str) -> bool:
        return bool(self._read(word)[2])

    def _matches(self, chunk: str) -> Spec:
        """Each as (start and end in bytes, certain, match, fixed expansion, context)."""
        found, characters, end = [], 0, 0
        for match in self._expander.matcher.matches(chunk):
            start, short = end + len(utf8(chunk[characters : match.start])), match.short
            characters, end = match.end, start + len(utf8(short))
            if short not in self._meanings:
                self._meanings[short] = _fixed(match), _context(match)
            found.append((start, end, match.certain, match, *self._meanings[short]))
        self._kept += found
        return tuple(found)

    def _end_keys(self, piece: str) -> tuple[str, str]:
        self._kept.append(keys := self._expander.end_keys(piece))
        return keys

    def _resolve(self, text: str, start: int, end: int, match: Match, has_certain: bool) -> Spec:
        resolved = self._expander.resolve(text, start, end, match, has_certain)
        return _expansion(match.short, *resolved) if resolved else ()


def _read_word(analyser: Analyser, patterns: tuple[str, ...], word: str) -> Spec:
    """(stem, count of digits, the patterns that it fits)."""
    stem = analyser.stem(word)
    fitting = [utf8(pattern) for pattern in patterns if matches(pattern, word, stem)]
    return utf8(stem), int(digits(word) or 0), tuple(fitting)


def _fixed(match: Match) -> Spec:
    if match.replacement is None:
        return ()
    return _expansion(match.short, match.replacement, match.entry.long, match.entry.confidence)


def _expansion(short: str, replacement: str, long: str, confidence: float) -> tuple[bytes, bytes]:
    return utf8(replacement), _json_before_confidence(short, long) + to_json(confidence)


def _json_before_confidence(short: str, long: str) -> bytes:
    return b',%b,"confidence":' % to_json({"short": short, "long": long})[1:-1]


def _context(match: Match) -> Spec:
    """(may be an initial, neighbours, confidence, senses, the spellings of each meaning).

    It is empty for the rare matches that context.h leaves to Python.
    """
    short, entry, usage = match.short, match.entry, match.entry.usage
    is_letter = len(short) == 1
    if (match.needs_context and not (is_letter and usage.senses)) or not 0 <= entry.confidence <= 1:
        return ()
    longs = [entry.long, *(sense.long for sense in usage.senses)]
    return (
        is_letter and bool(usage.spellings),
        frozenset(usage.neighbours or ()),
        float(entry.confidence),
        tuple([(float(s.bias), {**s.before}, {**s.after}) for s in usage.senses]),
        tuple([_spellings(short, long) if long else () for long in longs]),
    )


def _spellings(short: str, long: str) -> Spec:
    return utf8(in_case_of(short, long)), utf8(upper(long)), _json_before_confidence(short, long)
