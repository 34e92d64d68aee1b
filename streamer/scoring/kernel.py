"""What a kernel does: it expands documents, fires rules, adds up word evidence and lists scores.

`PythonKernel` is the plain reference for the compiled kernel, and runs where that cannot.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.abbreviations.expander import Expander, Expansion
from streamer.scoring.compiled_profile import UNIT, CompiledProfile, Listed
from streamer.scoring.evidence import WORDS_IN_MATCH, count_terms, weigh
from streamer.scoring.json_text import to_json
from streamer.text.analyser import Analyser, DocumentTerms, is_listed
from streamer.text.terms import split_term
from streamer.values.document import Document


class Placed(NamedTuple):
    """A profile, and where its results go in a `Firing`."""

    compiled: CompiledProfile
    column: int
    first_byte: int


class Firing(NamedTuple):
    """A row for each document. Kernels fill in the columns of their profiles in arrays of zeros."""

    totals: NDArray[np.float64]
    """The sum, or under `hybrid` the best, of the `weights` of a profile's rules that fire."""
    vectors: NDArray[np.float64]
    """The share of the document's distinct words that are among a profile's `features`."""
    fired: NDArray[np.uint8]
    """A bit for each rule, lowest first, from its profile's `first_byte` on."""
    evidence: NDArray[np.float64]
    """In units. It has no columns if no profile has word evidence."""
    words: dict[int, bytes]
    """The strongest words where a profile reaches its `match_units`, by row * columns + column."""


class Expanded(NamedTuple):
    """A document that the glossary changed."""

    title: str
    text: str
    expansion_count: int
    expansions: bytes
    """A JSON list."""


class Columns(NamedTuple):
    """Of every profile: its pieces of JSON, and where its bits start in `Firing.fired`."""

    listed: tuple[Listed, ...]
    first_bytes: tuple[int, ...]

    def fired_rules(self, column: int, fired: NDArray[np.uint8]) -> list[int]:
        """The numbers of a profile's rules that fire, from a document's row of `Firing.fired`."""
        first, end = self.first_bytes[column : column + 2]
        return list(np.unpackbits(fired[first:end], bitorder="little").nonzero()[0].tolist())


class Results(NamedTuple):
    """Contiguous arrays, with a row for each document."""

    scores: NDArray[np.float64]
    matched: NDArray[np.bool_]
    firing: Firing


Listing = tuple[bytes, bytes, bytes]
"""A message's `labels`, `scores` and `matches`, as JSON."""


class PythonKernel:
    def __init__(self, analyser: Analyser, expander: Expander, profiles: Sequence[Placed]) -> None:
        self._analyser, self._expander, self._profiles = analyser, expander, profiles
        self._by_term: dict[str, list[tuple[Placed, int]]] = defaultdict(list)
        """Each rule, under a term without which it cannot fire, or else under ""."""
        for placed in profiles:
            for number, rule in enumerate(placed.compiled.rules):
                needed = (c.term for c in rule.conditions if c.present and is_listed(c.term))
                self._by_term[next(needed, "")].append((placed, number))

    def run(self, documents: Sequence[Document], out: Firing, spell: bool) -> dict[int, Expanded]:
        """Fill in `out`. With `spell`, return the changed documents by their row."""
        changed = {}
        for row, document in enumerate(documents):
            expanded, expansions = self._expander.expand(document)
            if expansions and spell:
                listed = _to_json(expansions)
                changed[row] = Expanded(expanded.title, expanded.text, len(expansions), listed)
            self._fire(DocumentTerms(self._analyser, document, expanded), row, out)
            if out.evidence.size:
                self._weigh(count_terms(self._analyser, document, expanded), row, out)
        return changed

    def list_scores(self, profiles: Columns, results: Results, floor: float) -> list[Listing]:
        """For each document, the profiles that match or reach the floor, best first."""
        listings = []
        firing = results.firing
        for row, (scores, matched) in enumerate(zip(results.scores, results.matched, strict=True)):
            labels, entries, matches = [], [], []
            [columns] = ((scores >= floor) | matched).nonzero()
            for column in columns[(-scores[columns]).argsort(kind="stable")]:
                profile = profiles.listed[column]
                entries.append(b"%b:%b" % (profile.name, to_json(float(scores[column]))))
                if matched[column]:
                    labels.append(profile.name)
                    matches.append(_match_json(profiles, firing, row, column))
            parts = [b",".join(each) for each in (labels, entries, matches)]
            listings.append((b"[%b]" % parts[0], b"{%b}" % parts[1], b"[%b]" % parts[2]))
        return listings

    def _fire(self, held: DocumentTerms, row: int, out: Firing) -> None:
        totals, fired = out.totals[row].data, out.fired[row].data
        for term in ("", *held.listed):
            for (compiled, column, first_byte), number in self._by_term.get(term, ()):
                if all((c.term in held) == c.present for c in compiled.rules[number].conditions):
                    combine: Any = max if compiled.is_hybrid else sum
                    totals[column] = combine((totals[column], compiled.weights[number]))
                    fired[first_byte + number // 8] |= 1 << number % 8
        if hybrid := [placed for placed in self._profiles if placed.compiled.features]:
            words = {term for term in held.listed if split_term(term)[0] == "word"}
            for compiled, column, _ in hybrid:
                out.vectors[row, column] = len(words & compiled.features) / max(len(words), 1)

    def _weigh(self, counts: Counter[str], row: int, out: Firing) -> None:
        for compiled, column, _ in self._profiles:
            out.evidence[row, column], parts = weigh(compiled, counts)
            if out.totals[row, column] + out.evidence[row, column] >= compiled.match_units:
                out.words[row * out.totals.shape[1] + column] = b",".join(
                    b"%b%b}" % (compiled.word_json[term], to_json(part / UNIT))
                    for term, part in islice(parts.items(), WORDS_IN_MATCH)
                    if part > 0
                )


def _match_json(profiles: Columns, firing: Firing, row: int, column: int) -> bytes:
    profile = profiles.listed[column]
    rules = b",".join(profile.rules[n] for n in profiles.fired_rules(column, firing.fired[row]))
    evidence = b""
    if profile.has_evidence:
        weight = to_json(int(firing.evidence[row, column]) / UNIT)
        words = firing.words.get(row * firing.totals.shape[1] + column, b"")
        evidence = b',"evidence":{"weight":%b,"words":[%b]}' % (weight, words)
    return b"%b%b]%b}" % (profile.match_head, rules, evidence)


def _to_json(expansions: Sequence[Expansion]) -> bytes:
    return b"[%b]" % b",".join(to_json(expansion._asdict()) for expansion in expansions)
