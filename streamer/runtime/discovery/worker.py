"""One search of the feed, in a process of its own. The daemon pickles its arguments and result."""

import os
import pickle
import sys
import time
from contextlib import closing, suppress
from typing import Any

from streamer.discovery.sample import Sample, Vectors, take_sample, time_of
from streamer.discovery.subjects import discover
from streamer.errors import BadInput, StreamerError
from streamer.formats.records.parser import RecordParser
from streamer.induction.examples.feed_sample import shortened
from streamer.log.interface import Log, behind
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.ranges import DocumentRange, Entry, RecordRange, TimeRange
from streamer.settings import Settings

_LATEST = 5000
_RUNS, _RUN_RECORDS = 250, 20


def search(settings: Settings, times: TimeRange, everything: bool, vectors: Vectors) -> Any:
    with closing(open_log(settings)) as log, closing(Client(log, settings)) as client:
        snapshot = client.snapshot()
        past = DocumentRange(log, settings, times)
        if times or past.records.size <= 2 * _LATEST:
            sample = take_sample(document for batch in past for document in batch)
        else:
            sample = _bounded_sample(log, settings)
    scorer = snapshot.scorer(settings.scoring)
    result = discover(sample, scorer, settings, snapshot.dismissed, everything, vectors)
    return result | {"notes": past.notes + result["notes"]}


def _bounded_sample(log: Log, settings: Settings) -> Sample:
    """The latest records, and short runs of the others, at a cost that the topic does not raise."""
    whole = RecordRange.whole(log, settings.topics.feeds)
    latest = DocumentRange(log, settings, latest=_LATEST)
    ends = latest.records.positions
    documents = [shortened(document) for batch in latest for document in batch]
    # Partitions are cut by their size, and so not quite at one time.
    complete_since = sorted(map(time_of, documents))[len(documents) // 20] if documents else 0
    # With a power of two, the next search reads the same runs, whose vectors it has.
    step = 1 << (behind(whole.positions, ends) // _RUNS).bit_length()
    parser = RecordParser(settings.input)
    for partition, start in whole.positions.items():
        for offset in range(start + -start % step, ends[partition], step):
            for record in log.read_at(partition, offset, _RUN_RECORDS):
                if record.value is not None and record.offset < min(ends[partition], offset + step):
                    with suppress(BadInput):
                        read = parser.read(record.value, record.key, record.headers, record.topic)
                        documents.append(shortened(Entry(record, *read).dated()))
    return Sample(documents, whole.size, complete_since)


if __name__ == "__main__":
    os.nice(10)
    settings, times, everything, vectors = pickle.load(sys.stdin.buffer)
    try:
        outcome = search(settings, times, everything, vectors)
    except StreamerError as error:
        outcome = error
    pickle.dump((outcome, vectors, time.process_time()), sys.stdout.buffer)
