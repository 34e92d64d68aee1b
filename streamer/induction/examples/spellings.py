"""How the examples write each stem, so that terms can be shown as real words."""

from array import array

import numpy as np

from streamer.induction.examples.vocabulary import Keys, WordNumbers
from streamer.text.words import join_words


class Spellings:
    def __init__(self, words: WordNumbers) -> None:
        self._words = words
        self._counts = array("q")
        """For each word in turn: its uses in people's examples, and in the sample of the feed."""

    def count(self, words: Keys, is_sample: bool, step: int = 1) -> None:
        self._add_new_words()
        np.add.at(np.frombuffer(self._counts, np.int64), 2 * words + is_sample, step)

    def as_written(self, stems: tuple[str, ...], with_sample: bool) -> str:
        """Each stem as it is most often written."""
        self._add_new_words()
        counts, numbers = self._counts, self._words

        def rank(word: str) -> tuple[int, int, str]:
            at = 2 * numbers[word]
            return -counts[at] - with_sample * counts[at + 1], len(word), word

        forms = map(numbers.forms.__getitem__, stems)
        return join_words([min(each, key=rank) if len(each) > 1 else each[0] for each in forms])

    def _add_new_words(self) -> None:
        self._counts.extend([0] * (2 * len(self._words) - len(self._counts)))
