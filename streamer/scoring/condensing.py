"""Reading text of any length in bounded memory.

A document's size is limited, but expansion can make it many times longer. What it adds is
repetition, and a term needs no more than two occurrences of a word or one of a pair.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from streamer.scoring.vocabulary import GAP, STEM_SHIFT, Integers, Vocabulary, Words

_PIECE = 1_000_000
_BETWEEN_WORDS = re.compile(r"[\0-/:-@]")


def read_condensed(vocabulary: Vocabulary, fields: Sequence[str]) -> Words:
    """Words that give the same terms as all those of the fields."""
    if sum(map(len, fields)) <= _PIECE:
        return vocabulary.read(fields)
    condensed = []
    for field in fields:
        codes = np.empty(0, np.intp)
        for piece in _pieces(field):
            codes = _condense(np.concatenate([codes, vocabulary.read([piece]).codes]))
        condensed.append(codes)
    return Words(np.concatenate(condensed), np.array(list(map(len, condensed)), np.intp))


def _pieces(field: str) -> Iterator[str]:
    start = 0
    while cut := _BETWEEN_WORDS.search(field, start + _PIECE):
        yield field[start : cut.start()]
        start = cut.start()
    yield field[start:]


def _condense(codes: Integers) -> Integers:
    """The first and last occurrence of each pair of words, with a gap for each stretch between."""
    if len(codes) < 2:
        return codes
    stems = codes >> STEM_SHIFT
    pairs = stems[:-1] << STEM_SHIFT | stems[1:]
    kept = np.zeros(len(codes), bool)
    firsts = np.unique(pairs, return_index=True)[1]
    lasts = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]
    for places in (firsts, lasts):
        kept[places] = kept[places + 1] = True
    return np.where(kept, codes, GAP)[kept | np.roll(kept, 1)]
