"""Top-1 accuracy and F1 on seven corpora with the defaults, from all labels and from ten a class.

Beside them are an untuned TF-IDF LinearSVC, and how often the rules alone agree with the score.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from streamer.abbreviations.glossary import Glossary
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.trainer import Trainer
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.text.encoder import encoder_text, load_encoder
from streamer.values.evidence import NO_EVIDENCE
from streamer.values.profile import Profile
from tools import corpora
from tools.benchmarks import labelled
from tools.benchmarks.labelled import Corpus, Rows

SUITE = ("mine_injuries", "ohsumed", "trec", "sst2", "github_issues", "thucnews", "sib200_german")
TESTED, FEED, FEW = 3000, 5000, 10


def first_of_each(rows: Rows) -> Rows:
    names = dict.fromkeys(row["labels"][0] for row in rows)
    return [row for name in names for row in [r for r in rows if name in r["labels"]][:FEW]]


def learn(rows: Rows, feed: Rows, settings: Settings, vectors: VectorCache | None) -> list[Profile]:
    trainer = Trainer(settings.rules, settings.input.language, vectors, settings.scoring.semantic)
    trainer.put(labelled.examples(rows))
    trainer.set_sample((each, each) for each in map(corpora.document, feed))
    names = sorted({name for row in rows for name in row["labels"]})
    return [trainer.rebuild(Profile(name)) for name in names]


def score(corpus: Corpus, profiles: list[Profile], settings: Settings) -> tuple[np.ndarray, float]:
    """Each test document's best profile, and the micro-F1 of the matches."""
    scorer = Scorer(profiles, Glossary(), settings.scoring)
    names = np.array([profile.name for profile in scorer.scoring])
    matrices = list(scorer.score_matrices(list(map(corpora.document, corpus.test))))
    matched = corpus.table(names[column] for each in matrices for column in each.matched.T)
    return names[np.hstack([each.scores for each in matrices]).argmax(axis=0)], corpus.f1(matched)[
        0
    ]


def top_1(corpus: Corpus, best: np.ndarray) -> float:
    return np.mean([name in row["labels"] for name, row in zip(best, corpus.test, strict=True)])


def _texts(rows: Rows) -> list[str]:
    return [encoder_text(corpora.document(row)) for row in rows]


def _tfidf(name: str) -> TfidfVectorizer:
    analyzer = "char" if name == "thucnews" else "word"
    return TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2), analyzer=analyzer)


def words(name: str, corpus: Corpus) -> Iterator[float]:
    settings = Settings(input={"language": "german" if "german" in name else "english"})
    profiles = learn(corpus.train, [], settings, None)
    best, f1 = score(corpus, profiles, settings)
    yield from (top_1(corpus, best), f1)
    tfidf, truth = _tfidf(name), [row["labels"][0] for row in corpus.train]
    svm = LinearSVC(random_state=0).fit(tfidf.fit_transform(_texts(corpus.train)), truth)
    yield top_1(corpus, svm.predict(tfidf.transform(_texts(corpus.test))))
    # The bias goes with the evidence, so it is the rules' sums that are compared.
    rules = [replace(profile, evidence=NO_EVIDENCE, bias=0) for profile in profiles]
    yield np.mean(score(corpus, rules, settings)[0] == best)
    taught = learn(first_of_each(corpus.train), corpus.train[:FEED], settings, None)
    best, f1 = score(corpus, taught, settings)
    yield from (top_1(corpus, best), f1)


def semantic(name: str, corpus: Corpus) -> Iterator[float]:
    """The peer is one logistic regression on TF-IDF and the encoder. Times are CPU seconds."""
    settings, encoder = Settings(scoring={"semantic": True}), load_encoder()
    vectors, tfidf = VectorCache(settings.teacher.encoder), _tfidf(name)
    profiles = learn(corpus.train, [], settings, vectors)
    texts, truth = _texts(corpus.train), [row["labels"][0] for row in corpus.train]
    peer = LogisticRegression(C=10, max_iter=300)
    peer.fit(hstack((tfidf.fit_transform(texts), vectors(texts))).tocsr(), truth)
    texts, began = _texts(corpus.test), time.process_time()
    ours, between = score(corpus, profiles, settings)[0], time.process_time()
    theirs = peer.predict(hstack((tfidf.transform(texts), encoder.encode(texts))).tocsr())
    speed = (time.process_time() - between) / (between - began)
    yield from (top_1(corpus, ours), top_1(corpus, theirs), speed)
    taught = learn(first_of_each(corpus.train), corpus.train[:FEED], settings, vectors)
    yield top_1(corpus, score(corpus, taught, settings)[0])


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpora", nargs="+", default=SUITE)
    parser.add_argument("--semantic", action="store_true", help="measure `scoring.semantic`")
    parser.add_argument("--tuning", action="store_true", help="test on a part of the training file")
    options = parser.parse_args()
    measure = semantic if options.semantic else words
    header = ["Top-1", "F1", "SVM top-1", "Rules agree", "Ten a class, top-1", "F1"]
    if options.semantic:
        header = ["Top-1", "Peer's", "Times the peer's speed", "Ten a class, top-1"]

    def lines() -> Iterator[list[str]]:
        results = []
        for name in options.corpora:
            corpus = labelled.load(options.data, name, options.tuning)
            results.append(list(measure(name, replace(corpus, test=corpus.test[:TESTED]))))
            yield [name, *(f"{figure:.3f}" for figure in results[-1])]
        yield ["Mean", *(f"{figure:.3f}" for figure in np.mean(results, axis=0))]

    corpora.print_table(["Corpus", *header], lines())


if __name__ == "__main__":
    main()
