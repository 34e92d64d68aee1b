"""Profiles and their rules, as immutable values."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from streamer.errors import BadInput
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.group import Cutoff

Method = Literal["weighted", "hybrid"]
Scheme = Literal["split", "average"]
FrozenBy = Literal["pause", "import", "rollback"]
Status = Literal["warming", "active", "frozen", "retired"]

TERMS_VERSION = 3
"""Of the way in which text is split into words and folded."""
UNLEARNED_BIAS = -4.0
"""The log-odds of a profile that has learned nothing: low, so that only a rule makes it match."""
MAX_WEIGHT = 1000.0
"""The largest size of a weight or a bias."""
MAX_RULES = 2000
"""The most rules that edits or an import may leave in a profile."""
USUAL_THRESHOLDS: dict[Method, float] = {"weighted": 0.5, "hybrid": 0.69}


@dataclass(frozen=True, slots=True, order=True)
class Condition:
    """A term that must be present in a document, or absent from it."""

    term: str
    present: bool = True
    word: str = field(default="", compare=False)
    """What people see in place of the term: its real words, or its alternatives or field's test."""


@dataclass(frozen=True, slots=True)
class Rule:
    """A conjunction of conditions."""

    conditions: tuple[Condition, ...]
    weight: float
    """Added to the log-odds under `weighted`; the Laplace value under `hybrid`."""
    positives: int = 0
    negatives: int = 0
    """With `positives`: the examples of the working set on which the rule fires."""
    examples: tuple[str, ...] = ()
    """The ids of a few documents that support the rule."""

    @property
    def id(self) -> str:
        """A hash of the conditions alone, so it stays the same when the weight is relearned."""
        content = "\n".join(f"{c.present:d}{c.term}" for c in sorted(self.conditions))
        return hashlib.blake2s(content.encode(), digest_size=4).hexdigest()


class MethodChoices(NamedTuple):
    """What a person chose in one method's units."""

    threshold: float | None = None
    weights: tuple[tuple[str, float], ...] = ()
    """Of pinned and disabled rules, by id."""


@dataclass(frozen=True, slots=True)
class Controls:
    """What people have decided about a profile. Learning obeys it and never changes it."""

    method: Method | None = None
    threshold: float | None = None
    """With `method`: None follows the settings."""
    negations: bool = True
    pinned: tuple[Rule, ...] = ()
    """Always among the profile's rules, with these weights."""
    disabled: tuple[Rule, ...] = ()
    banned: tuple[Condition, ...] = ()
    """Words or phrases that no learned rule may test in any form."""
    frozen: bool = False
    retired: bool = False
    half_life: float | None = None
    """In seconds: the age at which an example counts half. With None, none fades."""
    frozen_by: FrozenBy | None = None
    """None where a person froze it by name."""
    pinned_before: tuple[str, ...] = ()
    """The ids of the disabled rules that are pinned again when they are enabled."""
    other_method: MethodChoices = MethodChoices()  # noqa: RUF009
    """Kept from before a change of method, for a change back."""
    keywords: tuple[str, ...] = ()
    description: str = ""
    """With `keywords`: what the profile was started from. Learning takes them as a prior."""
    precision: float | None = None
    """In place of `threshold`: each rebuild chooses the threshold that gives this."""
    rules_only: bool = False
    """Score by the rules alone, and learn no word evidence."""


@dataclass(frozen=True, slots=True)
class Profile:
    """Everything needed to score documents for one label name."""

    name: str
    version: int = 0
    method: Method = "weighted"
    rules: tuple[Rule, ...] = ()
    """Every rule in force, pinned ones included."""
    threshold: float = 0.5
    """`weighted` matches at a score at or above it; `hybrid` when a rule above it fires."""
    bias: float = UNLEARNED_BIAS
    """`weighted`: the log-odds when no rule fires."""
    features: tuple[str, ...] = ()
    """`hybrid`: the terms from which rules are built, and the vector for relevance."""
    scheme: Scheme = "split"
    controls: Controls = Controls()
    warming: str = ""
    """Why the profile has learned no rules yet, or empty once it has enough examples."""
    positives: int = 0
    negatives: int = 0
    """With `positives`: all the examples learned so far, inside the working set or not."""
    taught_positives: int = 0
    taught_negatives: int = 0
    """With `taught_positives`: the unlabelled documents that the teacher added at the rebuild."""
    language: str = "english"
    terms_version: int = TERMS_VERSION
    """With `language`: how the profile reads text. Learning brings both up to date."""
    keeps_language: bool = False
    """It was imported in another language than the settings', which then do not change it."""
    imported: bool = False
    """Its rules came from an import, and no rebuild has replaced them yet."""
    cutoff: Cutoff | None = None
    """How the threshold was chosen, where the controls ask for a precision."""
    evidence: WordEvidence = NO_EVIDENCE
    """`weighted`: added to the rules' log-odds, but for the terms that the controls forbid."""
    adjustments: WordEvidence = NO_EVIDENCE
    """Added to `evidence`: the few terms that windows have changed since the last rebuild."""
    withheld: tuple[Rule, ...] = ()
    withheld_features: tuple[str, ...] = ()
    """With `withheld`: what the controls took while it was frozen, and so could not relearn."""
    epoch: int = 0
    """Orders its creation among the labels: those with a lower epoch were given before it."""

    @property
    def status(self) -> Status:
        if self.controls.retired:
            return "retired"
        if self.controls.frozen:
            return "frozen"
        return "warming" if self.warming else "active"

    @property
    def scores(self) -> bool:
        """Whether the profile takes part in scoring. One that is warming needs a pinned rule."""
        return not self.controls.retired and (not self.warming or bool(self.controls.pinned))


def find_profile(
    profiles: Mapping[str, Profile], name: str, former_names: Mapping[str, str] | None = None
) -> Profile:
    """The profile of this name. The error for a renamed one gives its present name."""
    if name not in profiles:
        present = former_names and former_names.get(name)
        advice = f" It is now {present!r}." if present else ""
        raise BadInput("unknown_profile", f"There is no profile named {name!r}.{advice}")
    return profiles[name]
