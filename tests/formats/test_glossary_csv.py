import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.abbreviations.edits import merge, same_expansions
from streamer.abbreviations.glossary import Entry, Glossary, Sense, Usage
from streamer.errors import BadInput
from streamer.formats.files.glossary_csv import export_csv, import_csv, read_gold, read_leave_alone

USAGE = Usage(("MI",), (), (Sense("minutes", -1.5, after={"later": 3}),))
GLOSSARY = Glossary(
    entries={
        "mi": Entry("MI", "miles", confidence=0.9, count=50, usage=USAGE, contexts=("5 MI",)),
        "gen": Entry("GEN", "generator", "suggested", confidence=0.4, count=6),
        "acr": Entry("ACR", "", "blocked", "person"),
    }
)


def test_an_export_changes_nothing_where_it_came_from():
    assert import_csv(GLOSSARY, export_csv(GLOSSARY)) == GLOSSARY
    assert import_csv(GLOSSARY, "\ufeff" + export_csv(GLOSSARY)) == GLOSSARY


def test_an_export_expands_alike_elsewhere_and_survives_relearning_there():
    imported = import_csv(Glossary(), export_csv(GLOSSARY))
    assert export_csv(imported) == export_csv(GLOSSARY)
    assert same_expansions(merge(imported, Glossary(), replace=True), GLOSSARY)


def test_a_row_edited_in_a_spreadsheet_becomes_a_persons_entry():
    text = export_csv(GLOSSARY).replace('"MI","miles"', '"MI","Michigan"')
    entries = import_csv(GLOSSARY, text.replace("suggested", "Active")).entries
    assert entries["mi"] == Entry("MI", "Michigan", "active", "person", 0.9, 50, (), ("5 MI",))
    assert (entries["gen"].status, entries["gen"].source) == ("active", "person")


@given(st.text("=+-@'\",; aé", min_size=1).map(lambda text: " ".join(text.split())).filter(bool))
def test_no_cell_is_a_formula_and_every_long_form_comes_back(long):
    text = export_csv(Glossary(entries={"x": Entry("x", long)}))
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert import_csv(Glossary(), text).entries["x"].long == long


def test_a_list_as_people_save_it_is_read():
    text = "\ufeffLong;Note;Short;Confidence\r\nleft hand;;L/H;0,5\r\n;;;\r\nabout;x;approx.;\r\n"
    entries = import_csv(Glossary(), text).entries
    assert {key: entry.long for key, entry in entries.items()} == {
        "l/h": "left hand",
        "approx": "about",
    }


@pytest.mark.parametrize(
    "row",
    [
        "RWY,,,,,",
        "a b,x,,,,",
        "acft,airplane,,,,",
        "RWY,runway,maybe,,,",
        "RWY,runway,,nan,,",
        "RWY,runway,,,[],",
        "RWY,runway,,,,2",
        "RWY,run,way,,,,,x",
    ],
)
def test_a_bad_row_refuses_the_file_and_is_named(row):
    with pytest.raises(BadInput) as refusal:
        import_csv(
            GLOSSARY, f"short,long,status,confidence,usage,schema\nACFT,aircraft,,,,\n{row}\n"
        )
    assert refusal.value.line == 3


def test_lists_of_answers_are_read():
    assert read_gold("short\taccepted\nHR\thour|hours\nhr\thourly\n") == {
        "hr": {"hour", "hours", "hourly"}
    }
    assert read_leave_alone("word,kind\nFAA,acronym\n") == {"faa"}
    with pytest.raises(BadInput):
        read_gold("short,long\nHR,\n")


@pytest.mark.parametrize("into", [GLOSSARY, Glossary()])
def test_a_correction_to_a_suggested_row_is_live_and_survives_relearning(into):
    imported = import_csv(
        into, export_csv(GLOSSARY).replace('"GEN","generator"', '"GEN","general"')
    )
    entry = merge(imported, GLOSSARY, replace=True).entries["gen"]
    assert (entry.long, entry.status, entry.source) == ("general", "active", "person")


def test_a_correction_holds_in_a_file_without_the_usage_column():
    entry = import_csv(GLOSSARY, "short,long,status\nGEN,general,suggested").entries["gen"]
    assert (entry.long, entry.status, entry.source) == ("general", "active", "person")


def test_an_untouched_suggestion_in_an_old_export_undoes_no_later_decision():
    decided = import_csv(GLOSSARY, "short,long\nGEN,general")
    assert import_csv(decided, export_csv(GLOSSARY), overwrite=False) == decided
