"""Erases documents from the topics and, through the learner, from all that was learned.

The topics go first, so that no learner can read a text again once it has dropped it. Every step may
be repeated, so an erasure that was cut short is finished by giving it again.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.formats.records.dead_letters import read_dead_letter
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.paths import NamedPaths
from streamer.formats.records.values import field_values
from streamer.log.interface import Log
from streamer.protocol.commands import Command, Erase, Settle
from streamer.protocol.positions import Positions
from streamer.protocol.ranges import existing, new_records
from streamer.protocol.stored import stored_rows
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Source
from streamer.values.records import Offsets, Record
from streamer.values.times import format_time

Ask = Callable[[Command], dict[str, Any]]

_ROUNDS = 3
_NOT_OF_THE_DOCUMENT = ("labels", "profile", "by", "source", "choices")
_PAUSE_SECONDS = {"embedded": 0.5, "kafka": 3}
"""Until every scorer has heard of the erasure, and every command's sender has read its reply."""


def erase(log: Log, settings: Settings, ask: Ask, command: Erase) -> dict[str, Any]:
    search = _Search(log, settings, command)
    # The learner knows texts that the topics have lost, and any record with their ids goes too.
    search.find_ids()
    reply = ask(search.for_learner(dry_run=True))
    search.ids.update(reply["ids"])
    sources = search.new_sources()
    found = Counter(topic for topic, _, _ in sources)
    for _ in range(0 if command.dry_run else _ROUNDS):
        log.erase(sources)
        ask(search.for_learner(dry_run=False))
        time.sleep(_PAUSE_SECONDS["kafka" if settings.brokers else "embedded"])
        # What was being scored meanwhile.
        if not (sources := search.new_sources()):
            break
        found.update(topic for topic, _, _ in sources)
    warnings = list(reply.get("warnings", ()))
    if not command.dry_run:
        if sources:
            warnings.append("More such documents keep arriving, and the latest are not erased.")
        _delete_alerts(log, settings, search.ids, command)
        done = log.ends([settings.commands_topic, settings.replies_topic])
        ask(Settle(taught=True))
        log.purge(done)
        warnings += _leftovers(log, settings, command)
    return {
        "ids": sorted(search.seen.union(reply["ids"])),
        "labelled": reply["labelled"],
        "records": dict(found),
        "stays": list(_stays(log, settings, list(found))),
        "warnings": warnings,
    }


@dataclass
class _Content:
    """What can be read of one record."""

    id: str | None = None
    document: Document | None = None
    decoded: Any = None
    strings: list[str] = field(default_factory=list)


