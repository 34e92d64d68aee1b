"""A group's choice for each document, from the scores of its members."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamer.rules import choice
from streamer.rules.choice import Floats
from streamer.values.answers import Answers
from streamer.values.group import Group
from streamer.values.profile import Profile


class Choices(NamedTuple):
    """Each array has an item for each document."""

    best: NDArray[np.intp]
    """The best-scoring member, as an index into `Chooser.names`."""
    probabilities: Floats
    sure: NDArray[np.bool_]
    supported: NDArray[np.bool_]
    """Whether the best member may be chosen."""


class Chooser:
    def __init__(
        self, group: Group, scoring: Sequence[Profile], warming: Sequence[Profile]
    ) -> None:
        """A member that is still warming up scores 0, so only a person's yes chooses it."""
        self.group = group
        rows = [row for row, profile in enumerate(scoring) if profile.name in group]
        unscored = [profile for profile in warming if profile.name in group]
        self._members = [scoring[row] for row in rows] + unscored
        self.names = [member.name for member in self._members]
        self._rows = np.array(rows, np.intp)
        self._base_scores = np.zeros(max(len(self.names), 1))
        self._base_scores[: len(rows)] = [choice.base_score(scoring[row]) for row in rows]
        self._support = choice.Support(
            self._members or [Profile("")], group.calibration.needs_match
        )

    def choose(
        self, all_scores: Floats, all_matched: NDArray[np.bool_], answered: Mapping[int, Answers]
    ) -> Choices:
        """The matrices have a row for each scoring profile. `answered` is by column."""
        scores = np.zeros((len(self._base_scores), all_scores.shape[1]))
        matched = np.zeros(scores.shape, bool)
        matched[: len(self._rows)] = all_matched[self._rows]
        scores[: len(self._rows)] = all_scores[self._rows]
        confirmed = []
        for column, answers in answered.items():
            given = list(map(answers.given, self._members))
            if True in given:
                confirmed.append(column)
                # Of several members with a yes, the rules' favourite is chosen.
                scores[:, column] = np.where(
                    [bool(each) for each in given], 1 + scores[:, column], 0
                )
            elif False in given:
                scores[[each is False for each in given], column] = 0
        best, best_scores = scores.argmax(axis=0), scores.max(axis=0)
        probabilities = choice.probabilities(scores, self.group.calibration.coefficients)
        # On a text that is like none of them, a member leads by its intercept alone.
        has_evidence = best_scores > self._base_scores[best]
        probabilities = np.where(
            has_evidence, probabilities, np.minimum(probabilities, best_scores)
        )
        supported = self._support.of(best, best_scores, matched[best, np.arange(len(best))])
        threshold = choice.threshold(self.group)
        sure = supported & (probabilities >= threshold) & (threshold < choice.NO_CHOICES)
        probabilities[confirmed] = sure[confirmed] = 1
        return Choices(best, probabilities, sure, supported)

    def add_to(self, messages: Sequence[dict[str, Any]], choices: Choices) -> None:
        names, group = self.names, self.group.name
        columns = zip(messages, *(each.tolist() for each in choices), strict=True)
        for message, best, probability, sure, _ in columns:
            chosen = {"profile": names[best] if sure else None, "probability": probability}
            message.setdefault("choices", {})[group] = chosen
