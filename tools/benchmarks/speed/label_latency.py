"""How long a label takes to change a score under heavy load, beside light load in the same run.

The daemon has the learned Reuters profiles and default settings. Its top rate is that at which it
drains a backlog. A light load is a tenth of that, with only the timed labels. A heavy one is half
of it, with 50 more labels a second. The load generator shares the machine.

A story that a profile misses is labelled, and scored again and again, until it matches or its
score has clearly risen. So is a copy with one more word, which only a changed profile can reach.
"""

import time
from collections.abc import Iterator
from itertools import product

import numpy as np
import orjson

from streamer.values.records import Message
from tools import corpora
from tools.benchmarks.speed import latency
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.latency import GIVE_UP_SECONDS, PROBES_A_SECOND, Load, Probe, Story
from tools.benchmarks.speed.timing import Row
from tools.rigs.application import new_application
from tools.rigs.kafka import any_broker
from tools.rigs.replica import Replica

BACKLOG_COPIES = 12
TEXTS = "the labelled text", "a copy"


def rows(bench: Bench) -> Iterator[Row]:
    yield from _rows(bench, None, "Embedded")
    with any_broker() as broker:
        yield from _rows(bench, broker.address, "Kafka")


def _rows(bench: Bench, brokers: str | None, log: str) -> Iterator[Row]:
    top, *loads = zip(*(_run(bench, brokers) for _ in range(bench.rounds)), strict=True)
    yield Row(f"{log}: top rate", "documents a second", top)
    for text, percent in product(TEXTS, (50, 95)):
        light, heavy = ([1000 * np.percentile(r[text], percent) for r in runs] for runs in loads)
        work = f"{log}, heavy load: label to a changed score of {text}, p{percent}"
        yield Row(work, "ms", heavy, "light load", light, "0.5", is_cost=True)


def _run(bench: Bench, brokers: str | None) -> tuple:
    test = corpora.rows(bench.data, "reuters21578/test")
    each = latency.SECONDS * PROBES_A_SECOND
    probes = [probe for probe in latency.missed(bench, test) if probe.story.get("text")][: 2 * each]
    probed = {probe.story["id"] for probe in probes}
    others = [story for story in test if story["id"] not in probed]
    with new_application(brokers) as app:
        app.copy_state(bench.learned())
        with app.replica() as replica:
            top = latency.top_rate(app, replica, others, BACKLOG_COPIES)
            _await_idle(replica)
            light = PairedLoad(app, others, [], probes[:each]).effects(top / 10)
            _await_idle(replica)
            return top, light, PairedLoad(app, others, others, probes[each:]).effects(top / 2)


def _await_idle(replica: Replica) -> None:
    """Until the workers have read the examples, and the learner the feed."""
    replica.ask("settle")
    deadline, spent = time.monotonic() + 60, -1.0
    while (now := replica.cpu_seconds()) - spent > 0.05 and time.monotonic() < deadline:
        spent = now
        time.sleep(0.5)


class PairedLoad(Load):
    """Each labelled story is followed by its copy, which is timed from the same label."""

    def effects(self, rate: float) -> dict[str, list[float]]:
        self._probes = [
            each
            for probe in self._probes
            for each in (
                probe,
                Probe(probe.story | {"text": f"{probe.story['text']} Ends"}, probe.profile),
            )
        ]
        self.run(rate)
        return {
            what: [
                min(p.seconds or GIVE_UP_SECONDS, GIVE_UP_SECONDS)
                for p in self._probes[first::2]
                if p.labelled_at
            ]
            for first, what in enumerate(TEXTS)
        }

    def _probe(self, elapsed: float, labels: list[Story]) -> Iterator[Message]:
        now = time.perf_counter()
        for number in range(0, min(2 * int(elapsed * PROBES_A_SECOND), len(self._probes)), 2):
            story, copy = pair = self._probes[number : number + 2]
            if not story.labelled_at and None not in (story.before, copy.before):
                story.labelled_at = copy.labelled_at = max(story.scored_at, copy.scored_at)
                labels.append(story.story)
            for place, probe in enumerate(pair, number):
                probe.sent_at = probe.sent_at or now
                wait = GIVE_UP_SECONDS if probe.labelled_at else 0
                if not probe.seconds and now - (probe.labelled_at or probe.sent_at) <= wait:
                    yield self._document(f"probe-{place}", orjson.dumps(probe.story))
