import csv
import gzip
import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, Layout
from streamer.formats.files.text_files import TextFile
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label

PLAIN = 'id,text,labels\n1,"Café, hot",a|b\n2,Tea,\n'
EXPECTED = [
    Label("1", ("a", "b"), document=Document("1", "Café, hot")),
    Label("2", (), document=Document("2", "Tea")),
]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.rstrip(),
        gzip.compress(PLAIN.encode(), mtime=0),
        'id;text;labels\n1;Café, hot;"a;b"\n2;Tea;\n',
        "id\ttext\tlabels\n1\tCafé, hot\ta, b\n2\tTea\t\n",
        'id, text, labels\n1, "Café, hot", a|b\n2, Tea, \n',
        "sep=,\n" + PLAIN,
        "\nExport of May, by text,,\n\n" + PLAIN,
        PLAIN.replace("id,text,labels", " ID ,Text,Label"),
        PLAIN.replace("\n2", "\n\n,,\n  \n2") + ",,\n",
        PLAIN.replace("\n2", "\n\ufeffid,text,labels\n2"),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("a|b", '''"['a', 'b']"''').replace("Tea,", "Tea,[]"),
        PLAIN.replace("a|b", '"[""a"", ""b""]"'),
        '{"id": 1, "text": "Café, hot", "labels": ["a", "b"]}\r\n\n{"id": "2", "text": "Tea", '
        '"labels": []}',
    ],
)
def test_the_ways_of_saving_a_file_read_alike(read, content):
    assert read(content, empty_label="no") == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert read(PLAIN.encode(encoding), encoding=encoding, empty_label="no") == EXPECTED


def test_an_unnamed_encoding_is_never_misread(read):
    assert read(PLAIN.encode("cp1252"), empty_label="no") == [(2, "not_utf8"), EXPECTED[1]]
    assert read('{"text": "é"}'.encode("cp1252"), rows="documents") == [(1, "not_utf8")]
    for encoding in ("utf-16", "utf-16-le"):
        with pytest.raises(BadInput, match="--encoding"):
            read(PLAIN.encode(encoding))


def test_columns_go_by_the_users_own_names(read):
    columns = {"id": "Ticket No", "text": "body", "labels": "Queue"}
    content = PLAIN.replace("id,text,labels", "ticket_no,Body,queue")
    assert read(content, columns=columns, empty_label="no") == EXPECTED
    nested = read(
        '{"t": {"body": "x"}, "id": 1, "n": 3}', columns={"text": "t.body", "labels": "n"}
    )
    assert nested == [Label("1", ("3",), document=Document("1", "x"))]


def test_the_mapping_of_the_settings_applies_to_files(read):
    rows = read('{"id": 1, "t": {"b": "x"}}', rows="documents", settings={"text_field": "t.b"})
    assert rows == [Document("1", "x")]


def test_a_missing_column_is_named_beside_those_that_exist(read):
    with pytest.raises(BadInput, match=r"`labels`.*`queue`.*--label-column"):
        read("id,text,queue\n1,x,a\n")
    with pytest.raises(BadInput, match="`key`"):
        read(PLAIN, columns={"id": "key"})


def test_a_text_that_goes_unread_beside_a_title_is_noted(read):
    read('{"title": "T", "body": "x"}', rows="documents")
    assert "No row has `text`" in read.notes[0]


def test_an_empty_file_and_ids_written_as_decimals_are_noted(read):
    assert read("") == []
    assert "no rows" in read.notes[0]
    assert read("id,labels\n12.0,a\n") == [Label("12.0", ("a",))]
    assert "12.0 does not name 12" in read.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,label\n1,x,a\n1,x,b\n2,y,a\n",
        "id,text,label\n1,x,a\n1,x,A\n2,y,a\n1,,b\n1,x,a\n",
        "id,text,label\n1,x,a\n1,x\xa0,b\n2,y,a\n",
        "id,text,label\n1,,a\n1,x,b\n2,y,a\n",
        "text,label\nx,a\ny,a\nx,b\n",
        '{"text": "x", "label": "a"}\n{"text": "y", "label": "a"}\n{"text": "x", "label": "b"}',
    ],
)
def test_rows_for_each_of_a_documents_labels_are_one_label(read, content):
    rows = [(row.document.text, row.labels) for row in read(content)]
    assert rows == [("x", ("a", "b")), ("y", ("a",))]
    assert any("were joined" in note for note in read.notes)


