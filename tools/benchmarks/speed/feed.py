"""What the feed costs a learner on Kafka, when it reads all of it and when it reads a sample.

The learner is a process of its own. After a sampled label, `all` would read the scores too.
Learning the glossary from the feed is off, because it costs by the clock and not by the document.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

import orjson

from streamer.values.records import Message
from tools import corpora
from tools.benchmarks.labelled import Rows
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row, in_turn
from tools.rigs.application import copies, new_application
from tools.rigs.kafka import any_broker

RATE = 500
SECONDS = 8
BACKLOG = 200_000
_TICK_SECONDS = 0.1


def rows(bench: Bench) -> Iterator[Row]:
    stories = corpora.rows(bench.data, "reuters21578/train")
    with any_broker() as broker:
        for mode in ("all", "sample"):
            load = partial(_load, broker.address, stories, mode)
            fast, slow = in_turn(partial(load, 10 * RATE), partial(load, RATE), rounds=bench.rounds)
            work = f"Learner with `feed = {mode}`, {10 * RATE:,} documents a second"
            yield Row(work, "% of a core", fast, f"{RATE} a second", slow, is_cost=True)
        by_source, by_id = _label_behind_backlog(broker.address, stories)
        work = f"A label with `source`, behind {BACKLOG:,} documents"
        yield Row(work, "s", [by_source], "A label by id", [by_id], is_cost=True)


def _load(brokers: str, stories: Rows, mode: str, rate: int) -> float:
    documents, each = copies(list(stories), 100), int(rate * _TICK_SECONDS)
    with (
        new_application(brokers, learner={"feed": mode, "glossary_documents": 0}) as app,
        app.replica(role="learner") as replica,
    ):
        topic = app.settings.topics.documents
        began, before = time.monotonic(), replica.cpu_seconds(workers=False)
        for tick in range(1, int(SECONDS / _TICK_SECONDS)):
            app.send(topic, islice(documents, each))
            time.sleep(max(0, began + tick * _TICK_SECONDS - time.monotonic()))
        return 100 * (replica.cpu_seconds(workers=False) - before) / (time.monotonic() - began)


def _label_behind_backlog(brokers: str, stories: Rows) -> tuple[float, float]:
    """Seconds until each of two labels is applied. Both name documents at the backlog's end."""
    with new_application(brokers, learner={"glossary_documents": 0}) as app:
        topics = app.settings.topics
        app.send(topics.documents, islice(copies(list(stories), 100), BACKLOG))
        ends = app.log.ends([topics.documents])
        first, second = (app.log.read_at(p, ends[p] - 1, 1)[0] for p in list(ends)[:2])
        source = dict(zip(("topic", "partition", "offset"), first, strict=False))
        with app.replica(role="learner") as replica:
            began, seconds = time.monotonic(), []
            for record, more in ((first, {"source": source}), (second, {})):
                label = {"id": (record.key or b"").decode(), "labels": ["late"], **more}
                app.writer.write([Message(topics.labels, None, orjson.dumps(label))])
                replica.until(
                    lambda: (
                        replica.metric("streamer_labels_total", outcome="applied") > len(seconds)
                    )
                )
                seconds.append(time.monotonic() - began)
    return seconds[0], seconds[1]
