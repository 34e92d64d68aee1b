import random

import numpy as np
import pytest

from streamer import BadInput, Model
from streamer.induction.examples.ageing import age_weights
from streamer.induction.examples.index import Index
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example

OLD, NEW = "2023-01-01T00:00:00Z", "2025-01-01T00:00:00Z"


def labels(at, yes, no):
    return [
        {"id": f"{at}{words}{n}", "text": words, "labels": ["urgent"] * answer, "at": at}
        for answer, texts in ((True, yes), (False, no))
        for n, words in enumerate(texts)
    ]


def learned(examples, half_life=30 * 86400, rules=()):
    model = Model()
    profile = {"name": "urgent", "rules": list(rules), "controls": {"half_life": half_life}}
    model.import_rules({"schema": 1, "profiles": [profile]}, freeze=False)
    model.learn(examples)
    return lambda *texts: [
        bool(score["labels"]) for score in model.score_many(f"{t} today" for t in texts)
    ]


HISTORY = labels(OLD, ["printer jam"] * 10, ["password reset"] * 10)
CHANGED = HISTORY + labels(NEW, ["password reset"] * 5, ["printer jam"] * 5)


def test_new_labels_outweigh_twice_as_many_old_ones():
    assert learned(CHANGED, half_life=None)("printer jam", "password reset") == [True, False]
    assert learned(CHANGED)("printer jam", "password reset") == [False, True]


def test_a_half_life_is_set_and_turned_off():
    model = Model()
    model.learn(CHANGED)
    for half_life, expected in [("30 days", ["urgent"]), ("off", [])]:
        model.set_options("urgent", half_life=half_life)
        assert model.score("password reset today")["labels"] == expected
    with pytest.raises(BadInput, match="such as 30d"):
        model.set_options("urgent", half_life="3M")


def test_nothing_fades_until_newer_labels_come():
    assert learned(HISTORY)("printer jam", "password reset") == [True, False]


def test_new_positives_alone_do_not_make_everything_match():
    matches = learned(HISTORY + labels(NEW, ["phishing mail"] * 10, []))
    assert matches("phishing mail", "password reset", "lunch menu") == [True, False, False]


def test_corrections_and_pins_do_not_fade():
    old = {"text": "wire transfer fraud", "at": OLD}
    pin = {"text": "fire", "weight": 12, "pinned": True}
    for answer, holds in [
        ({"profile": "urgent", "match": True}, True),
        ({"labels": ["urgent"]}, False),
    ]:
        matches = learned([*CHANGED, old | answer], rules=[pin])
        assert matches("wire transfer fraud", "password reset", "fire") == [holds, True, True]


def test_only_the_examples_before_a_change_fade():
    def weights(change):
        chance, index = random.Random(0), Index()
        for n in range(600):
            subject = chance.choice(["printer", "password", "invoice", "parking", "laptop"])
            answers = Answers(
                frozenset({"p"} if subject == change[n >= 400] else ()), complete=True
            )
            document = Document(str(n), f"{subject} issue")
            index.add([Example(document, document, answers, n * 10**6)])
        return age_weights(index, *index.answers("p", False), np.zeros(600, bool), half_life=100)

    assert weights(("printer", "printer")).min() == 1
    changed = weights(("printer", "password"))
    assert changed[299] == pytest.approx(0.5**3)
    assert changed[:385].max() < 0.25
    assert changed[415:].min() == 1