@pytest.mark.parametrize(
    "content",
    [
        "id,label\n1,a\n1,[b]\n",
        "id,label,by\n1,a,ann\n1,b,bob\n",
        "id,label,at\n1,a,2024-05-17T09:30Z\n1,b,2024-05-18T09:30Z\n",
        "id,label,text\n1,a,old\n1,b,new\n",
        '{"id": 1, "labels": ["a"]}\n{"id": 1, "labels": ["b"]}',
    ],
)
def test_a_list_or_another_author_time_or_text_is_a_new_answer(read, content):
    assert [row.labels for row in read(content)] == [("a",), ("b",)]


@pytest.mark.parametrize(
    "content",
    [
        *(f"text,label\nx,a\ny,{cell}\n" for cell in ("", " ", "NA", "nan", "NULL", ";")),
        *(
            f'{{"text": "x", "label": "a"}}\n\n{{"text": "y", "label": {value}}}'
            for value in ('""', "null", '[], "Comments": []')
        ),
        "__label__a x\n\ny\n",
    ],
)
def test_an_empty_label_stops_the_file_until_its_meaning_is_given(read, content):
    with pytest.raises(BadInput, match=r"line 3: .*--skip-unlabelled.*--empty-means-no"):
        read(content)
    assert [row.labels for row in read(content, empty_label="skip")] == [("a",)]
    assert [row.labels for row in read(content, empty_label="no")] == [("a",), ()]


def test_a_backtest_goes_on_without_labels_whose_meaning_is_not_given(read):
    content = "text,label\nx,a\ny,\n"
    assert [row.labels for row in read(content, rows="rows_with_labels")] == [(), ()]
    assert "--empty-means-no" in read.notes[0]
    rows = read(content, rows="rows_with_labels", empty_label="no")
    assert [row.labels[0].labels for row in rows] == [("a",), ()]


def test_names_that_differ_in_case_or_unicode_form_are_one_profile(read):
    content = "id,labels,profile,match\n1,Cafe\u0301,,\n2,CAFÉ|café.,,\n3,,café,no\n4,Cafe,,\n"
    names = [row.labels or row.profile for row in read(content)]
    assert names == [("Café",), ("Café",), "Café", ("Cafe",)]


def test_the_result_of_a_failed_formula_is_no_label_id_or_text(read):
    rows = read("id,text,label\n1,x,#N/A\n2,x,a;#WERT!\n#REF!,x,a\n4,#NAME?,a\n5,x,#urgent!\n")
    assert rows[:4] == [(2, "bad_answer"), (3, "bad_answer"), (4, "bad_id"), (5, "bad_text")]
    assert rows[4].labels == ("#urgent!",)


def test_a_named_column_sets_aside_one_that_only_looks_like_an_answer(read):
    content = "id,label,profile,match\n1,a,b,yes\n"
    assert read(content) == [(2, "bad_answer")]
    assert read(content, columns={"labels": "label"}) == [Label("1", ("a",))]
    assert read(content, columns={"profile": "profile"}) == [Label("1", None, "b", True)]


def test_profile_and_match_columns_answer_for_one_profile(read):
    rows = read("id,profile,match,by\n1,a,Yes,ann\n2,a,0,\n3,a,null,\n4,a,,\n5,a,maybe,\n")
    assert rows == [
        Label("1", None, "a", True, by="ann"),
        Label("2", None, "a", False),
        Label("3", None, "a", None),
        (5, "bad_answer"),
        (6, "bad_answer"),
    ]


