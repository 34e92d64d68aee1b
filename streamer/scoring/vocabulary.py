"""From text to numbered stems, a batch at a time.

A word is worked out once, by the functions of text/terms.py, and then remembered as a code: its
stem's number, its count of digits and whether it may be an abbreviation. A large batch is cut into
words, and looked up, as one numpy buffer. Every lookup compares the whole word, so a collision
costs time and never changes a result.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.text.terms import digits, stem, words

Integers = NDArray[np.intp]
_Keys = NDArray[np.uint64]

TRIGGER = 1
"""The lowest bit of a code. The next four hold the digits, and the rest the stem."""
DIGITS_MASK = 0b11110
STEM_SHIFT = 5

CAPACITY = 32 << 20
"""Roughly the bytes of remembered words at which a vocabulary is full."""
_BYTES_PER_ENTRY = 100
_SMALL_BATCH = 3000
"""Under this many bytes, numpy's cost per call outweighs a dictionary's per word."""

_SPACE = ord(" ")
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else _SPACE for byte in range(256))
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """The words of several fields, in order."""

    codes: Integers
    counts: Integers
    """How many of them each field has."""


class Vocabulary:
    """Only ever grows, so its numbers stay good. Replace it once it is `full`. Thread-safe."""

    def __init__(self, may_trigger: Callable[[str], bool]) -> None:
        self._lock = threading.Lock()
        self._codes = _Codes(may_trigger)
        self._short = _Slots(bits=18, width=1)
        self._long = _Slots(bits=17, width=2)

    @property
    def full(self) -> bool:
        return self._codes.size > CAPACITY

    def number(self, stems: Iterable[str]) -> list[int]:
        """The stems' numbers, which start at 1."""
        with self._lock:
            return list(map(self._codes.number, stems))

    def read(self, fields: Sequence[str]) -> Words:
        spaced = [
            field.encode().translate(_ONLY_WORDS)
            if field.isascii()
            else " ".join(words(field)).encode()
            for field in fields
        ]
        with self._lock:
            if sum(map(len, spaced)) < _SMALL_BATCH:
                return self._read_each(spaced)
            return self._read_at_once(spaced)

    def _read_each(self, spaced: list[bytes]) -> Words:
        split = list(map(bytes.split, spaced))
        codes = np.fromiter(map(self._codes.__getitem__, chain.from_iterable(split)), np.intp)
        return Words(codes, np.array(list(map(len, split)), np.intp))

    def _read_at_once(self, spaced: list[bytes]) -> Words:
        # The padding lets any word be loaded as two 8-byte integers.
        buffer = b" ".join([b"", *spaced, b" " * 16])
        in_word = np.frombuffer(buffer, np.uint8) != _SPACE
        edges = (in_word[1:] != in_word[:-1]).nonzero()[0]
        starts = edges[::2] + 1
        lengths = edges[1::2] - edges[::2]
        loads: _Keys = np.ndarray((len(buffer) - 7,), "<u8", buffer, strides=(1,))

        def spell(which: Integers) -> Integers:
            bounds = zip(starts[which].tolist(), lengths[which].tolist(), strict=True)
            return np.array([self._codes[buffer[at : at + size]] for at, size in bounds], np.intp)

        heads = loads[starts]
        heads &= _FIRST_BYTES.take(lengths, mode="clip")
        over_8 = (lengths > 8).nonzero()[0]
        long_heads = heads[over_8]
        heads[over_8] = 0
        codes = self._short.look_up([heads], spell)

        tails = loads[starts[over_8] + 8] & _FIRST_BYTES.take(lengths[over_8] - 8, mode="clip")
        over_16 = (lengths[over_8] > 16).nonzero()[0]
        long_heads[over_16] = tails[over_16] = 0
        codes[over_8] = self._long.look_up([long_heads, tails], lambda at: spell(over_8[at]))
        if len(over_16):
            codes[over_8[over_16]] = spell(over_8[over_16])

        field_starts = np.array([0, *[len(field) + 1 for field in spaced]]).cumsum()
        firsts = starts.searchsorted(field_starts, side="right")
        return Words(codes, firsts[1:] - firsts[:-1])


class _Codes(dict[bytes, int]):
    """The code of each word, as it is written."""

    def __init__(self, may_trigger: Callable[[str], bool]) -> None:
        self.size = 0
        self._may_trigger = may_trigger
        self._numbers: dict[str, int] = {}

    def number(self, word_stem: str) -> int:
        number = self._numbers.get(word_stem)
        if number is None:
            number = self._numbers[word_stem] = len(self._numbers) + 1
            self.size += _BYTES_PER_ENTRY + len(word_stem)
        return number

    def __missing__(self, written: bytes) -> int:
        # Only a word from an ASCII field is still to be folded.
        word = written.lower().decode()
        code = self.number(stem(word)) << STEM_SHIFT | int(digits(word) or 0) << 1
        if written.isalnum() and self._may_trigger(written.decode()):
            code |= TRIGGER
        self[written] = code
        self.size += _BYTES_PER_ENTRY + len(written)
        return code


class _Slots:
    """Recent codes by the word's bytes, as `width` integers. A key of zeros stands for no word."""

    def __init__(self, bits: int, width: int) -> None:
        self._shift = np.uint64(64 - bits)
        self._keys = [np.zeros(1 << bits, np.uint64) for _ in range(width)]
        self._codes = np.zeros(1 << bits, np.intp)

    def look_up(self, keys: list[_Keys], spell: Callable[[Integers], Integers]) -> Integers:
        """The codes. `spell` gives those of the keys, by position, that no slot holds."""
        hashes = keys[0] * _SCATTER
        for key in keys[1:]:
            hashes = (hashes ^ key) * _SCATTER
        hashes >>= self._shift
        slots = hashes.astype(np.intp)
        codes = self._codes.take(slots)
        differs = self._keys[0].take(slots) != keys[0]
        for held, key in zip(self._keys[1:], keys[1:], strict=True):
            differs |= held.take(slots) != key
        missed = differs.nonzero()[0]
        if len(missed):
            codes[missed] = spell(missed)
            # Slot 0 is kept for the key of zeros. Of several words for one slot, the last stays.
            kept = missed[slots[missed] != 0]
            self._codes[slots[kept]] = codes[kept]
            for held, key in zip(self._keys, keys, strict=True):
                held[slots[kept]] = key[kept]
        return codes
