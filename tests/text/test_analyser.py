import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.rules.syntax import parse_rule
from streamer.text.analyser import ENGLISH, Analyser, DocumentTerms, is_listed
from streamer.text.stemming import LANGUAGES
from streamer.text.words import MAX_WORD_LENGTH, PAUSE, words
from streamer.values.document import Document


def fires(rule, text="", language="english", **fields):
    analyser, document = Analyser(language), Document("d", text, fields=tuple(fields.items()))
    held = DocumentTerms(analyser, document, document)
    return all((c.term in held) == c.present for c in parse_rule(rule, analyser))


@pytest.mark.parametrize(
    "spellings",
    [
        ["refund", "re\u00adfund", "re\u200bfunds", "\ufeffre\u2060fund\u200e", "ＲＥＦＵＮＤ"],
        ["cafe", "café", "cafe\u0301", "CAFÉS"],
        ["istanbul", "İstanbul", "ISTANBUL", "ıstanbul", "I\u0307stanbul"],
        ["lodz", "Łódź"],
        ["oeuvre", "œuvre"],
        ["viet", "Việt"],
        ["οδος", "ΟΔΟΣ", "οδός"],
        ["елка", "Ёлка", "е\u0301лка"],
        ["مدرسة", "مَدْرَسَة", "مدرســة"],
        ["שלום", "שָׁלוֹם"],
        ["میخواهم", "می\u200cخواهم"],
        ["کیف", "كيف", "کيف"],
        ["환불", "환불을", "환불은", "환불에서는", "환불해주세요", "환불됩니다"],
        ["고양이", "고양이가", "고양이들을"],
        ["돈", "돈을"],
        ["api", "API를"],
        ["27", "٢٧", "２７"],
    ],
)
def test_a_rule_fires_on_a_word_however_it_was_typed(spellings):
    assert all(fires(f'"{rule}"', f"x {text} y") for rule in spellings for text in spellings)


@pytest.mark.parametrize(
    ("one", "other"), [("कम", "काम"), ("दिन", "दीन"), ("か", "が"), ("мой", "мои"), ("ป่า", "ปา")]
)
def test_marks_that_tell_words_apart_are_kept(one, other):
    assert (fires(f'"{one}"', one), fires(f'"{one}"', other)) == (True, False)


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ('"C++"', "vitamin C", False),
        ("C++", "in (C/C++11), mostly", True),
        ("c", "C++ and C#", False),
        ("C#", "c#, f#", True),
        ("AT&T", "AT&T's line", True),
        ("R&D", "R. D. Smith", False),
        (".NET", "on .Net.", True),
        (".NET", "net profit, example.net", False),
        ("order", "order# 17", True),
        ("ctrl AND c", "Ctrl+C", True),
        ("terms", "terms&conditions", True),
    ],
)
def test_names_with_symbols_stay_whole(rule, text, expected):
    assert fires(rule, text) == expected


@pytest.mark.parametrize(
    ("language", "rule", "text"),
    [
        ("german", "Haus", "die Häuser"),
        ("french", "réserver", "réservées"),
        ("french", "réservée", "reservee"),
        ("spanish", "cancelación", "cancelaciones"),
        ("russian", "платеж", "платежей"),
        ("turkish", "fatura", "FATURALARI"),
        ("turkish", "kitap", "kitapları"),
        ("turkish", "sipariş", "siparişlerim"),
        ("turkish", "ürün", "ürünler"),
        ("finnish", "lasku", "laskussa"),
        ("hindi", "लड़का", "लड़कों"),
    ],
)
def test_a_language_matches_its_inflections(language, rule, text):
    assert fires(rule, text, language)
    assert not fires("runways", "runway", "none")


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("ยา", "ฉันต้องกินยาทุกวัน", True),
        ("ยา", "ข้อสอบนี้ยากมาก", False),
        ("ตา", "เขาตายเมื่อวาน", False),
        ("ใบเสร็จ", "กรุณาส่งใบเสร็จให้ฉันด้วย", True),
        ("น้ำมัน", "น้ำมันรั่วจากเครื่องยนต์", True),
        ("*ยา*", "ข้อสอบนี้ยากมาก", True),
        ("退款", "我要退款。", True),
        ("退款？", "退款", True),
        ("退款", "无法撤退，款项已付", False),
        ("退款", "无法撤退, 款项已付", False),
        ("申请退款", "申请“退款”", True),
        ("가을", "가", False),
        ("국가", "국", False),
    ],
)
def test_a_word_ends_where_its_script_ends_it(rule, text, expected):
    assert fires(rule, text) == expected


def test_a_profile_of_an_earlier_version_reads_text_as_it_did():
    earlier = Analyser(version=2)
    assert earlier.stems("환불을 کیف ยาก 退，款") == ["환불을", "کیف", "ย", "า", "ก", "退", "款"]


def test_nearly_every_language_has_its_own_stop_words():
    lacking = {name for name in LANGUAGES if Analyser(name).function_stems == {PAUSE}}
    assert lacking == {"nepali", "none", "tamil", "yiddish"}
    for language, word in {"german": "für", "swedish": "och", "polish": "się"}.items():
        assert Analyser(language).stem(word) in Analyser(language).function_stems - {"the"}


@pytest.mark.parametrize("word", ["x" * 990_000, "é" * 99_000, "a" + "\u0301\u0316" * 247_495])
def test_a_word_has_a_greatest_length(word):
    assert [len(each) for each in words(f"{word} b")] == [MAX_WORD_LENGTH, 1]


@pytest.mark.parametrize(
    ("rule", "value", "expected"),
    [
        ('plan = "Enterprise Plus"', " enterprise  plus", True),
        ("plan=enterprise", "enterprises", False),
        ("PLAN != free", "paid", True),
        ("plan = 3", "3.0", True),
        ("plan > 137.5", 138.0, True),
        ("plan >= 100 AND plan < 200", "200", False),
        ("plan <= -1", -1.0, True),
        ("plan < 5", "few", False),
        ("other < 5", 1.0, False),
        ("plan = 12345678901234567891", "12345678901234567890", False),
        ("enterprise", "enterprise", False),
    ],
)
def test_a_field_is_compared_as_a_whole_value_or_a_number(rule, value, expected):
    assert fires(rule, "plan free", plan=value) == expected


@given(*[st.floats() | st.integers(-5, 60).map(float) | st.text("01.e-x", max_size=4)] * 2)
def test_the_field_terms_for_learning_are_just_those_that_hold(one, other):
    document, second = (Document("d", "", fields=(("n", value),)) for value in (one, other))
    held = DocumentTerms(ENGLISH, document, document)
    for term in held.listed | ENGLISH.terms(second):
        assert is_listed(term)
        assert (term in held) == (term in held.listed)
