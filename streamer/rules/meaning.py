"""The arithmetic of a profile's meaning, which learning and scoring share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamer.rules.evidence import evidence_in_force
from streamer.rules.keywords import starting_rules
from streamer.text.analyser import analyser_of
from streamer.values.meaning import Meaning
from streamer.values.profile import Profile, Rule

Floats = NDArray[np.floating[Any]]


def meaning_in_force(profile: Profile) -> Meaning | None:
    return evidence_in_force(profile)[0].meaning


def firm_rules(profile: Profile) -> list[Rule]:
    """The pinned rules and keywords. Where one of them fires, meaning adds nothing."""
    given = (*profile.controls.pinned, *starting_rules(profile.controls, analyser_of(profile)))
    ids = {rule.id for rule in given}
    return [rule for rule in profile.rules if rule.id in ids]


def added_log_odds(meaning: Meaning, log_odds: Floats, vectors: Floats) -> Floats:
    """For doubtful documents. Each sum is made alone, so it does not depend on the batch."""
    products = (vectors.astype(float) * meaning.weights).sum(axis=1)
    added: Floats = meaning.intercept + (meaning.slope - 1) * log_odds + products
    return added
