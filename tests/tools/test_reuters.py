from tools.corpora import rows
from tools.reuters import stories


def test_the_converter_gives_the_measured_corpus(corpora):
    sgml = (corpora / "reuters21578" / "reut2-021.sgm").read_text("latin-1")
    expected = [("test", r) for r in rows(corpora, "reuters21578/test") if int(r["id"]) > 21000]
    assert list(stories(sgml)) == expected
