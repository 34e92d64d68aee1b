"""The schemas that several routes share, for the OpenAPI description.

They validate nothing: the record parser checks requests, and tests check real replies against them.
"""

from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class Versioned(Schema):
    model_config = ConfigDict(alias_generator=lambda name: name.removesuffix("_"))

    schema_: int


class Error(Schema):
    reason: str
    """A short fixed code."""
    detail: str
    """For a person."""
    line: int | None = None
    """The line of the body that was refused, from 1."""


def _without_defaults(schema: dict[str, Any]) -> None:
    """A generated client sends a default, and an absent field is not an empty or null one."""
    for field in schema["properties"].values():
        field.pop("default", None)


class Document(Schema):
    """It needs `text` or `title`."""

    model_config = ConfigDict(json_schema_extra=_without_defaults)

    id: str | int | None = None
    """By default, a hash of the content."""
    text: str = ""
    title: str = ""
    time: str | float | None = None
    """The document's own, if `input.time_field` is set."""
    fields: dict[str, Any] = {}
    """Values of the names in `input.fields`."""
    cleaned: bool = False
    """`input.clean` has been applied to the text already."""


class Source(Schema):
    topic: str
    partition: int
    offset: int


class Label(Document):
    """It has `labels`, or `profile` and `match`, and may carry its document's text."""

    labels: list[str] | None = None
    """Yes for these profiles and no for every other. Null forgets the document."""
    profile: str | None = None
    match: bool | None = None
    """The answer for `profile` alone. Null forgets it."""
    by: str | None = None
    at: AwareDatetime | None = None
    sampled: bool = False
    """The document was drawn at random, so the answer counts towards estimates of quality."""
    machine: bool = False
    """A program gave it. It teaches at a lower weight, and never overrules a person."""
    audit: str | None = None
    """Copied from a review item that was drawn for an audit."""
    source: Source | None = None
    """That of the document's score, so that the learner fetches just that record."""


class FiredRule(Schema):
    id: str
    text: str
    weight: float


class Word(Schema):
    text: str
    weight: float


class Evidence(Schema):
    weight: float
    """The log-odds that all of the document's words and pairs add."""
    words: list[Word]
    """The strongest of them."""


class Match(Schema):
    profile: str
    version: int
    rules: list[FiredRule]
    evidence: Evidence | None = None


class Span(Schema):
    """Offsets count code points in the original field."""

    field: Literal["title", "text"]
    start: int
    end: int


class Expansion(Span):
    short: str
    long: str
    confidence: float


class Answered(Schema):
    """A person's answer for this text, which the rules alone would contradict."""

    match: bool
    rules_score: float | None
    """Null while the profile is warming up."""


class Choice(Schema):
    profile: str | None
    """Null where the group is unsure."""
    probability: float
    """That its best-scoring member is the right one."""


class HeldOut(Schema):
    """What a threshold gave on examples that the rules had not seen."""

    threshold: float
    examples: int
    precision: float | None
    coverage: float | None
    """The share of a group's examples that got a choice, or a profile's recall."""
    warning: str
    """Why the precision that was asked for cannot be promised, or why there is no figure."""
    low: float | None
    high: float | None
    answers: int
    """With `low` and `high`: the 95% interval of `precision`, and the answers behind it."""


class Score(Versioned):
    id: str
    labels: list[str]
    """The profiles that match, best first."""
    scores: dict[str, float] = {}
    """Every profile at or above the floor."""
    matches: list[Match] = []
    meaning: dict[str, float] = {}
    """With `scoring.semantic`: the log-odds that it added, for the profiles that were in doubt."""
    choices: dict[str, Choice] = {}
    """By group."""
    answered: dict[str, Answered] = {}
    """By profile. Such a profile scores 1 or 0."""
    expanded_text: str = ""
    expanded_title: str = ""
    expansions: list[Expansion] = []
    cleaned_text: str = ""
    """Only where `input.clean` changed the document. Offsets then count in this."""
    cleaned_title: str = ""
    time: str | None = None
    fields: dict[str, Any] = {}
    glossary_version: int
    source: Source | None = None
    omitted: list[str] = []
    """What was left out so that the message would fit the log."""
