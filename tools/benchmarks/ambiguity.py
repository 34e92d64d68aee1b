"""A test of senses: pairs of words in plain text are cut to the start that they share."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary
from streamer.abbreviations.learning.candidates import Pairs
from streamer.abbreviations.learning.pipeline import build_glossary
from streamer.abbreviations.learning.spelling import shared_start
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import english
from streamer.values.document import Document
from tools.training.cross_validation import DEFAULTS
from tools.training.synthetic import WORD

_MIN_COUNT = 40
_MAX_COUNT_RATIO = 4


class Cut(NamedTuple):
    text: str
    answers: dict[int, str]
    """The word that was cut at each offset."""


def ambiguous_forms(texts: Sequence[str]) -> dict[str, str]:
    """The two commonest words with each start of 2 or 3 letters, if their counts are comparable."""
    lexicon = english()
    counts = Counter(word.lower() for text in texts for word in WORD.findall(text))
    starts = defaultdict(list)
    for word, count in counts.most_common():
        if count >= _MIN_COUNT and len(word) > 4 and lexicon.is_content(word):
            starts[word[:3]].append(word)
            starts[word[:2]].append(word)
    shorts: dict[str, str] = {}
    for start, (first, *others) in starts.items():
        second = next((word for word in others if shared_start(first, word) < 5), "")
        is_unused_form = not lexicon.is_word(start) and counts[start] < _MIN_COUNT / 4
        comparable = counts[second] * _MAX_COUNT_RATIO >= counts[first]
        unused = first not in shorts and second not in shorts
        if is_unused_form and comparable and unused and shared_start(first, second) >= len(start):
            shorts |= {first: start, second: start}
    return shorts


def cut(text: str, shorts: Mapping[str, str]) -> Cut:
    pieces, answers, done, size = [], {}, 0, 0
    for match in WORD.finditer(text):
        if short := shorts.get(match.group().lower()):
            size += match.start() - done
            answers[size] = match.group().lower()
            pieces += text[done : match.start()], short
            size, done = size + len(short), match.end()
    return Cut(("".join(pieces) + text[done:]), answers)


def with_senses_given(
    texts: Sequence[str], reference: Sequence[str], shorts: Mapping[str, str]
) -> Glossary:
    """The glossary if the ranker had found just the two senses, in no known order."""
    stats = CorpusStatistics(texts, reference, DEFAULTS.max_words)
    ids = stats.vocabulary
    pairs = Pairs.of((ids[short], ids[long]) for long, short in shorts.items())
    return build_glossary(stats, pairs, np.ones(len(pairs.shorts)), (), (), DEFAULTS)


def count_right(glossary: Glossary, cuts: Sequence[Cut]) -> tuple[int, int]:
    """Occurrences: given the right word in any inflection, and expanded."""
    expander, lemmas = Expander(glossary), english().lemmas
    right = expanded = 0
    for text, answers in cuts:
        for expansion in expander.expand(Document("", text))[1]:
            if word := answers.get(expansion.start):
                expanded += 1
                right += lemmas.get(expansion.long, expansion.long) == lemmas.get(word, word)
    return right, expanded


def commonest_sense(cuts: Sequence[Cut], shorts: Mapping[str, str]) -> int:
    """The occurrences that are right if each form always has its commoner sense."""
    counts = Counter(word for _, answers in cuts for word in answers.values())
    return sum({shorts[word]: count for word, count in reversed(counts.most_common())}.values())
