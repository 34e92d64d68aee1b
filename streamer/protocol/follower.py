"""Keeps a process's copy of the models topic current."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

from streamer.errors import Unavailable
from streamer.log.interface import Log, Reader, behind
from streamer.protocol.models import Snapshot, with_evidence_read
from streamer.protocol.table import Key, Row, Table
from streamer.values.records import Offsets

logger = logging.getLogger(__name__)


class Follower:
    """Reads the topic in a thread of its own, so that nobody who wants a snapshot waits."""

    def __init__(self, log: Log, topic: str) -> None:
        self.snapshot = Snapshot()
        self.restored = False
        """Whether the snapshot has held all that was published before this follower started."""
        self.failure: Exception | None = None
        self.positions: Offsets = {}
        """How far it has read, whether or not the snapshot shows that yet."""
        self._log = log
        self._table = Table(topic)
        self._rows: dict[Key, Row] = {}
        self._read: Offsets = {}
        self._applied: Offsets = {}
        self._advanced = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="models", daemon=True)
        self._thread.start()

    def catch_up(self, timeout: float) -> Snapshot:
        """A snapshot with all that was published before the call."""
        ends = self._log.ends([self._table.topic])
        return self.wait(lambda: not behind(self._applied, ends), timeout)

    def wait(self, reached: Callable[[], bool], timeout: float) -> Snapshot:
        """Wait for a condition, and give up when nothing was read for `timeout` seconds."""
        with self._advanced:
            while not (self.restored and reached()):
                if self.failure:
                    raise self.failure
                if not self._advanced.wait(timeout):
                    raise Unavailable("log_unreachable", f"Cannot read {self._table.topic}.")
        return self.snapshot

    def close(self) -> None:
        """Tell the thread to end. It does so after its current poll."""
        self._stopping.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                ends = self._log.ends([self._table.topic])
                with closing(self._log.reader([self._table.topic], self._read)) as reader:
                    self._follow(reader, ends)
            except Unavailable as error:
                logger.debug("Cannot read the profiles: %s", error)
                time.sleep(0.5)
            except Exception as error:
                with self._advanced:
                    self.failure = error
                    self._advanced.notify_all()
                return

    def _follow(self, reader: Reader, ends: Offsets) -> None:
        timeout = 0.0
        while not self._stopping.is_set():
            records = reader.poll(1000, timeout)
            for record in records:
                if row := self._table.read(record):
                    self._rows[row.kind, row.name] = with_evidence_read(row)
                self._read[record.topic, record.partition] = record.offset + 1
            positions = self.positions = reader.positions()
            # The position passes a transaction's marker only in a later poll than its records.
            timeout = 0.02 if records or not self.restored else 0.25
            if positions == self._applied and self.restored:
                continue
            with self._advanced:
                if not behind(positions, ends):
                    self._apply(positions)
                if records or self.restored:
                    self._advanced.notify_all()

    def _apply(self, positions: Offsets) -> None:
        if not self.restored:
            self._table.check_whole()
        if self._rows:
            self.snapshot = self.snapshot.after(self._table.topic, self._rows.values())
            self._rows = {}
        self._applied = dict(positions)
        self.restored = True
