"""One document's labels, and the answers that stand after them in whatever order they came."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.draw import Basis, Draw, Subject
from streamer.values.label import Label
from streamer.values.records import Record

SUPERSEDED_KEPT = 20
"""Overruled labels kept of each document, so that a retraction can bring them back."""
AUTHORS_KEPT = 100
"""Beyond those, the latest label of each of this many authors is kept, though overruled."""

_stamp = attrgetter("stamp")


class LabelEvent(NamedTuple):
    """A label, without its text. Events sort by `stamp`, and the last one wins.

    It is stored as a list, so a new field goes last and has a default.
    """

    at: int
    partition: int
    offset: int
    labels: tuple[str, ...] | None
    profile: str | None
    match: bool | None
    by: str | None
    text: str | None = None
    """The digest of the text that was labelled, where the label brought one."""
    except_for: tuple[str, ...] = ()
    """With `labels`: the profiles for which this label has been retracted."""
    sampled: bool = False
    machine: bool = False
    audit: str | None = None
    epoch: int = 0
    """Profiles with a higher epoch were created after it came."""

    @classmethod
    def of(cls, label: Label, record: Record, seconds: float) -> "LabelEvent":
        """`seconds` is the present time."""
        # A label cannot be newer than its record, or no later label could overrule it.
        now = int(seconds * 1e6)
        sent = min(record.timestamp * 1000, now)
        at = sent if label.at is None else min(label.at, sent if sent > 0 else now)
        labels = None if label.labels is None else tuple(sorted(set(label.labels)))
        answer = labels, label.profile, label.match
        return cls(
            at,
            record.partition,
            record.offset,
            *answer,
            label.by,
            sampled=label.sampled,
            machine=label.machine,
            audit=label.audit,
        )

    @classmethod
    def from_json(cls, fields: list[Any]) -> "LabelEvent":
        values: list[Any] = [tuple(each) if isinstance(each, list) else each for each in fields]
        return cls(*values)

    @property
    def stamp(self) -> tuple[bool, int, int, int]:
        """Machines' labels sort before all people's, so that they never overrule one."""
        return not self.machine, self.at, self.partition, self.offset

    @property
    def yes(self) -> tuple[str, ...]:
        return (self.profile,) if self.profile is not None and self.match else self.labels or ()

    @property
    def forgets(self) -> bool:
        return self.labels is None and self.match is None

    @property
    def forgets_document(self) -> bool:
        return self.labels is None and self.profile is None

    def concerns(self, profile: str) -> bool:
        """Whether it gives, or forgets, an answer for the profile."""
        return profile == self.profile or (self.profile is None and profile not in self.except_for)

    def answer(self, profile: str) -> bool | None:
        """Its answer for a profile that it concerns."""
        return self.match if self.labels is None else profile in self.labels


@dataclass(frozen=True, slots=True)
class LabelHistory:
    id: str
    events: tuple[LabelEvent, ...] = ()
    texts: Mapping[str, Document] = field(default_factory=dict)
    """The document behind each event's digest."""
    draws: tuple[Draw, ...] = ()
    """The verdicts that were published before it was answered."""

    @property
    def document(self) -> Document | None:
        """The text that was labelled last."""
        return next((self.texts[e.text] for e in reversed(self.events) if e.text), None)

    @property
    def answers(self) -> Answers:
        return fold(self.events)

    def texts_by_event(self) -> list[Document | None]:
        """The text that each event was given for. A label by id has that of the one before it."""
        text = next((self.texts[e.text] for e in self.events if e.text), None)
        return [text := self.texts[e.text] if e.text else text for e in self.events]

    def by_text(self) -> list["LabelHistory"]:
        """One history for each text that the id has had, the latest first.

        An answer belongs to the text that it was given for. An earlier text keeps those answers
        that no later label of the id has overruled.
        """
        if len(self.texts) < 2:
            return [self]
        wordings = [
            text and (text.title.strip(), text.text.strip()) for text in self.texts_by_event()
        ]
        standing = set(standing_events(self.events).values())
        parts = []
        for wording in dict.fromkeys(reversed(wordings)):
            own = [e for e, its in zip(self.events, wordings, strict=True) if its == wording]
            kept = {e for e in own if wording == wordings[-1] or e in standing}
            events = [e for e in self.events if e in kept or e.forgets]
            whole = replace(self, events=tuple(own))
            parts.append(whole._with_events(events, self.texts))
        return [part for part in parts if part.document] or [self]

    def of_people(self) -> "LabelHistory":
        has_machine = self.events and self.events[0].machine
        return self.without(attrgetter("machine")) if has_machine else self

    @property
    def is_forgotten(self) -> bool:
        return any(event.forgets_document for event in self.events)

    def was_forgotten_after(self, event: LabelEvent) -> bool:
        return any(e.forgets_document and e.stamp > event.stamp for e in self.events[:1])

    def add(self, event: LabelEvent, document: Document | None) -> "LabelHistory":
        texts = self.texts
        if document and not event.forgets:
            content = orjson.dumps(_document_to_json(document))
            digest = hashlib.blake2b(content, digest_size=8).hexdigest()
            event = event._replace(text=digest)
            texts = {**texts, digest: replace(document, id=self.id)}
        # Of equal messages with the same `at`, the last is enough.
        distinct = {
            e._replace(partition=0, offset=0, epoch=0): e
            for e in sorted((*self.events, event), key=_stamp)
        }
        return self._with_events(_prune(sorted(distinct.values(), key=_stamp)), texts)

    def without(self, retracted: Callable[[LabelEvent], bool]) -> "LabelHistory":
        """As if those labels had never come."""
        return self.rewritten(lambda event: None if retracted(event) else event)

    def rewritten(self, rewrite: Callable[[LabelEvent], LabelEvent | None]) -> "LabelHistory":
        """With each event replaced in turn, or dropped. A forgotten document stays forgotten."""
        events = (event if event.forgets_document else rewrite(event) for event in self.events)
        return self._with_events(sorted(filter(None, events), key=_stamp), self.texts)

    def to_json(self) -> dict[str, Any]:
        return {
            "marks": [tuple(event) for event in self.events],
            "texts": {digest: _document_to_json(each) for digest, each in self.texts.items()},
            **({"draws": [draw.to_json() for draw in self.draws]} if self.draws else {}),
        }

    @classmethod
    def from_json(cls, id: str, fields: Mapping[str, Any]) -> "LabelHistory":
        events = tuple(map(LabelEvent.from_json, fields["marks"]))
        texts = {digest: _document_from_json(id, *each) for digest, each in fields["texts"].items()}
        draws = [Draw.from_json(each) for each in fields.get("draws", ()) if each[4] != "picked"]
        for name, (at, matched) in fields.get("sampled", {}).items():  # As 0.2.0 stored them.
            draws.append(
                Draw(Subject("profile", name), Basis(), at, name if matched else None, "uniform")
            )
        return cls(id, events, texts, tuple(draws))

    def _with_events(
        self, events: list[LabelEvent], texts: Mapping[str, Document]
    ) -> "LabelHistory":
        answering = [n for n, event in enumerate(events) if not event.forgets]
        if answering and not any(event.text for event in events):
            # These labels named the document by id, and relied on the text of one that has gone.
            text = next((event.text for event in reversed(self.events) if event.text), None)
            events[answering[-1]] = events[answering[-1]]._replace(text=text)
        used = {event.text: texts[event.text] for event in events if event.text}
        return replace(self, events=tuple(events), texts=used)


