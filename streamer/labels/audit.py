"""Audits: documents drawn by strata of score, so that a few answers measure even a rare topic."""

import random
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from streamer.errors import BadInput
from streamer.labels.review import Candidate
from streamer.scoring.answered import AnsweredTexts
from streamer.scoring.scorer import Scorer
from streamer.values.answers import Answers
from streamer.values.draw import STRATA, Basis, Draw, Stratum, Subject
from streamer.values.label import source_to_json

_PLAN: dict[Stratum, tuple[int, int]] = {"match": (39, 2), "near": (4, 2), "far": (2, 1)}
"""A stratum's part of the first 45 draws, and of each 5 after those.

39 answers are the fewest whose 95% interval is within 0.15 at any precision.
"""
_NEAR_PER_MATCH = 2
_LEAST_NEAR_SHARE = 0.02
_KEPT = 2000
"""Of each sample."""


class _Entry(NamedTuple):
    key: float
    """Random. Those with the lowest are kept, which is a uniform sample."""
    candidate: Candidate
    chosen: str | None


class AuditSample:
    """Uniform samples of the matches and of the others, among any number of documents."""

    def __init__(
        self,
        scorer: Scorer,
        subject: Subject,
        basis: Basis,
        max_characters: int,
        rng: random.Random,
    ) -> None:
        profiles = {profile.name: profile for profile in scorer.profiles}
        self._subject, self._basis = subject, basis
        self._chooser = next(
            (c for c in scorer.choosers if ("group", c.group.name) == subject), None
        )
        if not self._chooser and not (profile := profiles[subject.name]).scores:
            detail = f"{profile.name} is {profile.status}, so there is nothing to audit."
            raise BadInput("not_scoring", f"{detail} {profile.warming}".strip())
        self._answered, scorer = scorer.answered, scorer.with_answers(AnsweredTexts())
        self._scorer = scorer if self._chooser else scorer.with_profiles([profiles[subject.name]])
        self._names = self._chooser.names if self._chooser else [subject.name]
        self._max_characters, self._rng = max_characters, rng
        # Close ones may be rare, so beside being among the others they have a sample of their own.
        self._kept: dict[str, list[_Entry]] = {"match": [], "other": [], "close": []}
        self._seen: Counter[str] = Counter()

    @property
    def matches(self) -> int:
        """How many there are to draw."""
        return len(self._kept["match"])

    def add(self, candidates: Sequence[Candidate]) -> None:
        """A learned text is not drawn, since the rules were fitted to it. It still counts in its
        stratum's share, or each answer would make the matches seem rarer."""
        verdicts = self._verdicts(candidates)
        for candidate, (score, is_close, chosen) in zip(candidates, verdicts, strict=True):
            # For a group, a document is close if a member matches, though it is unsure.
            samples = ["match"] if chosen is not None else ["other", *["close"] * is_close]
            self._seen.update(samples)
            if not ((known := self._answered.get(candidate.document)) and self._answers(known)):
                entry = _Entry(self._rng.random(), replace(candidate, score=score), chosen)
                for sample in samples:
                    self._kept[sample].append(entry)
        for entries in self._kept.values():
            entries.sort(key=lambda entry: entry.key)
            room = self._max_characters // len(self._kept)
            for count, entry in enumerate(entries, 1):
                room -= len(entry.candidate.document.text)
                if count == _KEPT or room < 0:
                    del entries[count:]
                    break

    def draw(
        self,
        limit: int,
        audited: Mapping[Stratum, int],
        look_up: Callable[[list[str]], Mapping[str, Mapping[str, Any]]],
    ) -> list[tuple[Candidate, Draw]]:
        """The next documents to answer, after `audited` answers in each stratum.

        `look_up` gives anyone's answers by id, since the rules were fitted to a machine's too.
        """
        ids = list({entry.candidate.document.id for kept in self._kept.values() for entry in kept})
        learned = {
            id for id, each in look_up(ids).items() if self._answers(Answers.from_json(each))
        }
        (strata, shares), now = self._strata(learned), time.time_ns() // 1000
        counts = Counter(audited)
        plan = _PLAN if strata["match"] else _PLAN | {"near": _PLAN["match"]}
        drawn: dict[str, tuple[Candidate, Draw]] = {}
        while len(drawn) < limit and any(strata.values()):
            stratum = min((s for s in STRATA if strata[s]), key=lambda s: _turn(plan[s], counts[s]))
            _, candidate, chosen = strata[stratum].pop()
            counts[stratum] += 1
            draw = Draw(
                self._subject, self._basis, now, chosen, "strata", stratum == "near", shares
            )
            drawn.setdefault(candidate.document.id, (candidate, draw))
        # The order must not give the verdict away.
        return self._rng.sample(list(drawn.values()), len(drawn))

    def _answers(self, answers: Answers) -> bool:
        return any(answers.of(name) is not None for name in self._names)

    def _strata(
        self, labelled: Collection[str]
    ) -> tuple[dict[Stratum, list[_Entry]], tuple[float, float, float]]:
        """Each stratum's documents in random order, and its share of the feed."""
        matches, others, close = (
            [entry for entry in kept if entry.candidate.document.id not in labelled]
            for kept in self._kept.values()
        )
        total = max(self._seen["match"] + self._seen["other"], 1)
        matching = self._seen["match"] / total
        if self._chooser:
            # If the group chooses nothing yet, `near` is the surer half of what its members match.
            ranked, share = close, self._seen["close"] / total
            count = len(close) // (1 if matches else 2)
        else:
            ranked, share = others, 1 - matching
            wanted = max(_NEAR_PER_MATCH * matching, _LEAST_NEAR_SHARE)
            count = min(round(len(others) * wanted / (share or 1)), len(others) // 2)
        near = sorted(ranked, key=lambda entry: -(entry.candidate.score or 0))[:count]
        near_share, near_keys = share * count / max(len(ranked), 1), {entry.key for entry in near}
        shares = round(matching, 6), round(near_share, 6), round(abs(1 - matching - near_share), 6)
        parts = matches, near, [entry for entry in others if entry.key not in near_keys]
        shuffled = (self._rng.sample(part, len(part)) for part in parts)
        return dict(zip(STRATA, shuffled, strict=True)), shares

    def _verdicts(
        self, candidates: Sequence[Candidate]
    ) -> Iterator[tuple[float, bool, str | None]]:
        for matrix in self._scorer.score_matrices([each.document for each in candidates]):
            if self._chooser:
                choices = self._chooser.choose(matrix.scores, matrix.matched, {})
                for best, probability, sure, supported in zip(
                    *(c.tolist() for c in choices), strict=True
                ):
                    yield probability, supported, self._names[best] if sure else None
            else:
                for strength, match in zip(
                    matrix.strengths[0].tolist(), matrix.matched[0], strict=True
                ):
                    yield strength, False, self._subject.name if match else None


def _turn(plan: tuple[int, int], count: int) -> float:
    """When a stratum that has this many draws is due for another. The first 45 take until 1."""
    first, later = plan
    return (count + 0.5) / first if count < first else 1 + (count - first + 0.5) / later


def review_item(candidate: Candidate, reason: str, draw: Draw | None) -> dict[str, Any]:
    """As `GET /v1/review` gives it."""
    return {
        "document": candidate.document.to_json(),
        "reason": reason,
        "source": candidate.source and source_to_json(candidate.source),
        "sampled": reason == "random",
        "audit": draw.to_token() if draw else None,
    }
