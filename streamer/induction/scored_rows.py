"""The log-odds that profiles give to rows of the index, as the scorer would have them."""

from collections.abc import Sequence

import numpy as np

from streamer.induction.examples.index import Index, Rows
from streamer.induction.examples.term_matrix import narrowed
from streamer.induction.search.regression import Floats
from streamer.induction.teacher.features import Encode, embed
from streamer.rules.evidence import DECISIVE_PIN, bias_alone, evidence_in_force
from streamer.rules.meaning import added_log_odds, firm_rules, meaning_in_force
from streamer.values.profile import Condition, Profile


class ScoredRows:
    """By default all the rows. A few cost little, however many others there are."""

    def __init__(self, index: Index, rows: Rows | None = None) -> None:
        self._index = index
        self.rows = np.arange(len(index)) if rows is None else rows
        self._frequencies, columns = (
            (index.frequencies, np.arange(index.width))
            if rows is None
            else narrowed(index.frequencies[rows])
        )
        self._by_key = np.argsort(keys := index.keys(columns), kind="stable")
        self._keys = keys[self._by_key]
        self._is_held = np.zeros(index.width, bool)
        self._is_held[columns] = True
        self._places = np.full(len(index), -1)
        self._places[self.rows] = np.arange(len(self.rows))

    def cover(self, conditions: Sequence[Condition]) -> Rows:
        """The places among these rows where a conjunction fires."""
        for each in conditions:
            column = self._index.column(each.term)
            if each.present and column is not None and not self._is_held[column]:
                return self.rows[:0]
        places = self._places[self._index.cover(conditions)]
        return places[places >= 0]

    def log_odds(self, profile: Profile, encode: Encode | None = None) -> Floats:
        """Meaning counts only with `encode`."""
        index, weights = self._index, np.zeros(len(self._keys))
        for part in filter(None, evidence_in_force(profile)):
            places, values = index.vocabulary.weights(part, self._keys)
            weights[self._by_key[places]] += values
        scores: Floats = self._frequencies @ weights
        for rule in profile.controls.pinned:
            if abs(rule.weight) >= DECISIVE_PIN:
                cover = self.cover(rule.conditions)
                scores[cover[scores[cover] * rule.weight < 0]] = 0
        for rule in profile.rules:
            if len(cover := self.cover(rule.conditions)):
                scores[cover] += rule.weight
        has_evidence = scores.round(3) != 0
        scores = np.where(has_evidence, scores + profile.bias, bias_alone(profile)).round(3)
        if encode and (meaning := meaning_in_force(profile)):
            is_open = index.alive & ~index.fired(firm_rules(profile)).any(axis=1)
            at = np.flatnonzero((abs(scores) < meaning.band) & has_evidence & is_open[self.rows])
            scores[at] += added_log_odds(meaning, scores[at], embed(index, self.rows[at], encode))
        return scores
