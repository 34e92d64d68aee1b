"""Choosing labels by profile, author, time and words, to list them or to retract them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from streamer.labels.groups import answers_within
from streamer.labels.history import LabelEvent, LabelHistory, standing_events
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.group import Group
from streamer.values.times import format_time

Cause = Literal["label", "group", "text"]
"""What overrules an answer: another label of the document, a group, or one with the same text."""


@dataclass(frozen=True, slots=True)
class LabelFilter:
    """The labels that meet every condition that is given. Times are in microseconds."""

    profile: str | None = None
    """Of a label with `labels`, this selects only its answer for that profile."""
    by: str | None = None
    since: int | None = None
    until: int | None = None
    """The first moment after the range."""
    epoch: int = 0
    """With `profile`: its epoch. An earlier label with `labels` holds no answer for it."""

    def selects(self, event: LabelEvent) -> bool:
        return (
            not event.forgets_document
            and self.by in (None, event.by)
            and (self.since is None or event.at >= self.since)
            and (self.until is None or event.at < self.until)
            and (self.profile is None or event.concerns(self.profile))
            and (event.epoch >= self.epoch or event.labels is None or self.profile in event.labels)
        )

    def retract(self, event: LabelEvent) -> LabelEvent | None:
        """What is left of the event once the selected labels are withdrawn."""
        if not self.selects(event):
            return event
        if self.profile is None or event.labels is None:
            return None
        return event._replace(
            labels=tuple(name for name in event.labels if name != self.profile),
            except_for=tuple(sorted((*event.except_for, self.profile))),
        )


def label_messages(
    history: LabelHistory, wanted: LabelFilter, overruled: bool = False
) -> Iterator[dict[str, Any]]:
    """The selected labels as label messages, oldest first, each with whether it `stands`.

    Sent again in this order, those that stand give the same answers.
    """
    standing = standing_events(history.events)
    answers: list[dict[str, Any]]
    deciding = standing.get(wanted.profile) or standing.get(None)
    for event, labelled in zip(history.events, history.texts_by_event(), strict=True):
        if wanted.profile is not None:
            answers = [{"profile": wanted.profile, "match": event.answer(wanted.profile)}]
            stands = event is deciding
        elif event.profile is not None:
            answers = [{"profile": event.profile, "match": event.match}]
            stands = standing.get(event.profile) is event
        else:
            answers = [{"labels": list(event.labels or ())}]
            stands = standing[None] is event
            # A message cannot leave a profile out, so what stands for those follows it.
            answers += (
                {"profile": name, "match": history.answers.of(name)}
                for name in event.except_for
                if stands and standing.get(name, event).stamp <= event.stamp
            )
        if labelled and wanted.selects(event) and (stands or overruled):
            origin = {"by": event.by, "at": format_time(event.at), "stands": stands}
            origin |= {"machine": True} if event.machine else {}
            origin |= {"audit": event.audit} if event.audit else {}
            yield from ({**labelled.to_json(), **answer, **origin} for answer in answers)


def with_overruled(
    messages: list[dict[str, Any]],
    history: LabelHistory,
    groups: Collection[Group],
    published: Callable[[Document], Answers],
) -> Iterator[dict[str, Any]]:
    """Each message that stands, but whose answer for some profile is not in force, gains
    `overruled`: the cause, by profile. `published` gives a text's answers in force."""
    parts = [(part.document, part) for part in history.by_text() if part.document]
    by_wording = {(each.title.strip(), each.text.strip()): (each, part) for each, part in parts}
    undone = {(format_time(e.at), e.by): e.except_for for e in history.events if e.except_for}
    for message in messages:
        causes: dict[str, Cause] = {}
        found = by_wording.get((message["title"].strip(), message["text"].strip()))
        if message["stands"] and found:
            document, part = found
            steps: dict[Cause, Answers] = {
                "label": part.answers,
                "group": answers_within(part, groups),
                "text": published(document),
            }
            said = _said(message, steps.values(), undone.get((message["at"], message["by"]), ()))
            for name, answer in said.items():
                contrary = [
                    cause for cause, each in steps.items() if each.of(name) not in (None, answer)
                ]
                if contrary and steps["text"].of(name) != answer:
                    causes[name] = contrary[0]
        yield message | {"overruled": causes} if causes else message


def _said(
    message: dict[str, Any], others: Iterable[Answers], undone: Collection[str]
) -> dict[str, bool]:
    """The message's answer for each profile on which the others could disagree with it."""
    if "labels" not in message:
        return {} if message["match"] is None else {message["profile"]: message["match"]}
    names = {*message["labels"], *(name for each in others for name in each.yes)}
    return {name: name in message["labels"] for name in sorted(names) if name not in undone}
