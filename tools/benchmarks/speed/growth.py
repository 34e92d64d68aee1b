"""Cost at ten times the labels. Each is measured once."""

import re
from collections.abc import Iterator
from typing import Any

from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import copies, new_application
from tools.rigs.replica import Replica

INDUCTION = "streamer_induction_duration_seconds"

Story = dict[str, Any]


def rows(bench: Bench) -> Iterator[Row]:
    train, test = (corpora.rows(bench.data, f"reuters21578/{part}") for part in ("train", "test"))
    few, many = (_learn(list(copies(train, 11, "labels"))[:n], test) for n in (10_000, 100_000))
    for (work, unit), ours, theirs in zip(few, many.values(), few.values(), strict=True):
        yield Row(f"100,000 labels: {work}", unit, [ours], "10,000", [theirs], "0.1", is_cost=True)


def _learn(labels: list[Story], more: list[Story]) -> dict[tuple[str, str], float]:
    with new_application(None) as app:
        topic = app.settings.topics.labels
        app.send(topic, labels)
        with app.replica() as replica:
            replica.ask("settle")
            total = replica.cpu_seconds()
            full = _mean_seconds(replica, "full")
            replica.terminate()
        with app.replica() as replica:
            restore = float(
                replica.until(lambda: re.search(r"restored in (\S+)", replica.output))[1]
            )
            for start in range(0, 320, 16):
                app.send(topic, more[start : start + 16])
                replica.ask("settle")
                if not start:  # The first window also waits for a worker to read the examples.
                    first = _mean_seconds(replica, "incremental")
            window = (20 * _mean_seconds(replica, "incremental") - first) / 19
            memory = replica.memory() / 1e6
    return {
        ("reading and learning them all", "CPU s"): total,
        ("a full induction", "ms"): 1000 * full,
        ("a window of 16, all profiles", "ms"): 1000 * window,
        ("restore", "s"): restore,
        ("memory of the daemon and workers", "MB"): memory,
    }


def _mean_seconds(replica: Replica, kind: str) -> float:
    total, count = (replica.metric(f"{INDUCTION}_{part}", kind=kind) for part in ("sum", "count"))
    return total / count
