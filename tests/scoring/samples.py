"""Profiles written as text, and a small glossary with each kind of entry."""

from streamer.abbreviations.glossary import Entry, Glossary, Usage
from streamer.rules.syntax import parse_rule
from streamer.scoring.scorer import Scorer
from streamer.settings.scoring import ScoringSettings
from streamer.text.terms import split_term
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence
from streamer.values.profile import Profile, Rule

GLOSSARY = Glossary(
    3,
    {
        "rwy": Entry("RWY", "runway", confidence=0.99),
        "f/o": Entry("F/O", "first officer"),
        "s": Entry("S", "south", usage=Usage(spellings=("S",), neighbours=())),
        "dep": Entry("DEP", "departure", usage=Usage(neighbours=("bird", "runway"))),
        "pax": Entry("PAX", "passenger", usage=Usage(neighbours=("a",), sure_as=("PAX",))),
        "eng": Entry("ENG", "engine", usage=Usage(spellings=("ENG",))),
        "ул": Entry("ул", "улица"),
        "oil": Entry("OIL", "operations log", status="suggested"),
    },
)


def rule(text, weight=5.0, **fields):
    return Rule(parse_rule(text), weight, **fields)


def profile(name, rules, **fields):
    return Profile(name, rules=tuple(rule(*each) for each in rules.items()), **fields)


def random_evidence(rng, analyser, documents, most):
    """Weights for some words and pairs of the documents, with ties among them, or for none."""
    kinds = ("word", "phrase", "negated")
    pool = sorted({t for d in documents for t in analyser.terms(d) if split_term(t)[0] in kinds})
    terms = rng.sample(pool, min(len(pool), rng.choice([0, most // 4, most, most])))
    weights = {term: rng.choice([2.0, rng.uniform(-9, 9)]) for term in terms}
    return WordEvidence(weights, {term: f'"{term}"' for term in terms[::2]})


def scorer(*profiles, glossary=GLOSSARY, floor=0.05, previous=None):
    return Scorer(profiles, glossary, ScoringSettings(floor=floor), previous)


def matches(one_profile, text, title=""):
    return bool(scorer(one_profile).score([Document("d", text, title)])[0]["labels"])
