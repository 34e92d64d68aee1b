"""The training rows of each shipped forest, and a cache for what is slow to compute."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

from streamer.abbreviations.learning import ranker, terada_tokunaga
from streamer.abbreviations.learning.forest import PASSES, Forest, shipped_models
from streamer.abbreviations.learning.language_model import LanguageModel, Prediction
from streamer.settings.abbreviations import AbbreviationSettings
from tools.training import fitting, training_sets
from tools.training.training_sets import WITH_REFERENCE, WITHOUT_REFERENCE, Aviation, TrainingSet

FORESTS = [*dict.fromkeys(chain(*PASSES.values())), "terada_tokunaga_tree"]
"""In an order in which they can be trained."""
LAST_PASSES = {passes[-1] for passes in PASSES.values()}
"""Only these learn from the gold."""
_Value = TypeVar("_Value")


class CachedModel(LanguageModel):
    """Keeps its predictions in a file, if one is given."""

    def __init__(self, path: Path | None) -> None:
        super().__init__(AbbreviationSettings().language_model)
        self._path = path
        self._known = pickle.loads(path.read_bytes()) if path and path.exists() else {}

    def predict(self, gaps: Sequence[tuple[str, str]]) -> list[Prediction]:
        if new := [gap for gap in dict.fromkeys(gaps) if gap not in self._known]:
            self._known.update(zip(new, super().predict(new), strict=True))
            if self._path:
                self._path.write_bytes(pickle.dumps(self._known))
        return [self._known[gap] for gap in gaps]


class Training:
    """`cache` is a folder. Empty it after any change to the features or to an earlier pass."""

    def __init__(self, data: Path, cache: Path | None) -> None:
        self._data, self._cache = data, cache
        self.aviation = Aviation(data)
        self.forests: dict[str, Forest] = dict(shipped_models())
        if cache:
            cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def model(self) -> LanguageModel:
        return CachedModel(self._cache and self._cache / "predictions.pickle")

    def cached(self, name: str, compute: Callable[[], _Value]) -> _Value:
        if not self._cache:
            return compute()
        path = self._cache / f"{name}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(compute()))
        return pickle.loads(path.read_bytes())

    def fit(self, name: str, keeps: Iterable[Callable[[str], bool]]) -> list[fitting.Stored]:
        """One forest for each test of which gold short forms it may see."""
        rows = self._rows(name, "gold") + self._rows(name, "synthetic")
        if name == "terada_tokunaga_tree":
            return [fitting.fit_terada_tokunaga_tree(rows[0], keep) for keep in keeps]
        is_last = name in LAST_PASSES
        repeat = is_last and name not in PASSES["reference"]
        return [fitting.fit_pass(rows, keep, 200 if is_last else 100, repeat) for keep in keeps]

    def fit_without_gold(self, name: str) -> fitting.Stored:
        """A last pass that has seen no aviation text."""
        return fitting.fit_pass(self._rows(name, "synthetic"), bool, 200, repeat=True)

    def _rows(self, name: str, kind: str) -> list[fitting.Rows]:
        sets = self._sets(name)[kind]
        return self.cached(f"{name}-{kind}-rows", lambda: self._labelled(name, sets))

    def _labelled(self, name: str, sets: Iterable[TrainingSet]) -> list[fitting.Rows]:
        tables = []
        for training_set in sets:
            stats = fitting.statistics_of(training_set)
            if name == "terada_tokunaga_tree":
                scored = terada_tokunaga.scored_pairs(stats, rewrite_x=True)
            else:
                passes = next(passes for passes in PASSES.values() if name in passes)
                earlier = [self.forests[other] for other in passes[: passes.index(name)]]
                model = self.model if name.startswith("model") else None
                scored = ranker.next_pass_features(stats, earlier, model)
            tables.append(fitting.labelled_rows(training_set, stats, *scored))
        return tables

    def _sets(self, name: str) -> dict[str, Iterable[TrainingSet]]:
        data, aviation = self._data, self.aviation
        if name == "terada_tokunaga_tree":
            good = TrainingSet("good", aviation.abbreviated, aviation.reference, aviation.answers)
            return {"gold": [good], "synthetic": []}
        if name in PASSES["reference"]:
            gold = training_sets.gold_sets(data, aviation)
            synthetic = training_sets.synthetic_sets(data, aviation, WITH_REFERENCE)
        else:
            few = name.startswith("model")
            gold = training_sets.gold_sets_without_reference(aviation, few)
            # Later passes see other sets than the first, whose scores on its own would be too good.
            seed = 100 if name == "general_first_pass" else 200
            plan = WITHOUT_REFERENCE[1:7] if few else WITHOUT_REFERENCE
            synthetic = training_sets.synthetic_sets(data, aviation, plan, seed)
        return {"gold": gold if name in LAST_PASSES else [], "synthetic": synthetic}
