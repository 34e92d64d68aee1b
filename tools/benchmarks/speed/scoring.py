"""Text to scores, with the Reuters profiles and the aviation glossary loaded.

No document is scored twice in a measurement, and each one starts with a new scorer that has no word
in its cache. Plain news and abbreviated reports are measured alike.
"""

import gc
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import orjson
from river import feature_extraction, linear_model

from streamer.abbreviations.glossary import Glossary
from streamer.cli.connection import read_snapshot
from streamer.scoring.scorer import Scorer
from streamer.settings import load_settings
from streamer.text.analyser import terms
from streamer.values.document import Document
from streamer.values.profile import Condition, Profile, Rule
from tools import corpora
from tools.benchmarks.labelled import Rows
from tools.benchmarks.speed import linear
from tools.benchmarks.speed.bench import STREAMER, Bench
from tools.benchmarks.speed.timing import Row, cpu_seconds, in_turn, rate

RATE = "documents a CPU second"
HASHING = "HashingVectorizer and one matrix product"
SINGLES = 500
"""The stories that are scored one at a time, and those that River learns from."""

_Work = Callable[[Scorer, Sequence[Document]], object]


class _Setup:
    def __init__(self, bench: Bench) -> None:
        self.rounds = bench.rounds
        self.train = bench.unanswered_stories()
        self.news = corpora.rows(bench.data, "reuters21578/test")
        self.reports = corpora.rows(bench.data, "aviation/asrs_abbreviated")
        self.settings = load_settings(data_dir=bench.learned())
        self.snapshot = read_snapshot(self.settings)
        self.profiles = [profile for profile in self.snapshot.profiles.values() if profile.scores]
        self.names = [profile.name for profile in self.profiles]
        self.model = bench.linear_model()
        # Otherwise garbage collections walk the corpora, at the cost of whoever is running.
        gc.freeze()

    def ours(
        self,
        work: _Work,
        rows: Rows,
        profiles: Sequence[Profile] | None = None,
        glossary: Glossary | None = None,
        read_before: Rows = (),
    ) -> Callable[[], float]:
        documents = list(map(corpora.document, rows))

        def measure() -> float:
            chosen = profiles or self.profiles, glossary or self.snapshot.glossary
            scorer = Scorer(*chosen, self.settings.scoring)
            _matrix(scorer, list(map(corpora.document, read_before)))
            return len(documents) / cpu_seconds(lambda: work(scorer, documents))

        return measure

    def compare(self, ours: Callable[[], float], theirs: Callable[[], float]) -> list[list[float]]:
        return in_turn(ours, theirs, rounds=self.rounds)


def rows(bench: Bench) -> Iterator[Row]:
    setup = _Setup(bench)
    yield from _batches(setup, "News", setup.news, {"scores": "6"})
    yield from _batches(setup, "Reports", setup.reports, {"messages": "2"})
    yield from _caches_and_glossary(setup)
    yield from _one_at_a_time(setup)
    yield from _whole_process(setup, bench)
    yield from _many_profiles(setup)


def _matrix(scorer: Scorer, documents: Sequence[Document]) -> None:
    for _ in scorer.score_matrices(documents):
        pass


def _in_batches(size: int, handle: Callable[[Sequence], object], items: Sequence) -> None:
    for start in range(0, len(items), size):
        handle(items[start : start + size])


def _messages(size: int) -> _Work:
    return lambda scorer, documents: _in_batches(size, scorer.encode, documents)


def _batches(setup: _Setup, name: str, rows: Rows, targets: dict[str, str]) -> Iterator[Row]:
    peer = linear.Linear(setup.model)
    texts = list(map(linear.text_of, rows))
    ours, theirs = setup.compare(
        setup.ours(_matrix, rows), rate(len(rows), lambda: peer.scores(texts))
    )
    yield Row(f"{name}: text to scores", RATE, ours, HASHING, theirs, targets.get("scores", ""))
    for size in (500, 5):
        ours, theirs = setup.compare(
            setup.ours(_messages(size), rows),
            rate(len(rows), partial(_in_batches, size, peer.encode, rows)),
        )
        target = targets.get("messages", "") if size == 500 else ""
        work = f"{name}: whole messages, {size} at a time"
        yield Row(work, RATE, ours, "The same, with labels and scores as JSON", theirs, target)


