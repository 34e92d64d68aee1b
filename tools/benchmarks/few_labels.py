"""F1 from few labels, with the training file as the unlabelled feed, beside logistic regression."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from streamer.induction.examples.feed_sample import draw_sample
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.trainer import Trainer
from streamer.settings import Settings
from streamer.text.encoder import encoder_text
from streamer.values.answers import Answers
from streamer.values.profile import Profile
from tools import corpora
from tools.benchmarks import labelled
from tools.benchmarks.labelled import Corpus, Rows, per_label

SETTINGS = Settings()
STREAMER = ("no feed", "words", "encoder")
PEERS = ("tfidf-lr", "encoder-lr")
POSITIVES = 10


class Bench:
    """One corpus, with a trainer for each teacher, so that the feed is read once."""

    def __init__(self, corpus: Corpus, vectors: Callable[[], VectorCache]) -> None:
        self.corpus, self._vectors, self._feed = corpus, vectors, corpus.train
        self.trainer = cache(self._trainer)
        self.hide_names = False

    def f1(self, method: str, rows: Rows) -> tuple[float, ...]:
        """Micro- and macro-F1 after these full labels."""
        if method in PEERS:
            return self.corpus.f1(self._peer(method, rows))[:2]
        if self.hide_names:
            rows = [row | {"labels": list(map(self._name, row["labels"]))} for row in rows]
        trainer = self.trainer(method)
        trainer.set_examples(labelled.examples(rows))
        return self._f1([self._rebuild(trainer, name) for name in self.corpus.names])

    def f1_of_positives(self, method: str, seed: int) -> tuple[float, ...]:
        """Each profile learns from its own few positives, and from no other label."""
        trainer, profiles = self.trainer(method), []
        for name in self.corpus.names:
            yes = Answers(frozenset([self._name(name)]))
            rows = per_label(self.corpus.train, [name], POSITIVES, seed)
            trainer.set_examples(replace(each, answers=yes) for each in labelled.examples(rows))
            profiles.append(self._rebuild(trainer, name))
        return self._f1(profiles)

    def _name(self, name: str) -> str:
        return f"p{name.encode().hex()}" if self.hide_names else name

    def _rebuild(self, trainer: Trainer, name: str) -> Profile:
        return replace(trainer.rebuild(Profile(self._name(name))), name=name)

    def _f1(self, profiles: list[Profile]) -> tuple[float, ...]:
        return self.corpus.f1(self.corpus.table(labelled.matches(profiles, self.corpus.test)))[:2]

    def _trainer(self, method: str) -> Trainer:
        trainer = Trainer(SETTINGS.rules, encode=self._vectors() if method == "encoder" else None)
        if method != "no feed":
            sample = draw_sample(map(corpora.document, self._feed), SETTINGS.teacher.sample_size)
            trainer.set_sample((document, document) for document in sample)
        return trainer

    def _peer(self, method: str, rows: Rows) -> np.ndarray:
        """Multinomial where each document has one label, and else one balanced model a label."""
        texts = [[encoder_text(corpora.document(r)) for r in p] for p in (rows, self.corpus.test)]
        train, test = map(self._vectors() if method == "encoder-lr" else self._tfidf(), texts)
        answers = self.corpus.table(row["labels"] for row in rows)
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=300)
        if (answers.sum(axis=1) == 1).all():
            chosen = model.fit(train, answers.argmax(axis=1)).predict(test)
            return chosen[:, None] == np.arange(answers.shape[1])
        never = np.zeros(len(self.corpus.test), bool)
        columns = [model.fit(train, y).predict(test) if y.any() else never for y in answers.T]
        return np.column_stack(columns)

    def _tfidf(self) -> Callable[[list[str]], object]:
        feed = (encoder_text(corpora.document(row)) for row in self._feed)
        return TfidfVectorizer(sublinear_tf=True, min_df=2).fit(feed).transform


def _cell(measure: Callable[[int], tuple[float, ...]], draws: int) -> str:
    micro, macro = np.mean([measure(seed) for seed in range(draws)], axis=0)
    return f"{micro:.3f} / {macro:.3f}"


def _lines(options, bench: Callable[[str, int | None], Bench]) -> Iterator[list[str]]:
    def line(title: str, measure: Callable[[str, int], tuple[float, ...]], methods) -> list[str]:
        cells = (
            _cell(partial(measure, m), options.draws) if m in methods else ""
            for m in options.methods
        )
        return [title, *cells]

    for count in options.per_intent:
        banking = bench("banking77", None)
        draw = partial(per_label, banking.corpus.train, banking.corpus.names, count)
        title = f"Banking77, {count} labels an intent"
        yield line(title, lambda m, seed, b=banking, d=draw: b.f1(m, d(seed)), options.methods)
    for count in options.stories:
        reuters = bench("reuters21578", 30)

        def measure(method: str, seed: int, bench=reuters, count=count) -> tuple[float, ...]:
            return bench.f1(method, random.Random(seed).sample(bench.corpus.train, count))

        yield line(f"Reuters top 30, {count:,} labels", measure, options.methods)
    if options.positives:
        title = f"Reuters top 10, {POSITIVES} positives and no negative"
        yield line(title, bench("reuters21578", 10).f1_of_positives, STREAMER)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--per-intent", type=int, nargs="*", default=[5], help="for Banking77")
    parser.add_argument("--stories", type=int, nargs="*", default=[100], help="for Reuters")
    parser.add_argument("--no-positives", dest="positives", action="store_false")
    parser.add_argument("--methods", nargs="+", default=STREAMER + PEERS, choices=STREAMER + PEERS)
    parser.add_argument("--draws", type=int, default=5, help="seeded draws of labels to average")
    parser.add_argument("--hide-names", action="store_true", help="give profiles meaningless names")
    parser.add_argument("--tuning", action="store_true", help="measure on a part of the feed")
    parser.add_argument("--cache", type=Path, help="a file for the encoder's vectors")
    options = parser.parse_args()
    vectors = cache(lambda: VectorCache(SETTINGS.teacher.encoder, options.cache))

    @cache
    def bench(name: str, top: int | None) -> Bench:
        corpus = labelled.load(options.data, name, options.tuning)
        made = Bench(replace(corpus, names=corpus.names[:top]), vectors)
        made.hide_names = options.hide_names
        return made

    corpora.print_table(["Micro- / macro-F1", *options.methods], _lines(options, bench))


if __name__ == "__main__":
    main()
