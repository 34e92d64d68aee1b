"""The index and the working set, against plain references."""

import gc
import random
import weakref

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.induction.examples.index import Index
from streamer.induction.examples.term_counts import count_term_keys, read_examples
from streamer.induction.examples.vocabulary import Vocabulary
from streamer.induction.examples.working_set import select
from streamer.scoring import evidence
from streamer.settings.rules import RuleSettings
from streamer.text.analyser import ENGLISH, terms
from streamer.text.terms import bans_term
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from tests.induction.stories import example, stories, trained

WORDS = "Card", "cards", "top", "up", "3", "404", "火", "é", "not", "C++", "a@b.org", "x_y"
some_words = st.lists(st.sampled_from(WORDS))
texts = some_words.map(" ".join) | st.text(max_size=20)
fields = st.sampled_from([(), (("plan", "pro"), ("seats", 12.0))])
documents = st.builds(Document, st.just("id"), texts, texts, fields=fields)
names = st.frozensets(st.sampled_from("ab"))


@given(st.lists(st.tuples(documents, st.none() | documents), min_size=1, max_size=4))
def test_many_documents_at_once_have_the_terms_and_counts_of_each_alone(pairs):
    written, expanded = zip(*((one, other or one) for one, other in pairs), strict=True)
    vocabulary = Vocabulary()
    read = read_examples(vocabulary, written, expanded).terms
    for row, forms in enumerate(zip(written, expanded, strict=True)):
        keys = read.of(row).tolist()
        assert sorted(map(vocabulary.key, terms(*forms))) == keys
        counts = dict(zip(map(vocabulary.term, keys), read.counts[[row]].data, strict=True))
        assert counts.keys() == terms(*forms)
        assert counts.items() >= evidence.count_terms(ENGLISH, *forms).items()


@given(documents, st.sampled_from(["card", "top up", "3", "unseen"]))
def test_learning_reads_a_ban_as_editing_does(document, banned):
    vocabulary = Vocabulary()
    keys = count_term_keys(vocabulary, [document]).keys
    expected = [bans_term(banned, vocabulary.term(key)) for key in keys.tolist()]
    assert vocabulary.mention(keys, [banned]).tolist() == expected


@settings(max_examples=15)
@given(st.lists(st.integers(0, 90), max_size=5))
def test_rows_of_a_term_are_right_however_the_examples_arrived(batches):
    index, held = Index(), []
    for seed, size in enumerate(batches):
        examples = stories(size, seed)
        index.add(examples)
        held += [terms(each.document) for each in examples]
        for term in sorted({"flame", "unseen"}.union(*held[-3:], *held[:3])):
            rows = [row for row, its_terms in enumerate(held) if term in its_terms]
            assert index.rows(index.column(term)).tolist() == rows
    keys = (index.keys(index.columns(row)).tolist() for row in range(len(index)))
    assert [{*map(index.vocabulary.term, each)} for each in keys] == held


@given(st.lists(st.builds(Answers, names, names, st.booleans(), names)), st.booleans())
def test_rows_have_the_answers_of_their_examples(answers, implied):
    index = Index()
    index.add([Example(d := Document(str(n), ""), d, each, 0) for n, each in enumerate(answers)])
    positive, negative = index.answers("a", implied)
    found = np.where(positive, True, np.where(negative, False, None)).tolist()
    assert found == [each.of("a", implied) for each in answers]


def test_removed_examples_are_freed_in_time():
    class Text(str):
        """Unlike `str`, it can be referred to weakly."""

    text = Text("secret")
    watched = weakref.ref(text)
    trainer = trained([example("x", text, True), *stories(20)])
    del text
    trainer.remove(["x", "never put"])
    trainer.put(stories(20))
    gc.collect()
    assert watched() is None
    assert (len(trainer), "x" in trainer, "0-1" in trainer.ids()) == (20, False, True)


def test_the_working_set_keeps_the_newest_and_the_rare_in_any_order():
    def answers(n):
        return Answers(frozenset(["rare"] if n < 5 else ["common"] * (n % 2)), complete=True)

    candidates = [(str(n), answers(n), n // 10) for n in range(1000)]
    bounded = RuleSettings(working_set=80)
    chosen = select(candidates, bounded)
    assert len(chosen) == 80
    assert chosen >= {str(n) for n in (*range(5), *range(980, 1000))}
    assert sum(not answers(int(id)).yes for id in chosen) > 30
    assert select(random.Random(0).sample(candidates, 1000), bounded) == chosen
    assert len(select(candidates, RuleSettings())) == 1000
