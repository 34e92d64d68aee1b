"""Every document's labels, and how many examples they make for each profile."""

import heapq
from collections.abc import Collection, Iterable, Iterator, KeysView, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from streamer.engine.context import Context
from streamer.labels.answered import MAX_COPIES, is_correction, recency
from streamer.labels.changes import ExampleCounts
from streamer.labels.draws import graded_draws
from streamer.labels.examples import LabelledText, labelled_texts
from streamer.labels.history import LabelHistory
from streamer.labels.renaming import renamed_history
from streamer.scoring.answered import text_key
from streamer.values.answers import Answers
from streamer.values.draw import Draw, Graded
from streamer.values.group import Group

RENAMED_PER_STEP = 200

Taught = dict[str, tuple[Answers, Answers]]
"""What a document teaches: by the `text_key` of each of its texts, all answers and people's."""


class _Summary(NamedTuple):
    """What stays in memory of a history, to find it by."""

    sequence: int
    recency: str
    is_correction: bool
    names: frozenset[str | None]
    """The profiles and authors that it names."""
    labelled_for: frozenset[str | None]
    """The profiles that its labels themselves name."""
    authors: frozenset[str | None]
    taught: tuple[tuple[str, tuple[Answers, Answers]], ...]


class Examples:
    """Each change to what a document teaches takes the next number of one sequence.

    That number is how windows, workers and profiles say how far they have come.

    A rename rewrites the histories a few at a time, and any one at once when it is read. Until
    the last is done, the renamed profile's counts and examples are incomplete.
    """

    def __init__(self, context: Context, groups: Collection[Group]) -> None:
        self.sequence = 0
        self.groups = tuple(groups)
        """What an example teaches depends on them."""
        self.changed_texts: set[str] = set()
        """The keys of the texts whose labels have changed since their answers were published."""
        self.regraded: dict[str, list[Graded]] = {}
        """The draws of the documents that have changed since the figures followed them."""
        self.counts = ExampleCounts(context.settings.rules.implied_negatives)
        self._journal = context.journal
        self._summaries: dict[str, _Summary] = {}
        self._ids_by_text: dict[str, tuple[str, ...]] = {}
        self._new_name: dict[str, str] = {}
        self._to_rename: dict[str, None] = {}
        """Ids, as an ordered set."""
        for id, stored in self._journal.stored("example"):
            history = LabelHistory.from_json(id, stored["history"])
            self._index(history, self._taught(history), stored["sequence"])
            self.sequence = max(self.sequence, stored["sequence"])

    def get(self, id: str) -> LabelHistory:
        if id not in self._summaries:
            return LabelHistory(id)
        history = LabelHistory.from_json(id, self._journal.get("example", id)["history"])
        if id in self._to_rename:
            del self._to_rename[id]
            history = renamed_history(history, self._new_name)
            self.save(history, only_renamed=True)
        return history

    @property
    def renaming_to(self) -> str | None:
        """The new name of a profile whose histories are not all rewritten yet."""
        return next(iter(self._new_name.values())) if self._to_rename else None

    def start_renaming(self, old: str, new: str) -> None:
        self._new_name = {old: new}
        self._to_rename = {id: None for id, each in self._summaries.items() if old in each.names}

    def continue_renaming(self, to_the_end: bool = False) -> None:
        for id in list(islice(reversed(self._to_rename), None if to_the_end else RENAMED_PER_STEP)):
            self.get(id)

    def finish_renames(self, former_names: Mapping[str, str]) -> None:
        """After a restore, since a crash may have cut one short."""
        stored = frozenset[str | None]().union(*{each.names for each in self._summaries.values()})
        for old in sorted(former_names.keys() & stored):
            self.start_renaming(old, former_names[old])
            self.continue_renaming(to_the_end=True)

    def count_labelled_for(self, names: Collection[str]) -> int:
        return sum(not each.labelled_for.isdisjoint(names) for each in self._summaries.values())

    @property
    def ids(self) -> KeysView[str]:
        return self._summaries.keys()

    def __iter__(self) -> Iterator[LabelHistory]:
        return map(self.get, list(self._summaries))

    def naming(self, names: Iterable[str]) -> Iterator[LabelHistory]:
        """Every history that names one of these profiles or authors, and perhaps a few more."""
        wanted = set(names)
        ids = [id for id, each in self._summaries.items() if not each.names.isdisjoint(wanted)]
        return map(self.get, ids)

    def since(self, sequence: int) -> Iterator[LabelHistory]:
        """The histories that have changed what they teach after this sequence number."""
        return map(self.get, [id for id, s in self._summaries.items() if s.sequence > sequence])

    def page(self, after: str | None, oldest_first: bool, size: int) -> Iterator[LabelHistory]:
        """Histories in the order of `recency`, from the one after that value."""
        places = ((summary.recency, id) for id, summary in self._summaries.items())
        if oldest_first:
            chosen = heapq.nsmallest(size, (each for each in places if each[0] > (after or "")))
        else:
            chosen = heapq.nlargest(size, (each for each in places if each[0] < (after or "~")))
        return (self.get(id) for _, id in chosen)

    def authors(self) -> list[str]:
        distinct = {summary.authors for summary in self._summaries.values()}
        return sorted({name for names in distinct for name in names if name})

    def text_keys(self) -> Collection[str]:
        return self._ids_by_text.keys()

    def with_text(self, key: str) -> list[LabelledText]:
        """The latest examples that have a text, by its `text_key`."""
        ids = self._ids_by_text.get(key, ())
        latest = heapq.nlargest(MAX_COPIES, ids, lambda id: self._summaries[id].recency)
        texts = (text for id in latest for text in labelled_texts(self.get(id), self.groups))
        return [text for text in texts if text_key(text.document) == key]

    def priority(self, key: str) -> str:
        """Sorts texts in the order in which their answers lapse: oldest first, corrections last."""
        summaries = map(self._summaries.__getitem__, self._ids_by_text.get(key, ()))
        answered = (each for each in summaries if dict(each.taught)[key][1])
        return max((f"{each.is_correction:d}{each.recency[:40]}" for each in answered), default="")

    def answers(self, id: str) -> Answers:
        """For the document's latest text, machines' too."""
        summary = self._summaries.get(id)
        return summary.taught[0][1][0] if summary and summary.taught else Answers()

    def answers_of_people(self, id: str) -> Answers:
        """For the document's latest text."""
        summary = self._summaries.get(id)
        return summary.taught[0][1][1] if summary and summary.taught else Answers()

    def save(self, history: LabelHistory, only_renamed: bool = False) -> tuple[Taught, Taught]:
        """Store a history. Returns what the document taught before, and what it teaches now."""
        summary = self._summaries.get(history.id)
        old, new = dict(summary.taught if summary else ()), self._taught(history)
        sequence = summary.sequence if summary else 0
        if old != new and not only_renamed:
            sequence = self.sequence = self.sequence + 1
        stored = {"sequence": sequence, "history": history.to_json()}
        self._journal.put("example", history.id, stored)
        self._index(history, new, sequence)
        self.changed_texts.update(old, new)
        return old, new

    def delete(self, id: str) -> None:
        """Leave nothing of a history that was saved empty, not even its id.

        It may have had the last sequence number, so a record with no id takes that over.
        """
        del self._summaries[id]
        self._journal.delete("example", id)
        empty = {"sequence": self.sequence, "history": LabelHistory("").to_json()}
        self._journal.put("example", "", empty)

    def _taught(self, history: LabelHistory) -> Taught:
        texts = labelled_texts(history, self.groups)
        return {text_key(each.document): (each.answers, each.of_people) for each in texts}

    def _index(self, history: LabelHistory, taught: Taught, sequence: int) -> None:
        id, by_text = history.id, self._ids_by_text
        for key, (answers, _) in self._summaries[id].taught if id in self._summaries else ():
            self.counts.add(answers, -1)
            if others := tuple(other for other in by_text.pop(key) if other != id):
                by_text[key] = others
        graded = graded_draws(history, self.groups)
        if graded or id in self._summaries:
            self.regraded[id] = graded
        audited = (Draw.from_token(event.audit) for event in history.events if event.audit)
        labelled_for = _names_in(filter(None, audited))
        for event in history.events:
            labelled_for.update([event.profile], event.labels or (), event.except_for)
        names = labelled_for | _names_in(history.draws) | {event.by for event in history.events}
        for key, (answers, _) in taught.items():
            self.counts.add(answers)
            by_text[key] = (*by_text.get(key, ()), id)
            names |= answers.no
        self._summaries[id] = _Summary(
            sequence,
            recency(history),
            is_correction(history.of_people()),
            _shared(frozenset(names)),
            _shared(frozenset(labelled_for)),
            _shared(frozenset(event.by for event in history.events if not event.forgets)),
            tuple(taught.items()),
        )


def _names_in(draws: Iterable[Draw]) -> set[str | None]:
    return {name for draw in draws for name in (draw.subject.name, draw.chosen)}


@lru_cache(maxsize=4096)
def _shared(names: frozenset[str | None]) -> frozenset[str | None]:
    """Most histories have one of a few sets of names, so they share one object."""
    return names
