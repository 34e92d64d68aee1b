"""F1 with the shipped defaults, through the product's own commands, beside other classifiers."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import orjson

from streamer import Model
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import Settle
from streamer.runtime.temporary_learner import ensure_learner
from streamer.settings import load_settings
from streamer.values.label import Label
from tools import corpora
from tools.benchmarks import labelled
from tools.benchmarks.labelled import Corpus, Rows
from tools.benchmarks.speed.bench import STREAMER

CORPORA = ("reuters21578", "banking77")
WINDOW = 64
EARLY = 1000
BOUNDS = (5000, 2000)

Line = list[str]


def _line(what: str, corpus: Corpus, matched: np.ndarray) -> Line:
    figures = [f"{f1:.3f}" for f1 in corpus.f1(matched)]
    return [what, *figures] if matched.shape[1] == len(corpus.names) else [what, "", "", figures[2]]


def _after_learn(data: Path, name: str, corpus: Corpus, **variables: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:

        def run(command: str, part: str) -> bytes:
            file = corpora.path(data, f"{name}/{part}")
            arguments = [*STREAMER, command, file, "--data-dir", folder]
            return subprocess.check_output(arguments, env=os.environ | variables)

        run("learn", "train")
        lines = run("score", "test").splitlines()
    return corpus.table(orjson.loads(line)["labels"] for line in lines)


def learn(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    yield _line("`streamer learn`", corpus, _after_learn(data, name, corpus))


def model(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    learned = Model()
    learned.learn(corpus.train)
    matched = corpus.table(score["labels"] for score in learned.score_many(corpus.test))
    yield _line("`Model.learn`", corpus, matched)


def hybrid(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    matched = _after_learn(data, name, corpus, STREAMER_RULES__METHOD="hybrid")
    yield _line("`streamer learn`, the `hybrid` method", corpus, matched)


def bound(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    for size in BOUNDS:
        matched = _after_learn(data, name, corpus, STREAMER_RULES__WORKING_SET=str(size))
        yield _line(f"`streamer learn`, a working set of {size:,}", corpus, matched)


def stream(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    """Each window is sent to a real learner, and is learned before the next is sent."""
    with ExitStack() as stack:
        settings = load_settings(data_dir=Path(stack.enter_context(tempfile.TemporaryDirectory())))
        log = stack.enter_context(closing(open_log(settings)))
        stack.enter_context(ensure_learner(log, settings))
        client = stack.enter_context(closing(Client(log, settings)))

        def matched(rows: Rows) -> np.ndarray:
            snapshot = client.snapshot()
            profiles = snapshot.profiles.values()
            return corpus.table(labelled.matches(profiles, rows, snapshot.glossary))

        mistakes = corrected = 0
        total = len(corpus.train)
        for start, end in pairwise([*range(0, EARLY, WINDOW), *range(EARLY, total, WINDOW), total]):
            window = corpus.train[start:end]
            truth = corpus.table(row["labels"] for row in window)
            wrong = matched(window) != truth
            client.send_labels(
                [Label(r["id"], tuple(r["labels"]), document=corpora.document(r)) for r in window]
            )
            client.ask(Settle())
            mistakes += wrong.sum()
            corrected += (wrong & (matched(window) == truth)).sum()
            if end in (EARLY, total):
                yield _line(f"As a stream, after {end:,} labels", corpus, matched(corpus.test))
    share = f"{corrected / mistakes:.1%} of {mistakes:,}"
    yield [f"A window's own mistakes that are right once it is learned: {share}", "", "", ""]


def svm(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    # Imported late: the learner's workers import this module, and need no peer.
    from tools.benchmarks import accuracy_peers

    yield _line("scikit-learn TF-IDF and LinearSVC, tuned", corpus, accuracy_peers.svm(corpus))


def peers(data: Path, name: str, corpus: Corpus) -> Iterator[Line]:
    from tools.benchmarks import accuracy_peers

    for what, peer in (
        ("scikit-learn hashing and SGD, one pass", accuracy_peers.sgd),
        ("River TF-IDF and logistic regression, one pass", accuracy_peers.river),
        ("wittgenstein RIPPER", accuracy_peers.ripper),
    ):
        yield _line(what, corpus, peer(corpus))


PARTS = {part.__name__: part for part in (learn, model, stream, hybrid, bound, svm, peers)}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpora", nargs="+", default=CORPORA, help="folders with train and test")
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    options = parser.parse_args()
    for name in options.corpora:
        corpus = labelled.load(options.data, name)
        lines = (line for part in options.parts for line in PARTS[part](options.data, name, corpus))
        title = f"{name}, {len(corpus.names)} labels"
        corpora.print_table([title, "Micro-F1", "Macro-F1", "Top 10"], lines)


if __name__ == "__main__":
    main()
