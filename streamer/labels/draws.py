"""Grades a document's recorded verdicts by the answers that stand, so an undone one leaves them."""

from collections.abc import Collection

from streamer.labels.examples import labelled_texts
from streamer.labels.history import LabelHistory
from streamer.values.answers import Answers
from streamer.values.draw import Draw, Graded
from streamer.values.group import Group


def graded_draws(history: LabelHistory, groups: Collection[Group]) -> list[Graded]:
    """Only people's answers count. A document is drawn at random at most once for a subject."""
    if not (history.draws or any(event.audit for event in history.events)):
        return []
    graded = []
    for number, text in enumerate(labelled_texts(history, groups)):
        tokens = (
            Draw.from_token(e.audit) for e in text.history.events if e.audit and not e.machine
        )
        # A later verdict may come from rules that had learned the first answer.
        items = [*filter(None, tokens)][::-1]
        draws = [*([] if number else history.draws), *items]
        first = {draw.subject: draw for draw in draws}
        for draw in first.values():
            if each := _grade(draw, text.of_people, groups):
                graded.append(each)
    return graded


def _grade(draw: Draw, answers: Answers, groups: Collection[Group]) -> Graded | None:
    kind, name = draw.subject
    if kind == "profile":
        belongs = answers.of(name)
    elif group := next((each for each in groups if each.name == name), None):
        belongs = _belongs(answers, group)
    else:
        return None
    verdict = belongs if draw.chosen is None else answers.of(draw.chosen)
    if verdict is None and (kind == "profile" or draw.chosen is not None or not answers):
        return None
    return Graded(draw, draw.chosen is not None and bool(verdict), belongs)


def _belongs(answers: Answers, group: Group) -> bool | None:
    if any(name in group for name in answers.yes):
        return True
    if group.members is None:
        return False if answers.complete else None
    return False if all(answers.of(name) is False for name in group.members) else None
