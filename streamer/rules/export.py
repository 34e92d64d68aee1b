"""Profiles as JSON: stored by the daemon, exported to a file, and described to people."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from streamer.errors import BadState
from streamer.rules.groups import Groups, group_to_json
from streamer.rules.syntax import format_condition, format_rule, with_current_stems
from streamer.text.analyser import ENGLISH, Analyser, analyser_of
from streamer.text.stemming import LANGUAGES
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.group import Cutoff
from streamer.values.meaning import Meaning
from streamer.values.profile import TERMS_VERSION, Condition, Controls, MethodChoices, Profile, Rule

EXPORT_SCHEMA = 2
STORED_SCHEMA = 3

_PLAIN = ("name", "version", "method", "threshold", "bias", "scheme", "warming")
_COUNTS = ("positives", "negatives")
_OPTIONS = ("method", "threshold", "negations", "frozen", "retired")
_TAUGHT = ("taught_positives", "taught_negatives")
# An earlier schema lacks these, and they then have their defaults.
_LATER = (*_TAUGHT, "imported", "keeps_language", "epoch")
_LATER_OPTIONS = ("half_life", "description", "rules_only", "precision", "frozen_by")


def profile_to_json(profile: Profile) -> dict[str, Any]:
    """The stored form. Each term stands with its real word, so it outlives a change of stemmer."""
    controls = profile.controls
    return {
        "schema": STORED_SCHEMA,
        "terms": profile.terms_version,
        "language": profile.language,
        **_fields(profile, _PLAIN + _COUNTS + _LATER),
        "rules": list(map(_store_rule, profile.rules)),
        "features": list(profile.features),
        "withheld": [list(map(_store_rule, profile.withheld)), list(profile.withheld_features)],
        "cutoff": profile.cutoff and asdict(profile.cutoff),
        **_evidence_fields(profile),
        "controls": {
            **_fields(controls, (*_OPTIONS, *_LATER_OPTIONS, "keywords", "pinned_before")),
            "other_method": tuple(controls.other_method),
            "pinned": list(map(_store_rule, controls.pinned)),
            "disabled": list(map(_store_rule, controls.disabled)),
            "banned": [[c.term, c.present, c.word] for c in controls.banned],
        },
    }


def profile_from_json(stored: Mapping[str, Any]) -> Profile:
    if (schema := stored.get("schema")) not in (1, 2, STORED_SCHEMA):
        detail = f"A stored profile has schema {schema!r}; this release reads 1 to {STORED_SCHEMA}."
        raise BadState("unknown_schema", detail)
    terms, language = stored.get("terms", 1), stored.get("language", "english")
    if terms not in range(1, TERMS_VERSION + 1) or language not in LANGUAGES:
        detail = (
            f"A stored profile has terms of version {terms!r} in {language!r}. Upgrade streamer."
        )
        raise BadState("unknown_schema", detail)
    analyser = Analyser(language, terms)
    try:
        controls = stored["controls"]
        threshold, weights = controls.get("other_method", MethodChoices())
        withheld, withheld_features = stored.get("withheld", ((), ()))
        return Profile(
            **{name: stored[name] for name in _PLAIN + _COUNTS},
            **{name: stored[name] for name in _LATER if name in stored},
            rules=tuple(_load_rule(analyser, *rule) for rule in stored["rules"]),
            features=tuple(stored["features"]),
            withheld=tuple(_load_rule(analyser, *rule) for rule in withheld),
            withheld_features=tuple(withheld_features),
            cutoff=Cutoff(**stored["cutoff"]) if stored.get("cutoff") else None,
            evidence=evidence_from_json(stored.get("evidence")),
            adjustments=evidence_from_json(stored.get("adjustments")),
            language=language,
            terms_version=terms,
            controls=Controls(
                **{name: controls[name] for name in _OPTIONS},
                **{name: controls[name] for name in _LATER_OPTIONS if name in controls},
                pinned=tuple(_load_rule(analyser, *rule) for rule in controls["pinned"]),
                disabled=tuple(_load_rule(analyser, *rule) for rule in controls["disabled"]),
                banned=tuple(
                    _load_condition(analyser, *condition) for condition in controls["banned"]
                ),
                pinned_before=tuple(controls.get("pinned_before", ())),
                other_method=MethodChoices(threshold, tuple(map(tuple, weights))),
                keywords=tuple(controls.get("keywords", ())),
            ),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BadState("damaged_state", f"A stored profile is damaged: {error!r}.") from None


def evidence_to_json(evidence: WordEvidence) -> dict[str, Any]:
    """The stored form. It has no version of its own: the profile or export has one."""
    meaning = {"meaning": evidence.meaning.model_dump(mode="json")} if evidence.meaning else {}
    return {"weights": evidence.read_weights(), "words": evidence.read_words(), **meaning}


def evidence_from_json(stored: Mapping[str, Any] | None) -> WordEvidence:
    if not stored:
        return NO_EVIDENCE
    try:
        meaning = Meaning(**stored["meaning"]) if "meaning" in stored else None
        return WordEvidence(stored["weights"], stored["words"], meaning)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BadState("damaged_state", f"Stored word evidence is damaged: {error!r}.") from None


def export_profiles(profiles: Iterable[Profile], groups: Groups | None = None) -> dict[str, Any]:
    """The file that people keep, edit and import. Its rules are text."""
    export = {
        "schema": EXPORT_SCHEMA,
        "profiles": [describe(p) | _export_only(p) for p in profiles],
    }
    return export | ({"groups": list(map(group_to_json, groups.values()))} if groups else {})


def describe(profile: Profile) -> dict[str, Any]:
    """The profile as people and their programs see it."""
    controls = profile.controls
    pinned, analyser = {rule.id for rule in controls.pinned}, analyser_of(profile)
    return {
        **_fields(profile, ("name", "version", "status")),
        "status_detail": profile.warming,
        **_fields(profile, ("method", "threshold", "bias", *_COUNTS)),
        **(_fields(profile, _TAUGHT) if profile.taught_negatives else {}),
        **({"held_out": asdict(profile.cutoff)} if profile.cutoff else {}),
        "controls": {
            **_fields(controls, _OPTIONS),
            **({"half_life": controls.half_life} if controls.half_life else {}),
            **({"rules_only": True} if controls.rules_only else {}),
            **({"precision": controls.precision} if controls.precision else {}),
            "disabled": [
                describe_rule(rule, analyser)
                | ({"pinned": True} if rule.id in controls.pinned_before else {})
                for rule in controls.disabled
            ],
            "banned": [format_condition(ban, analyser) for ban in controls.banned],
            **({"keywords": list(controls.keywords)} if controls.keywords else {}),
            **({"description": controls.description} if controls.description else {}),
        },
        "rules": [
            describe_rule(rule, analyser) | {"pinned": rule.id in pinned} for rule in profile.rules
        ],
    }


def describe_rule(rule: Rule, analyser: Analyser = ENGLISH) -> dict[str, Any]:
    """`precision` is the share of positives among the `support` examples on which it fires."""
    support = rule.positives + rule.negatives
    return {
        "id": rule.id,
        "text": format_rule(rule, analyser),
        "weight": rule.weight,
        "support": support,
        "precision": round(rule.positives / support, 4) if support else None,
        **_fields(rule, _COUNTS),
        "examples": list(rule.examples),
    }


def _export_only(profile: Profile) -> dict[str, Any]:
    return {
        **_fields(profile, ("scheme", "language", "terms_version")),
        "features": list(profile.features),
        **_evidence_fields(profile),
    }


def _evidence_fields(profile: Profile) -> dict[str, Any]:
    parts = _fields(profile, ("evidence", "adjustments"))
    return {name: evidence_to_json(part) for name, part in parts.items() if part}


def _fields(value: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def _store_rule(rule: Rule) -> list[Any]:
    conditions = [[c.term, c.present, c.word] for c in rule.conditions]
    return [conditions, rule.weight, rule.positives, rule.negatives, list(rule.examples)]


def _load_rule(
    analyser: Analyser,
    conditions: list[list[Any]],
    weight: float,
    positives: int,
    negatives: int,
    examples: list[str],
) -> Rule:
    loaded = tuple(_load_condition(analyser, *condition) for condition in conditions)
    return Rule(loaded, float(weight), positives, negatives, tuple(examples))


@lru_cache(maxsize=1 << 15)
def _load_condition(analyser: Analyser, term: str, present: bool, word: str) -> Condition:
    return with_current_stems(Condition(term, present, word), analyser)
