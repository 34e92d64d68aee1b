"""How many documents each profile matched, and each group was sure or unsure of."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamer.scoring.compiled_model import ScoreMatrix


@dataclass(slots=True)
class MatchCounts:
    matches: Counter[str] = field(default_factory=Counter)
    choices: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By group, and `chosen` or `unsure`."""

    def add(
        self, names: Sequence[str], details: "ScoreMatrix", messages: Sequence[Mapping[str, Any]]
    ) -> None:
        """`names` are those of the rows of `details`. The messages hold the groups' choices."""
        self.matches.update(map(names.__getitem__, details.matched.T.nonzero()[1].tolist()))
        # A profile that is warming up has no row, and matches only by a person's answer.
        self.matches.update(o.profile.name for o in details.overrides if o.rules_score is None)
        self.choices.update(
            (group, "unsure" if choice["profile"] is None else "chosen")
            for message in messages
            for group, choice in message["choices"].items()
        )
