"""Floors on accuracy: on slices of the corpora's training files, and on Debian's fortunes."""

import os
import random
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from streamer.values.answers import Answers
from streamer.values.profile import Profile
from tests.induction.stories import trained
from tools.benchmarks import labelled

FORTUNES = Path("/usr/share/games/fortunes")
SUBJECTS = ["computers", "law", "food", "sports", "science", "politics", "startrek", "education"]


@pytest.fixture(scope="module")
def fortunes():
    """Quotations, as the collection's maintainers filed them."""
    if not (FORTUNES / "law").exists():
        missing = pytest.fail if os.environ.get("REQUIRE_REAL_PARTS") else pytest.skip
        missing("Debian's package fortunes is not installed")
    rows = [
        {"id": f"{name}-{number}", "text": text, "labels": [name]}
        for name in SUBJECTS
        for number, text in enumerate((FORTUNES / name).read_text().split("\n%\n")[:400])
    ]
    random.Random(0).shuffle(rows)
    return labelled.Corpus(rows[700:], rows[:700], SUBJECTS)


def f1(corpus, rows, feed=()):
    trainer = trained(labelled.examples(rows))
    trainer.set_sample((each.document, each.document) for each in labelled.examples(feed))
    profiles = [trainer.rebuild(Profile(name)) for name in corpus.names]
    return corpus.f1(corpus.table(labelled.matches(profiles, corpus.test)))


def test_the_top_ten_reuters_topics_keep_their_f1(corpora):
    whole = labelled.load(corpora, "reuters21578")
    corpus = labelled.Corpus(whole.train[:6000:3], whole.train[6000::3], whole.names[:10])
    micro, macro, _ = f1(corpus, corpus.train)
    assert micro > 0.85
    assert macro > 0.8


@pytest.mark.parametrize(("name", "of_all", "of_few"), [("trec", 0.8, 0.44), ("sst2", 0.75, 0.51)])
def test_thinly_spread_evidence_is_learned(corpora, name, of_all, of_few):
    whole = labelled.load(corpora, name, tuning=True)
    corpus = replace(whole, train=whole.train[:3000])
    few = [row for n in corpus.names for row in [r for r in corpus.train if n in r["labels"]][:10]]
    assert f1(corpus, corpus.train)[0] > of_all
    assert f1(corpus, few, corpus.train)[0] > of_few


def svm_f1(corpus, rows):
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
    svm.fit([row["text"] for row in rows], [row["labels"][0] for row in rows])
    chosen = svm.predict([row["text"] for row in corpus.test])
    return corpus.f1(corpus.table([name] for name in chosen))[0]


def test_all_labels_do_about_as_well_as_an_svm(fortunes):
    assert f1(fortunes, fortunes.train)[0] > svm_f1(fortunes, fortunes.train) - 0.025


def test_two_positives_do_not_claim_the_feed(fortunes):
    trainer, matched = trained([]), []
    trainer.set_sample((each.document, each.document) for each in labelled.examples(fortunes.train))
    for name in SUBJECTS:
        given = labelled.examples(labelled.per_label(fortunes.train, [name], 2, seed=0))
        trainer.set_examples(replace(each, answers=Answers(each.answers.yes)) for each in given)
        matches = labelled.matches([trainer.rebuild(Profile(name))], fortunes.test)
        matched.append(sum(map(bool, matches)) / len(matches))
    assert 0 < min(matched) <= max(matched) < 0.2


def test_ten_labels_a_class_and_the_feed_beat_an_svm(fortunes):
    few = labelled.per_label(fortunes.train, SUBJECTS, 10, seed=0)
    assert f1(fortunes, few, fortunes.train)[0] > svm_f1(fortunes, few) + 0.05


def test_more_labels_for_one_class_do_not_give_it_the_feed(fortunes):
    few = labelled.per_label(fortunes.train, SUBJECTS, 10, seed=0)
    more = labelled.per_label(fortunes.train, ["law"], 60, seed=1)
    assert f1(fortunes, few + more, fortunes.train)[0] > f1(fortunes, few, fortunes.train)[0] - 0.03
