"""Labels as annotation tools and spreadsheets write them."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import BadInput
from streamer.formats.files.label_cells import split_names, structure_in


def answers(rows):
    return [row.labels if row.profile is None else (row.profile, row.match) for row in rows]


def choice(*names, cancelled=False):
    return {"was_cancelled": cancelled, "result": [{"value": {"choices": names}}]}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"label": "billing", "answer": "reject"}, [("billing", False)]),
        ({"label": "billing", "answer": "accept"}, [("billing", True)]),
        ({"label": "billing", "answer": "ignore"}, []),
        ({"label": "billing", "answer": "Try again."}, [("billing",)]),
        ({"accept": ["billing", 7], "answer": "accept", "label": "Queue?"}, [("billing", "7")]),
        ({"accept": [], "answer": "accept"}, [()]),
        ({"accept": ["billing"], "answer": "reject"}, [("billing", False)]),
        ({"accept": ["billing"], "answer": "ignore"}, []),
        ({"cats": {"billing": 1.0, "access": 0.0}}, [("billing", True), ("access", False)]),
        ({"cats": {"billing": True}, "answer": "reject"}, [("billing", False)]),
        ({"cats": {}}, []),
        ({"cats": ["billing"]}, [("billing",)]),
        ({"label": {"choices": ["billing", "access"]}}, [("billing", "access")]),
        ({"label": [{"taxonomy": [["Money", "Refund"], ["Bug"]]}]}, [("Money/Refund", "Bug")]),
        ({"label": 2.0}, [("2",)]),
    ],
)
def test_answers_of_annotation_tools(read, fields, expected):
    assert answers(read(json.dumps({"text": "x", **fields}))) == expected


def test_label_studio_tasks_give_their_last_annotation(read):
    done = [choice("a"), choice("b", "c"), choice("d", cancelled=True)]
    tasks = [{"id": n, "data": {"text": "x"}, "annotations": a} for n, a in enumerate([done, []])]
    [label] = read(json.dumps(tasks))
    assert (label.id, label.labels, label.document.text) == ("0", ("b", "c"), "x")
    assert "nobody has annotated" in read.notes[0]


def test_a_taxonomy_of_label_studio_gives_labels_as_its_choices_do(read):
    annotation = choice("Urgent")
    annotation["result"] += [{"value": {"taxonomy": [["Money", "Other"]]}}, {"type": "relation"}]
    [label] = read(json.dumps([{"data": {"text": "x"}, "annotations": [annotation]}]))
    assert label.labels == ("Urgent", "Money/Other")


def read_cell(read, cell, **layout):
    content = io.StringIO()
    csv.writer(content).writerows([("id", "labels"), (1, cell)])
    return read(content.getvalue(), **layout)[0].labels


@pytest.mark.parametrize(
    "cell",
    [
        "billing#card lost",
        "[billing, card lost]",
        '{"choices": ["billing", "card lost"]}',
        "{'choices': ['billing', 'card lost']}",
        "['billing' 'card lost']",
        "[u'billing', u'card lost']",
        "array(['billing', 'card lost'], dtype=object)",
        "[np.str_('billing'), np.str_('card lost')]",
        "('billing', 'card lost')",
        "{'billing', 'card lost'}",
        '{billing,"card lost"}',
        'c("billing", "card lost")',
        "WrappedArray(billing, card lost)",
    ],
)
def test_lists_as_other_tools_print_them(read, cell):
    assert read_cell(read, cell) == ("billing", "card lost")


@pytest.mark.parametrize(
    "cell", ["C#", "#urgent", "bug #7", "(other)", "[EU] tax [old]", "C#/.NET"]
)
def test_a_name_with_such_marks_stays_whole(read, cell):
    assert read_cell(read, cell) == (cell,)


@pytest.mark.parametrize("cell", ["[]", "{}", "()", "set()", "character(0)", '{"choices": []}'])
def test_an_empty_list_is_no_label(read, cell):
    assert read_cell(read, cell) == ()


def test_a_given_separator_turns_the_guesses_off(read):
    for cell in ("a#b", "[a, b]"):
        assert read_cell(read, cell, label_separator="") == (cell,)


def test_names_that_look_alike_take_the_first_spelling(read):
    rows = read("text,label\na,Late fee\nb,LATE  FEE.\nc,late\u200b fee\nd,.\n")
    assert answers(rows) == [("Late fee",)] * 3 + [(".",)]


def test_a_column_for_each_label(read):
    content, columns = "text,Billing,Access\nx,1,0\ny,,X\nz,2,0\n", ("billing", "access")
    *rows, refused = read(content, label_columns=columns, empty_label="no")
    no, yes = ("billing", False), ("access", True)
    assert answers(rows) == [("billing", True), ("access", False), no, yes]
    assert refused == (4, "bad_answer")
    assert answers(read(content, label_columns=columns, empty_label="skip")[2:3]) == [yes]
    with pytest.raises(BadInput, match="line 3: A label cell is empty"):
        read(content, label_columns=columns)


names = st.lists(st.text(st.sampled_from("ab ,'\"\\#[]é\xa0"), min_size=1), min_size=1, max_size=4)


@given(
    names, st.sampled_from([repr, json.dumps, lambda n: repr(tuple(n)), lambda n: str(np.array(n))])
)
def test_any_names_are_read_back_from_a_printed_list(names, printed):
    assert structure_in(printed(names)) == names


pieces = st.sampled_from([*"[]{}()'\",;#\\ a1:\n\0", "array(", "c(", "np.str_(", "dtype="])


@given(st.lists(pieces).map("".join), st.sampled_from(["{}", "[{}]", "{{{}}}", "({})"]))
def test_any_cell_gives_names_or_a_structure(inside, brackets):
    cell = brackets.format(inside)
    assert isinstance(structure_in(cell), list | dict | None)
    assert all(name and name in cell for name in split_names(cell, None))
