"""Why a document got its scores: the rules that fire, the word evidence, and the arithmetic."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import orjson

from streamer.abbreviations.expander import Expansion
from streamer.rules.evidence import format_term
from streamer.scoring.compiled_model import CompiledModel, ScoreMatrix
from streamer.scoring.compiled_profile import UNIT, CompiledProfile, in_units
from streamer.scoring.evidence import count_terms, weigh
from streamer.text.analyser import Analyser, TermLocator
from streamer.values.document import Document
from streamer.values.profile import Profile

MAX_SPANS = 50
"""For each term: a long document would otherwise be repeated for every rule."""
WORDS_EXPLAINED = 10
"""The terms of the word evidence that are listed, for or against. The others are one sum."""

_PART_NAMES = {"evidence": "words", "meaning": "meaning"}

_Expanded = tuple[Document, Sequence[Expansion]]
_Span = tuple[str, int, int]


def explain_profiles(
    model: CompiledModel, details: ScoreMatrix, document: Document, expanded: _Expanded
) -> list[dict[str, Any]]:
    """An entry for each scoring profile, best first, from the scores of this document alone."""
    order = np.argsort(-details.scores[:, 0], kind="stable").tolist()
    bits = details.firing.fired[0]
    fired = {
        index: [
            (each.rules[n], each.listed.rules[n]) for n in model.columns.fired_rules(index, bits)
        ]
        for index, each in enumerate(model.profiles)
    }
    counts = cache(lambda analyser: count_terms(analyser, document, expanded[0]))
    weighed = {
        index: _strongest(*weigh(compiled, counts(compiled.analyser)))
        for index, compiled in enumerate(model.profiles)
        if compiled.has_evidence
    }
    tested: dict[Analyser, set[str]] = defaultdict(set)
    for index, rules_fired in fired.items():
        terms = (c.term for rule, _ in rules_fired for c in rule.conditions if c.present)
        tested[model.profiles[index].analyser].update(terms)
    for index, (_, parts) in weighed.items():
        tested[model.profiles[index].analyser].update(parts)
    located = {each: _find_terms(each, terms, document, expanded) for each, terms in tested.items()}

    entries = []
    for index in order:
        compiled = model.profiles[index]
        profile, spans = compiled.profile, located[compiled.analyser]
        score = float(details.scores[index, 0])
        rules = [
            orjson.loads(each)
            | {"spans": _spans((c.term for c in rule.conditions if c.present), spans)}
            for rule, each in fired[index]
        ]
        weights = [rule["weight"] for rule in rules]
        others = {}
        if index in weighed:
            counted = int(details.firing.evidence[0, index])
            others["evidence"] = _evidence(compiled, counted, *weighed[index], spans)
        if meaning := details.meanings.get((0, index)):
            others["meaning"] = meaning.explained()
        if profile.method == "hybrid":
            arithmetic = _hybrid(profile, weights, float(details.firing.vectors[0, index]))
        else:
            arithmetic = _weighted(compiled, weights, others)
        entries.append(
            {
                "profile": profile.name,
                "version": profile.version,
                "method": profile.method,
                "score": score,
                "threshold": profile.threshold,
                "match": bool(details.matched[index, 0]),
                **arithmetic,
                "arithmetic": f"{arithmetic['arithmetic']} = {score:g}",
                "rules": rules,
                **others,
            }
        )
    return entries


def _spans(terms: Iterable[str], of_terms: dict[str, set[_Span]]) -> list[dict[str, Any]]:
    spans = {span for term in terms for span in of_terms[term]}
    return [{"field": field, "start": start, "end": end} for field, start, end in sorted(spans)]


def _strongest(total: int, parts: dict[str, int]) -> tuple[int, dict[str, int]]:
    return total, dict(sorted(parts.items(), key=lambda each: -abs(each[1]))[:WORDS_EXPLAINED])


def _evidence(
    compiled: CompiledProfile,
    counted: int,
    total: int,
    parts: dict[str, int],
    spans: dict[str, set[_Span]],
) -> dict[str, Any]:
    """`words` and `rest` add up to `weight`, unless a pinned rule has overruled them."""
    words = [
        {
            "text": format_term(term, compiled.evidence),
            "weight": part / UNIT,
            "spans": _spans([term], spans),
        }
        for term, part in parts.items()
    ]
    rest = (total - sum(parts.values())) / UNIT
    overruled = {} if counted == total else {"overruled": True}
    return {"weight": counted / UNIT, "words": words, "rest": rest, **overruled}


def _weighted(
    compiled: CompiledProfile, weights: list[float], others: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    parts = [("", weight) for weight in weights]
    parts += [(f"{_PART_NAMES[name]} ", part["weight"]) for name, part in others.items()]
    added = sum(in_units(weight) for _, weight in parts)
    bias = compiled.bias if added or "meaning" in others else compiled.bias_alone
    total = (bias + added) / UNIT
    terms = "".join(f" {'-' if w < 0 else '+'} {name}{abs(w):g}" for name, w in parts)
    steps = f"logistic({bias / UNIT:g}{terms})" + (f" = logistic({total:g})" if parts else "")
    if bias != compiled.bias:
        steps = f"With no evidence, the bias is lowered to under the threshold: {steps}"
    return {"bias": bias / UNIT, "log_odds": total, "arithmetic": steps}


def _hybrid(profile: Profile, weights: list[float], vector: float) -> dict[str, Any]:
    best = max(weights, default=0.0)
    counted = best if best > profile.threshold else 0
    if profile.scheme == "average":
        steps = f"(Laplace {counted:.4g} + vector {vector:.4g}) / 2"
    elif counted:
        steps = f"0.5 + (Laplace {best:.4g} + vector {vector:.4g}) / 4"
    else:
        steps = f"vector {vector:.4g} / 2"
    return {"scheme": profile.scheme, "laplace": best, "vector": vector, "arithmetic": steps}


def _find_terms(
    analyser: Analyser, wanted: set[str], document: Document, expanded: _Expanded
) -> dict[str, set[_Span]]:
    """Where in the original document each term is. A long form is located at its short form."""
    spans: dict[str, set[_Span]] = defaultdict(set)
    long_form, expansions = expanded
    for field in ("title", "text"):
        forms = [(document, _OffsetMap(()))]
        if here := [expansion for expansion in expansions if expansion.field == field]:
            forms.append((long_form, _OffsetMap(here)))
        for form, offsets in forms:
            locator = TermLocator(analyser, getattr(form, field), field == "title")
            for term in wanted:
                for start, end in locator.spans(term):
                    if len(spans[term]) == MAX_SPANS:
                        break
                    spans[term].add(
                        (field, offsets.original(start)[0], offsets.original(end - 1)[1])
                    )
    return spans


class _OffsetMap:
    """Maps an offset in an expanded field back to the original."""

    def __init__(self, expansions: Sequence[Expansion]) -> None:
        self._expansions = expansions
        self._starts: list[int] = []
        growth = 0
        for expansion in expansions:
            self._starts.append(expansion.start + growth)
            growth += len(expansion.long) - (expansion.end - expansion.start)

    def original(self, place: int) -> tuple[int, int]:
        """The start and end of the character, or the short form, that this one came from."""
        index = bisect_right(self._starts, place) - 1
        if index >= 0:
            expansion = self._expansions[index]
            beyond = place - self._starts[index] - len(expansion.long)
            if beyond < 0:
                return expansion.start, expansion.end
            place = expansion.end + beyond
        return place, place + 1
