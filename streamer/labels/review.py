"""The review queue: which unanswered documents are most worth a person's answer.

While a profile has few positives, its highest scores come first, since a rare topic would
otherwise get almost only negatives. After that, the scores nearest the threshold do (uncertainty
sampling). A share is drawn at random throughout: it finds what the rules are sure of and wrong
about, and precision and recall are estimated from it.
"""

import heapq
import random
from collections import deque
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import chain
from typing import Literal
from zlib import crc32

from streamer.abbreviations.glossary import Glossary
from streamer.scoring.scorer import Scorer
from streamer.settings.scoring import ScoringSettings
from streamer.text.words import words
from streamer.values.document import Document
from streamer.values.profile import Profile

Reason = Literal["likely", "uncertain", "random", "audit"]

FEW_POSITIVES = 10
_RANDOM_EVERY, _RANDOM_EVERY_AT_FIRST = 3, 5
"""A random document is seldom a positive, so there are fewer while positives are few."""
_NEAR_DUPLICATE = 0.7
"""The Jaccard similarity of two documents' words from which one answer serves for both."""
_SKETCH_SIZE = 128
_ANSWERED_SKETCHES = 1000


def review_order(
    scores: Mapping[str, float | None],
    threshold: float,
    limit: int,
    rng: random.Random,
    seeking: bool = False,
    sample: Sequence[str] | None = None,
    is_new: Callable[[str], bool] = lambda id: True,
    every: int = _RANDOM_EVERY,
) -> list[tuple[str, Reason]]:
    """Up to `limit` ids. One with no score can only be drawn at random.

    The random ones are drawn from `sample`, by default all, and before the ranked ones, so that
    neither the ranking nor the test for near duplicates, `is_new`, biases them.
    """
    sample = list(scores) if sample is None else sample
    shuffled = rng.sample(sample, len(sample))
    turns = set(range(every, limit + 1, every))
    # A last, partial round gets its share by chance, so that even a limit of 1 has random ones.
    if rng.random() < limit % every / every:
        turns.add(limit)
    reserved = set(shuffled[: sum(turn <= len(scores) for turn in turns)])
    keys = {id: _rank(s, threshold, seeking) for id, s in scores.items() if s is not None}
    ranked = (id for id in sorted(keys, key=keys.__getitem__) if id not in reserved and is_new(id))
    chosen: dict[str, Reason] = {}
    drawn = (id for id in shuffled if id not in chosen)
    while len(chosen) < limit:
        if len(chosen) + 1 not in turns and (id := next(ranked, None)) is not None:
            is_likely = seeking and (scores[id] or 0) >= threshold
            chosen.setdefault(id, "likely" if is_likely else "uncertain")
        elif (id := next(drawn, None)) is not None:
            chosen[id] = "random"
        else:
            break
    return list(chosen.items())


def _rank(score: float, threshold: float, seeking: bool) -> float:
    return -score if seeking else abs(score - threshold)


@dataclass(frozen=True, slots=True)
class Candidate:
    document: Document
    source: tuple[str, int, int] | None = None
    """The topic, partition and offset of its record."""
    arrived: int = 0
    score: float | None = None


