import codecs

import pytest

from streamer.formats.files.label_export import export_labels
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.writing import label_message
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_machines_label_reads_back_beside_a_field_named_machine(read, format):
    messages = [
        {"id": "1", "text": "Café", "labels": ["a"], "machine": True},
        {"id": "2", "text": "Tea", "labels": [], "audit": "x1", "fields": {"machine": "press"}},
    ]
    content = b"".join(export_labels(messages, format, ["machine"]))
    assert content.startswith(codecs.BOM_UTF8) == (format == "csv")
    labels = read(content, settings={"fields": ["machine"]})
    press = Document("2", "Tea", fields=(("machine", "press"),))
    assert labels == [
        Label("1", ("a",), document=Document("1", "Café"), machine=True),
        Label("2", (), document=press, audit="x1"),
    ]
    for label in labels:
        message = label_message("labels", label)
        assert RecordParser(InputSettings()).label(message.value, message.headers) == label


def test_a_column_that_names_a_machine_does_not_make_the_label_a_programs(read):
    assert [label.machine for label in read("id,label,machine\n1,a,1\n2,a,press\n")] == [False] * 2
