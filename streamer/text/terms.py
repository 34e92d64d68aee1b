"""The kinds of term that a condition can test, and the strings that name them.

smoke                     a word, by its stem       hold short     a phrase
title:smoke               in the title              twice:smoke    at least twice
affirmed:eye pain         outside a negation        negated:smoke  inside one
near:3<TAB>stuck<TAB>valv within three words        has:url        see text/technical.py
digits:4                  a number of that length   field:...      see text/fields.py
any:...                   other terms, one a line

A pattern, such as `hydraul*` or `shoulder~`, may stand wherever a stem does.
"""

from collections.abc import Sequence
from typing import Literal, cast, get_args

Kind = Literal[
    "word", "title", "twice", "phrase", "digits", "field", "negated", "has",
    "affirmed", "near", "any",
]  # fmt: skip
LISTED_KINDS: tuple[Kind, ...] = get_args(Kind)[:-3]
"""Those of which every term of a document can be listed, for learning to choose from."""

MAX_DIGITS = 12
"""Longer numbers count as having this many digits."""

_WITHOUT_WORDS = ("digits", "field", "has", "any")
_SEPARATORS = {"any": "\n", "near": "\t", "field": "\n"}


def digits(word: str) -> str:
    """The part of the `digits` term that a word gives: its length, or "" if it is no number."""
    return str(min(len(word), MAX_DIGITS)) if word.isdecimal() else ""


def is_pattern(part: str) -> bool:
    """Whether a part stands for many words, as text/patterns.py defines."""
    return "*" in part or "?" in part or "~" in part


def make_term(kind: Kind, parts: Sequence[str]) -> str:
    """The parts of `any` are terms, and those of `near` a distance and two words or phrases."""
    if kind in ("word", "phrase"):
        return " ".join(parts)
    if kind in ("any", "near"):
        kept = int(kind == "near")
        parts = [*parts[:kept], *sorted(parts[kept:])]
    return f"{kind}:" + _SEPARATORS.get(kind, " ").join(parts)


def split_term(term: str) -> tuple[Kind, tuple[str, ...]]:
    """The reverse of `make_term`."""
    kind, colon, rest = term.partition(":")
    if colon:
        return cast(Kind, kind), tuple(rest.split(_SEPARATORS.get(kind, " ")))
    parts = tuple(term.split(" "))
    return "word" if len(parts) == 1 else "phrase", parts


def alternatives(term: str) -> tuple[str, ...]:
    """The terms of which one must hold for this one to: its parts if it is `any`, else itself."""
    return split_term(term)[1] if term.startswith("any:") else (term,)


def phrases(term: str) -> list[tuple[str, ...]]:
    """The runs of stems and patterns that it tests: two for `near`, else one or none."""
    kind, parts = split_term(term)
    if kind == "near":
        return [tuple(side.split(" ")) for side in parts[1:]]
    return [] if kind in _WITHOUT_WORDS else [parts]


def plain_term(term: str) -> str:
    """The word or phrase that it tests in some way, or itself if it tests anything else."""
    tested = phrases(term)
    return " ".join(tested[0]) if len(tested) == 1 else term


def bans_term(banned: str, term: str) -> bool:
    """Whether a ban covers a term.

    A word's ban covers every term that tests it. A phrase's covers longer phrases, and one of three
    or more words its pairs too, since these are what learning would use in its place. A field's ban
    covers every test of that field.
    """
    kind, parts = split_term(term)
    if kind == "any":
        return any(bans_term(banned, part) for part in parts)
    if kind in _WITHOUT_WORDS or banned.startswith("negated:"):
        return banned.split("\t")[0] == term.split("\t")[0]
    inside = kind == "phrase" and f" {term} " in f" {banned} "
    return inside or any(f" {banned} " in f" {' '.join(each)} " for each in phrases(term))
