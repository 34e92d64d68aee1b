"""What is known of English in general: its words, their lemmas and how common they are."""

import csv
import gzip
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import orjson

# The lemma table lists only nouns, verbs, adjectives and adverbs.
PREPOSITIONS = frozenset(
    """aboard about above across after against along amid among around as at before behind below
    beneath beside between beyond by despite down during except for from in inside into near of off
    on onto out outside over past per since through throughout till to toward towards under until
    up upon versus via with within without""".split()  # noqa: SIM905
)
FUNCTION_WORDS = PREPOSITIONS | frozenset(
    """a all although am an and another any are be because both but can cannot could did do each
    either every had has he her hers him his how i if is it its may me my neither no nor not one or
    our she so some such than that the their them these they this those two unless us was we were
    what when where whether which while who whom whose why will yes yet you your""".split()  # noqa: SIM905
)
_COMMON = 200
"""Occurrences in the frequency list, about one in eight million words."""
_EVERYDAY = 30_000


@dataclass(frozen=True)
class Lexicon:
    lemmas: Mapping[str, str]
    """Every form of a noun, verb, adjective or adverb."""
    counts: Mapping[str, int]
    """A wider and looser list, with names and some abbreviations."""
    total: int
    common: tuple[str, ...]
    """Words that are plausible expansions even where no corpus has them."""
    trigrams: Mapping[str, int]

    def is_word(self, word: str) -> bool:
        return word in self.lemmas or word in FUNCTION_WORDS

    def is_listed(self, word: str) -> bool:
        return word in self.lemmas or word in self.counts

    def is_spoken_noun(self, word: str) -> bool:
        """Whether speech uses both its numbers. The lemma table lacks some, such as `tab`."""
        singular = word.removesuffix("s")
        counts = (self.counts.get(form, 0) for form in (singular, f"{singular}s"))
        return len(singular) > 2 and min(counts) >= _COMMON

    def is_content(self, word: str) -> bool:
        listed = word in self.lemmas or (len(word) > 3 and word.isalpha() and word in self.counts)
        return listed and word not in FUNCTION_WORDS

    def wordlikeness(self, word: str) -> float:
        """The log count of its rarest run of three letters: low for what nobody can pronounce."""
        return math.log1p(min(self.trigrams.get(run, 0) for run in _trigrams(word)))


def _trigrams(word: str) -> list[str]:
    padded = f"^{word}$"
    return [padded[i : i + 3] for i in range(len(word))]


@cache
def english() -> Lexicon:
    """Load the lexicon, once in a process."""
    lemmas, counts = _read_lemmas(), _read_counts()
    common = tuple(word for word in lemmas if counts.get(word, 0) >= _COMMON)
    trigrams = Counter(run for word in common for run in _trigrams(word))
    return Lexicon(lemmas, counts, sum(counts.values()), common, trigrams)


def is_ordinary_word(short: str, long: str) -> bool:
    """Whether prose uses this short form for something else: IT, RAM and SIT, but not TEMP."""
    word = short.lower()
    if word in FUNCTION_WORDS:
        return True
    count = _short_words().get(word, 0)
    return count >= (_EVERYDAY if long.lower().startswith(word.removesuffix("s")) else _COMMON)


def plural(long: str) -> str:
    """The regular plural of a phrase's head: virtual machines, points of contact."""
    head, *rest = re.split(r"(?i)( (?:of|for|to|in|on|per) | \()", long, maxsplit=1)
    if re.search("(?i)(ss|us|x|ch|sh)$", head):
        head += "es"
    elif re.search("(?i)[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif head[-1:].isalpha() and head[-1] not in "sS":
        head += "s"
    return head + "".join(rest)


@cache
def _short_words() -> dict[str, int]:
    """The small part of the lexicon that scorers keep. Parsing all of it would delay them."""
    lemmas = _resource("lemminflect", "lemma_lu.csv.gz").decode()
    forms = set(filter(str.isalpha, re.findall(r"\n([^,]{1,7}+),", lemmas)))
    counts = _resource("spellchecker", "en.json.gz").decode()
    found = re.findall(r'"([^",]{1,7}+)": *+(\d{3,})', counts)
    return {word: int(count) for word, count in found if word in forms}


def _read_lemmas() -> dict[str, str]:
    # lemminflect looks words up one at a time and cannot list them, so its table is read whole.
    table = _resource("lemminflect", "lemma_lu.csv.gz").decode()
    return {
        form: lemma.partition("/")[0]
        for form, _, lemma in csv.reader(table.splitlines())
        if form.isalpha() and form.islower()
    }


def _read_counts() -> dict[str, int]:
    counts: dict[str, int] = orjson.loads(_resource("spellchecker", "en.json.gz"))
    return counts


def _resource(package: str, name: str) -> bytes:
    return gzip.decompress(package_file(package, f"resources/{name}").read_bytes())


def package_file(package: str, name: str) -> Path:
    """A package's data file. Importing lemminflect would load spaCy, if that is installed."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise ModuleNotFoundError(f"No module named {package!r}")
    return Path(spec.origin).parent / name
