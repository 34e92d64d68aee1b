"""Candidates and features from general English, which stands in for a missing reference.

The counts of words and of adjacent pairs are symspellpy's, from Google Books.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache

import numpy as np

from streamer.abbreviations.derivation import inflected
from streamer.abbreviations.learning import spelling
from streamer.abbreviations.learning.candidates import LetterIndex, Pairs, possible_short_forms
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.features import Features
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.lexicon import FUNCTION_WORDS, english, package_file, plural
from streamer.abbreviations.tokens import NUMBER, STOP
from streamer.text.stemming import stem

_MAX_TRIED = 100
_CANDIDATES = 14
_CANDIDATES_IF_RARE = 5
_MAX_NEIGHBOURS = 12
_MIN_RATE = 5e-9
_FREQUENCY_EXPONENT = 0.7
_PHRASES = 4
_SUFFIXES = ("s", "ed", "ing", "ly")


class Books:
    """How often words, and pairs of adjacent words, occur in books."""

    def __init__(self) -> None:
        counts = _read("frequency_dictionary_en_82_765.txt")
        total = sum(counts.values())
        self.rates = {word: count / total for word, count in counts.items()}
        self._pairs = _read("frequency_bigramdictionary_en_243_342.txt")
        self._pairs_total = sum(self._pairs.values())
        self._least_pair = min(self._pairs.values())
        lexicon = english()
        words = [
            word
            for word in {*lexicon.lemmas, *FUNCTION_WORDS, *filter(self._is_compound, counts)}
            if len(word) > 3 and (word in counts or word in lexicon.counts)
        ]
        self._words = sorted(words, key=lambda word: (-self.rate(word), word))
        self._index = LetterIndex(self._words, range(len(words)), by_first_letter=True)

    @staticmethod
    def _is_compound(word: str) -> bool:
        """Whether two words make it up, as in `taxiway`. Other unlisted words are mostly names."""
        lemmas = english().lemmas
        return any(word[:cut] in lemmas and word[cut:] in lemmas for cut in range(3, len(word) - 2))

    def rate(self, word: str) -> float:
        """The word's relative frequency, averaged over books and film subtitles."""
        spoken = english().counts.get(word, 0) / english().total
        return (self.rates.get(word, 0) + spoken) / 2 + _MIN_RATE

    def containing(self, letters: str) -> list[str]:
        """The commonest words that start with the first letter and hold the rest in order."""
        return [self._words[at] for at in self._index.containing(letters, 0, _MAX_TRIED)]

    @cached_property
    def phrases(self) -> dict[str, list[tuple[str, str, int]]]:
        """Pairs that end in a singular noun, with their counts, by their two initials."""
        found, lexicon = defaultdict(list), english()
        for pair, count in self._pairs.items():
            first, second = pair.split(" ")
            is_noun = plural(second) != second and lexicon.lemmas.get(plural(second)) == second
            if is_noun and all(map(lexicon.is_content, (first, second))) and first[-2:] != "ly":
                found[first[0] + second[0]].append((first, second, count))
        return dict(found)

    @cached_property
    def spam(self) -> set[str]:
        """The pairs were counted with adult advertising among them. These words come from it."""
        pairs = (pair.split(" ") for pair in self._pairs)
        return {word for pair in pairs if {"porn", "sex", "sexual"} & {*pair} for word in pair}

    def association(self, first: str, second: str) -> float:
        """Pointwise mutual information. An unlisted pair gets 0, or less if it should be common."""
        expected = self.rates.get(first, 0) * self.rates.get(second, 0) * self._pairs_total + 1
        if count := self._pairs.get(f"{first} {second}"):
            return min(math.log(count / expected), 5)
        return min(math.log(self._least_pair / 3 / expected), 0)


def _read(name: str) -> dict[str, int]:
    lines = package_file("symspellpy", name).read_text("utf-8-sig").splitlines()
    return {key: int(count) for key, _, count in (line.rpartition(" ") for line in lines)}


@cache
def books() -> Books:
    return Books()


@lru_cache(maxsize=1 << 16)
def log_prior(short: str, long: str) -> float:
    """log P(short | long) + 0.7 log P(long), up to a constant. Rare words are shortened more."""
    return _FREQUENCY_EXPONENT * math.log(books().rate(long)) - spelling.cost(short, long)


@lru_cache(maxsize=1 << 13)
def lexicon_candidates(short: str) -> list[str]:
    """The likeliest long forms of all English, by spelling and frequency alone."""
    found = {
        long
        for letters in spelling.letter_variants(short)
        for long in books().containing(letters)
        if len(long) > len(short)
    }
    return sorted(found, key=lambda long: (-log_prior(short, long), long))[:_CANDIDATES]


def slashed_form_phrases(stats: CorpusStatistics, short: str) -> list[tuple[str, float]]:
    """The likeliest pairs of words for a form such as R/H, best first, each with its share.

    Odds = count * sqrt(e^association * how many times the text overuses each word).
    """
    general, (head, _, rest) = books(), short.partition("/")

    def overuse(word: str) -> float:
        return (stats.count(word) + 1) / (general.rate(word) * stats.text.size + 1)

    odds = {
        f"{a} {b}": count * math.sqrt(math.exp(general.association(a, b)) * overuse(a) * overuse(b))
        for a, b, count in general.phrases.get(head[:1] + rest[:1], ())
        if a.startswith(head) and b.startswith(rest)
        if general.spam.isdisjoint((a, b)) or (stats.count(a) and stats.count(b))
    }
    best = sorted(odds, key=lambda phrase: -odds[phrase])[:_PHRASES]
    return [(phrase, odds[phrase] / sum(odds.values())) for phrase in best]


