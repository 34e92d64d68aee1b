"""The rows of a report: a document that matches, the rules that fired, and their passage."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from streamer.scoring.scorer import Scorer
from streamer.text.analyser import Analyser, TermLocator, analyser_of
from streamer.text.terms import alternatives, is_pattern, split_term
from streamer.values.document import Document
from streamer.values.times import format_time

Row = dict[str, Any]
COLUMNS = ("id", "time", "profile", "score", "rules", "passage")

_CONTEXT = 80
"""Characters on each side of the word that a rule fired on."""
_LOOKAHEAD = 30
"""Characters for each word of a term."""
_MAX_CANDIDATES = 50


class MatchRows:
    """Turns a scorer's messages into rows."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._analysers = {profile.name: analyser_of(profile) for profile in scorer.profiles}
        self._terms = {
            rule.id: [t for c in rule.conditions if c.present for t in alternatives(c.term)]
            for profile in scorer.scoring
            for rule in profile.rules
        }

    def of(self, documents: Sequence[Document]) -> Iterator[list[Row]]:
        """For each document, a row for each profile that it matches."""
        # No rule tests the time, and it is slow to write into each message.
        undated = [Document(d.id, d.text, d.title, fields=d.fields) for d in documents]
        for document, message in zip(documents, self._scorer.score(undated), strict=True):
            yield [self._row(document, message, match) for match in message["matches"]]

    def _row(self, document: Document, message: Mapping[str, Any], match: Mapping[str, Any]) -> Row:
        name = match["profile"]
        return {
            "id": document.id,
            "time": _time_of(document),
            "profile": name,
            "score": message["scores"][name],
            "rules": reasons(match),
            "passage": self._passage(document, message, match),
        }

    def _passage(
        self, document: Document, message: Mapping[str, Any], match: Mapping[str, Any]
    ) -> str:
        """The words around the strongest rule, or else word, as the document has them."""
        name = match["profile"]
        analyser = self._analysers[name]
        terms = [t for r in match["rules"] if r["weight"] > 0 for t in self._terms[r["id"]]]
        terms += (" ".join(analyser.stems(words)) for words in _strongest_words(match))
        for term in filter(None, terms):
            for field in ("text", "title"):
                if (start := _locate(analyser, term, document, message, field)) is not None:
                    return _around(getattr(document, field), start)
        # The quick search misses a word that is not written as its stem begins, as with accents.
        [entry] = (e for e in self._scorer.explain(document)["profiles"] if e["profile"] == name)
        parts = entry["rules"] + entry.get("evidence", {}).get("words", [])
        for span in (span for part in parts if part["weight"] > 0 for span in part["spans"]):
            return _around(getattr(document, span["field"]), span["start"])
        return _around(document.text or document.title, 0)


def reasons(match: Mapping[str, Any]) -> list[str]:
    """What speaks for a match of a score message: its rules, and then its strongest words."""
    rules = [rule["text"] for rule in match["rules"] if rule["weight"] > 0]
    words = _strongest_words(match)
    return [*rules, f"words: {', '.join(words)}"] if words else rules


def _strongest_words(match: Mapping[str, Any]) -> list[str]:
    words = match.get("evidence", {}).get("words", ())
    return [word["text"] for word in words if word["weight"] > 0]


def unmatched_row(document: Document) -> Row:
    return dict.fromkeys(COLUMNS) | {"id": document.id, "time": _time_of(document)}


def _time_of(document: Document) -> str | None:
    return None if document.time is None else format_time(document.time)


def _locate(
    analyser: Analyser, term: str, document: Document, message: Mapping[str, Any], field: str
) -> int | None:
    """Where the term is in the original field, also if only an expansion gives it."""
    start = _search(analyser, term, getattr(document, field), field)
    if start is not None or not message["expansions"]:
        return start
    start = _search(analyser, term, message.get(f"expanded_{field}", ""), field)
    if start is None:
        return None
    for expansion in message["expansions"]:
        if expansion["field"] == field and expansion["start"] < start:
            growth = len(expansion["long"]) - (expansion["end"] - expansion["start"])
            start = max(start - growth, expansion["start"])
    return start


def _search(analyser: Analyser, term: str, text: str, field: str) -> int | None:
    """Analyses only the few words after each likely place, which is much quicker than all."""
    if is_pattern(term) or split_term(term)[0] in ("near", "negated", "affirmed", "has"):
        spans = TermLocator(analyser, text, field == "title").spans(term)
        return min((start for start, _ in spans), default=None)
    pattern, length = _likely_places(term)
    for _, found in zip(range(_MAX_CANDIDATES), pattern.finditer(text), strict=False):
        start = found.start()
        if start and text[start - 1].isalnum():
            continue
        end = text.find(" ", start) if length == 1 else -1
        piece = text[start : end if 0 < end - start < _LOOKAHEAD else start + length * _LOOKAHEAD]
        if _begins_with(analyser, piece, term, field == "title"):
            return start
    return None


@lru_cache(maxsize=4096)
def _begins_with(analyser: Analyser, text: str, term: str, is_title: bool) -> bool:
    return any(start == 0 for start, _ in TermLocator(analyser, text, is_title).spans(term))


@lru_cache(maxsize=4096)
def _likely_places(term: str) -> tuple[re.Pattern[str], int]:
    """A pattern for how the term begins, and its number of words."""
    kind, stems = split_term(term)
    # A stem's last letter may not be the word's, as in happy and happi.
    prefix = r"\d+" if kind == "digits" else re.escape(stems[0][: max(len(stems[0]) - 1, 2)])
    return re.compile(prefix, re.IGNORECASE), len(stems)


def _around(text: str, position: int) -> str:
    """Whole words on one line, with `…` where the text goes on."""
    start, end = max(0, position - _CONTEXT), position + _CONTEXT + _LOOKAHEAD
    if start:
        start = text.find(" ", start, position) + 1 or start
    if end < len(text):
        end = max(text.rfind(" ", position + _LOOKAHEAD, end), 0) or end
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
