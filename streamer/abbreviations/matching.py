"""Whether the reference is about the same things as the abbreviated text."""

import numpy as np

from streamer.abbreviations.evidence import Evidence

_TYPICAL = 10
_SHARED = 0.2
_ENOUGH = 0.5


def overlap(evidence: Evidence) -> float:
    """The share of the text's typical words that the reference uses about as often.

    A word is typical if the text uses it far more than English at large does. Only dictionary
    words count, since the reference should lack the abbreviations.
    """
    rate = evidence.in_text / max(evidence.text.size, 1)
    in_english = (evidence.in_english + 1000) / evidence.lexicon.total
    in_reference = evidence.in_reference / max(evidence.reference.size, 1)
    lengths = np.array([len(word) for word in evidence.words])
    typical = evidence.is_word & (lengths > 3) & (rate > _TYPICAL * in_english)
    shared = in_reference > np.maximum(_SHARED * rate, 3 * in_english)
    weights = np.sqrt(evidence.in_text) * typical * (evidence.in_text > 1)
    return float(weights[shared].sum() / max(weights.sum(), 1))


def mismatch(evidence: Evidence) -> str:
    """Why what is learned from this evidence cannot be trusted, or nothing if it can."""
    if not evidence.has_reference:
        return "There is no reference text."
    if evidence.is_own_reference or (share := overlap(evidence)) >= _ENOUGH:
        return ""
    return (
        f"The reference does not match the text: it shares {share:.0%} of the text's typical "
        f"words, and {_ENOUGH:.0%} are needed."
    )