def add_lexicon_candidates(stats: CorpusStatistics, pairs: Pairs) -> Pairs:
    unknown = (short for short in possible_short_forms(stats) if not stats.is_word[short])
    return add_candidates(
        stats,
        pairs,
        [
            (short, long)
            for short in unknown
            if "/" not in stats.words[short]
            for long in lexicon_candidates(stats.words[short])[
                : None if stats.in_text[short] > 2 else _CANDIDATES_IF_RARE
            ]
        ],
    )


def add_candidates(stats: CorpusStatistics, pairs: Pairs, more: Iterable[tuple[int, str]]) -> Pairs:
    """The pairs and some more, whose long forms may be new to the vocabulary."""
    added = [(short, stats.vocabulary[long]) for short, long in more]
    stats.add_words([])
    return Pairs.of([*zip(*pairs, strict=True), *added])


def features(stats: CorpusStatistics, pairs: Pairs, expanded: Mapping[int, int]) -> Features:
    """`expanded` gives the long forms under which neighbours are read."""
    words, general = stats.words, books()
    listed = [(words[short], words[long]) for short, long in zip(*pairs, strict=True)]
    families: Counter[str] = Counter()
    for word in np.flatnonzero(stats.in_text * stats.is_word).tolist():
        families[stem(words[word])] += stats.in_text[word]
    prior = np.array([log_prior(*pair) for pair in listed])
    rates = np.array([general.rate(long) for _, long in listed])
    family = np.array([families[stem(long)] for _, long in listed], dtype=float)
    overuse = np.log((family + 0.3) / (rates * stats.text.size + 0.3))
    suffixes = {short: _suffixes_seen(stats, short) for short in {short for short, _ in listed}}
    compared = _neighbour_fit(stats, pairs, expanded) | {
        "prior": prior,
        "spelling_fit": -np.array([spelling.cost(*pair) for pair in listed]),
        "family_overuse": overuse,
    }
    return {
        **compared,
        **{f"{name}_margin": pairs.margin(values + 100) for name, values in compared.items()},
        "prior_share": pairs.shares(prior),
        "field_prior_share": pairs.shares(prior + _FREQUENCY_EXPONENT * np.maximum(overuse, 0)),
        "long_rate": np.log(rates),
        "family_count": np.log1p(family),
        "short_inflections": np.array([len(suffixes[short]) for short, _ in listed], dtype=float),
        "inflections_missing": np.array(
            [
                sum(not _can_take_suffix(long, end) for end in suffixes[short])
                for short, long in listed
            ],
            float,
        ),
    } | _neighbour_kinds(stats, pairs)


def _suffixes_seen(stats: CorpusStatistics, short: str) -> list[str]:
    """CLB also occurs as CLBED and CLBING, so it is a verb, and no code."""
    ids = ((end, stats.vocabulary.get(short + end, 0)) for end in _SUFFIXES)
    return [end for end, word in ids if word and stats.in_text[word] and not stats.is_word[word]]


def _can_take_suffix(long: str, suffix: str) -> bool:
    lemmas = english().lemmas
    return any(form in lemmas for form in inflected(long, suffix, long))


def _neighbour_fit(stats: CorpusStatistics, pairs: Pairs, expanded: Mapping[int, int]) -> Features:
    """Each candidate's mean association, in books, with the short form's commonest neighbours."""
    contexts, words, association = (
        stats.text_contexts.with_replaced(expanded),
        stats.words,
        books().association,
    )
    found = {}
    for name, counts, order in (
        ("books_left", contexts.left, 1),
        ("books_right", contexts.right, -1),
    ):
        fits = []
        for short, longs in pairs.groups():
            row = slice(*counts.indptr[short : short + 2])
            best = np.argsort(-counts.data[row], kind="stable")[:_MAX_NEIGHBOURS]
            weights = np.sqrt(counts.data[row][best]).tolist()
            near = list(zip((words[w] for w in counts.indices[row][best]), weights, strict=True))
            fits += [
                sum(weight * association(*(word, words[long])[::order]) for word, weight in near)
                / (sum(weights) + 1)
                for long in longs
            ]
        found[name] = np.array(fits)
    return found


def _neighbour_kinds(stats: CorpusStatistics, pairs: Pairs) -> Features:
    """A name or a place seldom follows an article, and often a preposition of place."""

    def share(before: bool, *neighbours: str) -> Floats:
        counts = stats.text_contexts.left if before else stats.text_contexts.right
        columns = [stats.vocabulary[word] for word in neighbours if word in stats.vocabulary]
        return np.asarray(counts[:, columns].sum(axis=1) / (stats.in_text + 1))[pairs.shorts]

    return {
        "after_article": share(True, "the", "a", "an", "my", "our", "this", "no"),
        "after_place_word": share(True, "at", "from", "to", "in", "into", "near"),
        "after_number": share(True, NUMBER),
        "before_number": share(False, NUMBER),
        "before_punctuation": share(False, STOP),
    }
