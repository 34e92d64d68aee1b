"""Backups of either log, which restore to either. A backup is the file of an embedded log.

That of an embedded log is all of it. That of Kafka holds what was learned, the labels that were
not yet read, and a manifest; the users' other topics stay where they are.
"""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from streamer.errors import BadInput, BadState
from streamer.formats.records.headers import BATCH, FIRST_SENT, header
from streamer.log.diagnosis import diagnose
from streamer.log.embedded.database import FILE_NAME, Database
from streamer.log.embedded.log import EmbeddedLog
from streamer.log.interface import Log
from streamer.log.open import open_log, require_log
from streamer.protocol.envelope import damaged, decoding, unwrap, wrap
from streamer.protocol.ranges import RecordRange, existing, new_records
from streamer.protocol.stored import offsets_that_hold
from streamer.protocol.table import Key, Row, Table
from streamer.settings import Settings
from streamer.values.records import Message, Offsets, Topic

_MANIFEST = Topic("manifest", "state")
_POSITION, _PROGRESS = ("position", ""), ("progress", "")
_UNBOUNDED = {"retention_bytes": 2**62, "max_message_bytes": 256_000_000}
_ROWS_AT_ONCE = 2000
_SETTLED_SECONDS = 10
"""Well within `min.compaction.lag.ms`, so that compaction takes nothing of the last pass."""


@dataclass
class _Learned:
    """The state and the models as of one transaction."""

    state: dict[Key, Any] = field(default_factory=dict)
    models: dict[Key, Any] = field(default_factory=dict)
    position: dict[str, Any] = field(default_factory=dict)
    format: int = 1
    """It is kept, so that the release which wrote them can open them again."""

    def offsets(self, ids: dict[str, str]) -> Offsets:
        return offsets_that_hold(self.position["offsets"], ids)

    def set_offsets(self, offsets: Offsets) -> None:
        self.position["offsets"] = [[*place, offset] for place, offset in offsets.items()]


def back_up(settings: Settings, file: Path) -> None:
    if file.exists():
        raise BadInput("file_exists", f"{file} exists. Remove it, or give another name.")
    require_log(settings)
    if not settings.brokers:
        with closing(Database(settings.data_dir)) as database:
            database.copy_to(file)
        return
    with closing(open_log(settings)) as log:
        learned, topics = _read_learned(log, settings), settings.topics
        ids = log.topic_ids(existing(log, [topics.labels, *topics.feeds, topics.scores]))
        ids |= log.topic_ids([settings.commands_topic])
        learned.set_offsets(offsets := learned.offsets(ids))
        manifest = wrap(labels=topics.labels, ids=ids, notes=log.export_notes())
        with _new_file(Settings(embedded=_UNBOUNDED), file) as (copy, plain):
            copy.prepare([_MANIFEST])
            copy.writer().write([Message(_MANIFEST.name, b"", manifest)])
            _copy_unread(log, topics.labels, offsets, copy, plain.topics.labels)
            _write_learned(copy, plain, learned)


def restore(settings: Settings, file: Path) -> None:
    directory = settings.data_dir
    if not settings.brokers and any(directory.glob(f"{FILE_NAME}*")):
        raise BadInput(
            "file_exists",
            f"{directory} holds a log already. Stop its daemon and move the directory away, or "
            "give another with --data-dir.",
        )
    with _opened(file, settings) as (source, stored):
        if settings.brokers:
            with closing(open_log(settings)) as log:
                log.prepare(settings.all_topics())
                _require_empty(log, settings)
                _move(source, stored, log, settings)
        elif _MANIFEST.name in source.topics() or stored.application_id != settings.application_id:
            with _new_file(settings, directory / FILE_NAME) as (log, temporary):
                _move(source, stored, log, temporary)
        else:
            with closing(Database(stored.data_dir)) as database:
                database.copy_to(directory / FILE_NAME)


def _move(source: Log, stored: Settings, log: Log, settings: Settings) -> None:
    """Offsets are valid only in the topics that the backup was taken from. Any other topic is
    read from its start, and gets the records that the learner or the scorers had not yet read.
    """
    learned, topics = _read_learned(source, stored), settings.topics
    labels, documents = stored.topics.labels, stored.topics.documents
    kept: dict[str, str] = {}
    if records := source.read_at((_MANIFEST.name, 0), 0, 1):
        manifest = unwrap(records[0].value or b"")
        now = log.topic_ids([topic.name for topic in settings.all_topics()])
        kept = {topic: id for topic, id in manifest["ids"].items() if now.get(topic) == id}
        log.import_notes(manifest["notes"])
        if not (manifest["labels"] == topics.labels and topics.labels in kept):
            _copy_unread(source, labels, {}, log, topics.labels)
    else:
        _copy_unread(
            source, labels, learned.offsets(source.topic_ids([labels])), log, topics.labels
        )
        _copy_unread(source, documents, source.committed([documents]), log, topics.documents)
    learned.set_offsets(learned.offsets(kept))
    _write_learned(log, settings, learned)


