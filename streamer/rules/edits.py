"""People's edits of a profile. Each changes scoring at once, and binds later learning."""

import math
from collections.abc import Iterable
from dataclasses import replace

from streamer.errors import BadInput
from streamer.rules.conversion import with_current_terms
from streamer.rules.relevance import log_odds
from streamer.rules.syntax import MAX_PHRASE_WORDS, check_language, parse_rule
from streamer.text.analyser import ENGLISH, Analyser, analyser_of
from streamer.text.terms import alternatives, bans_term, is_pattern, phrases, plain_term, split_term
from streamer.text.words import fold_value
from streamer.values.edits import AddRule, BanTerm, MarkRule, ProfileEdit, SetOptions
from streamer.values.profile import (
    MAX_RULES,
    MAX_WEIGHT,
    UNLEARNED_BIAS,
    USUAL_THRESHOLDS,
    Condition,
    Method,
    MethodChoices,
    Profile,
    Rule,
)

# Log-odds that still match alone after a rebuild has lowered the bias for a rare profile.
_DECISIVE = 12.0


def apply_edit(profile: Profile, edit: ProfileEdit) -> Profile:
    """The edited profile, at the same version."""
    match edit:
        case AddRule():
            return _add(with_current_terms(profile, edit.text), edit)
        case MarkRule():
            return _mark(profile, edit)
        case BanTerm():
            profile = with_current_terms(_with_withheld(profile), edit.term)
            ban = parse_ban(edit.term, analyser_of(profile))
            others = tuple(other for other in profile.controls.banned if other != ban)
            banned = tuple(sorted((*others, ban))) if edit.banned else others
            return without_forbidden(
                replace(profile, controls=replace(profile.controls, banned=banned))
            )
        case SetOptions():
            return _set_options(profile, edit)
    raise TypeError(f"not an edit: {type(edit).__name__}")


def edit_warnings(before: Profile, after: Profile) -> list[str]:
    """Warnings of an edit's side effects."""
    vetoes = sum(rule.weight < 0 for rule in before.controls.pinned)
    if vetoes and (before.method, after.method) == ("weighted", "hybrid"):
        return [
            f"Under hybrid no rule can speak against a match, so {vetoes} of the pinned rules of "
            f"{after.name} have no effect until it is weighted again."
        ]
    return []


def parse_ban(text: str, analyser: Analyser = ENGLISH) -> Condition:
    """The condition to ban, from a word, a phrase with or without quotes, or a field's test."""
    try:
        conditions = parse_rule(text, analyser)
    except BadInput:
        if not 0 < len(analyser.words(text)) <= MAX_PHRASE_WORDS:
            raise BadInput("bad_term", "Ban one word or phrase.") from None
        conditions = parse_rule('"' + text.replace('"', " ") + '"', analyser)
    term = plain_term(conditions[0].term)
    if len(conditions) > 1 or split_term(term)[0] in ("any", "near"):
        raise BadInput("bad_term", "Ban one word or phrase at a time, or disable the whole rule.")
    if not conditions[0].present:
        raise BadInput("bad_term", 'Leave out NOT: a ban covers it. Quote a phrase: "not paid".')
    if phrases(term) and is_pattern(term):
        raise BadInput("bad_term", "A ban names a whole word, without *, ? or ~.")
    return Condition(term, word=conditions[0].word)


def unread_field_warnings(rule: Rule, read: Iterable[str]) -> list[str]:
    """A misspelt field would make a rule that never fires."""
    terms = (split_term(term) for c in rule.conditions for term in alternatives(c.term))
    tested = {parts[0].partition("\t")[0] for kind, parts in terms if kind == "field"}
    return [
        f"`input.fields` does not name {name!r}, so no document of the feed has that field."
        for name in sorted(tested - set(map(fold_value, read)))
    ]


