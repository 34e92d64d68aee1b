"""Which of a profile's word evidence counts, given what people have decided."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from streamer.rules.relevance import log_odds
from streamer.text.terms import alternatives, bans_term, plain_term, split_term
from streamer.text.words import join_words
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.profile import Controls, Profile

DECISIVE_PIN = 8.0
"""Where a pinned rule with a weight of this size fires, word evidence against it does not count."""
_BELOW_THRESHOLD = 0.5


def evidence_in_force(profile: Profile) -> tuple[WordEvidence, WordEvidence]:
    """Its evidence and its adjustments, without the forbidden terms. The two add up.

    The profile keeps those terms, so enabling a rule or leaving `rules_only` brings them back.
    """
    if profile.method == "hybrid" or profile.controls.rules_only or profile.warming:
        return NO_EVIDENCE, NO_EVIDENCE
    if not (bans := evidence_bans(profile.controls)):
        return profile.evidence, profile.adjustments
    return _without(profile.evidence, bans), profile.adjustments.without(_covered_by(bans))


def bias_alone(profile: Profile) -> float:
    """The log-odds of a text for which rules and words give nothing. It never matches."""
    if profile.evidence or profile.controls.rules_only:
        return min(profile.bias, log_odds(profile.threshold) - _BELOW_THRESHOLD)
    return profile.bias


def format_term(term: str, evidence: Iterable[WordEvidence]) -> str:
    """The term as written words, or as stems where those are unknown."""
    known = (part.words[term] for part in evidence if term in part.words)
    kind, stems = split_term(term)
    return ("NEGATED " if kind == "negated" else "") + (next(known, None) or join_words(stems))


def evidence_bans(controls: Controls) -> frozenset[str]:
    """A disabled rule bans its words, unless it was a combination that spoke against a match.

    Whoever disables `miner AND icy` at -2.5 wants `icy` to count, not to lose it. Likewise
    `NEGATED smoke` bans only itself.
    """
    tested = (
        term if term.startswith("negated:") else plain_term(term)
        for rule in controls.disabled
        if rule.weight > 0 or len(rule.conditions) == 1
        for condition in rule.conditions
        if condition.present
        for term in alternatives(condition.term)
    )
    return frozenset([*tested, *(ban.term for ban in controls.banned)])


def _covered_by(bans: frozenset[str]) -> Callable[[str], bool]:
    return lambda term: any(bans_term(ban, term) for ban in bans)


@lru_cache(maxsize=1024)
def _without(evidence: WordEvidence, bans: frozenset[str]) -> WordEvidence:
    """Cached, as each window gives a profile new rules and leaves its evidence alone."""
    return evidence.without(_covered_by(bans))
