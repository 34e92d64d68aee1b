import pytest

from streamer.abbreviations.edits import edit
from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary
from streamer.text.search import Search
from streamer.values.document import Document
from streamer.values.edits import EditGlossary


@pytest.mark.parametrize(
    ("query", "text", "found"),
    [
        ("ice", "POLICE met us", False),
        ("ice", "Ice, then snow", True),
        ("cafe", "the CAFÉ", True),
        ('"gear down"', "down gear", False),
        ("gear down", "down gear", True),
        ("東京", "在東京都", True),
        ("r-17", "report r-170", False),
        ("%", "50% done", True),
        ("%", "done", False),
        ("aircraft acft", "the ACFT", True),
    ],
)
def test_a_search_finds_whole_words_as_written_or_expanded(query, text, found):
    glossary = edit(Glossary(), EditGlossary(action="set", shorts=["ACFT"], long="aircraft"))
    assert Search(query).finds(Document("a", text), Expander(glossary).expand) == found
