"""Texts as arrays of word ids, and the counts that learning needs from them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from streamer.abbreviations.tokens import CODE, STOP, tokens

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_MAX_TEXT_LENGTH = 200_000
_MAX_CHUNK_LENGTH = 80
_MAX_CHUNKS = 120_000
_CHARACTERS_PER_WORD = 6
_CONTEXT_CHUNKS = 6


class Vocabulary(dict[str, int]):
    """Ids, given in order of first sight and shared by the corpora of one learning."""

    def __init__(self) -> None:
        super().__init__({STOP: 0})
        self.words = [STOP]

    def __missing__(self, word: str) -> int:
        self[word] = len(self.words)
        self.words.append(word)
        return self[word]


class _Chunks(dict[str, int]):
    """Ids of distinct chunks. Those that would take unbounded memory all read as one code."""

    def __missing__(self, chunk: str) -> int:
        if len(chunk) > _MAX_CHUNK_LENGTH or len(self) >= _MAX_CHUNKS:
            return 1
        self[chunk] = len(self)
        return self[chunk]


def _sample(texts: Sequence[str], max_words: int) -> list[str]:
    """The distinct texts, or if they are too many, evenly spaced ones within the limit."""
    longest = min(_MAX_TEXT_LENGTH, max_words)
    distinct = [text for text in dict.fromkeys(texts) if text and not text.isspace()]
    # Words are estimated, so that what is left out is never read. The two ends count too.
    sizes = np.array(
        [
            max(min(len(t), longest) // _CHARACTERS_PER_WORD, t.count(" ", 0, longest)) + 2
            for t in distinct
        ]
    )
    share = min(max_words / max(sizes.sum(), 1), 1)
    spaced = np.flatnonzero(np.diff(np.floor(np.arange(-1, len(sizes)) * share)))
    within = np.cumsum(sizes[spaced]) - sizes[spaced] < max_words
    return [distinct[index][:longest] for index in spaced[within]]


class Corpus:
    """`ids` holds every token in order, with STOP at both ends of each document."""

    def __init__(self, texts: Sequence[str], vocabulary: Vocabulary, max_words: int) -> None:
        self.texts = texts = _sample(texts, max_words)
        chunks = _Chunks({STOP: 0, "…_…": 1})
        stream = array("i")
        sizes = []
        for text in texts:
            pieces = text.split()
            stream.extend(map(chunks.__getitem__, chain((STOP,), pieces, (STOP,))))
            sizes.append(len(pieces) + 2)
        self._chunks = list(chunks)

        # A slot is one token of one distinct chunk.
        read = [tokens(chunk) for chunk in self._chunks]
        self._spellings = [
            chunk[token.start : token.end]
            for chunk, found in zip(self._chunks, read, strict=True)
            for token in found
        ]
        self._slot_ids = np.array(
            [
                vocabulary[CODE if not token.expandable and token.key.isalpha() else token.key]
                for token in chain.from_iterable(read)
            ]
        )
        widths = np.array([len(found) for found in read])
        # Text with few spaces has more tokens than its estimate.
        end = np.searchsorted(np.cumsum(widths[np.asarray(stream)]), 1.5 * max_words).item()
        self._stream = np.array(stream[:end], dtype=np.int32)
        self._chunk_document = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)[:end]
        chunk_at, within = run_positions(widths[self._stream])
        slots = (np.cumsum(widths) - widths)[self._stream][chunk_at] + within
        self._chunk_at, self._slots = chunk_at.astype(np.int32), slots.astype(np.int32)

        self.ids: Ints = self._slot_ids[self._slots]
        self.documents = self._chunk_document[self._chunk_at]
        self.size = len(self.ids)

    def counts(self, words: int) -> Ints:
        return np.bincount(self.ids, minlength=words)

    def capitalised(self, words: int) -> tuple[Ints, Ints]:
        """For each word, its capitalised and total occurrences in mostly lower-case documents."""
        lower = np.array([word.islower() for word in self._spellings])[self._slots]
        cased = np.array([word != word.lower() for word in self._spellings])[self._slots]
        mostly_lower = np.bincount(self.documents, lower) > np.bincount(self.documents, cased)
        amid_lower = mostly_lower[self.documents]
        return (
            np.bincount(self.ids[amid_lower & cased], minlength=words),
            np.bincount(self.ids[amid_lower], minlength=words),
        )

    def spellings(self, wanted: Collection[int]) -> dict[int, Counter[str]]:
        """The ways in which each of these words is written."""
        seen = np.bincount(self._slots, minlength=len(self._slot_ids))
        found: dict[int, Counter[str]] = defaultdict(Counter)
        for slot in np.flatnonzero(np.isin(self._slot_ids, list(wanted))):
            found[int(self._slot_ids[slot])][self._spellings[slot]] += int(seen[slot])
        return found

    def share_after_quantity(self, word: int) -> float:
        """The share of its occurrences that follow a number, other than 1 or one such as #2."""
        before = self._slots[np.flatnonzero(self.ids == word) - 1]
        written = [self._spellings[slot] for slot in before]
        return sum(each[0].isdigit() and each != "1" for each in written) / len(written)

    def examples(self, word: int, most: int) -> tuple[str, ...]:
        """A few passages around a word, spread over the corpus."""
        places = self._chunk_at[self.ids == word]
        passages = []
        for place in islice(places[:: max(len(places) // most, 1)], most):
            near = slice(max(place - _CONTEXT_CHUNKS, 0), place + _CONTEXT_CHUNKS + 1)
            inside = self._chunk_document[near] == self._chunk_document[place]
            passages.append(" ".join(self._chunks[c] for c in self._stream[near][inside] if c > 1))
        return tuple(dict.fromkeys(passages))

    def gaps(
        self,
        word: int,
        most: int,
        shifted: bool,
        width: int,
        words: Sequence[str],
        expanded: Mapping[int, int],
    ) -> list[tuple[str, str]]:
        """The text before and after evenly spaced occurrences. `shifted` takes those between."""

        def text(center: int, start: int, end: int) -> str:
            return " ".join(
                words[expanded[self.ids[at]]]
                if self.ids[at] in expanded and self.ids[at] != word
                else self._spellings[self._slots[at]].lower()
                for at in range(max(start, 1), min(end, self.size))
                if self.documents[at - 1] == self.documents[center] == self.documents[at]
            )

        places = np.flatnonzero(self.ids == word)
        chosen = ((np.arange(most) + 0.25 + shifted / 2) * len(places) / most).astype(int)
        found = (
            (text(at, at - width, at), text(at, at + 1, at + 1 + width)) for at in places[chosen]
        )
        return list(dict.fromkeys(found))


def run_positions(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each place's run, and its offset within it."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]
