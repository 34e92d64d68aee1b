"""Files that other tools write read as the same rows in plain CSV do."""

import io
import json
import zipfile
from datetime import datetime

import fastavro
import openpyxl
import pyarrow
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from streamer.errors import BadInput
from streamer.values.document import Document
from streamer.values.label import Label

EXPECTED = [
    Label("101", ("a", "b"), document=Document("101", "Café, hot")),
    Label("102", (), document=Document("102", "Tea")),
]
MAY_17 = 1_715_938_200_000_000


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def parquet_file(**columns):
    content = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), content, compression="zstd")
    return content.getvalue()


def avro_file(records, codec="null"):
    kinds = {"id": "double", "text": "string", "labels": {"type": "array", "items": "string"}}
    fields = [{"name": name, "type": kind} for name, kind in kinds.items()]
    content = io.BytesIO()
    fastavro.writer(content, {"type": "record", "name": "T", "fields": fields}, records, codec, 1)
    return content.getvalue()


def texts_and_labels(rows):
    return [(row.document.text, row.labels) for row in rows]


ROWS = [["ID", "Text", "Labels"], [101.0, "Café, hot", "a, b"], [102, "Tea", None]]
OBJECTS = [
    {"id": 101.0, "text": "Café, hot", "labels": ["a", "b"]},
    {"id": 102, "text": "Tea", "labels": []},
]
TEXTS = ["Café, hot", "Tea"]


@pytest.mark.parametrize(
    "content",
    [
        workbook(notes=[["Read me"]], data=[["Tickets of May"], [], *ROWS, [], ROWS[0]]),
        workbook(data=[[None, *row] for row in ROWS]),
        parquet_file(Id=[101.0, 102.0], text=TEXTS, labels=[["a", "b"], None], other=[1, 2]),
        parquet_file(id=[101, 102], text=[text.encode() for text in TEXTS], label=["a|b", None]),
        json.dumps(OBJECTS),
        "\ufeff\n" + json.dumps(OBJECTS, indent=2),
        json.dumps(OBJECTS[:1]) + "\n" + json.dumps(OBJECTS[1:]),
        'id,Labels,text,Labels,Labels\n101,a,"Café, hot",,b\n102,,Tea,,\n',
        *(avro_file(OBJECTS, codec) for codec in ("null", "deflate", "snappy")),
        json.dumps({"tickets": OBJECTS, "next": None}),
        json.dumps({"title": "May", "users": [{"id": 1}], "data": {"rows": OBJECTS}}, indent=2),
        '{"tickets": [\n' + ",\n".join(map(json.dumps, OBJECTS)) + "\n]}",
        "\n".join(json.dumps({"page": n, "tickets": [each]}) for n, each in enumerate(OBJECTS)),
        "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
        json.dumps({"padding": "x" * 1_000_000, "tickets": OBJECTS}),
    ],
    ids=range(17),
)
def test_other_formats_read_as_csv_does(read, content):
    assert read(content, empty_label="no") == EXPECTED


def test_a_path_joins_the_parts_of_a_document_but_not_the_rows_of_a_file(read):
    columns = {"text": "parts[*].text"}
    with pytest.raises(BadInput, match="Name a field of one item: `text`"):
        read(json.dumps({"parts": OBJECTS}), rows="documents", columns=columns)
    for record, name in (({"parts": OBJECTS, "id": 1}, "a.json"), ({"parts": OBJECTS}, "a.jsonl")):
        [row] = read(json.dumps(record), name, "documents", columns=columns)
        assert row.text == "Café, hot\n\nTea"


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ("text label", "x a", "y", "z b", "w a", " b"):
        book.active.append(row.split(" "))
    for cells in ("B2:B3", "A5:A6"):
        book.active.merge_cells(cells)
    book.save(content)
    expected = [("x", ("a",)), ("y", ("a",)), ("z", ("b",)), ("w", ("a", "b"))]
    assert texts_and_labels(read(content.getvalue())) == expected


def with_formula(cell, *saved):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "label", "other"])
        sheet.write_row(1, 0, ["x", "a"])
        sheet.write_formula(cell, '="b"', None, *saved)
    return content.getvalue()


