"""Feed one daemon on a real broker steadily, and check that its costs level off.

It has default settings, the Reuters profiles and the aviation glossary. It gets 100 documents and
one label a second, and an edit every two minutes. The first third of the run fills its caches. In
the last third, no cost may be much above the middle third's, and over both the background must
keep to its budget. The feed's own topics are not counted, since their owner sets their retention.
"""

import json
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import psutil

from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.rigs.application import Application, new_application
from tools.rigs.kafka import Broker, NoKafka
from tools.rigs.replica import Replica

_DOCUMENTS_A_SECOND = 100
_LABEL_DELAY_SECONDS = 5
_EDIT_SECONDS = 120
_READING_SECONDS = 5
_LINES = 12
_INDUCTIONS = "streamer_induction_duration_seconds_count"


class Costs(NamedTuple):
    memory: float
    scratch: float
    topics: float
    latency: float
    other_workers: float
    background: float
    lag: float


TITLES = (
    "Memory, MB",
    "Scratch disk, MB",
    "Its own topics, MB",
    "Label to profile, ms",
    "All workers but the first, % of a core",
    "Background jobs, % of a core",
    "Unread records",
)
_MOST_BACKGROUND = 15
"""In % of a core: the budget of 10, and one long job that is only charged when it ends."""
_GROWTH = 0.1
_NOISE = Costs(
    memory=0, scratch=16, topics=100, latency=100, other_workers=5, background=5, lag=500
)
"""Allowed on top of `_GROWTH`: a write-ahead log, two topics' open segments, and chance."""


class Reading(NamedTuple):
    """Four levels, and then five running totals."""

    memory: float
    scratch: float
    topics: float
    lag: float
    seconds: float
    learned: float
    learning_seconds: float
    other_workers_seconds: float
    background_seconds: float


def costs(readings: Sequence[Reading]) -> Costs:
    """The means over a stretch of the run. With no label learned, the latency is infinite."""
    means = Reading(*map(fmean, zip(*readings, strict=True)))
    spent = Reading(*(b - a for a, b in zip(readings[0], readings[-1], strict=True)))
    latency = 1000 * spent.learning_seconds / spent.learned if spent.learned else float("inf")
    others = 100 * spent.other_workers_seconds / spent.seconds
    background = 100 * spent.background_seconds / spent.seconds
    return Costs(means.memory, means.scratch, means.topics, latency, others, background, means.lag)


def last_thirds(readings: Sequence[Reading]) -> tuple[Costs, Costs]:
    third = len(readings) // 3
    return costs(readings[third : 2 * third + 1]), costs(readings[2 * third :])


