"""A restart with 50,000 labelled stories, beside release 0.2.0, and one rename with 200,000."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from streamer.protocol.follower import Follower
from streamer.settings import Settings
from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row, in_turn
from tools.rigs.application import TIMEOUT_SECONDS, Application, new_application
from tools.rigs.replica import Replica

RESTART_LABELS = 50_000
RENAME_LABELS = 200_000
PREVIOUS_RELEASE = "21f4b3c"
_CHECKOUT = Path(__file__).parents[3]
_STREAMER = sys.executable, "-P", "-m", "streamer"
"""With -P, PYTHONPATH alone decides which release runs."""


def rows(bench: Bench) -> Iterator[Row]:
    yield from _restart(bench)
    yield from _rename(bench)


def _restart(bench: Bench) -> Iterator[Row]:
    """Each release starts on a copy of the data directory that it wrote itself."""

    def seconds(source: Path, learned: Path) -> float:
        with TemporaryDirectory() as scratch:
            settings = Settings(data_dir=shutil.copytree(learned, Path(scratch, "data")))
            with Replica(
                settings, Path(scratch), _STREAMER, {"PYTHONPATH": str(source)}
            ) as replica:
                status, reply = replica.request("/v1/labels", json.dumps(_label(0)).encode())
                if status >= 300:
                    raise RuntimeError(f"A label ended with status {status}: {reply!r}")
                replica.ask("settle")
                own, children = psutil.Process(replica.pid), psutil.Process(replica.pid).children()
                return sum(sum(each.cpu_times()[:4]) for each in (own, *children))

    release = bench.release(PREVIOUS_RELEASE)
    ours, theirs = in_turn(
        partial(seconds, _CHECKOUT, _learned(bench.cache, bench.data, RESTART_LABELS, _CHECKOUT)),
        partial(seconds, release, _learned(release, bench.data, RESTART_LABELS, release)),
        rounds=bench.rounds,
    )
    work = f"A restart with {RESTART_LABELS:,} examples, to its first learned label"
    yield Row(work, "CPU s", ours, "Release 0.2.0", theirs, "2", is_cost=True)


def _rename(bench: Bench) -> Iterator[Row]:
    """Labels for another profile are sent one after the other, for as long as it takes."""
    command = json.dumps({"command": "rename_profile", "profile": "earn", "to": "earnings"})
    with new_application(None) as app:
        app.copy_state(_learned(bench.cache, bench.data, RENAME_LABELS, _CHECKOUT))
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


def _learned(cache: Path, data: Path, size: int, source: Path) -> Path:
    """A data directory with Reuters' training stories again and again, each with a new word."""
    ready = cache / f"labels-{size}"
    if not ready.exists():
        stories = enumerate(islice(cycle(corpora.rows(data, "reuters21578/train")), size))
        labels = (s | {"id": str(n), "text": f"{s.get('text', '')} ref{n}"} for n, s in stories)
        unfinished = ready.with_name(f"{ready.name}-{time.time_ns()}")
        command = [*_STREAMER, "learn", "-", "--data-dir", unfinished]
        lines = "".join(f"{json.dumps(label)}\n" for label in labels)
        variables = os.environ | {"PYTHONPATH": str(source)}
        subprocess.run(
            command, input=lines, text=True, check=True, stdout=sys.stderr, env=variables
        )
        unfinished.rename(ready)
    return ready
