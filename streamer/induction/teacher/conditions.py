"""When the teacher is used, and which one. The learner's loop asks too, so this imports little."""

from streamer.settings import Settings
from streamer.settings.rules import RuleSettings
from streamer.text.encoder import DEFAULT_MODEL, is_installed
from streamer.values.profile import Profile

MIN_SAMPLE = 100
"""A smaller sample says too little of the feed, and is not used."""
_PLENTY, _PLENTY_WITH_ENCODER = 100, 500
"""With this many positives and negatives, the teacher knows no more than the rules."""


def can_teach(
    profile: Profile, counts: tuple[int, int], settings: RuleSettings, has_encoder: bool
) -> bool:
    """Whether a profile with these positives and negatives gains from the teacher."""
    controls = profile.controls
    if (controls.method or settings.method) != "weighted":
        return False
    if counts[0] < settings.min_positives:
        return bool(controls.keywords or controls.description)
    return min(counts) < (_PLENTY_WITH_ENCODER if has_encoder else _PLENTY)


def encoder_name(settings: Settings) -> str:
    """The model that learning is to use, or "" for words alone. The default knows only English."""
    name = settings.teacher.encoder
    is_wanted = (settings.teacher.enabled or settings.scoring.semantic) and name != "none"
    can_read = name != DEFAULT_MODEL or settings.input.language in ("english", "porter")
    return name if is_wanted and can_read and is_installed() else ""
