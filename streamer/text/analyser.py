"""Which terms a document holds, and where. Learning, scoring and explaining all follow this.

A new kind of condition gets its name in text/terms.py, its meaning here, and its spelling in
rules/syntax.py. The compiled kernel tests the kinds that are made of words by itself.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, pairwise, repeat

from streamer.text import patterns, technical
from streamer.text.fields import FieldValues, is_learnable
from streamer.text.function_words import function_words
from streamer.text.negation import Cues, Gap, gap_before, negated_positions, read_cues
from streamer.text.stemming import stem
from streamer.text.terms import LISTED_KINDS, alternatives, digits, is_pattern, phrases, split_term
from streamer.text.words import PAUSE, word_bounds, words
from streamer.values.document import Document
from streamer.values.profile import TERMS_VERSION, Profile

_Run = tuple[int, int]
"""The position of a first word, and the one after the last."""


@dataclass(frozen=True)
class Analyser:
    """One way to read text. A profile's terms mean what its own analyser makes of a document."""

    language: str = "english"
    version: int = TERMS_VERSION

    def words(self, text: str) -> list[str]:
        return words(text, self.version)

    def stem(self, word: str) -> str:
        return stem(word, self.language, self.version)

    def stems(self, text: str) -> list[str]:
        return list(map(stem, self.words(text), repeat(self.language), repeat(self.version)))

    @cached_property
    def function_stems(self) -> frozenset[str]:
        """The stems of the language's stop words."""
        return frozenset([PAUSE, *self.stems(function_words(self.language))])

    @cached_property
    def cues(self) -> Cues:
        """The language's cues of negation. Where it has none, no word is negated."""
        return read_cues(self.language, self.stems)

    def negated(self, text: str, stems: list[str]) -> set[int]:
        """The positions, among the text's `stems`, of the words in the scope of a negation."""
        spans: list[tuple[int, int]] = []
        unread = word_bounds(text, self.version)

        def gap(at: int) -> Gap:
            spans.extend(islice(unread, max(at + 1 - len(spans), 0)))
            return gap_before(text, spans[at - 1][1], spans[at][0])

        return negated_positions(stems, self.cues, gap)

    def terms(self, document: Document, expanded: Document | None = None) -> frozenset[str]:
        """The terms that learning chooses from, of the document as written and as expanded.

        With both forms, a change to the glossary never silences a rule about a short form.
        """
        return frozenset(t for form in {document, expanded or document} for t in self._terms(form))

    def _terms(self, document: Document) -> Iterator[str]:
        """induction/examples/term_counts.py does the same for many documents at once."""
        counts = Counter[str]()
        for text in document.title, document.text:
            stems = self.stems(text)
            counts.update(stems)
            yield from map(" ".join, pairwise(stems))
            yield from (f"negated:{stems[at]}" for at in self.negated(text, stems))
            yield from (f"digits:{digits(word)}" for word in self.words(text) if word.isdecimal())
            yield from (f"has:{kind}" for kind in technical.kinds_in(text))
        yield from counts
        yield from (f"twice:{each}" for each, count in counts.items() if count > 1)
        yield from (f"title:{each}" for each in self.stems(document.title))
        yield from (f"field:{test}" for test in FieldValues(document.fields).learnable_tests())


ENGLISH = Analyser()
terms = ENGLISH.terms
_shared = cache(Analyser)


def analyser_of(profile: Profile) -> Analyser:
    return _shared(profile.language, profile.terms_version)


def is_listed(term: str) -> bool:
    """Whether `Analyser.terms` lists the term when it holds. Only people write the others."""
    kind, parts = split_term(term)
    if kind == "field":
        return is_learnable(parts[0])
    return kind in LISTED_KINDS and len(parts) <= 1 + (kind == "phrase") and not is_pattern(term)


