"""A restart with 50,000 labelled stories, and a rename with 200,000. Each is measured once."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, cycle, islice
from pathlib import Path

from streamer.protocol.follower import Follower
from tools import corpora
from tools.benchmarks.speed.bench import STREAMER, Bench
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import TIMEOUT_SECONDS, Application, new_application

RESTART_LABELS = 50_000
RENAME_LABELS = 200_000


def rows(bench: Bench) -> Iterator[Row]:
    yield from _restart(bench)
    yield from _rename(bench)


def _restart(bench: Bench) -> Iterator[Row]:
    with new_application(None) as app:
        app.copy_state(_learned(bench, RESTART_LABELS))
        app.send(app.settings.topics.labels, [_label(0)])
        with app.replica() as replica:
            replica.ask("settle")
            whole, own = replica.cpu_seconds(), replica.cpu_seconds(workers=False)
    work = f"A restart with {RESTART_LABELS:,} examples, to its first learned label"
    yield Row(work, "CPU s", [whole], target="9")
    yield Row("The worker's part of that", "CPU s", [whole - own])


def _rename(bench: Bench) -> Iterator[Row]:
    """Labels for another profile are sent one after the other, for as long as it takes."""
    command = json.dumps({"command": "rename_profile", "profile": "earn", "to": "earnings"})
    with new_application(None) as app:
        app.copy_state(_learned(bench, RENAME_LABELS))
        follower = Follower(app.log, app.settings.models_topic)
        with closing(follower), app.replica() as replica, ThreadPoolExecutor(1) as pool:
            numbers = count()
            _seconds_until_served(app, follower, next(numbers))
            replica.ask("settle")
            began, waits = time.monotonic(), []
            renaming = pool.submit(
                replica.request, "/v1/commands", command.encode(), seconds=TIMEOUT_SECONDS
            )
            while not renaming.done():
                waits.append(_seconds_until_served(app, follower, next(numbers)))
            seconds = time.monotonic() - began
    documents = json.loads(renaming.result()[1])["documents"]
    yield Row(f"Renaming a profile of {documents:,} among {RENAME_LABELS:,} labels", "s", [seconds])
    yield Row("The longest wait meanwhile for a label's answer", "s", [max(waits)], target="1")


def _seconds_until_served(app: Application, follower: Follower, number: int) -> float:
    began, label = time.monotonic(), _label(number)
    app.send(app.settings.topics.labels, [label])
    document = corpora.document(label)
    follower.wait(lambda: bool(follower.snapshot.answered.get(document)), TIMEOUT_SECONDS)
    return time.monotonic() - began


def _label(number: int) -> dict[str, object]:
    text = f"Exporters sold {number} tonnes of maize"
    return {"id": f"new-{number}", "text": text, "profile": "grain", "match": True}


def _learned(bench: Bench, size: int) -> Path:
    """A data directory with Reuters' training stories again and again, each with a new word."""
    ready = bench.cache / f"labels-{size}"
    if not ready.exists():
        stories = enumerate(islice(cycle(corpora.rows(bench.data, "reuters21578/train")), size))
        labels = (s | {"id": str(n), "text": f"{s.get('text', '')} ref{n}"} for n, s in stories)
        partial = ready.with_name(f"{ready.name}-{time.time_ns()}")
        command = [*STREAMER, "learn", "-", "--data-dir", partial]
        lines = "".join(f"{json.dumps(label)}\n" for label in labels)
        subprocess.run(command, input=lines, text=True, check=True, stdout=sys.stderr)
        partial.rename(ready)
    return ready
