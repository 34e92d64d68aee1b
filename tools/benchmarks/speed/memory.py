"""What a daemon with the Reuters profiles and a glossary holds, at work and at rest.

It gets aviation reports until it has updated the glossary, and then rebuilds and teaches every
profile. Memory is the sum of the processes' resident sizes, so shared libraries count in each.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import copies, new_application

IDLE_SECONDS = 15


def rows(bench: Bench) -> Iterator[Row]:
    with new_application(None, teacher={"encoder": "none"}) as app:
        app.copy_state(bench.learned())
        with app.replica() as replica:
            reports = corpora.rows(bench.data, "aviation/asrs_abbreviated")
            app.send(app.settings.topics.documents, copies(reports, 1))
            inductions = "streamer_induction_duration_seconds_count"
            replica.until(lambda: replica.metric(inductions, kind="glossary"))
            time.sleep(IDLE_SECONDS / 3)
            with ThreadPoolExecutor(1) as pool:
                rebuilding, sizes = pool.submit(replica.ask, "rebuild"), []
                while not wait([rebuilding], 1).done:
                    with suppress(psutil.NoSuchProcess):
                        sizes.append(replica.memory() / 1e6)
            rebuilding.result()
            yield Row(
                "The daemon, its scorer and its workers in a rebuild", "MB", sizes, target="700"
            )
            replica.until(lambda: len(replica.workers()) == 1, 600)
            time.sleep(1)  # An ended worker's time counts again only once it has been reaped.
            before = replica.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            share = 100 * (replica.cpu_seconds() - before) / IDLE_SECONDS
            yield Row(
                "The same once the idle workers have ended",
                "MB",
                [replica.memory() / 1e6],
                target="700",
            )
            yield Row("An idle daemon", "% of a core", [share], target="under 2")
