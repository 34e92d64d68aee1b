"""Snowball's stemmers, applied to words without their accents."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import Stemmer

from streamer.text import korean
from streamer.text.words import without_accents
from streamer.values.profile import TERMS_VERSION

LANGUAGES = (*Stemmer.algorithms(), "none")
KERNEL_STEMS_ENGLISH = Stemmer.version().startswith("3.1.")
"""Whether scoring/native/english.h gives the same stems as this release of Snowball."""
MAX_STEMMED = 40
ARABIC_FORMS = str.maketrans("یک", "يك")
"""Persian keyboards type yeh and kaf as other characters."""
_FRONT_VOWELS, _BACK_VOWELS = str.maketrans("ou", "öü"), str.maketrans("i", "ı")
_NOT_LETTERS = re.compile(r"[\0-`{-\x7f]")


@cache
def _snowball(language: str) -> Callable[[Any], Any]:
    # Without its own cache the stemmer keeps nothing between calls, so threads can share it.
    return str if language == "none" else Stemmer.Stemmer(language, 0).stemWord


@lru_cache(maxsize=1 << 14)
def stem(word: str, language: str = "english", version: int = TERMS_VERSION) -> str:
    """The stem of one of `words`. Codes, numbers and names with symbols are not shortened.

    Accents go first, so that a word has one stem however it was typed. Outside English a stemmer
    then misses part of some suffixes (réservée), which a second pass removes.
    """
    if version > 1:
        word = without_accents(word)
    if version > 2 and not word.isascii():
        word = korean.without_endings(word.translate(ARABIC_FORMS))
    if len(word) > MAX_STEMMED or _NOT_LETTERS.search(word):
        return word
    shorten = _snowball(language)
    if language == "english":
        return str(shorten(word)) if word.isascii() else word
    if language == "turkish":
        return _stem_turkish(_stem_turkish(word))
    return without_accents(shorten(shorten(word))) or word


def _stem_turkish(word: str) -> str:
    """Snowball removes only suffixes that obey vowel harmony, so the likely vowels are put back."""
    restored = word.translate(_FRONT_VOWELS if "e" in word else _BACK_VOWELS)
    shortest = min(map(_snowball("turkish"), (word, restored)), key=len)
    return without_accents(shortest) if len(shortest) > 2 else word
