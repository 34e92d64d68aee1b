"""The role `all` with twenty people at the console, against a scorer alone, on a Kafka backlog.

Each person has a page open that follows the feed, and fetches what the console does. The rate a
CPU second is that of the scoring process: what it would reach on a core of its own.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import copies, new_application
from tools.rigs.kafka import any_broker
from tools.rigs.replica import Replica

USERS = 20
COPIES = 12
POLL_SECONDS = 2
PAGES = ("/v1/scores", "/v1/scores?profile=grain", "/v1/profiles", "/v1/review?profile=crude")


def rows(bench: Bench) -> Iterator[Row]:
    stories = bench.unanswered_stories()
    count = COPIES * len(stories)
    with any_broker() as broker, new_application(broker.address) as feed:
        topics = {"documents": feed.settings.topics.documents}
        feed.send(topics["documents"], copies(stories, COPIES))

        def rates(role: str, users: int) -> tuple[float, float]:
            leaving = threading.Event()
            with new_application(broker.address, topics=topics, teacher={"encoder": "none"}) as app:
                app.copy_state(bench.learned())
                with app.replica(role=role) as replica, ThreadPoolExecutor(USERS) as pool:
                    scorer = replica.scorer() or psutil.Process(replica.pid)
                    people = [pool.submit(_browse, replica, n, leaving) for n in range(users)]
                    try:
                        first, began = app.await_scores(count // 5), time.perf_counter()
                        before = sum(scorer.cpu_times()[:2])
                        scored = app.await_scores(count) - first
                        seconds = time.perf_counter() - began, sum(scorer.cpu_times()[:2]) - before
                    finally:
                        leaving.set()
                    for person in people:
                        person.result()
            return scored / seconds[0], scored / seconds[1]

        runs = [(rates("all", USERS), rates("scorer", 0)) for _ in range(bench.rounds)]
    for place, unit in enumerate(("documents a second", "documents a CPU second")):
        ours, alone = ([run[side][place] for run in runs] for side in (0, 1))
        yield Row(f"The role `all`, {USERS} console users", unit, ours, "A scorer", alone, "0.8")


def _browse(replica: Replica, number: int, leaving: threading.Event) -> None:
    leaving.wait(POLL_SECONDS * number / USERS)
    while not leaving.is_set():
        for path in ("/v1/me", "/v1/status", PAGES[number % len(PAGES)]):
            if (status := replica.request(path)[0]) != 200:
                raise RuntimeError(f"{path} gave status {status}")
        leaving.wait(POLL_SECONDS)
