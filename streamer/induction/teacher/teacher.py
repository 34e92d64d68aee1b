"""Decides, for a profile, which documents of the sample are taught as positives and negatives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.induction import constants
from streamer.induction.examples.feed_sample import MAX_CHARACTERS
from streamer.induction.examples.index import Index, Mask, Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.linear import Matrix
from streamer.induction.search.regression import Floats
from streamer.induction.teacher import exclusive, single
from streamer.induction.teacher.features import FeedFeatures, Vectors
from streamer.rules.keywords import keyword_text
from streamer.values.document import Document
from streamer.values.profile import UNLEARNED_BIAS, Condition

_MIN_SINGLE_SHARE = 0.95


@dataclass(frozen=True, slots=True)
class _Classes:
    names: list[str]
    probabilities: Matrix
    second: Matrix
    best: Matrix
    """With `second`: each document's two greatest probabilities."""


class Teacher:
    """Valid while the index stays the same. It does not see the answers of `hidden` rows."""

    def __init__(self, index: Index, features: FeedFeatures, hidden: Mask | None = None) -> None:
        self._index, self._features = index, features
        rows = np.flatnonzero(index.labelled if hidden is None else index.labelled & ~hidden)
        self._rows = rows[np.argsort(index.hashes[rows])]

    def label(self, training_set: TrainingSet) -> tuple[Rows, Floats]:
        """The rows that it labels, and each one's probability of being positive."""
        classes = None if training_set.faded.any() else self._classes
        # Where a person has answered the same text, that answer stands alone.
        kept = ~np.append(training_set.answered & ~training_set.hints, False)[self._copies]
        if classes and training_set.name in classes.names:
            # Against its best rival, so that each document is taught as its likeliest class's.
            own = classes.probabilities[:, classes.names.index(training_set.name)]
            rival = np.where(own == classes.best, classes.second, classes.best)
            probabilities = (own / (own + rival)).astype(float)
        else:
            probabilities = self._alone(training_set)
        return self._features.rows[kept], probabilities[kept]

    @cached_property
    def _vectors(self) -> Vectors:
        return self._features.of_rows(self._rows)

    @cached_property
    def _copies(self) -> Rows:
        """For each document of the sample, the labelled row with the same text, or -1."""
        examples = self._index.examples
        by_text = {_start(examples[row].document): row for row in self._rows.tolist()}
        sample = self._features.rows.tolist()
        return np.array([by_text.get(_start(examples[row].document), -1) for row in sample])

    @cached_property
    def _full(self) -> dict[int, frozenset[str]]:
        """The yeses of each row that answers for every profile, by its place in `_rows`.

        A yes for a member of a group does, where the group holds all the profiles.
        """
        answers = [self._index.examples[row].answers for row in self._rows.tolist()]
        names = {name for each in answers for name in each.yes}
        return {
            place: each.yes
            for place, each in enumerate(answers)
            if each.complete or (each.yes and each.no and names <= each.yes | each.no)
        }

    @cached_property
    def _covers_feed(self) -> bool:
        places = np.array(list(self._full), np.intp)
        return len(places) > 1 and exclusive.covers_feed(self._features, self._vectors[places])

    @cached_property
    def _classes(self) -> _Classes | None:
        """The profiles' joint probabilities, if nearly every document has exactly one of them."""
        only = {place: min(yes) for place, yes in self._full.items() if len(yes) == 1}
        names, classes = np.unique(list(only.values()), return_inverse=True)
        are_exclusive = len(only) >= _MIN_SINGLE_SHARE * len(self._full)
        if len(names) < 2 or not are_exclusive or not self._covers_feed:
            return None
        labelled = self._vectors[np.array(list(only))]
        probabilities = exclusive.class_probabilities(self._features, labelled, classes)
        return _Classes(names.tolist(), probabilities, *np.partition(probabilities, -2)[:, -2:].T)

    def _alone(self, training_set: TrainingSet) -> Floats:
        index, controls = self._index, training_set.controls
        current = ~(training_set.faded | training_set.hints)[self._rows]
        positive = training_set.positive[self._rows] & current
        negative = training_set.negative[self._rows] & current
        fired = index.fired(training_set.starting_rules)
        hits = UNLEARNED_BIAS + fired @ [rule.weight for rule in training_set.starting_rules] >= 0
        keywords = keyword_text(controls, index.analyser)
        if not keywords and self._covers_feed:
            name = training_set.name.replace("_", " ")
            named = np.zeros(len(index), bool)
            if stems := index.analyser.stems(name):
                named[index.cover(tuple(map(Condition, stems)))] = True
            right, wrong = ((named[self._rows] & side).sum() for side in (positive, negative))
            needed = (
                constants.NAME_RECALL * positive.sum(),
                constants.NAME_PRECISION * (right + wrong),
            )
            if right >= max(*needed, 1):
                keywords, hits, fired = name, named, named[:, None]
        answered = np.flatnonzero(positive | negative)
        rows = np.append(self._features.rows, self._rows[answered])
        given = single.Keywords(keywords, fired[rows], hits[rows])
        return single.probabilities(
            self._features, self._vectors[answered], positive[answered], given
        )


def _start(document: Document) -> tuple[str, str]:
    return document.title[:MAX_CHARACTERS], document.text[:MAX_CHARACTERS]
