"""The pages on messages and files say what the code does."""

import csv
import re
from pathlib import Path

import orjson
import pytest

from streamer import Model
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, Layout
from streamer.formats.files.text_files import TextFile
from streamer.formats.records import headers
from streamer.formats.records.dead_letters import dead_letter
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.reasons import REASONS
from streamer.formats.records.writing import document_message, label_message
from streamer.settings import Settings
from streamer.settings.input import InputSettings
from streamer.values.label import Label
from streamer.values.records import Record

DOCS = Path(__file__).parents[2] / "docs"
PARSER = RecordParser(InputSettings())


def section(title, page="messages.md"):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", (DOCS / page).read_text(), re.M | re.S)[1]


def first_cells(title):
    return re.findall(r"^\| `(.+?)` \|", section(title), re.M)


def example(title):
    return re.search(r"```json\n(.*?)```", section(title), re.S)[1].encode()


def test_every_reason_and_header_is_described():
    assert first_cells("Reasons") == list(REASONS)
    named = [
        headers.STANDARD_FIELDS[0],
        headers.BATCH,
        headers.ORIGIN,
        headers.FIRST_SENT,
        headers.RESCORE,
    ]
    assert first_cells("Headers") == named


def test_every_field_of_a_document_and_a_label_is_described():
    document = PARSER.document(example("Document"))
    assert set(first_cells("Document")) == set(orjson.loads(document_message("t", document).value))
    forms = [cell for cell in first_cells("Label") if cell.startswith("{")]
    assert len({PARSER.label(form.encode()) for form in forms}) == 5
    label = Label("a", (), None, None, document, "ann", 0, True, ("t", 0, 7), True, "audit-1")
    full = label_message("t", label)
    assert set(first_cells("Label")) - set(forms) | {"id", "labels"} == set(
        orjson.loads(full.value)
    )


def test_every_field_of_a_score_is_described():
    model = Model()
    model.import_glossary("short,long\nACFT,aircraft\n")
    rule = {"text": "aircraft", "weight": 20}
    model.import_rules({"schema": 1, "profiles": [{"name": "runway", "rules": [rule]}]})
    real, shown = model.score(orjson.loads(example("Document"))), orjson.loads(example("Score"))
    optional = {"omitted", "cleaned_text", "cleaned_title", "time", "fields", "record"}
    optional |= {"answered", "choices", "meaning"}
    assert {*real, "source", *optional} == {*shown, *optional} == set(first_cells("Score"))
    assert real["expanded_text"] == shown["expanded_text"]
    for part in ("matches", "expansions"):
        assert real[part][0].keys() == shown[part][0].keys()


def test_the_dead_letter_shown_is_a_real_one():
    record = Record("documents", 0, 42, 1715938200000, None, b'{"text": 7}')
    with pytest.raises(BadInput) as caught:
        PARSER.document(record.value)
    real = orjson.loads(dead_letter("dead", record, caught.value, 1000).value)
    assert real == orjson.loads(example("Dead letter"))
    assert first_cells("Dead letter") == list(real)


@pytest.mark.parametrize(
    "page", ["messages.md", "files.md", "commands.md", "records.md", "output.md"]
)
def test_the_settings_that_are_named_exist(page):
    settings = Settings().model_dump()
    for group, name in re.findall(rf"`({'|'.join(settings)})\.(\w+)", (DOCS / page).read_text()):
        assert name in settings[group]


def test_label_cells_read_as_shown(tmp_path):
    shown = re.findall(r"^\| `(.+)` \| `(.+)` \|$", section("Labels in a cell", "files.md"), re.M)
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("id", "labels"), *((n, c.replace("\\", "")) for n, (c, _) in enumerate(shown))]
        )
    with TextFile(tmp_path / "a.csv") as file:
        read = [list(row.labels) for _, row in FileReader(file, Layout(), InputSettings()).labels()]
    assert read == [orjson.loads(labels) for _, labels in shown] != []
