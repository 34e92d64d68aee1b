"""What a search box matches."""

import re
from collections.abc import Callable

from streamer.text.words import without_accents, words
from streamer.values.document import Document

_PARTS = re.compile(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)')


class Search:
    """All the words of a query, whole, in any order, case and accents. Quotes make a phrase.

    >>> Search('cabin "thick smoke"').matches("THICK  SMOKE", "in the cabin")
    True
    >>> Search("ice").matches("POLICE")
    False
    """

    def __init__(self, query: str, containing: str = "") -> None:
        """`containing` is one more piece of text, taken as it is. So is a part with no words."""
        parts = [(phrase or word).strip() for phrase, word in _PARTS.findall(query)]
        self._phrases = [_spaced_words(part) for part in parts if words(part)]
        literal = [containing, *(part for part in parts if not words(part))]
        self._literal = [part.casefold() for part in literal if part]

    def finds(
        self, document: Document, expand: Callable[[Document], tuple[Document, object]]
    ) -> bool:
        """In its id, title or text, as written or as `expand` rewrites them."""
        written = document.id, document.title, document.text
        if self.matches(*written):
            return True
        expanded = expand(document)[0]
        return expanded is not document and self.matches(*written, expanded.title, expanded.text)

    def matches(self, *texts: str) -> bool:
        """Whether each word or phrase is in one of the texts."""
        if not all(any(part in text.casefold() for text in texts) for part in self._literal):
            return False
        found = "\n".join(map(_spaced_words, set(texts))) if self._phrases else ""
        return all(phrase in found for phrase in self._phrases)


def _spaced_words(text: str) -> str:
    """With a space on both sides of each word, so that a substring is a run of whole words."""
    found = words(text)
    return f" {' '.join(found if text.isascii() else map(without_accents, found))} "