def over_budget(readings: Sequence[Reading]) -> list[str]:
    share = costs(readings[len(readings) // 3 :]).background
    return [f"Background jobs took {share:.0f}% of a core"] * (share > _MOST_BACKGROUND)


def still_rising(readings: Sequence[Reading]) -> list[str]:
    middle, last = last_thirds(readings)
    return [
        f"{title}: {before:,.0f} in the middle third, {after:,.0f} in the last"
        for title, before, after, noise in zip(TITLES, middle, last, _NOISE, strict=True)
        if not after - before <= _GROWTH * before + noise
    ]


def _read(app: Application, replica: Replica, broker: Broker) -> Reading:
    # All but the daemon, its scorer and the worker that makes the updates, ended ones included.
    updates = sum(sum(worker.cpu_times()[:2]) for worker in replica.workers()[:1])
    others = replica.cpu_seconds() - replica.cpu_seconds(workers=False) - updates
    return Reading(
        replica.memory() / 1e6,
        _megabytes(replica.folder, "streamer-learner-*/*"),
        _megabytes(broker.directory, f"data/{app.settings.application_id}.*/*.log"),
        replica.metric("streamer_consumer_lag_messages"),
        time.monotonic(),
        replica.metric("streamer_label_to_profile_seconds_count"),
        replica.metric("streamer_label_to_profile_seconds_sum"),
        others,
        replica.metric("streamer_worker_cpu_seconds_total", priority="background"),
    )


def _megabytes(folder: Path, pattern: str) -> float:
    size = 0
    for file in folder.glob(pattern):
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size / 1e6


def _feed(data: Path) -> Iterator[dict[str, Any]]:
    """Stories that it has not learned, among reports. Each has a new word, so that caches fill."""
    reports = (row | {"labels": []} for row in corpora.rows(data, "aviation/asrs_abbreviated"))
    rows = [*corpora.rows(data, "reuters21578/test"), *reports]
    Random(1).shuffle(rows)
    for number, row in enumerate(cycle(rows)):
        yield row | {"id": str(number), "text": f"{row.get('text', '')} ref{number}"}


def _edits() -> Iterator[dict[str, Any]]:
    for turn in count():
        name, banned = ("grain", "crude", "ship")[turn // 2 % 3], turn % 2 == 0
        yield {"command": "ban_term", "profile": name, "term": "tonnes", "banned": banned}
        yield {"command": "set_options", "profile": name, "threshold": 0.4 if banned else 0.5}


def _run(
    app: Application, replica: Replica, broker: Broker, data: Path, seconds: int
) -> Iterator[Reading]:
    topics, feed, edits, random = app.settings.topics, _feed(data), _edits(), Random(1)
    began, labels = time.monotonic(), []
    for second in range(seconds + 1):
        time.sleep(max(0, began + second - time.monotonic()))
        rows = list(islice(feed, _DOCUMENTS_A_SECOND))
        app.send(topics.documents, ({"id": row["id"], "text": row["text"]} for row in rows))
        labels.append(random.choice(rows))
        if second >= _LABEL_DELAY_SECONDS:
            row = labels.pop(0)
            app.send(topics.labels, [{"id": row["id"], "labels": row["labels"]}])
        if second % _EDIT_SECONDS == _EDIT_SECONDS // 2:
            status, reply = replica.request("/v1/commands", json.dumps(next(edits)).encode())
            if status != 200:
                raise RuntimeError(f"An edit ended with status {status}: {reply!r}")
        if second % _READING_SECONDS == 0:
            with suppress(psutil.NoSuchProcess):  # An idle worker has just ended.
                yield replica.until(lambda: replica.is_running and _read(app, replica, broker))


def _soak(bench: Bench, seconds: int) -> list[str]:
    """Prints the costs as they come. Returns what went wrong."""
    readings: list[Reading] = []
    each = max(1, seconds // _READING_SECONDS // _LINES)

    def lines() -> Iterator[list[str]]:
        for number, reading in enumerate(_run(app, replica, broker, bench.data, seconds)):
            readings.append(reading)
            if number and number % each == 0:
                minute = (reading.seconds - readings[0].seconds) / 60
                yield [f"{minute:.1f}", *(f"{n:,.0f}" for n in costs(readings[-each - 1 :]))]
        for title, means in zip(("Middle third", "Last third"), last_thirds(readings), strict=True):
            yield [title, *(f"{n:,.0f}" for n in means)]

    learned = bench.learned()
    with Broker() as broker, new_application(broker.address) as app:
        app.copy_state(learned)
        with app.replica() as replica:
            replica.ask("settle")
            corpora.print_table(["Minute", *TITLES], lines())
            jobs = {k: replica.metric(_INDUCTIONS, kind=k) for k in ("full", "taught", "glossary")}
            print("Jobs:", ", ".join(f"{number:.0f} {kind}" for kind, number in jobs.items()))
            failures = [f"No {kind} job ran" for kind, number in jobs.items() if not number]
            for name in ("worker_restarts", "dead_letters"):
                if number := replica.metric(f"streamer_{name}_total"):
                    failures.append(f"{name}: {number:.0f}")
    return failures + still_rising(readings) + over_budget(readings)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--cache", type=Path, help="that of tools.benchmarks.speed")
    parser.add_argument("--minutes", type=int, default=60)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            failures = _soak(
                Bench(options.data, options.cache or Path(scratch), 1), 60 * options.minutes
            )
        except NoKafka as error:
            sys.exit(str(error))
    if failures:
        sys.exit("\n".join(["The soak failed.", *failures]))
    print("Every cost has levelled off.")


if __name__ == "__main__":
    main()
