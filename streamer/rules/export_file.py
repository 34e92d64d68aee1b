"""Reading an export, which people may have edited or written from nothing."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from streamer.errors import BadInput
from streamer.rules.edits import parse_ban
from streamer.rules.export import EXPORT_SCHEMA
from streamer.rules.keywords import check_keywords
from streamer.rules.syntax import parse_rule
from streamer.text.analyser import Analyser
from streamer.text.stemming import LANGUAGES
from streamer.values.evidence import MAX_EVIDENCE_TERMS, WordEvidence
from streamer.values.group import Cutoff
from streamer.values.meaning import Meaning
from streamer.values.profile import (
    MAX_RULES,
    MAX_WEIGHT,
    TERMS_VERSION,
    UNLEARNED_BIAS,
    USUAL_THRESHOLDS,
    Controls,
    Method,
    Profile,
    Rule,
    Scheme,
)
from streamer.values.validation import problem

_Weight = Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Count = Annotated[int, Field(ge=0, lt=2**63)]
# With a constraint, pydantic also refuses a string that is not valid Unicode.
_Text = Annotated[str, Field(min_length=1)]
_Note = Annotated[str, Field(min_length=0)]


class _Part(BaseModel):
    # A misspelt field is refused, or the edit that it was meant to make would be lost in silence.
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Rule(_Part):
    text: _Text
    weight: _Weight
    pinned: bool = False
    positives: _Count = 0
    negatives: _Count = 0
    examples: list[_Text] = []
    # These follow from the rest, and are written for the reader.
    id: Any = None
    support: Any = None
    precision: Any = None


class _Controls(_Part):
    method: Method | None = None
    threshold: _Share | None = None
    precision: Annotated[float, Field(gt=0, lt=1)] | None = None
    negations: bool = True
    rules_only: bool = False
    frozen: bool = False
    retired: bool = False
    half_life: float | None = Field(default=None, gt=0)
    disabled: list[_Rule] = Field(default=[], max_length=MAX_RULES)
    banned: list[_Text] = Field(default=[], max_length=MAX_RULES)
    keywords: list[_Text] = []
    description: _Note = ""


class _HeldOut(_Part):
    threshold: _Share
    examples: _Count
    precision: _Share | None
    coverage: _Share | None
    warning: _Note
    low: _Share | None = None
    high: _Share | None = None
    answers: _Count = 0


class _Evidence(_Part):
    weights: dict[_Text, _Weight] = Field(default={}, max_length=MAX_EVIDENCE_TERMS)
    words: dict[_Text, _Text] = {}
    meaning: Meaning | None = None


class _Profile(_Part):
    name: _Text
    rules: list[_Rule] = Field(max_length=MAX_RULES)
    version: _Count = 0
    status: Any = None
    status_detail: _Note = ""
    method: Method = "weighted"
    threshold: _Share | None = None
    bias: _Weight = UNLEARNED_BIAS
    scheme: Scheme = "split"
    features: list[_Text] = Field(default=[], max_length=MAX_RULES)
    positives: _Count = 0
    negatives: _Count = 0
    taught_positives: _Count = 0
    taught_negatives: _Count = 0
    language: str | None = None
    terms_version: int | None = Field(default=None, ge=1, le=TERMS_VERSION)
    held_out: _HeldOut | None = None
    evidence: _Evidence = _Evidence()
    adjustments: _Evidence = _Evidence()
    controls: _Controls = _Controls()


def import_profiles(export: object, language: str = "english") -> list[Profile]:
    """The profiles of an export, or BadInput with the place of the first fault.

    `language` is that of a profile which a person wrote without naming one.
    """
    if not isinstance(export, dict) or "schema" not in export:
        raise _refused("schema", "an export is a JSON object with `schema` and `profiles`")
    if export["schema"] not in (1, EXPORT_SCHEMA):
        raise _refused("schema", f"this release reads only 1 and {EXPORT_SCHEMA}")
    if not isinstance(export.get("profiles"), list):
        raise _refused("profiles", "expected a list")
    profiles: dict[str, Profile] = {}
    for index, entry in enumerate(export["profiles"]):
        profile = _profile(entry, f"profiles[{index}]", language)
        if profiles.setdefault(profile.name, profile) is not profile:
            raise _refused(f"profiles[{index}].name", "an earlier profile has this name")
    return list(profiles.values())


def _refused(place: str, why: str) -> BadInput:
    return BadInput("bad_export", f"{place}: {why}")


def _profile(entry: object, place: str, language: str) -> Profile:
    try:
        read = _Profile.model_validate(entry)
    except ValidationError as error:
        fault = error.errors()[0]
        path = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in fault["loc"])
        why = {"model_type": "expected an object", "extra_forbidden": "no such field"}
        raise _refused(place + path, why.get(fault["type"], problem(fault))) from None
    # 0.1.0 exported a status and no version of the terms. People write neither.
    is_first_release = bool(read.status) and not read.terms_version
    language = read.language or ("english" if is_first_release else language)
    if language not in LANGUAGES:
        raise _refused(f"{place}.language", f"expected one of {', '.join(LANGUAGES)}")
    analyser = Analyser(language, 1 if is_first_release else read.terms_version or TERMS_VERSION)
    rules = _rules(read.rules, f"{place}.rules", analyser)
    for index, rule in enumerate(rules):
        if read.method == "hybrid" and not 0 <= rule.weight <= 1:
            raise _refused(f"{place}.rules[{index}].weight", "under hybrid it lies in 0..1")
    banned = []
    for index, text in enumerate(read.controls.banned):
        try:
            banned.append(parse_ban(text, analyser))
        except BadInput as error:
            raise _refused(f"{place}.controls.banned[{index}]", error.detail) from None
    disabled = _rules(read.controls.disabled, f"{place}.controls.disabled", analyser)
    pairs = zip(disabled, read.controls.disabled, strict=True)
    controls = Controls(
        **read.controls.model_dump(exclude={"disabled", "banned", "keywords"}),
        pinned=tuple(rule for rule, given in zip(rules, read.rules, strict=True) if given.pinned),
        disabled=disabled,
        pinned_before=tuple(sorted(rule.id for rule, given in pairs if given.pinned)),
        banned=tuple(banned),
        keywords=tuple(read.controls.keywords),
    )
    try:
        check_keywords(controls)
    except BadInput as error:
        raise _refused(f"{place}.controls", error.detail) from None
    return Profile(
        **read.model_dump(
            include={"name", "version", "method", "bias", "scheme", "positives", "negatives"}
        ),
        **read.model_dump(include={"taught_positives", "taught_negatives"}),
        rules=rules,
        threshold=USUAL_THRESHOLDS[read.method] if read.threshold is None else read.threshold,
        features=tuple(read.features),
        evidence=WordEvidence(read.evidence.weights, read.evidence.words, read.evidence.meaning),
        adjustments=WordEvidence(read.adjustments.weights, read.adjustments.words),
        controls=controls,
        cutoff=Cutoff(**vars(read.held_out)) if read.held_out and controls.precision else None,
        language=analyser.language,
        terms_version=analyser.version,
        warming=read.status_detail,
    )


def _rules(entries: Iterable[_Rule], place: str, analyser: Analyser) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    for index, read in enumerate(entries):
        try:
            conditions = parse_rule(read.text, analyser)
        except BadInput as error:
            raise _refused(f"{place}[{index}].text", error.detail) from None
        rule = Rule(conditions, read.weight, read.positives, read.negatives, tuple(read.examples))
        if rules.setdefault(rule.id, rule) is not rule:
            raise _refused(f"{place}[{index}].text", "an earlier rule has these conditions")
    return tuple(rules.values())
