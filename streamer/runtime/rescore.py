"""Publishes new scores for past documents, with one fixed set of profiles.

It reads in no group and commits nothing, so the live scorers never wait for it. Its checkpoint is
two files in the data directory: the plan, which holds the profiles and is written once, and the
offsets, written after every batch. A crash can therefore repeat one batch, and skips none.
"""

import fcntl
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

import orjson

from streamer.errors import BadInput, BadState
from streamer.formats.files.replacing import write_file
from streamer.formats.records.headers import RESCORE
from streamer.formats.records.output import Output
from streamer.log.interface import Log
from streamer.protocol.models import Snapshot
from streamer.protocol.ranges import DocumentRange, RecordRange, TimeRange
from streamer.protocol.stored import stored_rows
from streamer.protocol.table import Row
from streamer.settings import Settings
from streamer.values.records import Message, Offsets, Topic
from streamer.values.times import format_time

_FORMAT = 1


class Rescore(ExitStack):
    """One application has one at a time in a data directory. Use it as a context manager."""

    def __init__(self, log: Log, settings: Settings) -> None:
        super().__init__()
        self._log = log
        self._settings = settings
        self._folder = settings.data_dir / f"rescore-{settings.application_id}"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise BadInput("rescore_running", "Another rescore is running here.") from None
        self.callback(os.close, lock)
        self.plan = self._read("plan")
        """That of the unfinished rescore, if there is one."""
        self.published: int = self._read("progress").get("published", 0) if self.plan else 0
        self.notes: list[str] = []

    def is_same(self, times: TimeRange, topic: str) -> bool:
        return [times.since, times.until, topic] == [self.plan[n] for n in ("since", "until", "to")]

    def start(self, times: TimeRange, topic: str) -> None:
        """Fix the range and the profiles as they are now, in place of any unfinished rescore."""
        log, settings = self._log, self._settings
        if topic != settings.topics.scores and topic in {t.name for t in settings.all_topics()}:
            raise BadInput("bad_topic", f"streamer uses {topic} for something else.")
        rows = {(row.kind, row.name): row for row in stored_rows(log, settings.models_topic)}
        snapshot = Snapshot().after(settings.models_topic, rows.values())
        if not any(profile.scores for profile in snapshot.profiles.values()):
            raise BadInput("no_profiles", "No profile has rules yet, so nothing would match.")
        if settings.brokers:
            log.ensure(Topic(topic, "output"))
        else:
            log.prepare([*settings.all_topics(), Topic(topic, "output")])
        documents = DocumentRange(log, settings, times)
        self.plan = {
            "id": uuid.uuid4().hex[:12],
            "at": format_time(time.time_ns() // 1000),
            "since": times.since,
            "until": times.until,
            "to": topic,
            "start": _listed(documents.records.positions),
            "end": _listed(documents.records.end),
            "models": [tuple(row) for row in rows.values()],
        }
        self.published = 0
        (self._folder / "progress.json").unlink(missing_ok=True)
        self._write("plan", self.plan)

    def run(self) -> Iterator[float]:
        """Yields the share of the range that is done, after each batch."""
        log, settings, plan = self._log, self._settings, self.plan
        models = Snapshot().after(settings.models_topic, (Row(*row) for row in plan["models"]))
        scorer = models.scorer(settings.scoring)
        start, end = _offsets(plan["start"]), _offsets(plan["end"])
        size = RecordRange(log, start, end).size
        documents = DocumentRange(log, settings, TimeRange(plan["since"], plan["until"]))
        start |= _offsets(self._read("progress").get("offsets", ()))
        records = documents.records = RecordRange(log, start, end)
        topic, headers = plan["to"], [(RESCORE, plan["id"].encode())]
        mark = b',"rescore":%b}' % orjson.dumps({"id": plan["id"], "at": plan["at"]})
        room = log.record_limit(topic) - Message(topic, None, mark, headers).size()
        unrouted = settings.output.model_copy(update={"routes": ()})
        output = Output(settings.model_copy(update={"output": unrouted}))
        with closing(log.writer()) as writer:
            for entries in documents.entries():
                keys = [entry.document.id.encode() for entry in entries]
                scores, _ = scorer.encode(
                    [entry.document for entry in entries],
                    [entry.record[:3] for entry in entries],
                    room - max(map(len, keys), default=0),
                )
                marked = [score[:-1] + mark for score in scores]
                writer.write(
                    [
                        message._replace(topic=topic, headers=[*message.headers, *headers])
                        for message in output.messages(entries, marked, room + len(mark))
                    ]
                )
                self.published += len(entries)
                offsets = _listed(records.positions)
                self._write("progress", {"offsets": offsets, "published": self.published})
                yield 1 - records.remaining / size
        self.notes = documents.notes
        for name in ("plan", "progress"):
            (self._folder / f"{name}.json").unlink(missing_ok=True)

    def _read(self, name: str) -> dict[str, Any]:
        path = self._folder / f"{name}.json"
        try:
            stored: dict[str, Any] = orjson.loads(path.read_bytes())
        except FileNotFoundError:
            return {}
        except orjson.JSONDecodeError:
            raise BadState("damaged_state", f"{path} is damaged. Delete it.") from None
        if stored["format"] > _FORMAT:
            raise BadState("newer_state", f"{path} is from a newer version of streamer.")
        return stored

    def _write(self, name: str, content: dict[str, Any]) -> None:
        write_file(self._folder / f"{name}.json", orjson.dumps({"format": _FORMAT, **content}))


def _listed(offsets: Offsets) -> list[tuple[str, int, int]]:
    return [(*partition, offset) for partition, offset in offsets.items()]


def _offsets(listed: list[Any]) -> Offsets:
    return {(topic, partition): offset for topic, partition, offset in listed}
