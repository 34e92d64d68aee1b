"""How long a document waits for its score, with default settings.

One daemon holds the Reuters profiles and the aviation glossary. Its top rate is that at which it
drains a backlog; it is then fed at half of that, without labels and with 50 a second. Between the
two comes a light load: a tenth of the top rate, and four labels a second. The broker and
this load generator share the machine with it.

`label_latency` times the labels themselves, with the probes that are defined here.

Every time runs from when the record was due to be sent, so a stalled sender hides no delay. A
document is due at its place in an even schedule, and a label once its story's first score is read.
"""

import gc
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import orjson
from confluent_kafka import Consumer, TopicPartition

from streamer.cli.connection import read_snapshot
from streamer.log.interface import Log, Reader
from streamer.log.kafka.log import KafkaLog
from streamer.log.open import open_log
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.values.records import Message, Offsets
from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import Application, copies, new_application
from tools.rigs.kafka import any_broker
from tools.rigs.replica import Replica

SECONDS = 15
LABELS_A_SECOND = 50
PROBES_A_SECOND = 4
GIVE_UP_SECONDS = 3.0
"""A label that has changed no score by then counts with this time."""
CLEAR_RISE = 0.1
TICK_SECONDS = 0.01

Story = dict[str, Any]


@dataclass
class Probe:
    story: Story
    profile: str
    sent_at: float | None = None
    before: float | None = None
    scored_at: float | None = None
    labelled_at: float | None = None
    seconds: float | None = None


def rows(bench: Bench) -> Iterator[Row]:
    test = corpora.rows(bench.data, "reuters21578/test")
    with any_broker() as broker:
        yield from _rows(bench, test, broker.address, "Kafka")
    yield from _rows(bench, test, None, "Embedded")


def _rows(bench: Bench, test: list[Story], brokers: str | None, name: str) -> Iterator[Row]:
    runs = [_run(bench, test, brokers) for _ in range(min(bench.rounds, 3))]
    top, quiet, busy, light = zip(*runs, strict=True)

    def ms(samples: tuple[list[float], ...], percent: int) -> list[float]:
        return [1000 * float(np.percentile(sample, percent)) for sample in samples]

    yield Row(f"{name}: top rate, role `all`", "documents a second", top)
    for percent, target in ((50, ""), (99, "under 100 ms; 0.5")):
        work, peer = f"{name}: document to score, p{percent}", "the same with no labels"
        yield Row(work, "ms", ms(busy, percent), peer, ms(quiet, percent), target, is_cost=True)
    for percent in (50, 99):
        yield Row(f"{name}, light load: document to score, p{percent}", "ms", ms(light, percent))


def _run(bench: Bench, test: list[Story], brokers: str | None) -> tuple[Any, ...]:
    with new_application(brokers) as app:
        app.copy_state(bench.learned())
        with app.replica() as replica:
            top = top_rate(app, replica, test, 20)
            # What a start sets off must be over: the glossary's first update, and its rebuilds.
            seconds = "streamer_induction_duration_seconds_count"
            replica.until(lambda: replica.metric(seconds, kind="glossary"))
            replica.ask("settle")
            quiet = Load(app, test, [], []).run(top / 2)
            misses, each = missed(bench, test), SECONDS * PROBES_A_SECOND
            probes, light_probes = misses[:each], misses[each : 2 * each]
            light = Load(app, test, [], light_probes).run(top / 10)
            replica.ask("settle")
            probed = {probe.story["id"] for probe in probes + light_probes}
            labels = [story for story in test if story["id"] not in probed]
            busy = Load(app, test, labels, probes).run(top / 2)
    return top, quiet, busy, light


