"""Splits text into words that may be abbreviations, and numbers, codes and punctuation.

Learning and expansion share this tokeniser. It works on chunks, the pieces between spaces, so that
both can cache the result for each distinct chunk. scoring/native/matches.h relies on what the
patterns cannot tell apart.
"""

import re
import unicodedata
from typing import NamedTuple

STOP = "."
"""The key of punctuation, and of a text's two ends."""
NUMBER = "0"
CODE = "#"
"""The key of an identifier, address or path."""


class Token(NamedTuple):
    """A piece of a chunk. Only an `expandable` one may be replaced."""

    start: int
    end: int
    key: str
    expandable: bool


_PUNCTUATION = ".,;:!?"
_MAX_NORMALISED = 200
# All patterns but _CODE run on a chunk's shape: a letter or combining mark is `a`, a digit `0`.
_PIECE = re.compile(r"\S+")
_ADDRESS = re.compile(r"[a0]@[a0]|://|\\|[a0]=|a\.[a0]+[/?:]|^[^a0]*/[a0]|^[^a0]*a:/")
_CODE = re.compile(
    r"""
      (?<!`)`(?!`) | :: | \w->\w | [{}] | \w\[ | &\w+; | </?[a-z]\w*/?> | "\w+":  # code, markup
    | [a-z]\((?!s\))[a-z)"']                                      # a call, but not word(s)
    | ^[("']?(?:--|\*?\.)[a-z]                                    # an option, a file's extension
    | ^[("']?[a-z][-a-z]+/(?:[a-z][-a-z]+/|$)                     # a relative path
    """,
    re.VERBOSE,
)
_PART = re.compile(r"[#@$%]?[a0_]+(?:(?:[-/.:&+'_#]|(?<=0),(?=0))[a0_]+)*|[.,;:!?()]+")
_NUMBER = re.compile(r"[#$]?0[-0/.,:]*")
_WORDS = re.compile(r"[-a/']+")
_SLASHED = r"a/a+|a+/a"
_WORD = re.compile(rf"(?:{_SLASHED})(?![a/])|a+(?:'a+)*")
_SHORT = re.compile(rf"[a0]*a[a0]*|{_SLASHED}")
# The commonest chunks need none of the above: a word in brackets or quotes, or before punctuation.
_ONE_WORD = re.compile(r"""(?:[('"]|<(?=[A-Z]))?([A-Za-z]{2,}+)['">]?([.,;!?)]*+)['"]?""")


def _shape_of(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "a"
    if category[0] == "N":
        return "0"
    if category == "Cf":  # A soft hyphen or a joiner sits inside a word.
        return "_"
    return "'" if character == "’" else character


_ASCII_SHAPES = {code: _shape_of(chr(code)) for code in range(128)}


def _shape(text: str) -> str:
    return text.translate(_ASCII_SHAPES) if text.isascii() else "".join(map(_shape_of, text))


def is_acronym_plural(short: str) -> bool:
    return len(short) > 2 and short[-1] == "s" and short[-2].isupper()


def key_of(word: str) -> str:
    """A word's key in the glossary: lower case, in NFC."""
    # Normalisation is quadratic in a run of combining marks, and no entry is this long.
    return (
        word.lower() if len(word) > _MAX_NORMALISED else unicodedata.normalize("NFC", word.lower())
    )


def is_one_token(text: str) -> bool:
    """Whether `tokens` keeps this short form whole. R&D and e.g. need the matcher's help."""
    return _SHORT.fullmatch(_shape(text)) is not None


def can_be_short(text: str) -> bool:
    """Whether a text has no spaces, and a letter or else a slash between digits, as in 24/7."""
    shape = _shape(text)
    return ("a" in shape or "0/0" in shape) and not any(
        c.isspace() or unicodedata.category(c) in ("Cc", "Cs") for c in text
    )


def tokens(chunk: str) -> list[Token]:
    """The words, numbers, codes and punctuation of a chunk, in order."""
    if chunk.isalpha():
        return [Token(0, len(chunk), key_of(chunk), True)]
    if simple := _ONE_WORD.fullmatch(chunk):
        (start, end), stop = simple.span(1), simple.span(2)
        before = [Token(0, 1, STOP, False)] if chunk[0] == "(" else []
        after = [Token(*stop, STOP, False)] if simple[2] else []
        return [*before, Token(start, end, simple[1].lower(), True), *after]
    return _any_tokens(chunk)


def _any_tokens(chunk: str) -> list[Token]:
    shape = _shape(chunk)
    found: list[Token] = []
    for piece in _PIECE.finditer(shape):
        if _ADDRESS.search(piece.group()) or _CODE.search(chunk[piece.start() : piece.end()]):
            found.append(Token(*piece.span(), CODE, False))
            continue
        for part in _PART.finditer(shape, *piece.span()):
            found += _read_part(chunk, shape, *part.span())
    return found


def _read_part(chunk: str, shape: str, start: int, end: int) -> list[Token]:
    part = shape[start:end]
    if _WORDS.fullmatch(part):
        return [_read_word(chunk, shape, *w.span()) for w in _WORD.finditer(shape, start, end)]
    if _NUMBER.fullmatch(part):
        return [Token(start, end, NUMBER, False)]
    if part.isalnum():  # No entry is learned for O2, but a person may set one.
        return [Token(start, end, key_of(chunk[start:end]), True)]
    return [Token(start, end, STOP if part[0] in ".,;:!?()" else CODE, False)]


def _read_word(chunk: str, shape: str, start: int, end: int) -> Token:
    apostrophe = shape.find("'", start, end)
    if apostrophe - start > 1 and chunk[apostrophe + 1 : end] in ("s", "S"):
        return Token(start, apostrophe, key_of(chunk[start:apostrophe]), True)
    # A letter that touches anything but punctuation is part of something else: R-PEAK, (S), 'S'.
    attached = end - start == 1 and (start > 0 or shape[end : end + 1] not in _PUNCTUATION)
    return Token(start, end, key_of(chunk[start:end]), apostrophe < 0 and not attached)
