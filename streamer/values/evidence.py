"""A profile's word evidence: a weight for each of many words and word pairs."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import orjson

from streamer.values.meaning import Meaning

MAX_EVIDENCE_TERMS = 50_000
"""The most that an import may bring."""
LENGTH_PRIOR = 10
"""Added to a document's length, or the only word of a text would count for too much."""


class WordEvidence(Mapping[str, float]):
    """An immutable map from terms to weights, which have their IDF folded in.

    A document's evidence, in log-odds, is the sum of weight * (1 + ln count) over the terms that
    it holds, divided by the square root of its distinct words and pairs plus `LENGTH_PRIOR`.
    """

    def __init__(
        self,
        weights: Mapping[str, float] | None = None,
        words: Mapping[str, str] | None = None,
        meaning: Meaning | None = None,
    ) -> None:
        """Weights are kept to thousandths. `words` has the real words of any terms, for display.

        A `meaning` is fitted to these weights' doubts, so it is stored and replaced with them.
        """
        self.meaning = meaning
        self.weights: Mapping[str, float] = {
            term: units / 1000  # Several times quicker than round(weight, 3).
            for term, weight in (weights or {}).items()
            if (units := round(float(weight) * 1000))
        }
        self.words: Mapping[str, str] = {
            term: word
            for term, word in (words or {}).items()
            if word != term and term in self.weights
        }

    def __getitem__(self, term: str) -> float:
        return self.weights[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, WordEvidence) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"WordEvidence({len(self)} terms, {self.digest})"

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever its order."""
        meaning = [self.meaning.model_dump()] if self.meaning else []
        content = orjson.dumps([self.weights, self.words, *meaning], option=orjson.OPT_SORT_KEYS)
        return hashlib.blake2s(content, digest_size=12).hexdigest()

    def without(self, is_dropped: Callable[[str], bool]) -> "WordEvidence":
        """The evidence without these terms. If unchanged it is this object, so caches still hit."""
        kept = {term: weight for term, weight in self.weights.items() if not is_dropped(term)}
        return self if len(kept) == len(self) else WordEvidence(kept, self.words, self.meaning)


NO_EVIDENCE = WordEvidence()
