"""Finds a glossary's short forms in one chunk, a piece of text between spaces.

A chunk's matches depend on nothing around it, so callers cache them. The cost is linear in its
length.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from streamer.abbreviations.glossary import (
    Entry,
    Glossary,
    Usage,
    applied_usage,
    is_unclear_in_capitals,
)
from streamer.abbreviations.lexicon import plural
from streamer.abbreviations.tokens import STOP, is_acronym_plural, is_one_token, key_of, tokens

_MAX_KNOWN = 10_000
_RUN = re.compile("[a-z0-9]+")
_FORM_START = re.compile(r"(?<!\w)\S")
_FORM_END = re.compile(r"s?(?!\w)")


class Match(NamedTuple):
    """An entry's short form within a chunk."""

    start: int
    end: int
    short: str
    entry: Entry
    certain: bool
    """Whether this spelling is an abbreviation in any context."""
    replacement: str | None
    """Used if the document has a certain match. None if it depends on the text around."""
    needs_context: bool
    """Whether the case of the text around matters: a single letter, or a word such as IT."""


class Matcher:
    """The active entries of one glossary."""

    def __init__(self, glossary: Glossary) -> None:
        self._all = glossary.entries
        self.entries = {
            k: _with_applied_usage(e) for k, e in self._all.items() if e.status == "active"
        }
        # E.g. is often written without its last full stop.
        self._forms = {k[:-1]: e for k, e in self.entries.items() if "." in k[:-1] and k[-1] == "."}
        self._forms |= self.entries
        # It may load the lexicon, which must not happen in the middle of a batch.
        self._unclear = {e.short for e in self.entries.values() if is_unclear_in_capitals(e)}
        self._known: dict[str, Match] = {}
        self._with_symbols = {key for key in self._forms if not is_one_token(key)}
        self.symbols = "".join({c for key in self._with_symbols for c in key if not c.isalpha()})
        """`masked` leaves alone a chunk that has none of these characters."""
        self._lengths = sorted(set(map(len, self._with_symbols)), reverse=True)
        runs = {run for key in self._forms for run in _RUN.findall(key)[:1]}
        self.first_runs = frozenset(runs | {f"{run}s" for run in runs})
        """An ASCII chunk that, in lower case, holds none of these [a-z0-9]+ runs has no match."""
        longer = {run for key in self._forms if len(key) > 1 for run in _RUN.findall(key)[:1]}
        self.lone_letters = frozenset(filter(str.isalpha, runs - longer))
        """Those of `first_runs` that match only at the start of a chunk."""

    def matches(self, chunk: str) -> tuple[Match, ...]:
        """In order, and not overlapping."""
        if chunk.isascii():
            folded = chunk.lower().rstrip(".,")
            if self.first_runs.isdisjoint((folded,) if folded.isalnum() else _RUN.findall(folded)):
                return ()
        found = []
        for start, end, _, expandable in tokens(self.masked(chunk)):
            short = chunk[start:end]
            if expandable and (match := self.match_of(short)):
                found.append(Match(start, end, *match[2:]))
        return tuple(found)

    def end_keys(self, chunk: str) -> tuple[str, str]:
        """The keys of the first and the last token, in their long forms if they have them."""
        if chunk.isascii() and chunk.isalpha():
            key = self._read_as(chunk.lower())
            return key, key
        keys = [token.key for token in tokens(chunk)] or [STOP]
        return self._read_as(keys[0]), self._read_as(keys[-1])

    def _read_as(self, key: str) -> str:
        return self.entries[key].long if key in self.entries else key

    def masked(self, chunk: str) -> str:
        """The chunk with letters in place of forms such as R&D, so that each is one word."""
        if not self._lengths or chunk.isalnum():
            return chunk
        pieces: list[str] = []
        done = 0
        for start in (found.start() for found in _FORM_START.finditer(chunk)):
            for end in (start + length for length in self._lengths):
                fits = done <= start and end <= len(chunk) and _FORM_END.match(chunk, end)
                if fits and key_of(chunk[start:end]) in self._with_symbols:
                    pieces += chunk[done:start], "X" * (end - start)
                    done = end
        return "".join(pieces) + chunk[done:]

    def match_of(self, short: str) -> Match | None:
        if short not in self._known and (match := self._plural(short) or self._exact(short)):
            if len(self._known) >= _MAX_KNOWN:
                return match
            self._known[short] = match
        return self._known.get(short)

    def _exact(self, short: str) -> Match | None:
        entry = self._forms.get(key_of(short))
        if entry is None or (entry.usage.spellings and short not in entry.usage.spellings):
            return None
        needs_context = len(short) == 1 or entry.short in self._unclear
        certain = entry.usage.neighbours is None or short in entry.usage.sure_as
        replacement = None if entry.usage.senses or needs_context else in_case_of(short, entry.long)
        return Match(0, 0, short, entry, certain, replacement, needs_context)

    def _plural(self, short: str) -> Match | None:
        """VMs, from VM. An entry that a person made for VMS is another acronym."""
        if not is_acronym_plural(short):
            return None
        own = self._all.get(key_of(short))
        if own and own.status == "blocked":
            return None
        if own and own.status == "active" and (own.short == short or own.source == "learned"):
            return None
        if not (singular := self._exact(short[:-1])):
            return None
        entry = replace(singular.entry, long=plural(singular.entry.long), usage=Usage())
        return Match(0, 0, short, entry, True, in_case_of(short[:-1], entry.long), False)


def _with_applied_usage(entry: Entry) -> Entry:
    usage = applied_usage(entry)
    return entry if usage is entry.usage else replace(entry, usage=usage)


@lru_cache(maxsize=1 << 12)
def in_case_of(short: str, long: str) -> str:
    if short.isupper() and len(short) > 1:
        return upper(long)
    return upper(long[:1]) + long[1:] if short[0].isupper() else long


def upper(text: str) -> str:
    """Upper case that keeps the length, so a replacement is always `len(long)` characters."""
    capitals = text.upper()
    if len(capitals) == len(text):
        return capitals
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)