def _require_empty(log: Log, settings: Settings) -> None:
    own = RecordRange.whole(log, [settings.state_topic, settings.models_topic])
    if log.has_learner() or any(own):
        name = settings.application_id
        raise BadInput(
            "state_exists",
            f"The application {name} has state already. Stop it and delete its topics "
            f"{name}.state, .models, .commands and .replies, or give another application_id.",
        )


def _read_learned(log: Log, settings: Settings) -> _Learned:
    """Reads one transaction's result while the learner goes on. In the state topic a transaction
    ends with the position, and in the models topic with the progress of the same revision.
    """
    learned, state, models = _Learned(), Table(settings.state_topic), Table(settings.models_topic)
    uncommitted: list[Row] = []
    published: list[Row] = []
    positions: Offsets = {}
    began = float("-inf")
    while time.monotonic() - began > _SETTLED_SECONDS:
        began = time.monotonic()
        for record in new_records(log, state.topic, positions):
            if (row := state.read(record)) and row[:2] == _POSITION:
                _apply(learned.state, uncommitted)
                learned.position, uncommitted = row.value, []
                learned.format = unwrap(record.value or b"")["format"]
            elif row:
                uncommitted.append(row)
        published += filter(None, map(models.read, new_records(log, models.topic, positions)))
    if not learned.position:
        raise BadInput("no_data", f"The application {settings.application_id} has learned nothing.")
    with decoding(models.topic, 0):
        revisions = [row[:2] == _PROGRESS and row.value["revision"] for row in published]
    if (revision := learned.position["revision"]) and revision not in revisions:
        raise damaged(f"{state.topic} or {models.topic} has lost records")
    _apply(learned.models, published[: revisions.index(revision) + 1] if revision else [])
    return learned


def _apply(values: dict[Key, Any], rows: Iterable[Row]) -> None:
    """The newest value of each key, in the order of their writing."""
    for kind, name, value, _ in rows:
        values.pop((kind, name), None)
        if value is not None:
            values[kind, name] = orjson.Fragment(orjson.dumps(value))


def _write_learned(log: Log, settings: Settings, learned: _Learned) -> None:
    """The position goes last, so a restore that was cut short reads as damage, not as less."""
    state = learned.state | {_POSITION: learned.position}
    with closing(log.writer()) as writer:
        for topic, values in (settings.models_topic, learned.models), (settings.state_topic, state):
            table = Table(topic, learned.format)
            for number, (key, value) in enumerate(values.items(), 1):
                table.put(*key, value)
                if table.changes == _ROWS_AT_ONCE or number == len(values):
                    writer.write(table.drain(log.record_limit(topic)))


def _copy_unread(source: Log, topic: str, start: Offsets, log: Log, target: str) -> None:
    """Each keeps its first time, so that an old answer cannot override a newer one."""
    with closing(log.writer()) as writer:
        for batch in RecordRange.whole(source, [topic], start):
            messages = []
            for record in batch:
                headers = [pair for pair in record.headers if pair[0] != BATCH]
                if header(headers, FIRST_SENT) is None:
                    headers.append((FIRST_SENT, b"%d" % record.timestamp))
                messages.append(Message(target, record.key, record.value, headers))
            writer.write(messages)


@contextmanager
def _new_file(settings: Settings, file: Path) -> Iterator[tuple[Log, Settings]]:
    """An embedded log that becomes the file once it is whole."""
    try:
        with TemporaryDirectory(dir=file.parent) as folder:
            temporary = settings.model_copy(update={"data_dir": Path(folder)})
            with closing(EmbeddedLog(temporary)) as log:
                log.prepare(temporary.all_topics())
                yield log, temporary
            with closing(Database(temporary.data_dir)) as database:
                database.copy_to(file)
    except OSError as error:
        raise BadInput("cannot_write", f"Cannot write {file}: {error}") from None


@contextmanager
def _opened(file: Path, settings: Settings) -> Iterator[tuple[EmbeddedLog, Settings]]:
    """A verified copy of the file, and settings with the names that it uses."""
    place = settings.learner.scratch_dir if settings.brokers else settings.data_dir
    try:
        if place:
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=place) as folder:
            copy = shutil.copyfile(file, Path(folder, FILE_NAME))
            try:
                with closing(EmbeddedLog(Settings(data_dir=folder))) as log:
                    stored = _names_in(log.topics(), settings, copy.parent)
                (finding,) = diagnose(stored)
                fault = None if finding.ok else finding.detail
            except BadState as error:
                fault = error.detail
            if fault:
                fault = fault.replace(str(copy.absolute()), str(file)).split(". ")[0]
                raise BadInput("bad_backup", f"Nothing was restored. {fault}.")
            with closing(EmbeddedLog(stored)) as log:
                yield log, stored
    except OSError as error:
        raise BadInput("cannot_read", f"Cannot restore {file}: {error}") from None


def _names_in(held: list[str], settings: Settings, folder: Path) -> Settings:
    """Settings for reading the file, with the application id and topic names that it holds."""
    applications = [name.removesuffix(".state") for name in held if name.endswith(".state")]
    is_held = settings.application_id in applications or not applications
    inputs = {"documents": settings.topics.documents, "labels": settings.topics.labels}
    return Settings(
        data_dir=folder,
        application_id=settings.application_id if is_held else applications[0],
        topics={role: name for role, name in inputs.items() if name in held},
    )
