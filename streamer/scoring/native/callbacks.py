"""What the compiled kernel asks Python, mostly once for each word or shape that is new to it."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from streamer.abbreviations.expander import Expander
from streamer.abbreviations.matcher import Match, in_case_of, upper
from streamer.abbreviations.tokens import CODE, NUMBER, STOP, Token, tokens
from streamer.scoring.json_text import to_json
from streamer.text.analyser import Analyser
from streamer.text.patterns import matches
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

    def functions(self) -> tuple[Callable[..., Any], ...]:
        """In the order of `new_cache`."""
        return self._stem, self._words, self._shape, self._match, self._resolve, self._fits_pattern

    def _stem(self, word: str) -> bytes:
        return self._analyser.stem(word).encode()

    def _words(self, chunk: str) -> Spec:
        """Each as (what `_read_word` gives, start, end)."""
        spans = word_spans(chunk, self._analyser.version)
        return tuple([(self._read(word), start, end) for word, start, end in spans])

    def _fits_pattern(self, word: str) -> bool:
        return bool(self._read(word)[2])

    def _shape(self, shape: str) -> Spec:
        """As matches.h lists it. Only a shape in ASCII is asked for its first and last token."""
        found, masked = tokens(shape), self._expander.matcher.masked(shape)
        spans, characters, size = [], 0, 0
        for token in found if masked == shape else tokens(masked):
            for place in token[:2] if token.expandable else ():
                characters, size = place, size + len(utf8(shape[characters:place]))
                spans.append(size)
        found = found or [Token(0, 0, STOP, False)]
        return _end_token(found[0]), _end_token(found[-1]), tuple(spans)

    def _match(self, short: str) -> Spec:
        """(certain, match, fixed expansion, context), or nothing."""
        if not (match := self._expander.matcher.match_of(short)):
            return ()
        fixed = _fixed(match)
        self._kept.append(
            (match.certain, match, fixed, () if fixed and match.certain else _context(match))
        )
        return self._kept[-1]

    def _resolve(self, text: str, start: int, end: int, match: Match, has_certain: bool) -> Spec:
        resolved = self._expander.resolve(text, start, end, match, has_certain)
        return _expansion(match.short, *resolved) if resolved else ()


def _read_word(analyser: Analyser, patterns: tuple[str, ...], word: str) -> Spec:
    """(stem, count of digits, the patterns that it fits)."""
    stem = analyser.stem(word)
    fitting = [utf8(pattern) for pattern in patterns if matches(pattern, word, stem)]
    return utf8(stem), int(digits(word) or 0), tuple(fitting)


def _end_token(token: Token) -> Spec:
    return token.start, token.end, utf8(token.key) if token.key in (STOP, NUMBER, CODE) else b""


def _fixed(match: Match) -> Spec:
    if match.replacement is None:
        return ()
    return _expansion(match.short, match.replacement, match.entry.long, match.entry.confidence)


def _expansion(short: str, replacement: str, long: str, confidence: float) -> tuple[bytes, bytes]:
    return utf8(replacement), _json_before_confidence(short, long) + to_json(confidence)


def _json_before_confidence(short: str, long: str) -> bytes:
    return b',%b,"confidence":' % to_json({"short": short, "long": long})[1:-1]


def _context(match: Match) -> Spec:
    """(may be an initial, lists of keys, confidence, biases, the spellings of each meaning).

    The lists are its neighbours, and then the keys before and after for each sense.
    It is empty for the rare matches that context.h leaves to Python.
    """
    short, entry, usage = match.short, match.entry, match.entry.usage
    is_letter = len(short) == 1
    if (match.needs_context and not (is_letter and usage.senses)) or not 0 <= entry.confidence <= 1:
        return ()
    longs = [entry.long, *(sense.long for sense in usage.senses)]
    lists = [dict.fromkeys(usage.neighbours or (), 1.0)]
    lists += [{**side} for sense in usage.senses for side in (sense.before, sense.after)]
    return (
        is_letter and bool(usage.spellings),
        tuple(lists),
        float(entry.confidence),
        tuple([float(sense.bias) for sense in usage.senses]),
        tuple([_spellings(short, long) if long else () for long in longs]),
    )


def _spellings(short: str, long: str) -> Spec:
    return utf8(in_case_of(short, long)), utf8(upper(long)), _json_before_confidence(short, long)