def top_rate(app: Application, replica: Replica, stories: list[Story], times: int) -> float:
    """A backlog that is there from the start may be gone before the daemon is ready."""
    count = times * len(stories)
    replica.pause()
    app.send(app.settings.topics.documents, copies(stories, times))
    replica.resume()
    first, began = app.await_scores(count // 5), time.perf_counter()
    return (app.await_scores(count) - first) / (time.perf_counter() - began)


def missed(bench: Bench, test: list[Story]) -> list[Probe]:
    settings = Settings(data_dir=bench.learned())
    snapshot = read_snapshot(settings)
    scorer = Scorer(snapshot.profiles.values(), snapshot.glossary, settings.scoring)
    probes = []
    for story, score in zip(test, scorer.score(list(map(corpora.document, test))), strict=True):
        names = snapshot.profiles.keys() & set(story["labels"]) - set(score["labels"])
        probes += [Probe(story, min(names))] if names else []
    return probes


class _Tail:
    """Reads scores with confluent-kafka, which leaves more of the machine to the daemon."""

    def __init__(self, brokers: str, start: Offsets) -> None:
        self._consumer = Consumer(
            {"bootstrap.servers": brokers, "group.id": "latency", "enable.auto.commit": False}
        )
        self._consumer.assign([TopicPartition(*place, at) for place, at in start.items()])

    def poll(self, limit: int, timeout: float) -> list[Message]:
        first = self._consumer.poll(timeout)
        found = [] if first is None else [first, *self._consumer.consume(limit - 1, 0)]
        return [Message(each.topic(), each.key(), each.value()) for each in found]

    def close(self) -> None:
        self._consumer.close()


class Load:
    def __init__(
        self, app: Application, stories: list[Story], labels: list[Story], probes: list[Probe]
    ) -> None:
        self._app = app
        self._topics = app.settings.topics
        self._texts = cycle([orjson.dumps(story) for story in copies(stories, 1)])
        self._labels = labels
        self._probes = probes
        self._due: list[float] = []

    def run(self, rate: float) -> list[float]:
        """Each document's seconds from when it was due until its score was read."""
        # This process's own pauses would count as the daemon's.
        sys.setswitchinterval(0.001)
        gc.freeze()
        settings = self._app.settings
        kafka = settings.kafka.model_copy(update={"scorer_client": "confluent-kafka"})
        with (
            closing(open_log(settings.model_copy(update={"kafka": kafka}))) as log,
            closing(self._reader(log)) as reader,
            ThreadPoolExecutor(1) as pool,
        ):
            reader.poll(1, 0.5)
            sender = pool.submit(self._send, log, rate)
            waits: list[float] = []
            while not sender.done() or len(waits) < sender.result():
                records = reader.poll(10_000, 0.1)
                now = time.perf_counter()
                for record in records:
                    kind, number = record.key.split(b"-")
                    if kind == b"probe":
                        self._observe(self._probes[int(number)], orjson.loads(record.value), now)
                    else:
                        waits.append(now - self._due[int(number)])
        return waits

    def _reader(self, log: Log) -> "Reader | _Tail":
        scores, brokers = [self._topics.scores], self._app.settings.brokers
        return _Tail(brokers, log.ends(scores)) if brokers else log.reader(scores, log.ends(scores))

    def _send(self, log: Log, rate: float) -> int:
        topics, due = self._topics, self._due
        with closing(log.scorer_writer() if isinstance(log, KafkaLog) else log.writer()) as writer:
            writer.write([Message(topics.documents, b"warm", None)])
            began, labelled, probed_at = time.perf_counter(), 0, 0.0
            while (elapsed := time.perf_counter() - began) < SECONDS + GIVE_UP_SECONDS:
                messages = []
                for number in range(len(due), int(elapsed * rate)):
                    due.append(began + number / rate)
                    messages.append(self._document(f"load-{number}", next(self._texts)))
                labels = self._labels[labelled : int(elapsed * LABELS_A_SECOND)]
                labelled += len(labels)
                if elapsed - probed_at >= 0.02:
                    probed_at = elapsed
                    messages += self._probe(elapsed, labels)
                messages += [
                    Message(topics.labels, s["id"].encode(), orjson.dumps(s)) for s in labels
                ]
                writer.write(messages)
                time.sleep(TICK_SECONDS)
        return len(due)

    def _probe(self, elapsed: float, labels: list[Story]) -> Iterator[Message]:
        now = time.perf_counter()
        for number, probe in enumerate(self._probes[: int(elapsed * PROBES_A_SECOND)]):
            if probe.before is not None and not probe.labelled_at:
                probe.labelled_at = probe.scored_at
                labels.append(probe.story)
            probe.sent_at = probe.sent_at or now
            wait = GIVE_UP_SECONDS if probe.labelled_at else 0
            if not probe.seconds and now - (probe.labelled_at or probe.sent_at) <= wait:
                yield self._document(f"probe-{number}", orjson.dumps(probe.story))

    def _document(self, id: str, encoded: bytes) -> Message:
        # Each story starts with its id, so a new one is put there without encoding it again.
        value = b'{"id":"%s"%s' % (id.encode(), encoded[encoded.index(b",") :])
        return Message(self._topics.documents, id.encode(), value)

    def _observe(self, probe: Probe, score: dict[str, Any], now: float) -> None:
        value = score["scores"].get(probe.profile, 0.0)
        matches = probe.profile in score["labels"]
        if not probe.labelled_at:
            # Other labels may have taught the profile this story by now.
            probe.before, probe.scored_at = None if matches else value, now
        elif not probe.seconds and (matches or value >= (probe.before or 0) + CLEAR_RISE):
            probe.seconds = now - probe.labelled_at
