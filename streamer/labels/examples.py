"""What a document's labels teach: one example for each text that they were given for."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from streamer.labels.groups import answers_within
from streamer.labels.history import LabelHistory
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.group import Group


class LabelledText(NamedTuple):
    document: Document
    """An earlier text of an id has an id of its own here."""
    history: LabelHistory
    """The labels that were given for this text."""
    answers: Answers
    of_people: Answers
    """The same without machines' labels. Only these overrule scores, or count in a figure."""


def labelled_texts(history: LabelHistory, groups: Collection[Group]) -> list[LabelledText]:
    """Those that have any answer, the latest first."""
    texts = []
    for number, part in enumerate(history.by_text()):
        if (document := part.document) and (answers := answers_within(part, groups)):
            people = part.of_people()
            of_people = answers if people is part else answers_within(people, groups)
            if number:
                document = replace(document, id=f"{history.id} (earlier text {number})")
            texts.append(LabelledText(document, part, answers, of_people))
    return texts
