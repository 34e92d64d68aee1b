"""The profile that takes the place of others in a rename or a merge."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from streamer.errors import BadInput
from streamer.rules.conversion import convert_profile
from streamer.rules.edits import with_method, without_forbidden
from streamer.rules.evidence import evidence_in_force
from streamer.rules.installing import chosen_options
from streamer.rules.keywords import check_keywords
from streamer.rules.syntax import format_rule
from streamer.text.analyser import analyser_of
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.names import check_name
from streamer.values.profile import MAX_RULES, Profile, Rule, find_profile


class Replacement(NamedTuple):
    names: dict[str, str | None]
    """The new name of each profile that is replaced. The first gives the result its options."""
    result: Profile | None
    warnings: Sequence[str] = ()


def rename(profiles: Mapping[str, Profile], old: str, new: str, max_length: int) -> Replacement:
    profile = find_profile(profiles, old)
    if new in profiles:
        raise BadInput("profile_exists", f"There is already a profile {new!r}. Merge them instead.")
    check_name(new, "profile", profiles.keys() - {old}, max_length)
    return Replacement({old: new}, replace(profile, name=new))


def delete(profiles: Mapping[str, Profile], name: str) -> Replacement:
    return Replacement({find_profile(profiles, name).name: None}, None)


def merge(
    profiles: Mapping[str, Profile], names: Sequence[str], into: str, max_length: int
) -> Replacement:
    """A profile named `into` is merged too. The rules serve until the result is rebuilt."""
    names = [into, *names] if into in profiles else names
    first, *others = parts = [find_profile(profiles, name) for name in dict.fromkeys(names)]
    if not others:
        raise BadInput("bad_command", "Name two or more profiles to merge, or rename one.")
    if into not in profiles:
        check_name(into, "profile", profiles.keys() - set(names), max_length)
    warnings = [
        f"{into} takes the options of {first.name}, so {option} of {other.name} is lost."
        for other in others
        for option in chosen_options(other.controls)
        if option not in chosen_options(first.controls)
    ]
    parts = [convert_profile(part, analyser_of(first)) for part in parts]
    parts = [
        part if part.method == first.method else with_method(part, first.method) for part in parts
    ]
    controls = [part.controls for part in parts]
    pinned = _by_id([each.pinned for each in controls])
    disabled = _by_id([each.disabled for each in controls])
    for id in sorted(pinned.keys() & disabled.keys()):
        rule = format_rule(disabled.pop(id), analyser_of(first))
        warnings.append(
            f"`{rule}` was pinned in one profile and disabled in another. It is pinned."
        )
    strongest = sorted((rule for p in parts for rule in p.rules), key=lambda rule: -rule.weight)
    rules = {id: rule for id, rule in _by_id([strongest]).items() if id not in disabled}
    frozen = next((each for each in controls if each.frozen), first.controls)
    if frozen.frozen:
        warnings.append(f"{into} is frozen, so it keeps the rules of all, and is not rebuilt.")
    united = replace(
        first.controls,
        pinned=tuple(pinned.values()),
        disabled=tuple(disabled.values()),
        pinned_before=tuple(
            sorted({i for c in controls for i in c.pinned_before if i in disabled})
        ),
        banned=tuple(sorted({ban for each in controls for ban in each.banned})),
        keywords=tuple(dict.fromkeys(chain.from_iterable(each.keywords for each in controls))),
        description=" ".join(dict.fromkeys(filter(None, (each.description for each in controls)))),
        frozen=frozen.frozen,
        frozen_by=frozen.frozen_by,
        retired=all(each.retired for each in controls),
    )
    check_keywords(united)
    rules = pinned | {id: rule for id, rule in rules.items() if id not in pinned}
    result = replace(
        first,
        name=into,
        controls=united,
        rules=tuple(rules.values())[: max(MAX_RULES, len(pinned))],
        bias=max(part.bias for part in parts),
        evidence=_united_evidence(parts),
        adjustments=NO_EVIDENCE,
        warming=first.warming if all(part.warming for part in parts) else "",
        imported=any(part.imported for part in parts),
    )
    return Replacement({part.name: into for part in parts}, without_forbidden(result), warnings)


def _united_evidence(parts: Sequence[Profile]) -> WordEvidence:
    """Each term's highest weight, so that what matched a part goes on matching."""
    weights: dict[str, float] = {}
    words: dict[str, str] = {}
    for part in parts:
        own: Counter[str] = Counter()
        for evidence in evidence_in_force(part):
            own.update(evidence.weights)
            words |= evidence.words
        weights |= {term: max(weight, weights.get(term, weight)) for term, weight in own.items()}
    return WordEvidence(weights, words)


def _by_id(lists: Sequence[Sequence[Rule]]) -> dict[str, Rule]:
    """The rules by id. Of two with the same id, the first is kept."""
    rules: dict[str, Rule] = {}
    for rule in chain.from_iterable(lists):
        rules.setdefault(rule.id, rule)
    return rules