class DocumentTerms:
    """Says of any term whether a document holds it."""

    def __init__(self, analyser: Analyser, document: Document, expanded: Document) -> None:
        self._analyser = analyser
        self._document, self._expanded = document, expanded
        self._texts = document.title, document.text

    @cached_property
    def listed(self) -> frozenset[str]:
        return self._analyser.terms(self._document, self._expanded)

    def __contains__(self, term: str) -> bool:
        kind, parts = split_term(term)
        if kind == "field":
            return self._values.passes(parts[0])
        if kind == "has":
            return any(any(technical.spans(parts[0], text)) for text in self._texts)
        if kind == "any":
            return any(part in self for part in parts)
        if "listed" in vars(self) and is_listed(term):  # It is quicker, once it has been made.
            return term in self.listed
        least = 2 if kind == "twice" else 1
        return any(
            len([*title.runs(term), *text.runs(term)]) >= least for title, text in self._forms
        )

    @cached_property
    def _values(self) -> FieldValues:
        return FieldValues(self._document.fields)

    @cached_property
    def _forms(self) -> list[tuple["TermLocator", "TermLocator"]]:
        analyser = self._analyser
        return [
            (TermLocator(analyser, form.title, True), TermLocator(analyser, form.text, False))
            for form in {self._document, self._expanded}
        ]


class TermLocator:
    """Finds the words of a title or a text that give a term."""

    def __init__(self, analyser: Analyser, text: str, is_title: bool) -> None:
        self._analyser, self._text, self._is_title = analyser, text, is_title
        self._words = analyser.words(text)
        self._stems = list(map(analyser.stem, self._words))
        self._positions: dict[str, set[int]] = defaultdict(set)
        """Of each stem, and of each pattern that has been asked for."""
        for position, each in enumerate(self._stems):
            self._positions[each].add(position)

    def spans(self, term: str) -> Iterator[tuple[int, int]]:
        """The start and end of each occurrence. A field's test has none."""
        for alternative in alternatives(term):
            if alternative.startswith("has:"):
                yield from technical.spans(split_term(alternative)[1][0], self._text)
            for first, end in self.runs(alternative):
                yield self._spans[first][0], self._spans[end - 1][1]

    def runs(self, term: str) -> list[_Run]:
        """The occurrences of a term that tests words. A phrase is negated if its first word is."""
        kind, parts = split_term(term)
        if kind == "digits":
            return [(at, at + 1) for at, word in enumerate(self._words) if digits(word) == parts[0]]
        found = [self._phrase_runs(each) for each in phrases(term)]
        if not found or (kind == "title" and not self._is_title):
            return []
        if kind == "near":
            one, other = found
            return sorted({*_near(one, other, int(parts[0])), *_near(other, one, int(parts[0]))})
        if kind in ("negated", "affirmed"):
            return [run for run in found[0] if (run[0] in self._negated) == (kind == "negated")]
        return found[0]

    def _phrase_runs(self, parts: Sequence[str]) -> list[_Run]:
        starts = self._positions_of(parts[0])
        for offset, part in enumerate(parts[1:], 1):
            later = self._positions_of(part) if starts else set()
            starts = {start for start in starts if start + offset in later}
        return [(start, start + len(parts)) for start in sorted(starts)]

    def _positions_of(self, part: str) -> set[int]:
        if part not in self._positions and is_pattern(part):
            stems = dict(zip(self._words, self._stems, strict=True))
            fitting = {word for word in stems if patterns.matches(part, word, stems[word])}
            self._positions[part] = {at for at, word in enumerate(self._words) if word in fitting}
        return self._positions[part]

    @cached_property
    def _negated(self) -> set[int]:
        return self._analyser.negated(self._text, self._stems)

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return list(word_bounds(self._text, self._analyser.version))


def _near(earlier: list[_Run], later: list[_Run], distance: int) -> Iterator[_Run]:
    """Both runs of each pair in this order with at most `distance` words between them."""
    for run in earlier:
        at = bisect_left(later, (run[1], 0))
        if at < len(later) and later[at][0] - run[1] <= distance:
            yield from (run, later[at])
