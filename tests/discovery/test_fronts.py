import pickle
from contextlib import closing

import pytest

from streamer import BadInput, Model
from streamer.discovery.sample import Vectors
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.ranges import TimeRange
from streamer.runtime.discovery import worker
from streamer.settings import Settings
from tests.discovery.feeds import rows, steady, with_new_subject

WORDS_ALONE = Settings(teacher={"encoder": "none"})


def test_a_model_makes_a_subject_a_profile_or_dismisses_it():
    model, documents = Model(WORDS_ALONE), rows(with_new_subject())
    new, other, *_ = model.discover(documents)["topics"]
    model.create_profile("new", new["keywords"])
    model.dismiss(other["keywords"])
    result = pickle.loads(pickle.dumps(model)).discover(documents)
    assert [topic["size"] for topic in result["topics"]] == [200, 200]
    assert [surge["profile"] for surge in result["surges"]] == ["new"]
    with pytest.raises(BadInput, match="keyword"):
        model.dismiss(["!!"])


def test_the_daemon_reads_a_bounded_part_of_a_long_feed(log_settings, monkeypatch):
    for name, value in {"_LATEST": 150, "_RUNS": 30, "_RUN_RECORDS": 8}.items():
        monkeypatch.setattr(worker, name, value)
    with closing(open_log(log_settings)) as log, closing(Client(log, log_settings)) as client:
        log.prepare(log_settings.all_topics())
        client.send_documents(sorted(with_new_subject(), key=lambda document: document.time))
    result = worker.search(log_settings, TimeRange(), False, Vectors(WORDS_ALONE))
    assert 200 < result["documents"] <= 150 + 30 * 8 + 24
    assert [topic["size"] for topic in result["topics"] if topic["emerging"]] == [15]


def test_the_encoder_groups_texts_that_share_no_word(encoder):
    pets = "dog puppy kitten cat hamster rabbit poodle terrier parrot beagle spaniel labrador"
    food = "pizza pasta lasagna burger salad soup sandwich noodles steak risotto curry sushi"
    messages = [{"id": word, "text": word} for word in f"{pets} {food}".split()] * 2
    topics = Model(Settings(teacher={"encoder": "Xenova/all-MiniLM-L6-v2"})).discover(messages)[
        "topics"
    ]
    assert len(topics) >= 2
    assert all({*t["ids"]} <= {*pets.split()} or {*t["ids"]} <= {*food.split()} for t in topics)
    assert Model(WORDS_ALONE).discover(messages)["topics"] == []


def test_a_budget_spreads_the_encoding_over_several_searches(encoder):
    vectors, documents = (
        Vectors(Settings(teacher={"encoder": "Xenova/all-MiniLM-L6-v2"}), 4),
        steady(each=2),
    )
    assert vectors.of(documents) is None
    assert (vectors.of(documents) == encoder.encode(d.text for d in documents)).all()
