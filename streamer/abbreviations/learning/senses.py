"""Where an entry applies, and which of its meanings each occurrence has.

A meaning is known by the words on either side of its long form in plain text. The share of each
meaning is the one that best explains the words on either side of the short form.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from streamer.abbreviations.glossary import Sense, Usage
from streamer.abbreviations.learning.contexts import background, lifts, mixture
from streamer.abbreviations.learning.corpus import Floats, Ints
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import FUNCTION_WORDS
from streamer.abbreviations.tokens import CODE, STOP
from streamer.text.stemming import stem

_MIN_COUNT_FOR_SENSES = 8
_MIN_SENSE_PROBABILITY = 0.05
_MIN_SENSE_SHARE = 0.12
_MAX_OTHER_SENSES = 3
_MIN_PLAIN_SHARE = 0.02
_SAME_MEANING = 0.25
_NAMING_LETTERS = 4
_NAMING_SHARE = 0.1
_DECISIVE_LOG_ODDS = 10.0
_MAX_CONTEXT_WORDS = 200
_MAX_NEIGHBOURS = 30
_MIN_NEIGHBOUR_LIFT = 4
_MIN_SHARE_WITH_CERTAIN = 0.8
_CERTAIN = 0.9


class UsageLearner:
    """Learns each entry's `Usage`, given the long forms and probabilities of the active ones."""

    def __init__(self, stats: CorpusStatistics, live: Mapping[int, tuple[int, float]]) -> None:
        self._stats = stats
        expanded = {short: long for short, (long, _) in live.items()}
        self._text = stats.text_contexts.with_replaced(expanded).adjacent()
        self._reference = stats.reference_contexts.with_replaced(expanded).adjacent()
        self._both = self._text + self._reference
        self._usual = background(self._both)
        self._naming = self._words_that_name_by_letter(expanded)
        text = stats.text
        certain = [short for short, (_, p) in live.items() if self._is_certain(short, p)]
        has_certain = np.bincount(text.documents, np.isin(text.ids, certain))[text.documents] > 0
        self._with_certain = np.bincount(text.ids, has_certain, minlength=len(stats.words))

    def of(self, short: int, ranked: Sequence[tuple[int, float]], spellings: Counter[str]) -> Usage:
        """`ranked` holds the candidates and their probabilities, the entry's long form first."""
        stats = self._stats
        written, seen = stats.words[short], tuple(sorted(spellings))
        as_name = (
            (Sense("", -_DECISIVE_LOG_ODDS, self._naming),)
            if len(written) == 1 and self._naming
            else ()
        )
        usage = Usage(
            spellings=seen if self._is_also_plain(short) else (),
            senses=self._senses(short, ranked) + as_name,
        )
        certain = self._is_certain(short, ranked[0][1])
        any_case = certain and len(written) > 2 and not stats.lexicon.is_listed(written)
        # If it nearly always shares a document with a certain abbreviation, require that.
        if any_case or self._with_certain[short] < _MIN_SHARE_WITH_CERTAIN * stats.in_text[short]:
            return usage
        neighbours = self._typical_neighbours(short) if len(written) > 1 else ()
        return replace(usage, neighbours=neighbours, sure_as=seen if certain else ())

    def _is_also_plain(self, short: int) -> bool:
        """Whether it is a letter or a word, which any text may use for itself."""
        return len(self._stats.words[short]) == 1 or bool(self._stats.is_word[short])

    def _is_certain(self, short: int, probability: float) -> bool:
        return probability >= _CERTAIN and not self._is_also_plain(short)

    def _typical_neighbours(self, short: int) -> tuple[str, ...]:
        row = self._text[[short]]
        lift = row.data / row.data.sum() / self._usual[row.indices]
        typical = [
            row.indices[at] for at in np.argsort(-row.data) if lift[at] >= _MIN_NEIGHBOUR_LIFT
        ]
        words = self._stats.words
        found = {words[column % len(words)] for column in typical[:_MAX_NEIGHBOURS]}
        return tuple(sorted(found - FUNCTION_WORDS - {STOP, CODE}))

    def _senses(self, short: int, ranked: Sequence[tuple[int, float]]) -> tuple[Sense, ...]:
        stats = self._stats
        usual = ranked[0][0]
        others = []
        if stats.in_text[short] >= _MIN_COUNT_FOR_SENSES:
            likely = (long for long, p in ranked[1:] if p >= _MIN_SENSE_PROBABILITY)
            others = [long for long in likely if self._is_other_sense(long, usual)][
                :_MAX_OTHER_SENSES
            ]
        longs = [stats.words[long] for long in (usual, *others)]
        rows = [self._both[[long]] for long in (usual, *others)]
        if self._is_plain_in_reference(short, usual):
            longs, rows = [*longs, ""], [*rows, self._reference[[short]]]
        if len(rows) == 1 or not rows[0].nnz:
            return ()
        shares = self._shares(self._text[[short]], rows)
        shares = (shares + 1e-3) / (shares + 1e-3).sum()
        return tuple(
            self._sense(long, math.log(share / shares[0]), row, rows[0])
            for long, share, row in zip(longs[1:], shares[1:], rows[1:], strict=True)
            if share >= (_MIN_SENSE_SHARE if long else _MIN_PLAIN_SHARE) and row.nnz
        )

    def _is_other_sense(self, long: int, usual: int) -> bool:
        """True for another word, or singular against plural. Neighbours cannot tell other forms."""
        stats = self._stats
        other, word = stats.words[long], stats.words[usual]
        attested = stats.in_text[long] + stats.in_reference[long] >= _MIN_COUNT_FOR_SENSES
        other_number = other.removesuffix("s") == word.removesuffix("s")
        related = other.startswith(stem(word)) or word.startswith(stem(other))
        return bool(attested) and (other_number or not related)

    def _shares(self, observed: csr_array, meanings: Sequence[csr_array]) -> Floats:
        each = np.arange(len(meanings))
        stacked = csr_array(vstack(meanings))
        return mixture(observed, np.zeros_like(each), stacked, each, self._usual)[0]

    def _is_plain_in_reference(self, short: int, long: int) -> bool:
        """The reference has `sit` as a verb, but its `temp` is the abbreviation again."""
        if not self._stats.is_word[short]:
            return False
        return bool(self._shares(self._reference[[short]], [self._both[[long]]])[0] < _SAME_MEANING)

    def _words_that_name_by_letter(self, expanded: Mapping[int, int]) -> dict[str, float]:
        """Words that many different letters follow, as in gate B and gate C."""
        stats = self._stats
        size = len(stats.words)
        letters = [
            word
            for word, written in enumerate(stats.words)
            if len(written) == 1 and written.isalpha() and not stats.is_word[word]
        ]
        before = self._text[letters][:, :size]
        before_plain = self._text[[letter for letter in letters if letter not in expanded]]
        kinds = np.bincount(before_plain[:, :size].indices, minlength=size)
        often = before.sum(axis=0) >= _NAMING_SHARE * self._text[:, :size].sum(axis=0)
        naming = np.flatnonzero(often & (kinds >= _NAMING_LETTERS))
        return {stats.words[word]: 2 * _DECISIVE_LOG_ODDS for word in naming}

    def _sense(self, long: str, prior: float, other: csr_array, usual: csr_array) -> Sense:
        columns = np.union1d(other.indices, usual.indices).astype(np.int64)
        ours, our_rest = self._log_lifts(other, columns)
        theirs, their_rest = self._log_lifts(usual, columns)
        unseen = our_rest - their_rest
        weights = ours - theirs - unseen
        frequency = self._usual[columns] * (np.exp(ours) + np.exp(theirs))
        words = self._stats.words
        sides: tuple[dict[str, float], dict[str, float]] = ({}, {})
        for at in np.argsort(-np.abs(weights) * frequency, kind="stable")[:_MAX_CONTEXT_WORDS]:
            side, word = divmod(int(columns[at]), len(words))
            sides[side][words[word]] = round(float(weights[at]), 1)
        return Sense(long, round(prior + 2 * unseen, 1), *sides)

    def _log_lifts(self, row: csr_array, columns: Ints) -> tuple[Floats, float]:
        """The row's log lifts at these columns, and the log lift of a neighbour it never had."""
        seen = np.append(row[:, columns].toarray()[0], 0)
        usual = np.append(self._usual[columns], 1)
        logs = np.log(lifts(seen, np.array(row.sum()), np.array(float(row.nnz)), usual))
        return logs[:-1], float(logs[-1])