def test_a_formula_gives_its_saved_value_and_is_refused_without_one(read):
    assert texts_and_labels(read(with_formula("B2", "b"))) == [("x", ("b",))]
    assert texts_and_labels(read(with_formula("C2"))) == [("x", ("a",))]
    assert read(with_formula("B2", "#N/A")) == [(2, "bad_answer")]
    for content in (with_formula("B2"), workbook(a=[["text", "label"], ["x", '="b"']])):
        with pytest.raises(BadInput, match="Cell B2 holds a formula with no saved value"):
            read(content, empty_label="no")


def test_one_of_several_sheets_that_fit_must_be_chosen(read):
    content = workbook(May=ROWS[:2], June=[ROWS[0], ROWS[2]])
    with pytest.raises(BadInput, match=r"`May`, `June`\. Give --sheet"):
        read(content)
    assert read(content, sheet="june", empty_label="no") == EXPECTED[1:]
    with pytest.raises(BadInput, match="`May`, `June`"):
        read(content, sheet="July")


@pytest.mark.parametrize(
    "content",
    [
        'id,text,Opened,Plan,Seats,Tags\n1,x,2024-05-17 09:30, pro ,12,"[""a"", ""b""]"\n',
        "id,text,opened,plan,seats,tags,tags\n1,x,17/05/2024 09:30,pro,12.0,a,b\n",
        '{"id": 1, "text": "x", "opened": 1715938200, "plan": "pro", "seats": 12, '
        '"tags": ["a", "b"]}',
        workbook(
            data=[
                ["id", "text", "opened", "plan", "seats", "tags", "tags"],
                [1, "x", datetime(2024, 5, 17, 9, 30), "pro", 12, "a", "b"],
            ]
        ),
        parquet_file(
            id=[1],
            text=["x"],
            opened=pyarrow.array([MAY_17 * 1000 + 1], pyarrow.timestamp("ns", "UTC")),
            plan=["pro"],
            seats=[12],
            tags=[["a", "b"]],
        ),
    ],
    ids=["csv", "repeated columns", "json", "xlsx", "parquet"],
)
def test_every_format_gives_the_same_time_and_fields(read, content):
    settings = {"time_field": "opened", "fields": ["plan", "seats", "tags"]}
    rows = read(content, rows="documents", settings=settings, time_format="%d/%m/%Y %H:%M")
    fields = (("plan", "pro"), ("seats", 12), ("tags", "a"), ("tags", "b"))
    assert rows == [Document("1", "x", "", MAY_17, fields)]


def test_an_ambiguous_date_is_refused_unless_its_column_was_never_asked_for(read):
    content = "id,text,time\n1,x,01/02/2024\n"
    assert read(content, rows="documents", columns={"time": "time"}) == [(2, "bad_time")]
    assert read(content, rows="documents") == [Document("1", "x")]


def field(read, cell, **layout):
    [row] = read(f"text;n\nx;{cell}\n", rows="documents", settings={"fields": ["n"]}, **layout)
    return row.fields[0][1]


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        ("2,5", "2,5", 2.5),
        ("1.500", 1.5, 1500),
        ("-1,500", -1500, -1.5),
        ("1,500.25", 1500.25, "1,500.25"),
    ],
)
def test_a_number_that_depends_on_the_country_needs_its_mark(read, cell, with_point, with_comma):
    with pytest.raises(BadInput, match=r"line 2: .*--decimal-mark"):
        field(read, cell)
    assert [field(read, cell, decimal_mark=mark) for mark in ".,"] == [with_point, with_comma]


def test_other_values_need_no_decimal_mark(read):
    cells = {"1.2E+01": 12, "2.375": 2.375, "a, b": "a, b", "1,2,3": "1,2,3", "007": "007"}
    assert {cell: field(read, cell) for cell in cells} == cells
    [row] = read("text,n\nx,#DIV/0!\n", rows="documents", settings={"fields": ["n"]})
    assert row.fields == ()


def test_an_id_that_a_spreadsheet_has_rounded_is_refused(read):
    assert read("id,text\n1.23457E+17,x\n", rows="documents") == [(2, "bad_id")]


def test_a_sampled_label_stays_one(read):
    assert [row.sampled for row in read("id,label,sampled\n1,a,TRUE\n2,a,\n")] == [True, False]


def test_paths_reach_into_parquet_and_join_columns(read):
    content = parquet_file(t=[{"id": 1, "plan": "pro"}], comments=[[{"body": "x"}, {"body": "y"}]])
    rows = read(content, rows="documents", columns={"id": "t.id", "text": "comments[*].body"})
    assert rows == [Document("1", "x\n\ny")]
    rows = read("id,A,B\n1,x,y\n", rows="documents", settings={"text_field": ["a", "b"]})
    assert rows == [Document("1", "x\n\ny")]


