"""A profile's word evidence: a weight for each of many words and word pairs."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, cast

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

        A `meaning` is fitted to the scores of these weights, so it is replaced along with them.
        """
        rounded = {
            term: units / 1000  # Several times quicker than round(weight, 3).
            for term, weight in (weights or {}).items()
            if (units := round(float(weight) * 1000))
        }
        spelt = {t: word for t, word in (words or {}).items() if word != t and t in rounded}
        whole = rounded, spelt, *([meaning.model_dump()] if meaning else [])
        parts = [orjson.dumps(each, option=orjson.OPT_SORT_KEYS) for each in whole]
        self.digest = hashlib.blake2s(b"[%b]" % b",".join(parts), digest_size=12).hexdigest()
        """A hash of the content, whatever its order."""
        self.meaning = meaning
        self._size = len(rounded)
        # Dicts take many times the memory of JSON, and most processes look no term up. orjson
        # leaves spare room in its bytes, which a string does not keep.
        self._weights, self._words = parts[0].decode(), parts[1].decode()

    def read_weights(self) -> dict[str, float]:
        """A copy that is not kept. To look terms up, use `weights`."""
        return cast(dict[str, float], orjson.loads(self._weights))

    def read_words(self) -> dict[str, str]:
        return cast(dict[str, str], orjson.loads(self._words))

    weights = cached_property(read_weights)
    words = cached_property(read_words)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("weights", "words")}

    def __getitem__(self, term: str) -> float:
        return self.weights[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, WordEvidence) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"WordEvidence({len(self)} terms, {self.digest})"

    def without(self, is_dropped: Callable[[str], bool]) -> "WordEvidence":
        """The evidence without these terms. If unchanged it is this object, so caches still hit."""
        kept = {term: w for term, w in self.read_weights().items() if not is_dropped(term)}
        if len(kept) == len(self):
            return self
        return WordEvidence(kept, self.read_words(), self.meaning)


NO_EVIDENCE = WordEvidence()
