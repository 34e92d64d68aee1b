"""How well a group chooses: top-1 accuracy, coverage against precision, and confusions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamer.rules import choice
from streamer.scoring.choices import Chooser
from streamer.values.answers import Answers

_STEPS = 1000
_CALIBRATION_BINS = 10
_THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_CONFUSIONS = 10


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    """The share of documents that get a choice at a threshold, and the share of those right."""

    threshold: float
    coverage: float
    precision: float


@dataclass(frozen=True, slots=True)
class Confusion:
    answer: str
    best: str
    documents: int


@dataclass(frozen=True, slots=True)
class GroupReport:
    name: str
    documents: int
    """Those with a yes for a member, or a no for all of them."""
    top1_accuracy: float
    """Of those with a yes, the share on which a right member scores best."""
    calibration_error: float
    """The mean gap between probability and accuracy, over ten bins of probability."""
    current: OperatingPoint
    curve: list[OperatingPoint]
    outside: int
    """The documents that belong to no member."""
    outside_unsure: int
    confusions: list[Confusion]


class GroupCounts:
    """Counts one group's choices, in memory that does not grow with the documents."""

    def __init__(self, chooser: Chooser) -> None:
        self.chooser = chooser
        self._members = frozenset(chooser.names)
        # By step of probability: documents, those whose best member is right, and their sum.
        self._steps = np.zeros((3, _STEPS + 1))
        self._counts: Counter[str] = Counter()
        self._confusions: Counter[tuple[str, str]] = Counter()

    def add(
        self, scores: choice.Floats, matched: NDArray[np.bool_], answers: Sequence[Answers]
    ) -> None:
        names, choices = self.chooser.names, self.chooser.choose(scores, matched, {})
        columns = zip(answers, *(each.tolist() for each in choices), strict=True)
        for answer, index, probability, sure, _ in columns:
            wanted = answer.yes & self._members
            if not wanted and any(answer.of(name) is None for name in self._members):
                continue
            right = bool(names) and names[index] in wanted
            self._steps[:, int(probability * _STEPS + 1e-9)] += 1, right, probability
            self._counts.update(sure=sure, sure_right=sure and right)
            if not wanted:
                self._counts.update(outside=1, outside_unsure=not sure)
            elif names and not right:
                self._confusions[min(wanted), names[index]] += 1

    def report(self) -> GroupReport:
        counts = self._counts
        documents, right, probabilities = self._steps
        total = int(documents.sum())

        def point(threshold: float, taken: float, hits: float) -> OperatingPoint:
            return OperatingPoint(
                threshold, float(taken / max(total, 1)), float(hits / max(taken, 1))
            )

        starts = [round(threshold * _STEPS) for threshold in _THRESHOLDS]
        gaps = np.add.reduceat(probabilities - right, range(0, _STEPS, _STEPS // _CALIBRATION_BINS))
        return GroupReport(
            name=self.chooser.group.name,
            documents=total,
            top1_accuracy=float(right.sum() / max(total - counts["outside"], 1)),
            calibration_error=float(np.abs(gaps).sum() / max(total, 1)),
            current=point(
                choice.threshold(self.chooser.group), counts["sure"], counts["sure_right"]
            ),
            curve=[point(at / _STEPS, documents[at:].sum(), right[at:].sum()) for at in starts],
            outside=int(counts["outside"]),
            outside_unsure=int(counts["outside_unsure"]),
            confusions=[
                Confusion(*pair, n) for pair, n in self._confusions.most_common(_CONFUSIONS)
            ],
        )