def _add(profile: Profile, edit: AddRule) -> Profile:
    rule = Rule(parse_rule(edit.text, analyser_of(profile)), 0.0)
    check_language(rule.conditions, analyser_of(profile))
    others = _without(profile.rules, rule)
    if len(others) >= MAX_RULES:
        raise BadInput("too_many_rules", f"A profile holds at most {MAX_RULES} rules.")
    low, high = (0, 1) if profile.method == "hybrid" else (-MAX_WEIGHT, MAX_WEIGHT)
    weight = edit.weight
    if weight is None:
        against = sum(min(other.weight, 0) for other in others if _is_implied_by(other, rule))
        needed = log_odds(profile.threshold) - profile.bias - against
        weight = min(max(_DECISIVE, math.ceil(needed) + 2.0), high)
    if not low <= weight <= high:
        raise BadInput("bad_weight", f"Under {profile.method}, a weight lies in {low:g}..{high:g}.")
    known = _find(profile, rule.id) or rule
    other = profile.controls.other_method
    other = other._replace(weights=tuple(pair for pair in other.weights if pair[0] != rule.id))
    profile = replace(profile, controls=replace(profile.controls, other_method=other))
    return _pin(profile, replace(known, conditions=rule.conditions, weight=float(weight)))


def _is_implied_by(other: Rule, rule: Rule) -> bool:
    """Whether `other` fires on a document that holds what `rule` asks for and nothing else."""
    held = {term for c in rule.conditions if c.present for term in alternatives(c.term)}
    held |= {stem for term in held for phrase in phrases(term) for stem in phrase}
    return all(held.isdisjoint(alternatives(c.term)) != c.present for c in other.conditions)


def _mark(profile: Profile, edit: MarkRule) -> Profile:
    rule = _find(profile, edit.rule)
    if rule is None:
        detail = f"Profile {profile.name!r} has no rule {edit.rule!r}. Give an id from its rules."
        raise BadInput("unknown_rule", detail)
    old = profile.controls
    if edit.mark == "pin" or (edit.mark != "disable" and rule.id in old.pinned_before):
        return _pin(profile, rule)
    pinned = _without(old.pinned, rule)
    if edit.mark == "disable":
        before = old.pinned_before if pinned == old.pinned else (*old.pinned_before, rule.id)
        controls = replace(
            old,
            pinned=pinned,
            disabled=_with(old.disabled, rule),
            pinned_before=tuple(sorted(before)),
        )
        return replace(profile, rules=_without(profile.rules, rule), controls=controls)
    pinned = pinned if edit.mark == "release" else old.pinned
    controls = replace(old, pinned=pinned, disabled=_without(old.disabled, rule))
    return without_forbidden(replace(profile, rules=_with(profile.rules, rule), controls=controls))


def _pin(profile: Profile, rule: Rule) -> Profile:
    old = profile.controls
    controls = replace(
        old,
        pinned=_with(old.pinned, rule),
        disabled=_without(old.disabled, rule),
        pinned_before=tuple(id for id in old.pinned_before if id != rule.id),
    )
    return replace(profile, rules=_with(profile.rules, rule), controls=controls)


def _set_options(profile: Profile, edit: SetOptions) -> Profile:
    profile = _with_withheld(profile)
    if edit.method not in (None, profile.method):
        profile = with_method(profile, edit.method)
    given = edit.model_dump(exclude={"command", "profile", "dry_run"}, exclude_none=True)
    if edit.threshold is not None and edit.precision is not None:
        raise BadInput("bad_option", "Give a threshold or a precision, not both.")
    if edit.threshold is not None or edit.precision is not None:
        given |= {"threshold": edit.threshold, "precision": edit.precision or None}
        profile = (
            profile
            if edit.precision == profile.controls.precision
            else replace(profile, cutoff=None)
        )
    if edit.half_life == 0:
        given["half_life"] = None
    threshold = profile.threshold if edit.threshold is None else edit.threshold
    return without_forbidden(
        replace(profile, threshold=threshold, controls=replace(profile.controls, **given))
    )