def _caches_and_glossary(setup: _Setup) -> Iterator[Row]:
    warm, cold = setup.compare(
        setup.ours(_matrix, setup.news, read_before=setup.train), setup.ours(_matrix, setup.news)
    )
    yield Row("News: text to scores, after 9,603 other stories", RATE, warm, "A cold cache", cold)
    ours, theirs = setup.compare(
        setup.ours(_messages(500), setup.reports),
        setup.ours(_messages(500), setup.reports, glossary=Glossary()),
    )
    yield Row("Reports: whole messages", RATE, ours, "With no glossary", theirs)


def _one_at_a_time(setup: _Setup) -> Iterator[Row]:
    vectorizer = feature_extraction.TFIDF()
    models = {name: linear_model.LogisticRegression() for name in setup.names}
    for row in setup.train[:SINGLES]:
        vectorizer.learn_one(linear.text_of(row))
        vector = vectorizer.transform_one(linear.text_of(row))
        for name, model in models.items():
            model.learn_one(vector, name in row["labels"])

    def river(rows: Rows) -> None:
        for row in rows:
            vector = vectorizer.transform_one(linear.text_of(row))
            for model in models.values():
                model.predict_proba_one(vector)

    for name, rows, target in (("News", setup.news, "30"), ("Reports", setup.reports, "")):
        ours, theirs = setup.compare(
            setup.ours(_messages(1), rows[:SINGLES]), rate(SINGLES, partial(river, rows[:SINGLES]))
        )
        work = f"{name}: a whole message, one at a time"
        yield Row(work, RATE, ours, "River TF-IDF and logistic regression", theirs, target)


def _whole_process(setup: _Setup, bench: Bench) -> Iterator[Row]:
    # All start from compiled bytecode, as after an ordinary install: a first round makes it.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bench.cache / "bytecode")}
    file = bench.cache / "documents.jsonl"

    def run(*command: object) -> float:
        with file.with_suffix(".scores").open("w+b") as sink:
            seconds = cpu_seconds(
                lambda: subprocess.run(command, check=True, env=os.environ | bytecode, stdout=sink)
            )
            sink.seek(0)
            if sink.read().count(b"\n") != file.read_bytes().count(b"\n"):
                raise SystemExit(f"{command} did not write one score for each document")
        return seconds

    score = partial(run, *STREAMER, "score", file, "--data-dir")
    script = partial(run, sys.executable, "-m", linear.__name__, setup.model, file)
    unexpanded = partial(score, bench.without_glossary())
    for name, rows, peer, other, target in (
        ("stories", setup.train + setup.news, "A scikit-learn script", script, ""),
        ("stories, ten copies of each", setup.news * 10, "A scikit-learn script", script, "3.5"),
        ("reports", setup.reports, "With no glossary", unexpanded, "0.5"),
    ):
        lines = (orjson.dumps({k: v for k, v in row.items() if k != "labels"}) for row in rows)
        file.write_bytes(b"\n".join([*lines, b""]))
        measures = partial(score, setup.settings.data_dir), other
        (_, *ours), (_, *theirs) = in_turn(*measures, rounds=1 + setup.rounds)
        work = f"`streamer score` on {len(rows):,} {name}, whole process"
        yield Row(work, "CPU seconds", ours, peer, theirs, target, is_cost=True)


def _many_profiles(setup: _Setup) -> Iterator[Row]:
    many = _variants(setup, 1000)
    for name, work in (("text to scores", _matrix), ("whole messages", _messages(500))):
        ours, theirs = setup.compare(*(setup.ours(work, setup.news, p) for p in (many, many[:100])))
        yield Row(f"News: {name}, 1,000 profiles", RATE, ours, "100 profiles", theirs)


def _variants(setup: _Setup, count: int) -> list[Profile]:
    """The learned profiles, then copies whose rules test other terms that are about as common."""
    documents = map(corpora.document, setup.train)
    frequencies = Counter(term for document in documents for term in sorted(terms(document)))
    ranked = [term for term, _ in frequencies.most_common()]
    ranks = {term: rank for rank, term in enumerate(ranked)}

    def moved(rule: Rule, step: int) -> Rule:
        conditions = (
            Condition(ranked[(ranks.get(c.term, -1) + step) % len(ranked)], c.present)
            for c in rule.conditions
        )
        return replace(rule, conditions=tuple(conditions))

    variants = list(setup.profiles)
    for index in range(len(variants), count):
        step, place = divmod(index, len(setup.profiles))
        model = setup.profiles[place]
        rules = tuple(moved(rule, step) for rule in model.rules)
        variants.append(replace(model, name=f"{model.name}-{step}", rules=rules))
    return variants
