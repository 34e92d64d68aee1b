"""From documents to their subjects. The command line, HTTP, `Model` and webhooks all call this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from streamer.discovery.chart import Chart
from streamer.discovery.emerging import Window, emerging_sets, rising, windows
from streamer.discovery.grouping import Neighbours, membership
from streamer.discovery.keywords import Describer
from streamer.discovery.sample import Sample, Vectors, time_of
from streamer.discovery.term_matrix import Mask, Rows, TermMatrix
from streamer.errors import Unavailable
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.text.analyser import Analyser
from streamer.values.document import Document
from streamer.values.times import format_time

_MIN_SIZE = 3
_MANY_COPIES = 25
"""A text with this many copies is a subject of its own, or they would outnumber the nearest one."""
_PASSAGE_CHARACTERS = 300


def discover(
    sample: Sample,
    scorer: Scorer,
    settings: Settings,
    dismissed: Iterable[Sequence[str]] = (),
    everything: bool = False,
    vectors: Vectors | None = None,
) -> dict[str, Any]:
    """The subjects of the documents that no profile matches, or of all, and the profiles' surges.

    Each of `dismissed` is the keywords of a subject to leave out.
    """
    documents = sorted(sample.documents, key=lambda document: (time_of(document), document.id))
    dismissed = [list(keywords) for keywords in dismissed]
    result: dict[str, Any] = {"documents": len(documents), "grouped": 0, "topics": [], "surges": []}
    result |= {"periods": [], "dismissed": dismissed, "notes": []}
    if not documents:
        return result
    matched = np.hstack([matrix.matched for matrix in scorer.score_matrices(documents)])
    grouped = everything | (matched.sum(axis=0) == 0)
    search = _Search(documents, Analyser(settings.input.language), grouped, sample.complete_since)
    left_out = [search.terms.matches(keywords) & grouped for keywords in dismissed]
    for subject in search.subjects(vectors or Vectors(settings)):
        core = search.terms.matches(subject.keywords) & subject.members
        if not any(_is_same(core, other) for other in left_out):
            result["topics"].append(search.describe(subject))
    result["topics"].sort(key=lambda topic: (not topic["emerging"], -topic["size"]))
    result["surges"] = [
        {"profile": scorer.scoring[row].name} | rise for row, rise in search.surges(matched)
    ]
    result["notes"] += search.notes
    if sample.total > len(documents):
        result["notes"].append(
            f"Sizes count a sample of the {sample.total:,} documents: the latest, and some of the "
            "others. Narrow the range to see more."
        )
    periods = search.chart.periods(grouped)
    if not periods:
        result["notes"].append("No document has a time, so no subject can be emerging.")
    return result | {"grouped": int(grouped.sum()), "periods": periods}


def _is_same(subject: Mask, dismissed: Mask) -> bool:
    """By overlap, since groups shift as documents come. A small part counts as a new subject."""
    shared = (subject & dismissed).sum()
    return bool(shared >= subject.sum() / 2 and shared >= dismissed.sum() / 5)


@dataclass(frozen=True)
class _Subject:
    members: Mask
    originals: Rows
    keywords: list[str]
    window: Window | None


class _Search:
    """A text counts once, at its first time. Its copies then join the subject that it is in."""

    def __init__(
        self, documents: list[Document], analyser: Analyser, grouped: Mask, complete_since: float
    ) -> None:
        self.terms = TermMatrix(documents, analyser)
        self._documents, self._grouped, self._complete_since = documents, grouped, complete_since
        self._describer = Describer(self.terms)
        self._times = np.nan_to_num(np.array(list(map(time_of, documents)), float), neginf=np.nan)
        self.notes: list[str] = []
        self.chart = Chart(self._times)

    def subjects(self, vectors: Vectors) -> Iterator[_Subject]:
        rows = np.unique(self.terms.originals[self._grouped])
        # Shuffled, so that ties between neighbours have nothing to do with time.
        rows = np.random.default_rng(0).permutation(rows)
        counts = self.terms.counts[rows]
        if len(rows) < _MIN_SIZE or not counts.nnz:
            return
        try:
            encoded = vectors.of([self._documents[row] for row in rows])
        except Unavailable as error:
            encoded = None
            self.notes.append(f"The documents were grouped by their words alone. {error}")
        neighbours = Neighbours(counts, encoded)
        communities = neighbours.communities()
        families = [
            vstack([membership(division).T.tocsr() for division in neighbours.divisions]),
            self.terms.holds[rows].T.tocsr(),
            vstack([sets for size in (8, 16, 32) for sets in neighbours.neighbourhoods(size)]),
        ]
        spans = windows(self._times[rows], self._complete_since)
        found: list[tuple[Rows, Window | None]] = []
        for members, span in emerging_sets(families, neighbours.graph, spans):
            communities[members] = -1
            found.append((members, span))
        copies = np.bincount(self.terms.originals, self._grouped)[rows]
        much_copied = np.flatnonzero((copies >= _MANY_COPIES) & (communities >= 0))
        communities[much_copied] = communities.max() + 1 + np.arange(len(much_copied))
        found += [(np.flatnonzero(communities == n), None) for n in range(communities.max() + 1)]
        for members, window in found:
            inside = np.isin(self.terms.originals, rows[members]) & self._grouped
            if inside.sum() >= _MIN_SIZE and (keywords := self._describer.keywords(rows[members])):
                yield _Subject(inside, rows[members], keywords, window)

    def surges(self, matched: Mask) -> Iterator[tuple[int, dict[str, Any]]]:
        rows = np.unique(self.terms.originals)
        spans = windows(self._times[rows], self._complete_since)
        sets: Any = csr_array(matched[:, rows].astype(np.float32))
        for row, window in rising(sets, spans).items():
            yield row, self._rise(matched[row], np.ones(len(self._times), bool), window)

    def describe(self, subject: _Subject) -> dict[str, Any]:
        members, window = subject.members, subject.window
        typical = [self._documents[row] for row in self._describer.typical(subject.originals)]
        return {
            "name": self._describer.name(subject.originals),
            "keywords": subject.keywords,
            "emerging": window is not None,
            "rise": window and self._rise(members, self._grouped, window),
            "size": int(members.sum()),
            "share": round(float(members.sum() / self._grouped.sum()), 4),
            "typical": [
                {"id": d.id, "title": d.title[:_PASSAGE_CHARACTERS], "text": _passage(d.text)}
                for d in typical
            ],
            "counts": self.chart.counts(members),
            "ids": [self._documents[row].id for row in np.flatnonzero(members)],
        }

    def _rise(self, members: Mask, among: Mask, window: Window) -> dict[str, Any]:
        recent, past = among & (self._times > window.since), among & (self._times <= window.since)
        return {
            "since": format_time(int(window.since)),
            "recent": int((members & recent).sum()),
            "expected": round(float(members[past].mean() * recent.sum()), 1),
        }


def _passage(text: str) -> str:
    short = " ".join(text[: 2 * _PASSAGE_CHARACTERS].split())
    return short if len(short) <= _PASSAGE_CHARACTERS else short[:_PASSAGE_CHARACTERS] + "…"