def with_method(profile: Profile, method: Method) -> Profile:
    """The profile with its weights converted to the other method, until the next rebuild.

    The weights and the threshold that a person chose under that method earlier come back.
    """

    def converted(rules: Iterable[Rule]) -> tuple[Rule, ...]:
        return tuple(replace(rule, weight=weight(rule)) for rule in rules)

    def weight(rule: Rule) -> float:
        decided = rule.id in pinned
        if decided and rule.id in earlier:
            return earlier[rule.id]
        if method == "weighted":
            if decided:
                return _DECISIVE if rule.weight > profile.threshold else 0.0
            return round(log_odds(rule.weight) - UNLEARNED_BIAS, 3)
        if rule.weight <= 0:
            return 0.0
        if decided and rule.weight + profile.bias >= log_odds(profile.threshold):
            return 1.0
        return round((rule.positives + 1) / (rule.positives + rule.negatives + 2), 3)

    old = profile.controls
    pinned = {rule.id for rule in old.pinned} | set(old.pinned_before)
    threshold, earlier = old.other_method.threshold, dict(old.other_method.weights)
    weights = sorted((r.id, r.weight) for r in old.pinned + old.disabled if r.id in pinned)
    # Under `hybrid` no rule can speak against a match, and under `weighted` every rule counts.
    least = 0 if method == "hybrid" else profile.threshold
    return replace(
        profile,
        method=method,
        rules=converted(r for r in profile.rules if r.weight > least or r.id in pinned),
        threshold=USUAL_THRESHOLDS[method] if threshold is None else threshold,
        bias=UNLEARNED_BIAS,
        features=(),
        controls=replace(
            old,
            threshold=threshold,
            other_method=MethodChoices(old.threshold, tuple(weights)),
            pinned=converted(old.pinned),
            disabled=converted(old.disabled),
        ),
    )


def without_forbidden(profile: Profile) -> Profile:
    """The profile without the unpinned rules and features that are banned or disabled."""
    controls = profile.controls
    pinned = {rule.id for rule in controls.pinned}

    def is_banned(term: str) -> bool:
        return any(bans_term(ban.term, term) for ban in controls.banned)

    def is_allowed(rule: Rule) -> bool:
        return not profile.warming and all(
            (c.present or controls.negations) and not is_banned(c.term) for c in rule.conditions
        )

    rules = tuple(rule for rule in profile.rules if rule.id in pinned or is_allowed(rule))
    features = tuple(term for term in profile.features if not is_banned(term))
    if controls.frozen:
        profile = replace(
            profile,
            withheld=(*profile.withheld, *(rule for rule in profile.rules if rule not in rules)),
            withheld_features=(*profile.withheld_features, *filter(is_banned, profile.features)),
        )
    return replace(profile, rules=rules, features=features)


def _with_withheld(profile: Profile) -> Profile:
    """With all that the controls took while it was frozen. Pass it to `without_forbidden`."""
    decided = {rule.id for rule in (*profile.rules, *profile.controls.disabled)}
    rules = (*profile.rules, *(rule for rule in profile.withheld if rule.id not in decided))
    features = tuple(dict.fromkeys((*profile.features, *profile.withheld_features)))
    return replace(
        profile, rules=rules[:MAX_RULES], features=features, withheld=(), withheld_features=()
    )


def _find(profile: Profile, rule_id: str) -> Rule | None:
    rules = (*profile.rules, *profile.controls.disabled)
    return next((rule for rule in rules if rule.id == rule_id), None)


def _with(rules: tuple[Rule, ...], rule: Rule) -> tuple[Rule, ...]:
    by_id = {other.id: other for other in rules} | {rule.id: rule}
    return tuple(by_id.values())


def _without(rules: tuple[Rule, ...], rule: Rule) -> tuple[Rule, ...]:
    return tuple(other for other in rules if other.id != rule.id)
