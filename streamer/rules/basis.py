"""What a profile's or a group's verdicts rest on, and when that has changed too much."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from streamer.rules.choice import threshold
from streamer.rules.groups import Groups, members_of
from streamer.values.draw import Basis, Subject
from streamer.values.profile import Profile

_FEW_EXAMPLES = 30


def basis_of(
    subject: Subject,
    profiles: Mapping[str, Profile],
    groups: Groups,
    counts: Callable[[str], Sequence[int]],
) -> Basis:
    """`counts` gives a profile's positives and negatives."""
    if subject.kind == "group":
        group = groups[subject.name]
        # Draws from while it chose nothing are all misses, and would hold down its later recall.
        members, asked = members_of(group, profiles), (group.precision, threshold(group) >= 1)
    else:
        members, asked = [profiles[subject.name]], None
    decisions = repr((asked, sorted(map(_decisions, members))))
    return Basis(
        hashlib.blake2s(decisions.encode(), digest_size=4).hexdigest(),
        sum(member.version for member in members),
        max((sum(counts(member.name)) for member in members), default=0),
    )


def is_current(then: Basis, now: Basis, draws: int) -> bool:
    """Nobody has edited it, and its examples have neither doubled nor halved.

    The answers to its `draws` are not counted as growth, or an audit would outdate itself.
    """
    has_grown = now.examples - draws > 2 * then.examples + _FEW_EXAMPLES
    has_shrunk = then.examples > 2 * now.examples + _FEW_EXAMPLES
    is_alike = then.version == now.version or not (has_grown or has_shrunk)
    return then.edits == now.edits and is_alike


def _decisions(profile: Profile) -> str:
    """Without its name, its rules' support and whether it is frozen, which change no verdict."""
    controls = profile.controls
    is_installed = controls.frozen_by in ("import", "rollback")
    fixed = [(r.id, r.weight) for r in (profile.rules if is_installed else controls.pinned)]
    options = replace(controls, pinned=(), disabled=(), frozen=False, frozen_by=None)
    return repr((profile.epoch, fixed, [rule.id for rule in controls.disabled], options))