class _Search:
    def __init__(self, log: Log, settings: Settings, command: Erase) -> None:
        self.ids = set(command.ids)
        self.seen: set[str] = set()
        """The ids that some record has."""
        self._texts = set(command.texts)
        self._log, self._command, self._topics = log, command, settings.topics
        self._parser = RecordParser(settings.input)
        self._paths = NamedPaths({name: name for name in command.field_names})
        self._inputs = [*settings.topics.feeds, settings.topics.labels]
        self._outputs = [settings.topics.scores, *settings.output.route_topics()]
        self._positions: Offsets = {}

    def for_learner(self, dry_run: bool) -> Erase:
        more = {"ids": sorted(self.ids), "texts": [] if dry_run else sorted(self._texts)}
        return Erase(**self._command.model_dump() | more | {"dry_run": dry_run})

    def find_ids(self) -> None:
        if self._command.containing or self._command.fields:
            for record in self._records(self._inputs, {}):
                if (content := self._read(record)).id is not None and self._selects(content):
                    self.ids.add(content.id)

    def new_sources(self) -> list[Source]:
        """The records to erase, among those that no earlier call has read."""
        sources = []
        topics = [*self._inputs, *self._outputs, self._topics.dead_letters]
        for record in self._records(topics, self._positions):
            content = self._read(record)
            if content.id in self.ids or self._selects(content):
                sources.append(record[:3])
                if content.id is not None and (content.id in self.ids or content.document):
                    self.ids.add(content.id)
                    self.seen.add(content.id)
                if document := content.document:
                    self._texts.update(filter(None, (document.title, document.text)))
        return sources

    def _records(self, topics: list[str], positions: Offsets) -> Iterator[Record]:
        return chain.from_iterable(new_records(self._log, topic, positions) for topic in topics)

    def _selects(self, content: _Content) -> bool:
        command, decoded = self._command, content.decoded
        if content.document and command.selects(content.document):
            return True
        if command.fields and isinstance(decoded, dict):
            records = (each for each in (decoded, decoded.get("record")) if isinstance(each, dict))
            if any(command.has_field(field_values(self._paths.find(each))) for each in records):
                return True
        return any(map(command.is_in, content.strings))

    def _read(self, record: Record) -> _Content:
        """A record that is no document or label is still searched, as JSON or else as bytes."""
        if record.topic == self._topics.dead_letters:
            with suppress(BadInput):
                record = read_dead_letter(record.value or b"").record
        content, (topic, _, _, _, key, value, headers) = _Content(), record
        with suppress(BadInput):
            if value is not None and topic in self._topics.feeds:
                content.document, content.decoded = self._parser.read(value, key, headers, topic)
                content.id = content.document.id
            elif value is not None and topic == self._topics.labels:
                label = self._parser.label(value, headers)
                content.id, content.document = label.id, label.document
        if content.decoded is None:
            try:
                content.decoded = orjson.loads(value or b"null")
            except orjson.JSONDecodeError:
                content.decoded = _text(value)
        if content.id is None:
            id = content.decoded.get("id") if isinstance(content.decoded, dict) else None
            content.id = str(id) if isinstance(id, str | int) else _text(key) or None
        if self._command.containing:
            own = (_text(v) for name, v in headers if not name.startswith("streamer-"))
            content.strings = [
                _text(key),
                *own,
                *_strings(content.decoded, topic in self._topics.feeds),
            ]
        return content


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def _strings(value: Any, is_document: bool) -> Iterator[str]:
    """Of a document its whole numbers too, since a telephone number or an account may be one."""
    skipped, kinds = ((), (str, int)) if is_document else (_NOT_OF_THE_DOCUMENT, (str,))
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), dict):
            pending += (each for name, each in value.items() if name not in skipped)
        elif isinstance(value, list):
            pending += value
        elif type(value) in kinds:
            yield str(value)


def _delete_alerts(log: Log, settings: Settings, ids: set[str], command: Erase) -> None:
    """An emerging subject's alert holds its keywords and the ids of typical documents."""
    if any(stored_rows(log, settings.positions_topic, "alert")):
        with closing(Positions(log, settings)) as positions:
            for number, alert in positions.all("alert").items():
                strings = list(_strings(alert["data"], is_document=False))
                if not ids.isdisjoint(strings) or any(map(command.is_in, strings)):
                    positions.put("alert", number, None)


def _leftovers(log: Log, settings: Settings, command: Erase) -> Iterator[str]:
    """A warning if the text is still stored, as in the name of a profile or of an author."""
    holds: dict[tuple[str, str], bool] = {}
    for topic in (settings.state_topic, settings.models_topic) if command.containing else ():
        for row in stored_rows(log, topic):
            strings = row.name, *_strings(row.value, is_document=True)
            holds[row[:2]] = row.value is not None and any(map(command.is_in, strings))
    if kinds := sorted({kind for (kind, _), is_held in holds.items() if is_held}):
        yield (
            f"The text is still in stored records of these kinds: {', '.join(kinds)}. It may be "
            "the name of a profile or an author: see `rules rename` and `retract`."
        )


def _stays(log: Log, settings: Settings, topics: list[str]) -> Iterator[dict[str, str | None]]:
    own = [t.name for t in settings.all_topics() if t.kind in ("state", "queue")]
    for topic in existing(log, [*topics, *own, settings.replies_topic]):
        if (seconds := log.seconds_kept(topic)) != 0:
            until = None if seconds is None else format_time(int(time.time() + seconds) * 10**6)
            yield {"topic": topic, "until": until}
