"""Which words and two-word phrases each document holds, and which documents are copies."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from streamer.text.analyser import Analyser
from streamer.text.words import join_words
from streamer.values.document import Document

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_VAGUE = """him us how why where while because then now still just very only again more most such
all both each other above below before during through between against without said please"""
"""Rules may rest on these, so they are no stop words. But they make poor names and keywords."""
_COPY_OVERLAP = 0.75
"""Two texts are copies if they share this much of their words (Jaccard)."""
_BANDS, _HASHES = 12, 4
"""MinHash finds two copies with a probability of at least 1 - (1 - .75^4)^12 = .99."""


class TermMatrix:
    """A row for each document, and a column for each term that occurs in at least two.

    Stop words, initials and words with digits are in no term, since they name no subject.
    """

    def __init__(self, documents: Sequence[Document], analyser: Analyser) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        # The empty word ends each title and text, so that no phrase spans two.
        texts = [
            [numbers[w] for part in (d.title, d.text) for w in (*analyser.words(part), "")]
            for d in documents
        ]
        self._words, self._tokens = list(numbers), np.concatenate(texts)
        self._rows = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        stems, stem_of = np.unique(list(map(analyser.stem, numbers)), return_inverse=True)
        stemmed = self._stemmed = stem_of[self._tokens]
        self._analyser, self._stems = analyser, {stem: n for n, stem in enumerate(stems.tolist())}
        is_word = np.array([s != "" and not any(map(str.isdigit, s)) for s in stems])[stemmed]
        vague = analyser.stems(_VAGUE) if analyser.language == "english" else []
        is_content = (
            is_word & ~np.isin(stems, [*analyser.function_stems, *vague, *ascii_lowercase])[stemmed]
        )

        words = np.flatnonzero(is_word)
        self.originals = _first_copies(self._count(words, stemmed[words])[0].sign())
        """For each document, the first of its copies, which may be itself."""

        words, pairs = np.flatnonzero(is_content), np.flatnonzero(is_content[:-1] & is_content[1:])
        self._base = len(stems)
        self._places = np.concatenate([words, pairs])
        phrases = (stemmed[pairs] + 1) * self._base + stemmed[pairs + 1]
        self._codes = np.concatenate([stemmed[words], phrases])
        self.counts, self._terms = self._count(self._places, self._codes)
        self.holds: csr_array = self.counts.sign()

    def spelling(self, column: int) -> str:
        """The term as it is most often written."""
        code = self._terms[column]
        places = self._places[self._codes == code, None] + np.arange(1 + (code >= self._base))
        forms, times = np.unique(self._tokens[places], axis=0, return_counts=True)
        return join_words([self._words[word] for word in forms[times.argmax()]])

    def stems(self, column: int) -> set[int]:
        first, last = divmod(int(self._terms[column]), self._base)
        return {first - 1, last} - {-1}

    def matches(self, keywords: Sequence[str]) -> Mask:
        """The documents that hold any of these words and phrases."""
        matched = np.zeros(len(self.originals), bool)
        for keyword in keywords:
            first, *rest = [self._stems.get(s, -1) for s in self._analyser.stems(keyword)] or [-1]
            places = np.flatnonzero(self._stemmed == first)
            for stem in rest:
                places = places[self._stemmed[places + 1] == stem] + 1
            matched[self._rows[places]] = True
        return matched

    def _count(self, places: Rows, codes: Rows) -> tuple[csr_array, Rows]:
        """Each code's occurrences in each document, and the code of each column."""
        terms, columns = np.unique(codes, return_inverse=True)
        ones, shape = np.ones(len(places), np.float32), (self._rows[-1] + 1, len(terms))
        counts = coo_array((ones, (self._rows[places], columns)), shape).tocsc()
        kept = np.flatnonzero(np.diff(counts.indptr) > 1)
        return counts[:, kept].tocsr(), terms[kept]


def _first_copies(words: csr_array) -> Rows:
    sizes = np.diff(words.indptr)
    rows = np.flatnonzero(sizes)
    pairs = []
    for hashes in np.random.default_rng(0).integers(
        1 << 60, size=(_BANDS, _HASHES, words.shape[1])
    ):
        keys = np.minimum.reduceat(hashes[:, words.indices], words.indptr[rows], axis=1).sum(axis=0)
        _, first, bucket = np.unique(keys, return_index=True, return_inverse=True)
        pairs.append(np.stack([rows, rows[first[bucket]]])[:, rows != rows[first[bucket]]])
    one, other = np.unique(np.hstack(pairs), axis=1)
    shared = (words[one] * words[other]).sum(axis=1)
    is_copy = shared >= _COPY_OVERLAP * (sizes[one] + sizes[other] - shared)
    links = coo_array((shared[is_copy], (one[is_copy], other[is_copy])), (len(sizes), len(sizes)))
    _, component = connected_components(links, directed=False)
    originals: Rows = np.unique(component, return_index=True)[1][component]
    return originals
