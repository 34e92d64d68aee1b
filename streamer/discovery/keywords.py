"""A subject's name, keywords and typical documents."""

import numpy as np

from streamer.discovery.term_matrix import Mask, Rows, TermMatrix

_MAX_KEYWORDS = 8
_MIN_GAIN = 0.01
_NAME_TERMS = 3
_TYPICAL = 3


class Describer:
    """Each text counts once, however many copies it has."""

    def __init__(self, terms: TermMatrix) -> None:
        self._terms = terms
        self._is_original = terms.originals == np.arange(len(terms.originals))
        self._documents_of = terms.holds.T.tocsr()
        self._totals = self._documents_of @ self._is_original

    def keywords(self, members: Rows) -> list[str]:
        """One keyword is enough for a match, so each next one is that which adds most to F1."""
        columns, _ = self._distinctive_terms(members)
        holders = self._documents_of[columns]
        inside: Mask = np.isin(np.arange(len(self._is_original)), members)
        matched, chosen, best = ~self._is_original, list[str](), 0.0
        while len(columns) and len(chosen) < _MAX_KEYWORDS:
            gained = holders @ (inside & ~matched)
            matches = (matched & self._is_original).sum() + holders @ ~matched
            f1 = 2 * ((matched & inside).sum() + gained) / (matches + len(members))
            # A further keyword that adds a single document is chance.
            f1[gained <= bool(chosen)] = 0
            if f1.max() < best + _MIN_GAIN * bool(chosen):
                break
            chosen.append(self._terms.spelling(columns[f1.argmax()]))
            matched, best = matched | (holders[[f1.argmax()]].toarray()[0] > 0), f1.max()
        return chosen

    def name(self, members: Rows) -> str:
        """The most distinctive terms that share no word. A phrase replaces a word of its own."""
        chosen: list[int] = []
        stems = self._terms.stems
        columns, weights = self._distinctive_terms(members)
        for column, weight in zip(columns[:20], weights, strict=False):
            shared = [each for each in chosen if stems(each) & stems(column)]
            if not shared and len(chosen) < _NAME_TERMS:
                chosen.append(column)
            elif shared and all(
                stems(each) < stems(column) and weights[columns == each] < 2 * weight
                for each in shared
            ):
                chosen = [column if c == shared[0] else c for c in chosen if c not in shared[1:]]
        return ", ".join(map(self._terms.spelling, chosen))

    def typical(self, members: Rows) -> Rows:
        columns, weights = self._distinctive_terms(members)
        holds = self._terms.holds[members]
        fit = holds[:, columns] @ weights / np.sqrt(1 + np.diff(holds.indptr))
        return members[np.argsort(-fit, kind="stable")[:_TYPICAL]]

    def _distinctive_terms(self, members: Rows) -> tuple[Rows, np.ndarray]:
        """Terms, best first, by their part in the divergence of the subject from all documents."""
        inside = self._terms.holds[members].sum(axis=0)
        columns = np.flatnonzero(inside >= np.clip(inside.max(), 1, 2))
        share = inside[columns] / len(members)
        weights = share * np.log(share * self._is_original.sum() / self._totals[columns])
        order = np.argsort(-weights, kind="stable")[:200]
        order = order[weights[order] > 0]
        return columns[order], weights[order]
