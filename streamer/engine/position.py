"""The record that says how far the learner has come. It is the last of every transaction."""

from dataclasses import dataclass, field
from typing import Any

from streamer.settings import Settings

_FORMAT_2_DEFAULTS = {
    "method": "weighted",
    "implied_negatives": False,
    "min_positives": 1,
    "min_negatives": 2,
    "working_set": 20_000,
    "max_rules": 100,
    "max_conditions": 3,
    "beam": 5,
    "window_positives": 10,
    "threshold": 0.5,
    "hybrid_threshold": 0.69,
    "hybrid_scheme": "split",
    "hybrid_features": 50,
}


@dataclass(frozen=True)
class Position:
    """It is stored with these names as keys."""

    revision: int = 0
    """That of the published models, so that the loss of either topic is noticed."""
    sequence: int = 0
    epoch: int = 0
    offsets: list[Any] = field(default_factory=list)
    """Where the inputs are read on. The engine only keeps them for its caller."""
    training: dict[str, Any] = field(default_factory=dict)
    """Each profile's `training.Progress`."""
    queue: dict[str, list[str]] = field(default_factory=dict)
    """For each kind of work, the profiles that are due for it."""
    batches: dict[str, Any] = field(default_factory=dict)
    scoring_since: dict[str, float] = field(default_factory=dict)
    rule_settings: dict[str, Any] = field(default_factory=dict)
    answered_texts: int | None = None
    """The limit under which the answered texts were published."""
    encoder: str | None = None
    sample_added: int = 0


def rule_settings(settings: Settings) -> dict[str, Any]:
    """What users set that calls for a rebuild when it changes. A new default does not."""
    chosen = settings.rules.model_dump(mode="json", exclude_defaults=True)
    chosen |= {"semantic": True} if settings.scoring.semantic else {}
    language = settings.input.language
    return chosen if language == "english" else chosen | {"language": language}


def read_position(stored: dict[str, Any] | None) -> Position:
    if stored and "standings" in stored:
        return _from_format_2(stored)
    return Position(**stored or {})


def _from_format_2(stored: dict[str, Any]) -> Position:
    """Format 1 too. It leaves out `answered_texts`, so they are all derived again."""
    profiles, teaching = stored["standings"], stored.get("teaching", {})
    return Position(
        stored["revision"],
        stored["sequence"],
        offsets=stored["offsets"],
        training={name: fields[:3] for name, fields in profiles.items()},
        queue={
            "UPDATE": [name for name, fields in profiles.items() if fields[0] < stored["sequence"]],
            "REBUILD": [name for name, fields in profiles.items() if fields[3]],
            "TEACH": teaching.get("due", []),
        },
        batches=stored.get("tallies", {}),
        scoring_since=stored.get("scoring_since", {}),
        rule_settings={
            name: value
            for name, value in stored.get("rule_settings", {}).items()
            if value != _FORMAT_2_DEFAULTS.get(name)
        },
        encoder=teaching.get("encoder"),
        sample_added=teaching.get("added", 0),
    )
