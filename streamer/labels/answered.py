"""Which answers a text gets when several documents hold it, and which texts are kept."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from streamer.labels.history import LabelHistory, standing_events
from streamer.values.answers import Answers

MAX_COPIES = 200
"""Of the documents that share a text, the answers of this many count, latest first."""


def recency(history: LabelHistory) -> str:
    """A string that sorts documents by their last label."""
    at, _, offset = history.events[-1][:3] if history.events else (0, 0, 0)
    return f"{at + 2**63:020}{offset:020}{history.id}"


def is_correction(history: LabelHistory) -> bool:
    """An answer for one profile, or a second label. A training file gives one full label each."""
    return len(history.events) > 1 or any(event.profile for event in history.events)


def latest_answers(copies: Sequence[tuple[LabelHistory, Answers]]) -> Answers:
    """For each profile, the latest answer among documents with the same text."""
    if len({answers for _, answers in copies}) <= 1:
        return max((each for _, each in copies), key=attrgetter("epoch"), default=Answers())
    timed = [(standing_events(history.events), history, answers) for history, answers in copies]
    given: dict[str, bool | None] = {}
    for name in {n for _, a in copies for n in a.yes | a.no | a.forgotten}:
        candidates = [
            ((standing.get(name) or standing.get(None) or history.events[-1]).stamp, answer)
            for standing, history, answers in timed
            if (answer := answers.of(name)) is not None
        ]
        given[name] = max(candidates)[1] if candidates else None
    epochs = [answers.epoch for _, answers in copies if answers.complete]
    return Answers.from_given(given, bool(epochs), max(epochs, default=0))


def with_authors(answers: Answers, histories: Sequence[LabelHistory]) -> Answers:
    """With who gave each answer last. A no that a group implies is by whoever gave the yes."""
    standing = (event for each in histories for event in standing_events(each.events).values())
    events = sorted(standing, key=attrgetter("stamp"), reverse=True)
    if not any(event.by for event in events):
        return answers

    def author(name: str) -> str | None:
        giving = (e for e in events if e.concerns(name) and e.answer(name) == answers.of(name))
        return next((e.by for e in chain(giving, (e for e in events if e.yes))), None)

    usual, named = author(""), sorted(answers.yes | answers.no | {e.profile or "" for e in events})
    others = ((name, by) for name in named if (by := author(name)) != usual)
    return replace(answers, authors=(("", usual), *others))
