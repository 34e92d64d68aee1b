"""Freezing and unfreezing. A profile remembers what froze it, so that a pause can be undone."""

from collections.abc import Iterable
from dataclasses import replace

from streamer.values.profile import FrozenBy, Profile


def frozen(profile: Profile, by: FrozenBy | None = None) -> Profile:
    """The profile, frozen until `rules unfreeze`. `rules resume` does not undo this."""
    earlier = None if profile.controls.frozen_by == "pause" else profile.controls.frozen_by
    controls = replace(profile.controls, frozen=True, frozen_by=by or earlier)
    return replace(profile, controls=controls)


def unfrozen(profile: Profile) -> Profile:
    controls = replace(profile.controls, frozen=False, frozen_by=None)
    return replace(profile, controls=controls, withheld=(), withheld_features=())


def paused(profile: Profile) -> Profile:
    """The profile, frozen until `rules resume`. One that is already frozen is unchanged."""
    return profile if profile.controls.frozen else frozen(profile, "pause")


def resumed(profile: Profile) -> Profile:
    return unfrozen(profile) if profile.controls.frozen_by == "pause" else profile


def unfreezing_warnings(profiles: Iterable[Profile]) -> list[str]:
    """A warning for each profile whose imported or rolled-back rules learning may replace."""
    causes = {"import": "an import", "rollback": "a rollback"}
    return [
        f"{profile.name} was frozen by {cause}. Once it is unfrozen, learning may replace all "
        "its rules but the pinned ones."
        for profile in profiles
        if (cause := causes.get(profile.controls.frozen_by or ""))
    ]
