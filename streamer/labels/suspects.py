"""The labels that held-out scores contradict, for a person to settle."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from streamer.labels.history import LabelHistory, standing_events
from streamer.values.answers import Answers


class Suspect(NamedTuple):
    profile: str
    answer: bool
    score: float
    """By rules that were learned without this document."""

    @property
    def doubt(self) -> float:
        return abs(self.answer - self.score)


class Suspects:
    """Keeps each document's most doubtful yes and its most doubtful no."""

    def __init__(self, answers_of: Callable[[str], Answers]) -> None:
        self._answers_of = answers_of
        self._worst: dict[str, dict[bool, Suspect]] = {}

    def add(self, profile: str, ids: Sequence[str], scores: Iterable[float]) -> None:
        for id, score in zip(ids, scores, strict=True):
            if (answer := self._answers_of(id).of(profile)) is not None:
                worst, new = self._worst.setdefault(id, {}), Suspect(profile, answer, score)
                if answer not in worst or new.doubt > worst[answer].doubt:
                    worst[answer] = new

    def ranked(self) -> Iterator[tuple[str, Suspect]]:
        """By the mean of those two doubts: a wrong label's yes scores low while another profile
        scores high, and a text that is only hard scores low for all."""
        doubts = {
            id: sum(each.doubt for each in worst.values()) / len(worst)
            for id, worst in self._worst.items()
        }
        for id in sorted(doubts, key=lambda id: (-doubts[id], id)):
            if (suspect := max(self._worst[id].values(), key=lambda each: each.doubt)).doubt > 0.5:
                yield id, suspect


def is_settled(history: LabelHistory, profile: str) -> bool:
    """Whether a person has taken a second look. Learning one file twice is none."""
    standing = standing_events(history.events)
    last = standing.get(profile) or standing.get(None)
    if last is None or last.machine:
        return False
    earlier = (e for e in history.events if e is not last and e.concerns(profile))
    return any(
        last.by or (e.by, e.machine, e.profile) != (None, False, last.profile) for e in earlier
    )
