"""A daemon's memory at ten times the documents and the profiles, and the cost of `--help`.

The teacher and its sample of the feed are on, as by default. Each document holds new words, so that
every cache fills.
"""

import os
import subprocess
from collections.abc import Iterator
from itertools import cycle, islice, pairwise
from pathlib import Path

import orjson

from tools import corpora
from tools.benchmarks.labelled import Rows
from tools.benchmarks.speed.bench import STREAMER, Bench
from tools.benchmarks.speed.timing import Row, cpu_seconds, in_turn
from tools.rigs.application import new_application

DOCUMENTS = 20_000
RETENTION_BYTES = 20_000_000
FIRST_RELEASE = "b74473f"


def rows(bench: Bench) -> Iterator[Row]:
    stories = corpora.rows(bench.data, "reuters21578/train")
    yield from _more_documents(bench, stories)
    few, many = (_with_profiles(bench, stories, count) for count in (100, 1000))
    yield Row(
        "The daemon's memory with 1,000 profiles", "MB", [many], "100", [few], "1", is_cost=True
    )
    yield _help(bench)


def _feed(stories: Rows, start: int, end: int) -> Iterator[dict[str, str]]:
    for number, story in zip(range(start, end), cycle(stories)):
        new_words = f"ref{number} code{number}x n°{number}"
        yield {"id": str(number), "text": f"{story.get('text', '')} {new_words}"}


def _more_documents(bench: Bench, stories: Rows) -> Iterator[Row]:
    with new_application(None, embedded={"retention_bytes": RETENTION_BYTES}) as app:
        app.copy_state(bench.learned())
        state = _megabytes(app.settings.data_dir)
        memory, disk = [], []
        with app.replica() as replica:
            for start, end in pairwise([0, DOCUMENTS, 5 * DOCUMENTS, 10 * DOCUMENTS]):
                app.send(app.settings.topics.documents, _feed(stories, start, end))
                app.await_scores(end)
                memory.append([replica.memory(workers=False) / 1e6])
                disk.append([_megabytes(app.settings.data_dir) - state])
    after, tenth = f"after {10 * DOCUMENTS:,} documents", "after a tenth of them"
    yield Row(f"The daemon's memory {after}", "MB", memory[2], tenth, memory[0], "1", True)
    # Beyond two topics' retention it holds the sample and the write-ahead log, which fill early.
    yield Row(f"The embedded log's growth {after}", "MB", disk[2], "after half", disk[1], "1", True)


def _with_profiles(bench: Bench, stories: Rows, count: int) -> float:
    bench.without_glossary()
    learned = orjson.loads((bench.cache / "profiles.json").read_bytes())["profiles"]
    profiles = [each | {"name": str(n)} for n, each in enumerate(islice(cycle(learned), count))]
    with new_application(None) as app:
        export = app.folder / "profiles.json"
        export.write_bytes(orjson.dumps({"schema": 1, "profiles": profiles}))
        command = [*STREAMER, "rules", "import", export, "--data-dir", app.settings.data_dir]
        subprocess.run(command, check=True, capture_output=True)
        with app.replica() as replica:
            app.send(app.settings.topics.documents, _feed(stories, 0, 3000))
            app.await_scores(3000)
            return replica.memory(workers=False) / 1e6


def _help(bench: Bench) -> Row:
    checkout, release = Path(__file__).parents[3], bench.release(FIRST_RELEASE)
    # Both start from compiled bytecode, as after an ordinary install: a first round makes it.
    bytecode = {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(release.parent / "bytecode"),
    }

    def run(folder: Path) -> float:
        options = {"cwd": folder, "env": os.environ | bytecode, "capture_output": True}
        return 1000 * cpu_seconds(
            lambda: subprocess.run([*STREAMER, "--help"], check=True, **options)
        )

    (_, *ours), (_, *theirs) = in_turn(
        lambda: run(checkout), lambda: run(release), rounds=1 + bench.rounds
    )
    return Row("`streamer --help`", "CPU ms", ours, "Release 0.1.0", theirs, "3", is_cost=True)


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