def fold(events: Iterable[LabelEvent]) -> Answers:
    """The answers that stand after events that are in order."""
    complete, epoch = False, 0
    given: dict[str, bool | None] = {}
    for event in events:
        if event.profile is None:
            kept = {n: given.get(n, False if complete else None) for n in event.except_for}
            complete, epoch = event.labels is not None, event.epoch
            given = dict.fromkeys(event.labels or (), True) | kept
        else:
            given[event.profile] = event.match
    return Answers.from_given(given, complete, epoch)


def standing_events(events: Iterable[LabelEvent]) -> dict[str | None, LabelEvent]:
    """The event that decides each named profile. Under None, the one that decides all others."""
    standing: dict[str | None, LabelEvent] = {}
    for event in events:
        if event.profile is None:
            earlier = ((n, standing.get(n) or standing.get(None)) for n in event.except_for)
            standing = {name: e for name, e in earlier if e and e.concerns(name)}
        standing[event.profile] = event
    return standing


def _prune(events: list[LabelEvent]) -> list[LabelEvent]:
    """Drop all before the last forgetting, and the oldest of the overruled events.

    Each author's latest label is kept besides, so that a flood of labels from one author
    cannot push out the answer of another.
    """
    kept: list[LabelEvent] = []
    standing = set(standing_events(events).values())
    later: set[tuple[str | None, str | None]] = set()
    room, author_room, needs_text = SUPERSEDED_KEPT, AUTHORS_KEPT, True
    for event in reversed(events):
        needed = event in standing or event.forgets_document
        if not needed and author_room and not later & {(event.by, None), (event.by, event.profile)}:
            needed, author_room = True, author_room - 1
        room -= not needed
        if needed or room >= 0 or (event.text and needs_text):
            kept.append(event)
            # A label by id relies on the text of the one before it.
            needs_text = not event.text and (needs_text or needed)
        if event.forgets_document:
            break
        later.add((event.by, event.profile))
    return kept[::-1]


def _document_to_json(document: Document) -> list[Any]:
    more = [document.time, document.fields, document.cleaned]
    return [document.title, document.text, *(more if document.attributes() else ())]


def _document_from_json(id: str, title: str, text: str, *more: Any) -> Document:
    time, fields, cleaned = more or (None, (), False)
    return Document(id, text, title, time, tuple(map(tuple, fields)), cleaned)
