"""Two models on the same labelled documents: which did better, and where they differ."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from streamer.scoring.scorer import Scorer
from streamer.values.answers import Answers
from streamer.values.document import Document


class Comparison:
    """It covers the profiles of either model, so one that was dropped misses its positives."""

    def __init__(self, baseline: Scorer, current: Scorer) -> None:
        self._scorers = baseline, current
        self._names = {
            p.name for each in self._scorers for p in each.profiles if not p.controls.retired
        }
        self._outcomes = Counter[tuple[bool, bool]](), Counter[tuple[bool, bool]]()
        self._changed: list[dict[str, Any]] = []

    def add(self, batch: Sequence[tuple[Document, Answers]]) -> None:
        documents = [document for document, _ in batch]
        scores = (scorer.score(documents) for scorer in self._scorers)
        for (document, answers), old, new in zip(batch, *scores, strict=True):
            before, after = set(old["labels"]), set(new["labels"])
            for name in sorted(before | after | (answers.yes & self._names)):
                if (answer := answers.of(name)) is None:
                    continue
                for outcomes, matched in zip(self._outcomes, (before, after), strict=True):
                    outcomes[name in matched, answer] += 1
                if (name in before) != (name in after):
                    change = {"match": name in after, "right": (name in after) == answer}
                    self._changed.append({"id": document.id, "profile": name, **change})

    def to_json(self) -> dict[str, Any]:
        """The changes that went wrong come first."""
        before, after = map(_f1, self._outcomes)
        changed = sorted(self._changed, key=lambda change: change["right"])
        return {"baseline_f1": before, "f1": after, "changed": changed}


def _f1(outcomes: Counter[tuple[bool, bool]]) -> float:
    hits = 2 * outcomes[True, True]
    return hits / max(hits + outcomes[True, False] + outcomes[False, True], 1)
