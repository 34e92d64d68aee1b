"""A document's word evidence for a profile, in plain Python. native/evidence.h does the same.

    evidence = sum(weight * (1 + ln count)) / sqrt(distinct words and pairs + LENGTH_PRIOR)

A word in the scope of a negation also counts as `negated:word`, which adds nothing to the length.
Weights and 1 + ln count are in thousandths, so the sum is exact in any order.
"""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from streamer.scoring.compiled_profile import UNIT, CompiledProfile, in_units
from streamer.text.analyser import Analyser
from streamer.values.document import Document
from streamer.values.evidence import LENGTH_PRIOR

WORDS_IN_MATCH = 3
"""The strongest words that a score message names for each match."""


def count_terms(analyser: Analyser, document: Document, expanded: Document) -> Counter[str]:
    """A term's count is the greater of those in the two forms."""
    greatest: Counter[str] = Counter()
    for form in {document, expanded}:
        counts: Counter[str] = Counter()
        for text in form.title, form.text:
            stems = analyser.stems(text)
            counts.update([*stems, *map(" ".join, pairwise(stems))])
            counts.update(f"negated:{stems[at]}" for at in analyser.negated(text, stems))
        greatest |= counts
    return greatest


def weigh(compiled: CompiledProfile, counts: Mapping[str, int]) -> tuple[int, dict[str, int]]:
    """The evidence in units, and the part of each term that gives any, strongest for it first."""
    products = {
        term: round((1 + math.log(count)) * UNIT) * weight
        for term, count in counts.items()
        if (weight := sum(in_units(part.weights.get(term, 0)) for part in compiled.evidence))
    }
    length = len(counts) - sum(term.startswith("negated:") for term in counts)
    divisor = UNIT * math.sqrt(length + LENGTH_PRIOR)
    ranked = sorted(products, key=lambda term: (-products[term], term))
    parts = {term: part for term in ranked if (part := round(products[term] / divisor))}
    return round(sum(products.values()) / divisor), parts
