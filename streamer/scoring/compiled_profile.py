"""One profile, in the form that kernels and messages need."""

import math
from functools import lru_cache
from typing import NamedTuple

import orjson

from streamer.rules.evidence import DECISIVE_PIN, bias_alone, evidence_in_force, format_term
from streamer.rules.relevance import log_odds
from streamer.rules.syntax import format_rule
from streamer.scoring.json_text import to_json
from streamer.text.analyser import Analyser, analyser_of
from streamer.text.terms import alternatives, is_pattern, phrases, split_term
from streamer.values.evidence import WordEvidence
from streamer.values.profile import MAX_WEIGHT, Condition, Profile, Rule

UNIT = 1000
"""Log-odds are counted in thousandths: their sum is then exact, in any order."""


def in_units(weight: float) -> int:
    return round(min(max(weight, -MAX_WEIGHT), MAX_WEIGHT) * UNIT)


class Listed(NamedTuple):
    """A profile, in the pieces of JSON that messages are made of."""

    name: bytes
    match_head: bytes
    """Its entry in `matches`, up to the first rule."""
    rules: tuple[bytes, ...]
    has_evidence: bool


class CompiledProfile:
    """It is kept from one scorer to the next while the profile stays the same."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.analyser = analyser_of(profile)
        self.is_hybrid = profile.method == "hybrid"
        self.rules = sorted(profile.rules, key=lambda rule: -rule.weight)
        self.weights: list[float] = [
            min(max(float(rule.weight), 0.0), 1.0) if self.is_hybrid else in_units(rule.weight)
            for rule in self.rules
        ]
        """Under `hybrid` Laplace values, of which the best counts. Else units, which add up."""
        features = profile.features if self.is_hybrid else ()
        self.features = {term for term in features if split_term(term)[0] == "word"}
        terms = {t for rule in self.rules for c in rule.conditions for t in alternatives(c.term)}
        self.wordless_terms = {term for term in terms if term.startswith(("field:", "has:"))}
        parts = (part for term in terms for phrase in phrases(term) for part in phrase)
        self.patterns = set(filter(is_pattern, parts)) - {"*"}

        self.evidence = evidence_in_force(profile)
        self.has_evidence = any(self.evidence)
        rules = tuple(
            _rule_json_prefix(self.analyser, rule.conditions, *(c.word for c in rule.conditions))
            + b"%b}" % orjson.dumps(weight if self.is_hybrid else weight / UNIT)
            for rule, weight in zip(self.rules, self.weights, strict=True)
        )
        name = to_json(profile.name)
        head = b'{"profile":%b,"version":%d,"rules":[' % (name, profile.version)
        self.listed = Listed(name, head, rules, self.has_evidence)
        self.word_json = _WordJson(self.evidence)
        self.bias, self.bias_alone = in_units(profile.bias), in_units(bias_alone(profile))
        # A score is rounded before it is compared with the threshold.
        lowest_match = in_units(log_odds(profile.threshold - 1e-4)) - 1
        if meaning := self.evidence[0].meaning:
            lowest_match = min(lowest_match, -in_units(meaning.band))
        self.match_units = lowest_match - self.bias if self.has_evidence else math.inf
        """The least sum of rules and words that may match."""
        pinned = {rule.id for rule in profile.controls.pinned if abs(rule.weight) >= DECISIVE_PIN}
        self.decisive = [n for n, r in enumerate(self.rules) if pinned and r.id in pinned]
        """The numbers of the rules that overrule word evidence against them."""


class _WordJson(dict[str, bytes]):
    """How a score message names a term of the word evidence, up to its weight."""

    def __init__(self, evidence: tuple[WordEvidence, ...]) -> None:
        self._evidence = evidence

    def __missing__(self, term: str) -> bytes:
        self[term] = b'{"text":%b,"weight":' % to_json(format_term(term, self._evidence))
        return self[term]


@lru_cache(maxsize=1 << 15)
def _rule_json_prefix(analyser: Analyser, conditions: tuple[Condition, ...], *_words: str) -> bytes:
    """Learning changes all of a profile's weights, and few of its rules.

    Conditions are equal whatever their words, so the words are part of the cache's key.
    """
    rule = Rule(conditions, 0)
    return orjson.dumps({"id": rule.id, "text": format_rule(rule, analyser)})[:-1] + b',"weight":'
