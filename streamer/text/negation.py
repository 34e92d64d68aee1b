"""Which words of a text lie in the scope of a negation, after NegEx.

A cue negates up to `SCOPE` words, and no further than its clause or the next cue. Its role says
which words:

before       those after it, up to a comma or "and": "did not see the ice"
before_list  the same, and on through a list: "no fever, chills or pain"
after        those before it: "a fracture was ruled out"
both         those on either side, and its own last word: "smoke was not seen"
last         only its own last word: "no change in the pain"
false, end   none: "not only", "but"
and, or      none; they join the items of a list

Stored rules depend on the cues, as they do on how words are split. scoring/native/negation.h
does the same in C.
"""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from importlib.resources import files
from itertools import product

SCOPE = 6
ROLES = ("before", "before_list", "after", "both", "last", "false", "end", "and", "or")
_CLAUSE_MARKS = frozenset(";:!?()[]|—–…")
_SAME_CUES = {"porter": "english", "none": "english"}

Cues = Mapping[str, Sequence[tuple[list[str], str]]]
"""By their first stem, each cue's stems and role, longest first."""


class Gap(IntEnum):
    """What separates a word from the one before it."""

    NONE = 0
    COMMA = 1
    CLAUSE = 2


def gap_before(text: str, previous_end: int, start: int) -> Gap:
    """A lone full stop joins, as in 3.5. One line break separates only before a capital."""
    gap = text[previous_end:start]
    if gap == " ":
        return Gap.NONE
    if (
        not _CLAUSE_MARKS.isdisjoint(gap)
        or ("." in gap and len(gap) > 1)
        or ("-" in gap and len(gap) > 2)
        or gap.count("\n") + ("A" <= text[start] <= "Z") > 1
    ):
        return Gap.CLAUSE
    return Gap.COMMA if "," in gap else Gap.NONE


def read_cues(language: str, stems_of: Callable[[str], list[str]]) -> Cues:
    """Empty for a language that has none."""
    cues: dict[str, list[tuple[list[str], str]]] = {}
    for role, lines in _cue_file().get(_SAME_CUES.get(language, language), {}).items():
        for line in lines:
            for words in product(*(choices.split("|") for choices in line.split())):
                stems = stems_of(" ".join(words))
                cues.setdefault(stems[0], []).append((stems, role))
    return {first: sorted(found, key=lambda cue: -len(cue[0])) for first, found in cues.items()}


@cache
def _cue_file() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((files(__package__) / "negation_cues.toml").read_text("utf-8"))


def negated_positions(stems: list[str], cues: Cues, gap: Callable[[int], Gap]) -> set[int]:
    """`gap` gives what stands before the word at a position."""
    found = list(_find_cues(stems, cues))
    roles = {at: role for start, end, role in found for at in range(start, end)}
    scopes = _Scopes(roles, lambda at: gap(at) if 0 < at < len(stems) else Gap.CLAUSE)
    negated: set[int] = set()
    for start, end, role in found:
        if role in ("before", "before_list", "both"):
            negated.update(scopes.forward(end, role == "before_list"))
        if role in ("after", "both"):
            negated.update(scopes.backward(start))
    last_words = {end - 1 for _, end, role in found if role in ("both", "last")}
    return negated - roles.keys() | last_words


class _Scopes:
    def __init__(self, roles: Mapping[int, str], gap: Callable[[int], Gap]) -> None:
        self._role, self._gap = roles.get, gap

    def forward(self, first: int, takes_list: bool) -> Iterator[int]:
        at, last = first, first + SCOPE
        while at < last and self._gap(at) != Gap.CLAUSE and self._role(at) in (None, "and", "or"):
            if self._gap(at) == Gap.COMMA or self._role(at) == "and":
                if not (takes_list and at > first and self._continues_list(at)):
                    return
                last = at + SCOPE
            yield at
            at += 1

    def backward(self, start: int) -> Iterator[int]:
        for at in range(start - 1, start - 1 - SCOPE, -1):
            if self._gap(at + 1) or self._role(at) not in (None, "or"):
                return
            yield at

    def _continues_list(self, at: int) -> bool:
        """Whether an item follows: one word, or two if the list then goes on."""
        if self._role(at) == "or":
            return True
        at += self._role(at) == "and"
        if self._role(at + 1) or self._gap(at + 1):
            return True
        return self._gap(at + 2) == Gap.COMMA or self._role(at + 2) in ("and", "or")


def _find_cues(stems: list[str], cues: Cues) -> Iterator[tuple[int, int, str]]:
    """The start, end and role of each, from left to right. The longest wins, and none overlap."""
    end = 0
    for start in [at for at, stem in enumerate(stems) if stem in cues]:
        for cue, role in cues[stems[start]] if start >= end else ():
            if stems[start : start + len(cue)] == cue:
                end = start + len(cue)
                yield start, end, role
                break
