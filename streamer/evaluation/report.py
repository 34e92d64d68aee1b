"""Precision, recall, F1 and break-even, counted in memory that does not grow with the file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress, islice
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamer.errors import BadInput
from streamer.evaluation.choices import GroupCounts, GroupReport
from streamer.evaluation.comparison import Comparison
from streamer.scoring.answered import AnsweredTexts
from streamer.scoring.compiled_model import DECIMALS
from streamer.scoring.scorer import Scorer
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.estimate import wilson

SCHEMA = 1
HISTOGRAM_BINS = 50

_STEPS = 10**DECIMALS
_BATCH = 64

Counts = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Quality:
    """The figures of one profile, or an average. A ratio with no denominator is 0."""

    name: str
    support: int
    """The documents whose answer is yes."""
    true_positives: int
    false_positives: int
    false_negatives: int
    precision: float
    recall: float
    f1: float
    break_even: float
    """Precision and recall at the threshold that makes them equal."""


@dataclass(frozen=True, slots=True)
class Curve:
    """Precision and recall as the threshold falls."""

    precision: NDArray[np.float64]
    recall: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Report:
    """Averages, curves and histograms cover the profiles that have a positive."""

    documents: int
    profiles: list[Quality]
    """Most support first."""
    micro: Quality
    macro: Quality
    without_profile: dict[str, int]
    """Labels in the file that have no profile, or a retired one, and their numbers of documents."""
    curve: Curve
    """Of all the profiles together, at one common threshold."""
    curves: dict[str, Curve]
    positives: Counts
    negatives: Counts
    """With `positives`: histograms of the scores, in equal bins."""
    groups: list[GroupReport]
    learned: int
    """The documents whose text was learned. The figures are theirs only if `in_sample`."""
    in_sample: bool
    baseline: dict[str, Any] | None

    def failed_gates(self, least: Mapping[str, float | None]) -> list[str]:
        """A sentence for each measure that is under its least value, and for a better baseline."""
        failed = [
            f"The {name.replace('f1', 'F1')} of {value:.4f} is under {wanted:g}."
            for name, wanted in least.items()
            if wanted is not None and not (value := getattr(self.micro, name)) >= wanted
        ]
        if (both := self.baseline) and both["f1"] < both["baseline_f1"]:
            failed.append("F1 has fallen from {baseline_f1:.4f} to {f1:.4f}.".format_map(both))
        return failed

    def to_json(self) -> dict[str, Any]:
        hits = self.micro.true_positives
        trials = {"precision": hits + self.micro.false_positives, "recall": self.micro.support}
        quality = {name: None if self.in_sample else wilson(hits, n) for name, n in trials.items()}
        return {
            "schema": SCHEMA,
            "documents": self.documents,
            "learned": self.learned,
            "in_sample": self.in_sample,
            "quality": {name: each and asdict(each) for name, each in quality.items()},
            "micro": asdict(self.micro),
            "macro": asdict(self.macro),
            "profiles": list(map(asdict, self.profiles)),
            "without_profile": self.without_profile,
            **({"groups": list(map(asdict, self.groups))} if self.groups else {}),
            **({"baseline": self.baseline} if self.baseline else {}),
        }


def evaluate(
    scorer: Scorer, labelled: Iterable[tuple[Document, Answers]], baseline: Scorer | None = None
) -> Report:
    """A profile is measured on the documents with an answer for it. A warming one has no hits.

    Texts that either model has learned are left out, unless the others hold no positive.
    """
    answered = [each.answered for each in (scorer, baseline) if each]
    # With the answers, every learned text would count as right.
    scorer, baseline = (
        scorer.with_answers(AnsweredTexts()),
        baseline and baseline.with_answers(AnsweredTexts()),
    )
    unseen, learned = _Counts(scorer, baseline), _Counts(scorer, baseline)
    remaining = iter(labelled)
    while batch := list(islice(remaining, _BATCH)):
        known = [any(each.get(d) is not None for each in answered) for d, _ in batch]
        unseen.add([pair for pair, is_known in zip(batch, known, strict=True) if not is_known])
        learned.add(list(compress(batch, known)))
    counts = learned if learned.documents and not unseen.matches[:, 1].any() else unseen

    qualities = [
        _quality(name, counts.matches[row], counts.strengths[row])
        for row, name in enumerate(counts.names)
    ]
    rows = [row for row, quality in enumerate(qualities) if quality.support]
    if not rows:
        raise BadInput("nothing_to_evaluate", _why_nothing(counts))
    pooled = counts.strengths.sum(axis=0, where=np.array([[[t.support > 0]] for t in qualities]))
    micro = _quality("micro", counts.matches[rows].sum(axis=0), pooled)
    measures = ("precision", "recall", "f1", "break_even")
    means: dict[str, Any] = {
        measure: fmean(getattr(qualities[row], measure) for row in rows) for measure in measures
    }
    negatives, positives = counts.scores[rows].sum(axis=0)
    return Report(
        documents=counts.documents,
        profiles=sorted(qualities, key=lambda quality: (-quality.support, quality.name)),
        micro=micro,
        macro=replace(micro, name="macro", **means),
        without_profile=dict(counts.unknown.most_common()),
        curve=_curve(pooled),
        curves={counts.names[row]: _curve(counts.strengths[row]) for row in rows},
        positives=positives,
        negatives=negatives,
        groups=[group.report() for group in counts.groups],
        learned=learned.documents,
        in_sample=counts is learned,
        baseline=counts.comparison.to_json() if counts.comparison else None,
    )


class _Counts:
    """Arrays of counts, indexed by profile, answer (no, yes), and match, strength or score bin."""

    def __init__(self, scorer: Scorer, baseline: Scorer | None) -> None:
        self._scorer = scorer
        self.comparison = Comparison(baseline, scorer) if baseline else None
        warming = [p for p in scorer.profiles if not (p.scores or p.controls.retired)]
        self.names = [profile.name for profile in (*scorer.scoring, *warming)]
        self._rows = {name: row for row, name in enumerate(self.names)}
        self.groups = list(map(GroupCounts, scorer.choosers))
        self.documents = 0
        self.unknown: Counter[str] = Counter()
        self.matches, self.strengths, self.scores = (
            np.zeros((len(self.names), 2, bins), np.int64)
            for bins in (2, _STEPS + 1, HISTOGRAM_BINS)
        )

    def add(self, batch: Sequence[tuple[Document, Answers]]) -> None:
        if not batch:
            return
        if self.comparison:
            self.comparison.add(batch)
        answers = np.stack([self._column(answer) for _, answer in batch], axis=1)
        self.documents += len(batch)
        self.unknown.update(name for _, a in batch for name in a.yes if name not in self._rows)

        matched, strengths, scores = np.zeros((3, *answers.shape))
        done = 0
        for matrix in self._scorer.score_matrices([document for document, _ in batch]):
            height, width = matrix.scores.shape
            part = np.s_[:height, done : done + width]
            matched[part], strengths[part] = matrix.matched, matrix.strengths
            scores[part] = matrix.scores
            done += width

        for group in self.groups:
            group.add(scores, matched > 0, [answer for _, answer in batch])
        known = answers >= 0
        score_steps = (scores * _STEPS).round()
        for counts, bins in (
            (self.matches, matched),
            (self.strengths, (strengths * _STEPS).round()),
            (self.scores, np.minimum(score_steps * HISTOGRAM_BINS // _STEPS, HISTOGRAM_BINS - 1)),
        ):
            np.add.at(counts, (known.nonzero()[0], answers[known], bins[known].astype(int)), 1)

    def _column(self, answers: Answers) -> NDArray[np.int8]:
        """Each profile's answer: 1 for yes, 0 for no, and -1 for none."""
        column = np.full(len(self.names), 0 if answers.complete else -1, np.int8)
        for name in (answers.yes | answers.no | answers.forgotten) & self._rows.keys():
            answer = answers.of(name)
            column[self._rows[name]] = -1 if answer is None else answer
        return column


