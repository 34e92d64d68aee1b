"""Words that name no subject. A learned rule rests on one only with much evidence."""

from functools import cache

from streamer.text.analyser import Analyser

_VAGUE_ENGLISH = (
    "all both each every either neither other another such same own more most much many few less"
    " several only just even very too now then here where why how while until since because though"
    " although however whether unless before again still yet already ever under through during"
    " between among against within without upon onto off down per via around along across towards"
    " must might shall being him us whom whose itself myself one two three get got said say like"
    " don didn doesn isn hasn haven wasn ve ll re please"
)
"""Beside the stop words, whose list is short since `hybrid` never uses them."""
EMPTY_ENGLISH = ("a", "an", "the", "and", "or", "of")
"""No amount of evidence makes one of these, by itself, a condition worth reading."""


def is_weak(stem: str, analyser: Analyser) -> bool:
    """Whether it is a function word, a number or a single letter."""
    return stem in _weak_stems(analyser) or stem.isdecimal() or (len(stem) == 1 and stem.isascii())


@cache
def _weak_stems(analyser: Analyser) -> frozenset[str]:
    vague = analyser.stems(_VAGUE_ENGLISH) if analyser.language in ("english", "porter") else ()
    return analyser.function_stems.union(vague)