class CandidatePool:
    """The best candidates for one profile, and a uniform sample, of any number of documents.

    The sample is the documents with the lowest salted hashes of their ids, so adding a document
    again does not raise its chance.
    """

    def __init__(self, max_documents: int, max_characters: int, rng: random.Random) -> None:
        self.candidates: dict[str, Candidate] = {}
        self.answered: dict[str, None] = {}
        """The ids that are kept out, oldest first."""
        self._limits = max_documents, max_characters
        self._rng, self._salt = rng, rng.randbytes(8)
        self._sample_size = max_documents
        self._sketches: deque[frozenset[int]] = deque(maxlen=_ANSWERED_SKETCHES)
        self._profile = Profile("")
        self._scorer: Scorer | None = None

    @property
    def seeking(self) -> bool:
        """The teacher has found the likely ones already, and needs to know where they end."""
        return self._profile.positives < FEW_POSITIVES and not self._profile.taught_positives

    @property
    def random_every(self) -> int:
        return _RANDOM_EVERY_AT_FIRST if self._profile.positives < FEW_POSITIVES else _RANDOM_EVERY

    def use(self, profile: Profile, glossary: Glossary) -> bool:
        """Rank by this version of the profile. Returns whether the ranking may have changed."""
        before = self._scorer and (
            self._profile.version,
            self.seeking,
            self._scorer.glossary.version,
        )
        self._profile = profile
        if before == (profile.version, self.seeking, glossary.version):
            return False
        self._scorer = Scorer([profile], glossary, ScoringSettings(), self._scorer)
        self.candidates = {c.document.id: c for c in self._scored(list(self.candidates.values()))}
        return True

    def add(self, candidates: Iterable[Candidate]) -> None:
        """Of two records with one id, the later one stays."""
        for new in self._scored([c for c in candidates if c.document.id not in self.answered]):
            old = self.candidates.get(new.document.id)
            if old is None or old.arrived <= new.arrived:
                self.candidates[new.document.id] = new
        self._trim()

    def mark_answered(self, ids: Iterable[str]) -> None:
        for id in ids:
            self.answered[id] = None
            if candidate := self.candidates.pop(id, None):
                self._sketches.append(_sketch(candidate.document))

    def queue(self, limit: int, taken: Container[str] = ()) -> list[tuple[Candidate, Reason]]:
        """The ranking passes over documents that are `taken` by another reviewer, and those that
        nearly repeat an answered one or each other."""
        seen = list(self._sketches)

        def is_new(id: str) -> bool:
            if id in taken:
                return False
            sketch = _sketch(self.candidates[id].document)
            if any(_similarity(sketch, other) >= _NEAR_DUPLICATE for other in seen):
                return False
            seen.append(sketch)
            return True

        scores = {id: candidate.score for id, candidate in self.candidates.items()}
        sample = self._by_hash()[: self._sample_size]
        threshold, every = self._profile.threshold, self.random_every
        order = review_order(
            scores, threshold, limit, self._rng, self.seeking, sample, is_new, every
        )
        return [(self.candidates[id], reason) for id, reason in order]

    def _scored(self, candidates: list[Candidate]) -> list[Candidate]:
        if not (self._scorer and self._profile.scores):
            return [replace(candidate, score=None) for candidate in candidates]
        matrices = self._scorer.score_matrices([candidate.document for candidate in candidates])
        scores = chain.from_iterable(matrix.strengths[0].tolist() for matrix in matrices)
        return [replace(c, score=score) for c, score in zip(candidates, scores, strict=True)]

    def _by_hash(self) -> list[str]:
        return sorted(self.candidates, key=lambda id: blake2b(self._salt + id.encode()).digest())

    def _trim(self) -> None:
        """Take the best and the sample's next in turn, until a limit is reached."""
        threshold, seeking = self._profile.threshold, self.seeking
        ranks = {id: _rank(c.score or 0, threshold, seeking) for id, c in self.candidates.items()}
        documents, characters = self._limits
        kept: dict[str, Candidate] = {}
        pairs = zip(sorted(ranks, key=ranks.__getitem__), self._by_hash(), strict=True)
        for taken, pair in enumerate(pairs):
            if len(kept) == len(self.candidates):
                return
            if len(kept) >= documents or characters <= 0:
                # Half, so that it stays uniform as its documents are answered and leave.
                self.candidates, self._sample_size = kept, min(self._sample_size, taken // 2 + 1)
                return
            for id in (id for id in pair if id not in kept):
                kept[id] = self.candidates[id]
                characters -= len(kept[id].document.title) + len(kept[id].document.text)


def _sketch(document: Document) -> frozenset[int]:
    """The lowest hashes of its words (MinHash). Texts that differ only in numbers are alike."""
    found = {word for word in words(f"{document.title}\n{document.text}") if not word.isdecimal()}
    return frozenset(heapq.nsmallest(_SKETCH_SIZE, (crc32(word.encode()) for word in found)))


def _similarity(a: frozenset[int], b: frozenset[int]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if a or b else 1.0
