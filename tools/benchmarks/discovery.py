"""`discover` on corpora with their labels hidden: its subjects, its alarms and its cost."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer

from streamer.abbreviations.glossary import Glossary
from streamer.discovery.sample import Vectors, take_sample
from streamer.discovery.subjects import discover
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.text.encoder import DEFAULT_MODEL, load_encoder
from tools import corpora

CORPORA = ("reuters21578", "banking77", "ohsumed", "thucnews")
DAY = 86_400 * 10**6
START, DAYS, STEADY, ADDED = 19_000 * DAY, 28, 2000, 40


def subjects(documents, vectors=None):
    scorer = Scorer([], Glossary(), Settings().scoring)
    words_alone = Settings(teacher={"encoder": "none"})
    return discover(take_sample(documents), scorer, words_alone, vectors=vectors)["topics"]


def classes(rows):
    members = defaultdict(set)
    for row in rows:
        for label in row["labels"]:
            members[label].add(row["id"])
    return members


def best_f1(rows, groups):
    """Each true class's F1 with the group that fits it best, averaged."""
    groups = list(map(set, groups))
    f1 = [[2 * len(c & g) / (len(c) + len(g)) for g in groups] for c in classes(rows).values()]
    return f"{np.max(f1, axis=1).mean():.3f} ({len(groups)})"


def grouping(name, rows, with_encoder):
    """The peers are given the true number of classes."""
    documents, count = list(map(corpora.document, rows)), len(classes(rows))
    texts = [f"{d.title}\n{d.text}".strip() for d in documents]

    def peer(assigned):
        ids = np.array([d.id for d in documents])
        return best_f1(rows, [ids[assigned == n] for n in range(count)])

    chinese = {"analyzer": "char", "ngram_range": (1, 2)}
    options = chinese if name == "thucnews" else {"stop_words": "english"}
    weights = TfidfVectorizer(sublinear_tf=True, min_df=2, **options).fit_transform(texts)
    cells = [
        best_f1(rows, [topic["ids"] for topic in subjects(documents)]),
        peer(NMF(count, init="nndsvd", random_state=0).fit_transform(weights).argmax(axis=1)),
    ]
    if not with_encoder:
        return [*cells, "-", "-"]
    # The peer's vectors serve `discover` too, so that each text is encoded once.
    encoder = load_encoder(DEFAULT_MODEL)
    encoder._encode = cache(encoder._encode)
    vectors = Vectors(Settings(teacher={"encoder": DEFAULT_MODEL}))
    return [
        *cells,
        best_f1(rows, [topic["ids"] for topic in subjects(documents, vectors)]),
        peer(KMeans(count, n_init=3, random_state=0).fit_predict(encoder.encode(texts))),
    ]


def dated(rows, first_day, chance):
    times = range(START + first_day * DAY, START + DAYS * DAY)
    return [replace(corpora.document(row), time=chance.choice(times)) for row in rows]


def outcome(rows, seed):
    """Whether the added documents are flagged, and whether cleanly.

    Flagged: they are most of an emerging subject's documents of the last day. Cleanly: that subject
    has a quarter of them, and they are half of it, counting its whole past.
    """
    chance = random.Random(seed)
    sizes = Counter(label for row in rows for label in row["labels"])
    others = len(rows) - STEADY
    left_out = chance.choice(sorted(name for name, n in sizes.items() if ADDED <= n <= others))
    steady = chance.sample([row for row in rows if left_out not in row["labels"]], STEADY)
    added = chance.sample([row for row in rows if left_out in row["labels"]], ADDED)
    documents = dated(steady, 0, chance) + dated(added, DAYS - 1, chance)
    found = [set(topic["ids"]) for topic in subjects(documents) if topic["emerging"]]
    ids = {row["id"] for row in added}
    last_day = {d.id for d in documents if d.time >= START + (DAYS - 1) * DAY}
    return (
        any(len(each & ids) > len(each & last_day) / 2 for each in found),
        any(len(each & ids) >= max(ADDED / 4, len(each) / 2) for each in found),
    )


def raises_alarm(rows, seed):
    chance = random.Random(seed)
    return any(t["emerging"] for t in subjects(dated(chance.sample(rows, STEADY), 0, chance)))


def cpu_seconds(rows):
    documents = dated(rows[:10_000], 0, random.Random(0))
    began = time.process_time()
    subjects(documents)
    return f"{time.process_time() - began:.1f} ({len(documents):,})"


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test", help="`train` is for choosing constants")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--encoder", action="store_true", help="also with the sentence encoder")
    options = parser.parse_args()

    def measure(name):
        rows = corpora.rows(options.data, f"{name}/{options.split}")
        both = [
            row
            for part in ("train", "test")
            for row in corpora.rows(options.data, f"{name}/{part}")
        ]
        trials = range(options.trials)
        return [
            name,
            *grouping(name, [row for row in rows if row["labels"]][:3000], options.encoder),
            "{} ({})".format(*np.sum([outcome(rows, seed) for seed in trials], axis=0)),
            sum(raises_alarm(rows, seed) for seed in trials),
            cpu_seconds(both),
        ]

    header = [
        "Corpus",
        "Words",
        "NMF",
        "Extra",
        "k-means",
        "Flagged (cleanly)",
        "False alarms",
        "CPU seconds",
    ]
    corpora.print_table(header, map(measure, CORPORA))


if __name__ == "__main__":
    main()
