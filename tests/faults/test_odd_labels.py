"""Labels that could stop a learner, and each successor that read them again."""

from dataclasses import replace

import orjson

from streamer.labels.history import LabelEvent, LabelHistory
from streamer.protocol.commands import Retract, Settle
from streamer.values.document import Document
from streamer.values.label import Label
from streamer.values.records import Record


def test_a_timestamp_in_nanoseconds_can_be_stored():
    mark = LabelEvent.of(
        Label("d", ("a",)), Record("labels", 0, 0, 1_790_000_000 * 10**9, None, b""), 1_790_000_000
    )
    history = LabelHistory("d").add(mark, Document("d", "words"))
    assert LabelHistory.from_json("d", orjson.loads(orjson.dumps(history.to_json()))) == history


def test_a_first_profile_from_a_label_that_was_overruled_settles(embedded_settings, start_daemon):
    daemon = start_daemon(embedded_settings)
    yes = Label("d", ("a",), document=Document("d", "words"), at=1)
    daemon.client.send_labels([Label("d", at=2), yes])
    daemon.client.ask(Settle())
    assert daemon.snapshot().profiles["a"].status == "warming"


def test_a_late_forgetting_leaves_a_later_label_its_text(embedded_settings, start_daemon):
    client = start_daemon(embedded_settings).client
    by_id = Label("d", ("a",), at=3)
    for label in (replace(by_id, document=Document("d", "words"), at=1), by_id, Label("d", at=2)):
        client.send_labels([label])
        client.ask(Settle())
    assert client.ask(Retract(by="nobody")) == {"retracted": 0}
    assert client.snapshot().profiles["a"].positives == 1
