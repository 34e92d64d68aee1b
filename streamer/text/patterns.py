"""Parts that stand for many words: `hydraul*`, `te?t` and `shoulder~`."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

from streamer.text.stemming import ARABIC_FORMS
from streamer.text.words import PAUSE, is_unspaced, without_accents, word_spans

LONG_WORD = 9
"""From this many letters on, `~` allows two edits. With two, `shoulder~` would match "should"."""
_SIGNS = re.compile(r"[*?]+|~[\d.]*(?!\S)")
_SIGNS_IN_QUOTES = re.compile(r"\*+|(?<=\w)~\d?(?!\S)")
_MIN_FUZZY_LENGTH = 3


def typed_parts(text: str, version: int, is_quoted: bool) -> list[tuple[str, int, int]]:
    """`word_spans`, with each pattern as one word. Raises ValueError for one that cannot work.

    In quotes, `?` is punctuation. Punctuation at either end is left out.
    """
    if not any(sign in text for sign in "*?~") and text.isascii():
        return list(word_spans(text, version))
    signs = (_SIGNS_IN_QUOTES if is_quoted else _SIGNS).finditer(text)
    found = [(sign[0], *sign.span()) for sign in signs]
    spaced = re.sub(r"[*?]", " ", text) if found and not is_quoted else text
    for sign, start, end in found:
        if sign[0] == "~":
            spaced = spaced[:start] + " " * (end - start) + spaced[end:]
    parts: list[tuple[str, int, int]] = []
    for piece, start, end in sorted([*found, *word_spans(spaced, version)], key=lambda p: p[1]):
        if parts and parts[-1][2] == start and (piece[0] in "*?~" or parts[-1][0][-1] in "*?"):
            before, start, _ = parts.pop()
            piece = before + piece
        parts.append((piece, start, end))
    wordy = [at for at, (part, _, _) in enumerate(parts) if part != PAUSE]
    kept = parts[wordy[0] : wordy[-1] + 1] if wordy else []
    return [(_checked(part), start, end) for part, start, end in kept]


def _checked(part: str) -> str:
    """The part in its shortest spelling."""
    word, tilde, count = re.sub(r"\*+", "*", part).partition("~")
    letters = re.findall(r"[^*?]+", word)
    if not tilde:
        if (len(letters) > 1 or "?" in word) and any(map(is_unspaced, letters)):
            raise ValueError("in a script without spaces, only * works, at the start or the end")
        return word
    if letters != [word] or len(word) < _MIN_FUZZY_LENGTH:
        raise ValueError(f"~ follows a word of {_MIN_FUZZY_LENGTH} letters or more, without * or ?")
    if count not in ("", "1", "2"):
        raise ValueError("write ~, ~1 or ~2")
    return f"{word}~{'' if count == str(_usual_edits(without_accents(word))) else count}"


def _usual_edits(word: str) -> int:
    return 2 if len(word) >= LONG_WORD else 1


def matches(pattern: str, word: str, stem: str) -> bool:
    """Whether one of `words` fits a pattern, as it is or as its stem.

    By the stem, `*pump` finds "fuelpumps" and `shoulder~` finds "sholders".
    """
    fits = _predicate(pattern)
    return bool(
        fits(stem) or (word != stem and fits(without_accents(word).translate(ARABIC_FORMS)))
    )


@lru_cache(maxsize=4096)
def _predicate(pattern: str) -> Callable[[str], object]:
    target, tilde, count = pattern.partition("~")
    if not tilde:
        return re.compile(translate(pattern)).match
    edits = int(count or _usual_edits(target))
    return lambda word: _is_within(word, target, edits)


def _is_within(one: str, other: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    if one == other or not edits or abs(len(one) - len(other)) > edits:
        return one == other
    while one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(*rest, edits - 1) for rest in rests)
