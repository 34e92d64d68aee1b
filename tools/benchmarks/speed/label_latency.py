"""How long a label takes to change a score, beside release 0.1.0 in the same run.

Each version learns the Reuters profiles itself, and runs with default settings. Its top rate is
that at which it drains a backlog. A light load is a tenth of that, with only the timed labels. A
heavy one is half of it, with 50 more labels a second. The load generator shares the machine.

A story that a profile misses is labelled, and scored again and again, until it matches or its
score has clearly risen. So is a copy with one more word, which only new rules can change.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import orjson

from streamer.log.interface import behind
from streamer.log.open import open_log
from streamer.settings import Settings
from streamer.values.records import Message
from tools import corpora
from tools.benchmarks.speed import latency
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.latency import GIVE_UP_SECONDS, PROBES_A_SECOND, Load, Probe, Story
from tools.benchmarks.speed.timing import Row, print_rows
from tools.rigs.application import Application, copies, new_application
from tools.rigs.kafka import any_broker
from tools.rigs.replica import MODEL_VARIABLES, Replica

RELEASE = "b74473f"
ROOT = Path(__file__).parents[3]
BACKLOG_COPIES = 12
CORRECTED_PROFILES = 1000
CORRECTIONS = 10
SECONDS_PER_KIND = 15
"""The release rebuilds every profile for a corrected text, so it gets fewer turns."""
PARTS = ("embedded", "kafka", "corrections")


@dataclass(frozen=True)
class Version:
    name: str
    source: Path

    @property
    def program(self) -> list[str]:
        # The release has no such settings, and refuses them.
        unset = [f"-u{name}" for name in MODEL_VARIABLES if self.source != ROOT]
        # Without -P, Python would import the package of the working directory.
        return ["env", *unset, f"PYTHONPATH={self.source}", sys.executable, "-P", "-m", "streamer"]

    def learned(self, bench: Bench, name: str, labels: Path) -> Path:
        """A data directory in which it has learned these labels. Do not write it."""
        ready = bench.cache / f"{name}-{self.name}"
        if not ready.exists():
            partial = ready.with_name(f"{ready.name}-{time.time_ns()}")
            command = [*self.program, "learn", labels, "--data-dir", partial]
            subprocess.run(command, check=True, stdout=sys.stderr)
            partial.rename(ready)
        return ready

    @contextmanager
    def daemon(self, learned: Path, brokers: str | None) -> Iterator[tuple[Application, Replica]]:
        with new_application(brokers) as app:
            _copy_records(learned, app)
            with Replica(app.settings, app.folder / "replica", self.program) as replica:
                replica.until(lambda: replica.metric("streamer_learner_active"))
                _await_idle(replica)
                yield app, replica


def versions(bench: Bench) -> list[Version]:
    release = bench.cache / RELEASE
    if not (release / "streamer").exists():
        release.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE, "streamer"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    return [Version("current", ROOT), Version("release", release)]


def load_rows(bench: Bench, brokers: str | None) -> Iterator[Row]:
    log = "Kafka" if brokers else "Embedded"
    runs = [[_run(bench, v, brokers) for v in versions(bench)] for _ in range(bench.rounds)]
    ours, theirs = zip(*runs, strict=True)
    targets = {("light", "the labelled text", 95): "3" if brokers else "4"}
    tops = [[run["top"] for run in side] for side in (ours, theirs)]
    yield Row(f"{log}: top rate", "documents a second", tops[0], "the release", tops[1])
    for load in ("light", "heavy"):
        for what in ("the labelled text", "a copy"):
            for percent in (50, 95):
                mine, peer = (
                    [1000 * float(np.percentile(run[load][what], percent)) for run in side]
                    for side in (ours, theirs)
                )
                work = f"{log}, {load} load: label to a changed score of {what}, p{percent}"
                target = targets.get((load, what, percent), "")
                yield Row(work, "ms", mine, "the release", peer, target, is_cost=True)
    heavy, light = (
        [1000 * float(np.percentile(run[load]["the labelled text"], 95)) for run in ours]
        for load in ("heavy", "light")
    )
    work = f"{log}, heavy load: the labelled text, p95"
    yield Row(work, "ms", heavy, "its own light load", light, "0.5", is_cost=True)


def correction_rows(bench: Bench) -> Iterator[Row]:
    """The time until a label is learned, rebuilds included, on an idle daemon."""
    labels = bench.cache / "many-profiles.jsonl"
    stories = corpora.rows(bench.data, "banking77/train")[: 3 * CORRECTED_PROFILES]
    rows = [_of_profile(story, n % CORRECTED_PROFILES) for n, story in enumerate(stories)]
    labels.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    kinds = {
        "a new label": lambda row: row | {"id": f"new {row['id']}", "text": f"{row['text']} now"},
        "another answer": lambda row: row | {"labels": ["p999"]},
        "a corrected text": lambda row: row | {"text": f"{row['text']} zzyzx"},
    }
    results = []
    for version in versions(bench):
        with version.daemon(version.learned(bench, "many", labels), None) as (app, replica):
            unused = iter(rows)
            results.append({kind: [] for kind in kinds})
            for kind, make in kinds.items():
                times = results[-1][kind]
                while len(times) < CORRECTIONS and sum(times) < 1000 * SECONDS_PER_KIND:
                    times.append(_learn(app, replica, make(next(unused))))
    for kind in kinds:
        ours, theirs = ([median(result[kind])] for result in results)
        work = f"Among {CORRECTED_PROFILES:,} profiles: {kind}, until learned"
        yield Row(work, "ms", ours, "the release", theirs, is_cost=True)


def _of_profile(story: Story, number: int) -> Story:
    """No public corpus has so many labels, so each profile gets a word of its own."""
    return {"id": story["id"], "text": f"{story['text']} topic{number}", "labels": [f"p{number}"]}


def _learn(app: Application, replica: Replica, label: Story) -> float:
    began = time.perf_counter()
    app.send(app.settings.topics.labels, [label])
    replica.ask("settle")
    return 1000 * (time.perf_counter() - began)


def _run(bench: Bench, version: Version, brokers: str | None) -> dict:
    test = corpora.rows(bench.data, "reuters21578/test")
    learned = version.learned(bench, "reuters", corpora.path(bench.data, "reuters21578/train"))
    missed, each = _missed(bench, version, learned, test), latency.SECONDS * PROBES_A_SECOND
    probed = {probe.story["id"] for probe in missed[: 2 * each]}
    others = [story for story in test if story["id"] not in probed]
    with version.daemon(learned, brokers) as (app, replica):
        count = BACKLOG_COPIES * len(others)
        replica.pause()
        app.send(app.settings.topics.documents, copies(others, BACKLOG_COPIES))
        replica.resume()
        first, began = app.await_scores(count // 5), time.perf_counter()
        top = (app.await_scores(count) - first) / (time.perf_counter() - began)
        result: dict = {"top": top}
        for load, labels, probes, share in (
            ("light", [], missed[:each], 0.1),
            ("heavy", others, missed[each : 2 * each], 0.5),
        ):
            _await_idle(replica)
            result[load] = PairedLoad(app, others, labels, probes).effects(share * top)
    return result


def _missed(bench: Bench, version: Version, learned: Path, test: list[Story]) -> list[Probe]:
    scores = learned.with_suffix(".scores")
    if not scores.exists():
        stories = corpora.path(bench.data, "reuters21578/test")
        command = [*version.program, "score", stories, "--data-dir", learned]
        scores.write_bytes(subprocess.check_output(command))
    known = {
        name for row in corpora.rows(bench.data, "reuters21578/train") for name in row["labels"]
    }
    probes = []
    for story, line in zip(test, scores.read_bytes().splitlines(), strict=True):
        missed = known & set(story["labels"]) - set(orjson.loads(line)["labels"])
        probes += [Probe(story, min(missed))] if missed and story.get("text") else []
    return probes


def _await_idle(replica: Replica) -> None:
    """Until the workers have read the examples, and the learner the feed."""
    replica.ask("settle")
    deadline, spent = time.monotonic() + 60, -1.0
    while (now := replica.cpu_seconds()) - spent > 0.05 and time.monotonic() < deadline:
        spent = now
        time.sleep(0.5)


def _copy_records(data_dir: Path, app: Application) -> None:
    """Byte for byte, since the release cannot read a newer format."""
    source = Settings(data_dir=data_dir)
    with closing(open_log(source)) as log:
        for name in ("state_topic", "models_topic"):
            topics, latest = [getattr(source, name)], {}
            with closing(log.reader(topics, {})) as reader:
                while behind(reader.positions(), log.ends(topics)):
                    for record in reader.poll(2000, 0):
                        latest.pop(record.key, None)
                        latest[record.key] = record.value
            if stored := latest.get(key := b'["position",""]'):
                position = orjson.loads(stored)
                position["value"]["offsets"] = []
                latest[key] = orjson.dumps(position)
            topic = getattr(app.settings, name)
            app.writer.write([Message(topic, key, value) for key, value in latest.items() if value])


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
            for first, what in enumerate(("the labelled text", "a copy"))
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


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the learned states")
    parser.add_argument("--rounds", type=int, default=1, help="measurements of each figure")
    options = parser.parse_args()
    bench = Bench(options.data, options.cache.absolute(), options.rounds)
    bench.cache.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        with any_broker() if part == "kafka" else nullcontext() as broker:
            address = broker and broker.address
            print_rows(
                correction_rows(bench) if part == "corrections" else load_rows(bench, address)
            )


if __name__ == "__main__":
    main()
