"""Splitting a text into words, and folding the ways in which one word can be typed.

Stored rules name their terms, so a change here changes what they mean, and needs a new
`TERMS_VERSION`. No word holds white space or depends on anything beyond it: the scoring kernel
reads the pieces between white space one by one.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import regex

from streamer.values.profile import TERMS_VERSION

MAX_WORD_LENGTH = 64
"""A longer word counts as its first this many characters."""
# Normalisation is quadratic in a run of combining marks, so it never sees more than this.
_MAX_NORMALISED = 4 * MAX_WORD_LENGTH

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_MARK = r"[\p{M}\p{Grapheme_Extend}]"
_INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
_SPACED_V1 = rf"[[\p{{L}}\p{{Nd}}]--{_UNSPACED}]"
_SPACED = rf"[{_SPACED_V1}--{_INVISIBLE}]"
_LETTER = rf"[{_SPACED}--\p{{Nd}}]"
_PART = rf"[{_SPACED}{_MARK}{_INVISIBLE}]"
_SINGLE = rf"{_UNSPACED}{_MARK}*|\p{{So}}"
_WORD_V1 = rf"{_SPACED_V1}[{_SPACED_V1}{_MARK}]*|{_SINGLE}"
_WORD_V2 = rf"""(?<![{_PART}.])\.[Nn][Ee][Tt](?!{_PART})
    | [A-Za-z]{{1,2}}&(?![lg]t;)[A-Za-z]{{1,2}}(?!{_PART})  # AT&T, but not a&lt;b
    | [A-Za-z]\#(?![{_LETTER}\#])  # C#, but not order#
    | {_SPACED}{_PART}*+ (?:(?<={_LETTER}) (?:\+\+(?![{_LETTER}+]) | \+(?![{_SPACED}+])))?
    | {_SINGLE}"""
PAUSE = "，"
"""The word that stands for any Chinese or Japanese punctuation, so that no phrase crosses it."""
_PAUSES = "，。、；：！？"
_BY_DICTIONARY = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_WORD_V3 = rf"""(?P<run> {_BY_DICTIONARY} [{_BY_DICTIONARY}[{_MARK}--{_INVISIBLE}]]*+ )
    | {_WORD_V2}
    | (?P<pause> [{_PAUSES}]++ | (?<=[{_UNSPACED}--{_BY_DICTIONARY}]) [,.;:!?]++ )"""
_MAY_BE_UNSPACED = regex.compile(r"[\u0e00-\u19ff\u2e80-\U0003ffff]")
SYMBOLS = "+#&"
"""ASCII text without these or ".net" has no words but its runs of letters and digits."""
_ASCII_WORD = re.compile(f"([a-z0-9]{{1,{MAX_WORD_LENGTH}}})[a-z0-9]*")
_INVISIBLES = regex.compile(_INVISIBLE)
is_unspaced = regex.compile(f"{_UNSPACED}|{PAUSE}", regex.V1).match
# Marks that writers leave off. Others tell words apart: Hindi's vowels, Japanese が, Russian й.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}\p{Syriac}\d\u0640])\p{M}+|\u0640"
    r"|(?<=\p{Cyrillic})[\u0300\u0301]|(?<=\u0435)\u0308"
)
# Latin letters that Unicode does not decompose, such as ø, ł and æ, by their names.
_BASE_LETTER = re.compile(
    r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]|AE|OE)(?: WITH .*)?"
)


def words(text: str, version: int = TERMS_VERSION) -> list[str]:
    """Runs of letters, digits and their marks, case-folded and without invisible characters.

    Names such as C++, C#, AT&T and .NET are whole words. A pictograph is a word, and so is each
    Chinese or Japanese letter: there, phrases stand for the longer words. ICU's dictionaries split
    Thai, Lao, Khmer and Burmese. Version 2 reads those letter by letter too, and has no `PAUSE`.
    Version 1 also splits at symbols and invisible characters, and has no greatest length.
    """
    if _is_plain(text, version):
        return _ASCII_WORD.findall(text.lower())
    if _is_spaced(text, version):
        return list(map(_fold, _word_pattern(2).findall(text)))
    return [word for word, _, _ in word_spans(text, version)]


def word_spans(text: str, version: int = TERMS_VERSION) -> Iterator[tuple[str, int, int]]:
    """Each of `words(text)` with its start and end in the text."""
    if _is_plain(text, version):
        yield from ((found[1], *found.span()) for found in _ASCII_WORD.finditer(text.lower()))
        return
    fold = _fold if version > 1 else _fold_v1
    for found in _word_pattern(2 if _is_spaced(text, version) else version).finditer(text):
        if found.lastgroup == "run":
            yield from _split_by_dictionary(found[0], found.start())
        else:
            yield PAUSE if found.lastgroup else fold(found[0]), found.start(), found.end()


def word_bounds(text: str, version: int) -> Iterator[tuple[int, int]]:
    """The starts and ends alone, which are much quicker to find."""
    if _is_plain(text, version):
        return map(re.Match.span, _ASCII_WORD.finditer(text.lower()))
    if _is_spaced(text, version):
        return map(regex.Match.span, _word_pattern(2).finditer(text))
    return ((start, end) for _, start, end in word_spans(text, version))


def _is_plain(text: str, version: int) -> bool:
    is_ascii = version > 1 and text.isascii()
    return is_ascii and not any(map(text.lower().__contains__, (*SYMBOLS, ".net")))


def _is_spaced(text: str, version: int) -> bool:
    """Whether version 2 reads it as this version does."""
    return version > 1 and (text.isascii() or not _MAY_BE_UNSPACED.search(text))


@cache
def _word_pattern(version: int) -> regex.Pattern[str]:
    """Compiled on first use, as each would add to the start of every command."""
    return regex.compile((_WORD_V1, _WORD_V2, _WORD_V3)[version - 1], regex.V1 | regex.VERBOSE)


def _split_by_dictionary(run: str, offset: int) -> Iterator[tuple[str, int, int]]:
    from icu4py.breakers import WordBreaker  # It loads 40 MB, which few feeds need.

    for start, end in WordBreaker(run, "th").segments():
        yield run[start:end][:MAX_WORD_LENGTH], offset + start, offset + end


def join_words(phrase: Sequence[str]) -> str:
    """Words as people write them: the reverse of `words`."""
    return ("" if all(map(is_unspaced, phrase)) else " ").join(phrase)


def without_accents(word: str) -> str:
    """One of `words`, as it is typed on a keyboard with no accents and with ASCII digits."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", "".join(map(_base_character, bare))) or word


def fold_value(value: str) -> str:
    """A field's name or value, whatever its case, accents and spacing."""
    if value.isascii():
        return " ".join(value[:_MAX_NORMALISED].lower().split())
    visible = _INVISIBLES.sub("", value)[:_MAX_NORMALISED]
    return " ".join(without_accents(_casefold(visible)).split())


def _base_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    base = not character.isascii() and _BASE_LETTER.fullmatch(unicodedata.name(character, ""))
    return base[1].lower() if base else character


def _fold(word: str) -> str:
    if word.isascii():
        return word[:MAX_WORD_LENGTH].lower()
    return _fold_v1(_INVISIBLES.sub("", word)[:_MAX_NORMALISED], 2)[:MAX_WORD_LENGTH]


def _fold_v1(word: str, version: int = 1) -> str:
    if word.isascii() or len(word) > _MAX_NORMALISED:
        return word.casefold()
    folded = _casefold(word)
    # Some signs unfold into several words, and could then not be written in a rule.
    if folded != word and not _word_pattern(version).fullmatch(folded):
        return word.casefold()
    return folded.replace("i\u0307", "i")  # What the Turkish capital İ folds to.


def _casefold(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
