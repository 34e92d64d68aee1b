"""Floors on accuracy, on slices of the public corpora's training files."""

from dataclasses import replace

import pytest

from streamer.values.profile import Profile
from tests.induction.stories import trained
from tools.benchmarks import labelled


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
