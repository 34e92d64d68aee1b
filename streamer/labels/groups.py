"""What groups add to a document's answers: a yes for one member is a no for the others."""

from collections.abc import Iterable

from streamer.labels.history import LabelHistory, standing_events
from streamer.values.answers import Answers
from streamer.values.group import Group


def answers_within(history: LabelHistory, groups: Iterable[Group]) -> Answers:
    """In each group the latest yes stands, or all those of one label that names several members.

    The labels themselves stay as they are, so removing a group brings back what it overruled.
    """
    answers = history.answers
    for group in groups:
        if not (members := [name for name in answers.yes if name in group]):
            continue
        standing = standing_events(history.events)
        events = {name: standing.get(name) or standing[None] for name in members}
        last = max(events.values(), key=lambda event: event.stamp)
        latest = {name: True for name, event in events.items() if event.stamp == last.stamp}
        given = dict.fromkeys(group.members or (), False) | latest
        answers = Answers.from_given(given, group.members is None, last.epoch).over(answers)
    return answers
