"""Every scoring profile, compiled so that all of them score a batch together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from streamer.abbreviations.expander import Expander
from streamer.rules.relevance import logistic, relevance
from streamer.scoring.answered import Override
from streamer.scoring.compiled_profile import UNIT, CompiledProfile
from streamer.scoring.kernel import (
    Columns,
    Expanded,
    Firing,
    Listing,
    Placed,
    PythonKernel,
    Results,
)
from streamer.scoring.meaning import MeaningPart, MeaningScorer
from streamer.scoring.native.kernel import NativeKernel
from streamer.scoring.native.library import library
from streamer.text.analyser import ENGLISH, Analyser
from streamer.values.document import Document
from streamer.values.profile import Profile

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

DECIMALS = 4
"""Of a score. The threshold is compared with the score as it is published."""

_SATURATED = 10 * UNIT
_SCORES = logistic(np.arange(-_SATURATED, _SATURATED + 1) / UNIT).round(DECIMALS)


@dataclass(frozen=True, slots=True)
class ScoreMatrix:
    """A row for each scoring profile, and a column for each document."""

    scores: Floats
    matched: NDArray[np.bool_]
    strengths: Floats
    """What the threshold is compared with: the score, or the best rule's Laplace value."""
    firing: Firing
    expanded: dict[int, Expanded]
    """The documents that the glossary changed, by column."""
    meanings: dict[tuple[int, int], MeaningPart]
    """By document and profile."""
    overrides: list[Override] = field(default_factory=list)
    """The scores that follow a person's answer."""


class CompiledModel:
    """It takes over what the model that it replaces has compiled and cached."""

    def __init__(
        self,
        profiles: Sequence[Profile],
        expander: Expander,
        previous: "CompiledModel | None",
        semantic: bool = False,
    ) -> None:
        known = {id(each.profile): each for each in previous.profiles} if previous else {}
        self.profiles: list[CompiledProfile] = [
            known.get(id(profile)) or CompiledProfile(profile) for profile in profiles
        ]
        self.names = [profile.name for profile in profiles]
        self._thresholds = np.array([profile.threshold for profile in profiles], float)
        self._biases = np.array([each.bias + _SATURATED for each in self.profiles], np.intp)
        self._has_evidence = any(each.has_evidence for each in self.profiles)
        self._capped = [n for n, each in enumerate(self.profiles) if each.bias_alone < each.bias]
        self._hybrid = {
            scheme: np.flatnonzero([p.method == "hybrid" and p.scheme == scheme for p in profiles])
            for scheme in {profile.scheme for profile in profiles if profile.method == "hybrid"}
        }
        sizes = (len(profile.rules) // 8 + 1 for profile in profiles)
        first_bytes = tuple(accumulate(sizes, initial=0))
        self.columns = Columns(tuple([each.listed for each in self.profiles]), first_bytes)
        self.meaning = MeaningScorer(self.profiles, first_bytes) if semantic else None
        self._expander = expander
        decisive = [
            (column, first_bytes[column] + n // 8, 1 << n % 8, 1 if each.weights[n] > 0 else -1)
            for column, each in enumerate(self.profiles)
            if each.has_evidence
            for n in each.decisive
        ]
        self._decisive = np.array(decisive, np.intp).T

        # After an upgrade or a change of language, profiles differ in how they read text.
        groups: dict[Analyser, list[Placed]] = defaultdict(list)
        for column, compiled in enumerate(self.profiles):
            groups[compiled.analyser].append(Placed(compiled, column, first_bytes[column]))
        native, earlier = library(), previous._kernels if previous else {}
        self._kernels: dict[Analyser, NativeKernel | PythonKernel] = {
            analyser: NativeKernel(
                native, analyser, expander, group, len(profiles), earlier.get(analyser)
            )
            if native
            else PythonKernel(analyser, expander, group)
            for analyser, group in (groups or {ENGLISH: []}).items()
        }

    def score(self, documents: Sequence[Document], spell: bool = True) -> ScoreMatrix:
        """Without `spell`, the expanded texts are not written out."""
        shape = len(documents), len(self.profiles)
        firing = Firing(
            np.zeros(shape),
            np.zeros(shape if self._hybrid else (0, 0)),
            np.zeros((len(documents), self.columns.first_bytes[-1]), np.uint8),
            np.zeros(shape if self._has_evidence else (0, 0)),
            {},
        )
        first, *others = self._kernels.values()
        expanded = first.run(documents, firing, spell)
        for kernel in others:
            kernel.run(documents, firing, spell)

        sums, meanings = self._sums(firing), {}
        if self.meaning:
            expand = self._expander.expand
            meanings = self.meaning.parts(sums, firing.fired, lambda n: expand(documents[n])[0])
        for column in self._capped:
            compiled = self.profiles[column]
            sums[sums[:, column] == 0, column] = compiled.bias_alone - compiled.bias
        for place, part in meanings.items():
            sums[place] += part.units
        sums += self._biases
        scores = _SCORES.take(sums, mode="clip")
        matched = scores >= self._thresholds
        strengths = scores.copy() if self._hybrid else scores
        for scheme, at in self._hybrid.items():
            best, thresholds = firing.totals[:, at], self._thresholds[at]
            relevances = relevance(best, firing.vectors[:, at], thresholds, scheme)
            scores[:, at], strengths[:, at] = relevances.round(DECIMALS), best
            matched[:, at] = best > thresholds
        return ScoreMatrix(scores.T, matched.T, strengths.T, firing, expanded, meanings)

    def _sums(self, firing: Firing) -> Integers:
        """Of rules and words, in units. Evidence that a pinned rule overrules becomes 0."""
        totals, evidence = firing.totals, firing.evidence
        if self._decisive.size:
            columns, places, bits, signs = self._decisive
            rows, pins = (firing.fired[:, places] & bits).nonzero()
            against = evidence[rows, columns[pins]] * signs[pins] < 0
            evidence[rows[against], columns[pins[against]]] = 0
        sums = np.empty(totals.shape, np.intp)
        return np.add(totals, evidence if self._has_evidence else 0, sums, casting="unsafe")

    def list_scores(self, details: ScoreMatrix, floor: float) -> list[Listing]:
        results = Results(details.scores.T, details.matched.T, details.firing)
        return next(iter(self._kernels.values())).list_scores(self.columns, results, floor)