def test_what_is_assumed_of_label_cells_is_noted_and_can_be_overruled(read):
    content = 'id,labels\n1,"Fees, refunds"\n2,\n'
    assert read(content, empty_label="no") == [Label("1", ("Fees", "refunds")), Label("2", ())]
    assert len(read.notes) == 1
    rows = read(content, label_separator="", empty_label="skip")
    assert (rows, read.notes) == ([Label("1", ("Fees, refunds",))], [])


def test_rows_without_ids_are_named_by_content_not_by_position(read):
    first, second = (read(f"text\n{text}\n", rows="documents")[0] for text in ("a, b", "c"))
    assert first.text == "a, b"
    assert first.id != second.id


def test_cells_may_be_long_and_span_lines_and_later_lines_are_still_counted_right(read):
    text = "word\r\n" * 50_000
    rows = read(f'id,text\n1,"{text}"\n2,a,b\n3,"{text * 4}"\n4\n5,e\n', rows="documents")
    refused = [(50_003, "bad_row"), (50_004, "too_large"), (250_005, "bad_row")]
    assert rows == [Document("1", text), *refused, Document("5", "e")]


def test_an_unclosed_quote_does_not_swallow_rows_silently(read):
    assert read('id,text\n1,a\n2,"b\n3,c\n', rows="documents")[1:] == [(3, "bad_row")]


def test_bad_json_lines_are_skipped_with_their_line(read):
    rows = read('oops\n{"id": 1, "text": "a"}\n\n[1]\n{"id": 2}\n', "a.jsonl", "documents")
    assert rows == [(1, "not_json"), Document("1", "a"), (4, "not_an_object"), (5, "missing_text")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"text": "a"} {"text": "b"}]', "`,` is missing"),
        ('{\n  "text": "a"', "not JSON"),
        (gzip.compress(b"id,label\n1,a\n" * 99, mtime=0)[:-20], "cut short"),
        (b"PK\x03\x04\x14\0\0\0", "saved as CSV"),
        ("text,text,labels\n", "2 columns"),
    ],
)
def test_a_file_of_the_wrong_kind_is_refused_with_the_cause(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_prose_in_a_txt_file_is_one_text_a_line(read):
    rows = read("text, and more\n\nsecond\n", "a.txt", "texts")
    assert [row.text for row in rows] == ["text, and more", "second"]


def test_an_endless_line_is_passed_over_without_being_held(tmp_path):
    path = tmp_path / "long.jsonl.gz"
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines([b'{"text": "', *[b"x" * 10**6] * 200, b'"}\n{"id": 1, "text": "a"}'])
    tracemalloc.start()
    with TextFile(path) as file:
        (_, long), last = FileReader(file, Layout(), InputSettings()).documents()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (long.reason, last) == ("too_large", (2, Document("1", "a")))
    assert peak < 150 * 10**6


texts = st.text(st.sampled_from("ab ,;|\t\"'\r\né\u2028"))


@given(st.lists(texts, min_size=1), st.sampled_from(",;\t|"), st.sampled_from([0, 1]))
def test_whatever_a_csv_writer_wrote_is_read_back(read, texts, separator, quoting):
    content = io.StringIO(newline="")
    writer = csv.writer(content, delimiter=separator, quoting=quoting)
    writer.writerows([("id", "text"), *enumerate(texts)])
    expected = [Document(str(number), text) for number, text in enumerate(texts)]
    assert read(content.getvalue(), rows="documents", quote='"') == expected
    rows = read(content.getvalue(), rows="documents")
    assert rows == expected or (separator == "\t" and "--quote" in read.notes[0])


@given(
    st.sampled_from([b"", b"id,text,labels\n", b"text;profile;match;at\n", b"{", b"\x1f\x8b"]),
    st.binary() | st.text(st.sampled_from("ab1,;\"'[]{}:\\\n\r\0")).map(str.encode),
)
def test_any_bytes_are_read_or_refused(read, start, rest):
    try:
        rows = read(start + rest)
    except BadInput as error:
        rows = [(error.line, error.reason)]
    assert all(isinstance(row, Label | tuple) for row in rows)
