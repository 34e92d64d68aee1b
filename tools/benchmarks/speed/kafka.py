"""Kafka to Kafka: documents a CPU second, while a new process drains a backlog of distinct ones.

The process has scored one document, so its start is not counted, and is paused while the backlog is
written. The broker's own CPU time counts for nobody.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import psutil

from tools import corpora
from tools.benchmarks.labelled import Rows
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row, in_turn
from tools.rigs.application import Application, copies, new_application
from tools.rigs.kafka import any_broker

UNIT = "documents a CPU second"


def rows(bench: Bench) -> Iterator[Row]:
    train, test = bench.unanswered_stories(), corpora.rows(bench.data, "reuters21578/test")
    reports = corpora.rows(bench.data, "aviation/asrs_abbreviated")
    model = bench.linear_model()
    with any_broker() as broker:

        def ours(backlog: Rows, client: str, role: str) -> float:
            # Learning the glossary from the feed costs by the clock, not by the document.
            settings = {"kafka": {"scorer_client": client}, "learner": {"glossary_documents": 0}}
            with new_application(broker.address, **settings) as app:
                app.copy_state(bench.learned())
                with app.replica(role=role) as replica:
                    return _drain(app, backlog, (replica.scorer() or replica).pid)

        def peer(backlog: Rows, name: str) -> float:
            with new_application(broker.address) as app:
                ends = [app.settings.topics.documents, app.settings.topics.scores]
                arguments = [name, broker.address, *ends, app.settings.kafka.partitions, model]
                line = [sys.executable, "-m", "tools.benchmarks.speed.loops", *map(str, arguments)]
                with subprocess.Popen(line) as process:
                    try:
                        return _drain(app, backlog, process.pid)
                    finally:
                        process.kill()

        loop, rival = "A bare loop on kafka-python", "confluent-kafka with the scikit-learn scorer"
        for name, backlog, targets in (
            ("News", train + test, ("0.85", "4")),
            ("Reports", reports, ("", "")),
        ):
            default, whole, bare, fastest, scikit, floor = in_turn(
                partial(ours, backlog, "kafka-python", "scorer"),
                partial(ours, backlog, "kafka-python", "all"),
                partial(peer, backlog, "bare"),
                partial(ours, backlog, "confluent-kafka", "scorer"),
                partial(peer, backlog, "linear"),
                partial(peer, backlog, "bare-confluent"),
                rounds=bench.rounds,
            )
            yield Row(f"{name}: a scorer", UNIT, default, loop, bare, targets[0])
            yield Row(f"{name}: the scorer's process in the role `all`", UNIT, whole, loop, bare)
            yield Row(f"{name}: on confluent-kafka", UNIT, fastest, rival, scikit, targets[1])
            yield Row("The same", UNIT, fastest, "A bare loop on confluent-kafka", floor)


def _drain(app: Application, backlog: Rows, pid: int) -> float:
    process, topic = psutil.Process(pid), app.settings.topics.documents
    app.send(topic, [{"id": "first", "text": "ready"}])
    app.await_scores(1)
    process.suspend()
    try:
        before = sum(process.cpu_times()[:2])
        app.send(topic, copies(list(backlog), 1))
    finally:
        process.resume()
    app.await_scores(1 + len(backlog))
    return len(backlog) / (sum(process.cpu_times()[:2]) - before)
