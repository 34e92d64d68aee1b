"""Word and context counts of the abbreviated text and the reference."""

from collections.abc import Sequence

import numpy as np

from streamer.abbreviations.learning.contexts import count_contexts
from streamer.abbreviations.learning.corpus import Corpus, Vocabulary
from streamer.abbreviations.lexicon import english

_PHRASES_PER_FORM = 12
_MAX_SLASHED = 200
_PARTICLES = frozenset(("up", "down", "out", "off", "over", "around"))


class CorpusStatistics:
    """Arrays here are indexed by word id."""

    def __init__(self, texts: Sequence[str], reference: Sequence[str], max_words: int) -> None:
        self.lexicon = english()
        self.vocabulary = Vocabulary()
        self.words = self.vocabulary.words
        self.has_reference = any(text.strip() for text in reference)
        # What is given as both is counted once, as abbreviated text.
        given = set(texts)
        self.is_own_reference = 2 * len(given.intersection(reference)) > len(given)
        plain = [text for text in reference if text not in given]
        self.text = Corpus(texts, self.vocabulary, max_words)
        self.reference = Corpus(plain, self.vocabulary, max_words)
        phrases = self._phrases()
        self.phrases = list(phrases.values())
        """Ids of the pairs of words that a form such as L/H may stand for."""
        for word in self.lexicon.common:
            self.vocabulary[word]
        self.text_contexts = count_contexts(self.text, len(self.words), phrases)
        self.reference_contexts = count_contexts(self.reference, len(self.words), phrases)
        self._tabulate()

    def add_words(self, words: Sequence[str]) -> None:
        """Give ids to words that no corpus holds."""
        for word in words:
            self.vocabulary[word]
        self.text_contexts.resize(len(self.words))
        self.reference_contexts.resize(len(self.words))
        self._tabulate()

    def count(self, word: str) -> float:
        """Its occurrences in the abbreviated text."""
        return float(self.in_text[self.vocabulary[word]]) if word in self.vocabulary else 0

    def slashed_forms(self) -> list[str]:
        """The commonest words of the abbreviated text that have a slash."""
        counts = self.text.counts(len(self.words))
        found = (self.words[i] for i in np.argsort(-counts, kind="stable") if counts[i])
        return [word for word in found if "/" in word][:_MAX_SLASHED]

    def _tabulate(self) -> None:
        # Every occurrence has one left neighbour, a phrase's too.
        self.in_text = self.text_contexts.left.sum(axis=1).astype(float)
        self.in_reference = self.reference_contexts.left.sum(axis=1).astype(float)
        self.in_english = np.array([self.lexicon.counts.get(word, 0) for word in self.words])
        self.is_word = np.array([self.lexicon.is_word(word) for word in self.words])

    def _phrases(self) -> dict[tuple[int, int], int]:
        size = len(self.words)
        if not (slashed := self.slashed_forms()):
            return {}
        ids = np.concatenate([self.text.ids, self.reference.ids])
        can_start = np.array([self.lexicon.is_content(word) for word in self.words])
        usable = can_start | np.array([word in _PARTICLES for word in self.words])
        adjacent = (ids[:-1] * size + ids[1:])[can_start[ids[:-1]] & usable[ids[1:]]]
        codes, seen = np.unique(adjacent, return_counts=True)
        first, second = np.divmod(codes[np.argsort(-seen, kind="stable")[: (seen > 1).sum()]], size)
        starts = np.array([word[:12] for word in self.words])
        phrases = {}
        for form in slashed:
            head, _, rest = form.partition("/")
            fits = (
                np.char.startswith(starts, head)[first] & np.char.startswith(starts, rest)[second]
            )
            for at in np.flatnonzero(fits)[:_PHRASES_PER_FORM]:
                a, b = int(first[at]), int(second[at])
                phrases[a, b] = self.vocabulary[f"{self.words[a]} {self.words[b]}"]
        return phrases
