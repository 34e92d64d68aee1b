"""The tail of the scores topic, read only while someone looks at it."""

import heapq
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from streamer.errors import StreamerError
from streamer.formats.records.headers import RESCORE, header
from streamer.log.interface import Log, Reader, behind
from streamer.settings.http import HttpSettings
from streamer.values.records import Offsets, Record

_IDLE_SECONDS = 120
_CATCH_UP_SECONDS = 3
_POLL_RECORDS = 64


class RecentScores:
    """The latest score records of all replicas, bounded in count and bytes."""

    def __init__(self, log: Log, topic: str, settings: HttpSettings) -> None:
        self._log = log
        self._topic = topic
        self._settings = settings
        # A reader belongs to one thread, so all that follows is touched by this one alone.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="recent-scores")
        self._reader: Reader | None = None
        self._heap: list[tuple[int, int, int, Record]] = []
        self._bytes = 0
        self._depth = self._erasures = 0
        self._idle: threading.Timer | None = None

    def latest(self, depth: int | None = None) -> list[Record]:
        """Newest first. With a `depth`, no more than that many need be read to get there."""
        most = self._settings.recent_scores
        return self._thread.submit(self._read_latest, min(depth or most, most)).result()

    def close(self) -> None:
        with suppress(RuntimeError):  # It is closed already.
            wait([self._thread.submit(self._release)], _CATCH_UP_SECONDS)
        self._thread.shutdown(wait=False)

    def _read_latest(self, depth: int) -> list[Record]:
        try:
            self._catch_up(depth)
        except StreamerError:
            self._release()
            raise
        self._set_timer(threading.Timer(_IDLE_SECONDS, self._thread.submit, [self._release]))
        return [entry[-1] for entry in sorted(self._heap, reverse=True)]

    def _catch_up(self, depth: int) -> None:
        if (erasures := self._log.erasures()) != self._erasures:
            self._erasures = erasures
            self._release()
        ends = self._log.ends([self._topic])
        reader = self._reader
        if reader is None or depth > self._depth or behind(reader.positions(), ends) > depth:
            reader = self._seek_near_end(ends, depth)
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while behind(reader.positions(), ends) and time.monotonic() < deadline:
            for record in reader.poll(_POLL_RECORDS, 0.1):
                if header(record.headers, RESCORE) is None:
                    self._keep(record)

    def _seek_near_end(self, ends: Offsets, depth: int) -> Reader:
        """Skip the backlog, so that a fast feed costs no more than a slow one."""
        self._release()
        self._depth = depth
        share = max(1, depth // max(1, len(ends)))
        starts = self._log.starts([self._topic])
        start = {part: max(starts.get(part, 0), end - share) for part, end in ends.items()}
        self._reader = self._log.reader([self._topic], start)
        return self._reader

    def _keep(self, record: Record) -> None:
        heapq.heappush(self._heap, (record.timestamp, record.offset, record.partition, record))
        self._bytes += len(record.value or b"")
        while (
            len(self._heap) > self._settings.recent_scores
            or self._bytes > self._settings.recent_scores_bytes
        ):
            self._bytes -= len(heapq.heappop(self._heap)[-1].value or b"")

    def _set_timer(self, timer: threading.Timer | None) -> None:
        if self._idle is not None:
            self._idle.cancel()
        self._idle = timer
        if timer is not None:
            timer.daemon = True
            timer.start()

    def _release(self) -> None:
        self._set_timer(None)
        reader, self._reader = self._reader, None
        self._heap, self._bytes = [], 0
        if reader is not None:
            reader.close()