def test_carried_columns_come_as_they_are(read):
    rows = read("id,text,Cust No\n1,x,007\n", rows="rows_with_columns", carried=("cust no",))
    assert rows == [(Document("1", "x"), {"cust no": "007"}, ())]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Call me', "now", 'or "later" on', "end"],
        ['"Call me', "now"],
        ['"Wow" she said', "now"],
        ['"Call me', '"Or me', "now"],
    ],
)
@pytest.mark.parametrize("line", ["ham\t{}\n", "{}\tham\n"])
def test_a_quote_that_starts_a_cell_of_tsv_costs_no_row(read, texts, line):
    header = line.format("text").replace("ham", "label")
    rows = read(header + "".join(map(line.format, texts)))
    assert texts_and_labels(rows) == [(text, ("ham",)) for text in texts]
    assert read.notes == []


def test_tsv_that_can_be_read_two_ways_says_so(read):
    content = 'label\ttext\nham\t"Call me\nspam\tWin\nham\ta 12"\n'
    assert [row.document.text for row in read(content)] == ['"Call me', "Win", 'a 12"']
    assert "--quote" in read.notes[0]
    assert (len(read(content, quote="")), read.notes) == (3, [])
    assert (len(read(content, quote='"')), read.notes) == (1, [])
    assert texts_and_labels(read('label\ttext\na\t"One\ntwo"\n')) == [("One\ntwo", ("a",))]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("ham\tIt's hot, no?\nspam\tWin\n", {"header": ("label", "text")}),
        ("ham;It's hot, no?\nspam;Win\n", {"header": ("label", "text")}),
        ("Label;Text\nham;It's hot, no?\nspam;Win\n", {"header": ("label", "text")}),
        ("1,ham,'It''s hot, no?'\n2,spam,Win\n", {"header": ("", "label", "text"), "quote": "'"}),
        ("'text','label'\n'It\\'s hot, no?',ham\nWin,spam\n", {"quote": "'"}),
        ("__label__ham It's hot, no?\n\nWin __label__spam\n", {"format": "fasttext"}),
        ("__label__ham It's hot, no?\n__label__spam\tWin\n", {}),
    ],
)
def test_files_with_no_header_or_another_quote(read, content, layout):
    expected = [("It's hot, no?", ("ham",)), ("Win", ("spam",))]
    assert texts_and_labels(read(content, **layout)) == expected


@given(st.lists(st.text(st.sampled_from('a[]{}",\\\n é'))), st.sampled_from([None, 1]))
def test_any_json_array_is_read_back(read, texts, indent):
    # The padding puts the end of the first chunk inside the array.
    objects = [{"text": "x" * 65_500}, *({"text": text} for text in texts)]
    rows = read(json.dumps(objects, indent=indent), rows="documents")
    assert [row.text for row in rows[1:]] == texts


def with_sheet(xml):
    """A workbook with this XML for its first sheet's rows."""
    source, content = zipfile.ZipFile(io.BytesIO(workbook())), io.BytesIO()
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    head = '<row><c t="inlineStr"><is><t>text</t></is></c></row>'
    sheet = f'<worksheet xmlns="{space}"><sheetData>{head}{xml}</sheetData></worksheet>'
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, sheet if name.endswith("sheet1.xml") else source.read(name))
    return content.getvalue()


def test_a_file_that_unpacks_past_the_limit_is_refused(read):
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["x" * 2_000_000])
    for content in (with_sheet(" " * 30_000_000), parquet_file(text=repeated)):
        with pytest.raises(BadInput, match="unpacks to over"):
            read(content, rows="documents")


def test_a_cell_in_the_far_corner_of_a_sheet_allocates_no_grid(read):
    cell = '<c r="{}" t="inlineStr"><is><t>x</t></is></c>'.format
    content = with_sheet(f'<row r="2">{cell("A2")}</row><row r="99999">{cell("XFD99999")}</row>')
    assert [row.text for row in read(content, rows="documents")] == ["x"]


@pytest.mark.parametrize(
    "content", [workbook(a=ROWS), parquet_file(text=TEXTS), avro_file(OBJECTS)], ids=range(3)
)
def test_a_file_that_was_cut_short_is_refused(read, content):
    with pytest.raises(BadInput, match="damaged"):
        read(content[:-30], rows="documents")
