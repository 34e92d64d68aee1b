"""Glossaries in which each entry comes from trees that were never trained on its stem.

With no reference they were trained on no aviation text at all.
"""

from collections.abc import Collection, Sequence

import numpy as np

from streamer.abbreviations.glossary import Glossary
from streamer.abbreviations.learning import ranker, terada_tokunaga
from streamer.abbreviations.learning.candidates import Pairs
from streamer.abbreviations.learning.features import Features
from streamer.abbreviations.learning.forest import PASSES, Forest
from streamer.abbreviations.learning.pipeline import build_glossary
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.settings.abbreviations import AbbreviationSettings
from tools.training.passes import LAST_PASSES, Training
from tools.training.training_sets import FOLDS

DEFAULTS = AbbreviationSettings()


class CrossValidation:
    """The shipped early passes, which never saw the gold, and the last one once for each fold."""

    def __init__(self, training: Training) -> None:
        self._training, self._aviation = training, training.aviation
        self._trained: dict[str, list[Forest]] = {}

    def _by_fold(self, name: str) -> list[Forest]:
        if name not in self._trained:
            fold_of = self._aviation.fold
            keeps = [lambda short, fold=fold: fold_of(short) != fold for fold in range(FOLDS)]
            stored = self._training.cached(f"{name}-folds", lambda: self._training.fit(name, keeps))
            self._trained[name] = [*map(Forest.from_json, stored)]
        return self._trained[name]

    def _folds(self, stats: CorpusStatistics, pairs: Pairs) -> np.ndarray:
        return np.array([self._aviation.fold(stats.words[s]) for s in pairs.shorts], dtype=int)

    def learn(
        self,
        texts: Sequence[str],
        reference: Sequence[str] = (),
        acronyms: Collection[str] = (),
        with_model: bool = False,
    ) -> Glossary:
        """As `learn_glossary` with the ranker."""
        stats = CorpusStatistics(texts, reference, DEFAULTS.max_words)

        def score(name: str, pairs: Pairs, features: Features) -> np.ndarray:
            training = self._training
            if name not in LAST_PASSES:
                return training.forests[name].probabilities(features)
            if name not in PASSES["reference"]:
                stored = training.cached(name, lambda: training.fit_without_gold(name))
                return Forest.from_json(stored).probabilities(features)
            by_fold = [forest.probabilities(features) for forest in self._by_fold(name)]
            return np.choose(self._folds(stats, pairs), by_fold)

        pairs, scores = ranker.rank(stats, self._training.model if with_model else None, score)
        return build_glossary(stats, pairs, scores, acronyms, (), DEFAULTS)

    def by_rules(self, stats: CorpusStatistics, acronyms: Collection[str]) -> dict[int, Glossary]:
        """As `learn_glossary` with each of the paper's rules."""
        scored = {
            rewrite: terada_tokunaga.scored_pairs(stats, rewrite) for rewrite in (False, True)
        }
        glossaries = {}
        for rule in range(1, 6):
            parts = []
            for fold, tree in enumerate(self._by_fold("terada_tokunaga_tree")):
                pairs, scores = terada_tokunaga.decide(
                    stats, scored[rule >= 3], rule, tree, acronyms, ()
                )
                held = self._folds(stats, pairs) == fold
                parts.append((*pairs.where(held), scores[held]))
            shorts, longs, scores = map(np.concatenate, zip(*parts, strict=True))
            settings = AbbreviationSettings(method=f"rule{rule}")
            glossaries[rule] = build_glossary(stats, Pairs(shorts, longs), scores, (), (), settings)
        return glossaries