def _why_nothing(counts: _Counts) -> str:
    if not counts.names:
        return "There are no profiles to evaluate. Learn some first."
    if not counts.unknown:
        return "No document is labelled with a yes, so there is nothing to evaluate."
    names = ", ".join(repr(name) for name, _ in counts.unknown.most_common(5))
    return f"None of the labels has a profile. The most common are {names}."


def _quality(name: str, matches: Counts, strengths: Counts) -> Quality:
    (_, fp), (fn, tp) = matches.tolist()
    support = tp + fn
    # Precision = recall where matches = positives. Tied scores at that point are interpolated.
    matched, hits = _ranking(strengths)
    hits_at_break_even = float(np.interp(support, np.append(0, matched), np.append(0, hits)))
    return Quality(
        name,
        support,
        true_positives=tp,
        false_positives=fp,
        false_negatives=fn,
        precision=tp / max(tp + fp, 1),
        recall=tp / max(support, 1),
        f1=2 * tp / max(2 * tp + fp + fn, 1),
        break_even=hits_at_break_even / max(support, 1),
    )


def _ranking(strengths: Counts) -> tuple[Counts, Counts]:
    """As the threshold falls: how many documents match, and how many are positives.

    No threshold reaches those of strength 0, such as those on which no `hybrid` rule fires.
    """
    negatives, positives = strengths[:, :0:-1]
    occupied = negatives + positives > 0
    return (negatives + positives).cumsum()[occupied], positives.cumsum()[occupied]


def _curve(strengths: Counts) -> Curve:
    matched, hits = _ranking(strengths)
    return Curve(hits / matched, hits / strengths[1].sum())
