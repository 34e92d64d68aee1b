"""Expanding text with a glossary. This is on the scorers' hot path: it only looks things up."""

import math
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import accumulate, compress, count
from typing import NamedTuple

from streamer.abbreviations.glossary import Entry, Glossary, Usage
from streamer.abbreviations.tokens import STOP, key_of, tokens
from streamer.text.document import Document

_REMEMBERED_CHUNKS = 100_000
_LONGEST_REMEMBERED = 40
# Farther than this from an abbreviation, nothing in the next chunk can be its neighbour.
_REACH = 60
_RUN = re.compile("[a-z0-9]+")
_short_chunk_tokens = lru_cache(maxsize=1 << 14)(tokens)


class Expansion(NamedTuple):
    """One replacement, as long as `long`. `start` and `end` count code points in the original."""

    field: str
    start: int
    end: int
    short: str
    long: str
    confidence: float


class _Hit(NamedTuple):
    """An entry's short form within a chunk."""

    start: int
    end: int
    short: str
    entry: Entry
    replacement: str | None
    """None if it depends on the words around."""


_Found = list[tuple[int, _Hit]]
"""Each hit of a text, with the offset of its chunk."""


class _Chunks(dict[str, tuple[_Hit, ...]]):
    """The hits of each chunk, worked out once. Threads that race here compute the same value."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self._entries = entries
        self._openings = {key.partition("/")[0] for key in entries}

    def __missing__(self, chunk: str) -> tuple[_Hit, ...]:
        hits = []
        if self._may_hit(chunk):
            for start, end, key, free in tokens(chunk):
                entry = self._entries.get(key) if free else None
                short = chunk[start:end]
                if entry and _is_spelled_like(entry, short):
                    fixed = _is_sure(entry) and not entry.usage.senses and len(short) > 1
                    replacement = _in_case_of(short, entry.long) if fixed else None
                    hits.append(_Hit(start, end, short, entry, replacement))
        if len(chunk) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_CHUNKS:
                self.clear()
            self[chunk] = tuple(hits)
        return tuple(hits)

    def _may_hit(self, chunk: str) -> bool:
        if chunk.isalpha():
            return key_of(chunk) in self._entries
        return not chunk.isascii() or not self._openings.isdisjoint(_RUN.findall(chunk.lower()))


class Expander:
    """Replaces the active entries of one glossary. Safe to share between threads."""

    def __init__(self, glossary: Glossary) -> None:
        self._entries = {k: e for k, e in glossary.entries.items() if e.status == "active"}
        self._chunks = _Chunks(self._entries)
        tails = {re.escape(key.partition("/")[2]) for key in self._entries if "/" in key}
        self._slashed = re.compile(rf"/(?i:{'|'.join(sorted(tails)) or '(?!)'})(?![A-Za-z])")

    def may_trigger(self, word: str) -> bool:
        """Whether a run of ASCII letters and digits can start a change to its document."""
        entry = self._entries.get(word.lower())
        return entry is not None and entry.usage.neighbours != () and _is_spelled_like(entry, word)

    def hides_triggers(self, text: str) -> bool:
        """Whether a field could change even though none of its words `may_trigger`."""
        return not text.isascii() or ("/" in text and self._slashed.search(text) is not None)

    def expand(
        self, document: Document, triggers: Collection[str] | None = None
    ) -> tuple[Document, tuple[Expansion, ...]]:
        """The expanded document, the same object if unchanged, and its expansions in order.

        If no field `hides_triggers`, the words that `may_trigger` can be given to save a search.
        """
        if not self._entries:
            return document, ()
        # A sure abbreviation vouches for entries that are no triggers, so all must be found.
        if triggers is None or any(_is_sure(self._entries[word.lower()]) for word in triggers):
            in_title = self._find(document.title) if document.title else []
            in_text = self._find(document.text)
        else:
            in_title = self._find_only(document.title, triggers)
            in_text = self._find_only(document.text, triggers)
        if not in_title and not in_text:
            return document, ()
        vouched = any(_is_sure(hit.entry) for found in (in_text, in_title) for _, hit in found)
        expansions: list[Expansion] = []
        title = self._rewrite("title", document.title, in_title, vouched, expansions)
        text = self._rewrite("text", document.text, in_text, vouched, expansions)
        return (Document(document.id, text, title) if expansions else document), tuple(expansions)

    def _find(self, text: str) -> _Found:
        chunks = text.replace("\n", " ").split(" ")
        hits = list(map(self._chunks.__getitem__, chunks))
        if not any(hits):
            return []
        lengths = list(accumulate(map(len, chunks), initial=0))
        return [(lengths[i] + i, hit) for i in compress(count(), hits) for hit in hits[i]]

    def _find_only(self, text: str, words: Collection[str]) -> _Found:
        """The hits of the chunks that hold one of the words."""
        spaced = text.replace("\n", " ") + " "
        chunks = {}
        for word in words:
            end = 0
            while (at := spaced.find(word, end)) >= 0:
                start, end = spaced.rfind(" ", 0, at) + 1, spaced.find(" ", at)
                chunks[start] = spaced[start:end]
        return [(start, hit) for start in sorted(chunks) for hit in self._chunks[chunks[start]]]

    def _rewrite(
        self, field: str, text: str, found: _Found, vouched: bool, expansions: list[Expansion]
    ) -> str:
        pieces: list[str] = []
        done = 0
        for offset, (start, end, short, entry, replacement) in found:
            start += offset
            end += offset
            long, confidence = entry.long, entry.confidence
            if replacement is None:
                long, confidence = self._read_in_context(text, start, end, entry, vouched)
                if not long:
                    continue
                shouted = len(short) == 1 and text[max(start - 12, 0) : end + 12].isupper()
                replacement = _upper(long) if shouted else _in_case_of(short, long)
            pieces += text[done:start], replacement
            done = end
            expansions.append(Expansion(field, start, end, short, long, confidence))
        pieces.append(text[done:])
        return "".join(pieces)

    def _read_in_context(
        self, text: str, start: int, end: int, entry: Entry, vouched: bool
    ) -> tuple[str, float]:
        """The meaning of one occurrence, empty if it has none, and the confidence in it."""
        usage = entry.usage
        if end - start == 1 and usage.spellings and _starts_a_name(text, end):
            return "", 0.0
        settled = vouched or usage.neighbours is None
        if settled and not usage.senses:
            return entry.long, entry.confidence
        before = self._neighbour(text[max(start - _REACH, 0) : start].rsplit(None, 1), -1)
        after = self._neighbour(text[end : end + _REACH].split(None, 1), 0)
        if not settled and {before, after}.isdisjoint(usage.neighbours or ()):
            return "", 0.0
        long, share = _choose_sense(entry.long, usage, before, after)
        return long, round(entry.confidence * share, 3)

    def _neighbour(self, chunks: list[str], side: int) -> str:
        """The key of the nearest token, in its long form if it has one."""
        near = _short_chunk_tokens(chunks[side]) if chunks else []
        if not near:
            return STOP
        entry = self._entries.get(near[side].key)
        return entry.long if entry else near[side].key


def _is_sure(entry: Entry) -> bool:
    return entry.usage.neighbours is None


def _starts_a_name(text: str, end: int) -> bool:
    """Whether a letter is an initial or part of an address: S. Smith, 12 N Main Street."""
    following = text[end : end + 4].lstrip(". ")[:2]
    return following.istitle() and following[1:].islower()


def _choose_sense(usual: str, usage: Usage, before: str, after: str) -> tuple[str, float]:
    """The likeliest meaning between two words, and its share of the probability."""
    odds = [(0.0, usual)] + [
        (sense.bias + sense.before.get(before, 0.0) + sense.after.get(after, 0.0), sense.long)
        for sense in usage.senses
    ]
    best, long = max(odds)
    return long, 1 / sum(math.exp(other - best) for other, _ in odds)


def _is_spelled_like(entry: Entry, short: str) -> bool:
    return not entry.usage.spellings or short in entry.usage.spellings


def _in_case_of(short: str, long: str) -> str:
    if short.isupper() and len(short) > 1:
        return _upper(long)
    return _upper(long[:1]) + long[1:] if short[0].isupper() else long


def _upper(text: str) -> str:
    """Capitals of the same length, so that `long` tells how far a replacement reaches."""
    capitals = text.upper()
    if len(capitals) == len(text):
        return capitals
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)
