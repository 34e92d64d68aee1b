"""The Python side of the compiled kernel: its cache, and the profiles in the form that it reads."""

import ctypes
import math
import secrets
import threading
import weakref
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, cast

from streamer.abbreviations.expander import Expander
from streamer.scoring.compiled_profile import CompiledProfile
from streamer.scoring.kernel import Columns, Expanded, Firing, Listing, Placed, Results
from streamer.scoring.native.callbacks import Callbacks, Spec, utf8
from streamer.text.analyser import Analyser, DocumentTerms
from streamer.text.negation import ROLES
from streamer.text.stemming import KERNEL_STEMS_ENGLISH
from streamer.text.terms import MAX_DIGITS, is_pattern, phrases, split_term
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence

CACHE_BYTES = 16 << 20
"""Past this size the cache of words and chunks starts again."""

# As in words.h, terms.h and rules.h.
_MAY_MATCH, _MAY_MATCH_FIRST, _SPECIAL = 16, 32, 64
_ADD, _KEEP_BEST, _COUNT_FEATURE = range(3)
_KINDS = ("word", "title", "twice", "phrase", "digits", "any", "negated", "affirmed", "near")
_SEARCH, _OTHER = len(_KINDS), len(_KINDS) + 1
"""searches.h finds a term of the first sort, and Python tests one of the second."""

_Reading = tuple[Analyser, Expander, frozenset[str]]
"""What a cache depends on. The last are the patterns."""


class NativeKernel:
    """Does what `PythonKernel` does. It takes over the cache of the kernel that it replaces."""

    def __init__(
        self,
        library: ctypes.PyDLL,
        analyser: Analyser,
        expander: Expander,
        profiles: Sequence[Placed],
        columns: int,
        previous: object = None,
    ) -> None:
        self._library, self._profiles, self._columns = library, profiles, columns
        self._analyser, self._other_terms = analyser, set[str]()
        patterns, needed, word_json = set[str](), [math.inf] * columns, [object()] * columns
        for compiled, column, _ in profiles:
            needed[column], word_json[column] = compiled.match_units, compiled.word_json
            patterns |= compiled.patterns
            self._other_terms |= compiled.wordless_terms
        self._naming = array("d", needed).tobytes(), tuple(word_json)
        self._reading: _Reading = analyser, expander, frozenset(patterns)
        is_same = isinstance(previous, NativeKernel) and previous._reading == self._reading
        self._model: _Model = self._compile(cast(Self, previous)._model if is_same else None)

    def run(self, documents: Sequence[Document], out: Firing, spell: bool) -> dict[int, Expanded]:
        model = self._model
        if model.cache.is_full:
            model = self._model = self._compile(None)
        others = (
            tuple(map(self._others, documents)) if self._other_terms else ((),) * len(documents)
        )
        given = tuple([d.title for d in documents]), tuple([d.text for d in documents]), others
        cache, naming = model.cache, self._naming if spell else ()
        changed: list[Spec] = []
        with cache.lock:
            handles = (index.handle for index in model.indexes)
            self._library.run(cache.handle, *handles, given, naming, spell, changed, out)
            cache.is_full = cache.size() > CACHE_BYTES + cache.reserved
        return {row: Expanded._make(expanded) for row, expanded in changed}

    def _compile(self, previous: "_Model | None") -> "_Model":
        """Only the profiles that are new to the cache are read."""
        cache = previous.cache if previous else _Cache(self._library, *self._reading)
        compiled, places, first_bytes = [*zip(*self._profiles, strict=True)] or [()] * 3
        with cache.lock:
            empty = cache.size()
            rules, *parts = [*zip(*map(cache.numbered, compiled), strict=True)] or [()] * 3
            if not previous:
                cache.reserved = 2 * (cache.size() - empty)
            indexes = [_Built(self._library, "rules", cache.handle, rules, places, first_bytes)]
            for postings in parts:
                given = cache.handle, postings, places, self._columns
                kept = [i for i in previous.indexes if i.given == given] if previous else []
                indexes.append(kept[0] if kept else _Built(self._library, "index", *given))
        return _Model(cache, indexes)

    def list_scores(self, profiles: Columns, results: Results, floor: float) -> list[Listing]:
        cache, rows = self._model.cache, len(results.scores)
        listings: list[Listing] = []
        with cache.lock:
            self._library.list_scores(cache.handle, profiles, *results, rows, floor, listings)
        return listings

    def _others(self, document: Document) -> tuple[bytes, ...]:
        held = DocumentTerms(self._analyser, document, document)
        return tuple(utf8(term) for term in self._other_terms if term in held)


class _Built:
    """What the library's `new_KIND` makes of these arguments. It keeps them alive."""

    def __init__(self, library: ctypes.PyDLL, kind: str, *given: object) -> None:
        self.given, self.handle = given, getattr(library, f"new_{kind}")(*given)
        # Not at exit, when a daemon thread may still be scoring.
        weakref.finalize(self, getattr(library, f"free_{kind}"), self.handle).atexit = False


class _Cache(_Built):
    """The words and chunks read so far. The lock is needed as callbacks let other threads run."""

    def __init__(
        self,
        library: ctypes.PyDLL,
        analyser: Analyser,
        expander: Expander,
        patterns: frozenset[str],
    ) -> None:
        self._library, self.lock, self.is_full = library, threading.Lock(), False
        self.reserved = 0
        """Bytes on top of `CACHE_BYTES`, for the terms of the profiles."""
        self._profiles = weakref.WeakKeyDictionary[CompiledProfile, tuple[bytes, ...]]()
        self._postings = weakref.WeakKeyDictionary[WordEvidence, bytes]()
        matcher = expander.matcher
        flags = dict.fromkeys(map(utf8, matcher.first_runs), _MAY_MATCH)
        flags |= dict.fromkeys(map(utf8, matcher.lone_letters), _MAY_MATCH_FIRST)
        flags[b"net"] = _SPECIAL  # It may be .NET.
        long_forms = {utf8(key): utf8(entry.long) for key, entry in matcher.entries.items()}
        glossary = flags, long_forms, matcher.symbols.encode("ascii", "ignore")
        cues = tuple(
            tuple((ROLES.index(role) + 1, tuple(map(utf8, stems))) for stems, role in group)
            for group in analyser.cues.values()
        )
        stems_english = KERNEL_STEMS_ENGLISH and analyser.language == "english"
        options = bool(patterns), stems_english, MAX_DIGITS, secrets.randbits(64)
        callbacks = Callbacks(analyser, expander, patterns).functions()
        weighed_terms = [""]  # No term has the number 0.
        super().__init__(library, "cache", callbacks, glossary, cues, weighed_terms, *options)

    def size(self) -> int:
        return int(self._library.cache_bytes(self.handle))

    def numbered(self, compiled: CompiledProfile) -> tuple[bytes, ...]:
        """Its rules, evidence and adjustments, with this cache's numbers for their terms."""
        if not (found := self._profiles.get(compiled)):
            rules = self._library.number_rules(self.handle, _rule_specs(compiled))
            found = self._profiles[compiled] = rules, *map(self._number_terms, compiled.evidence)
        return found

    def _number_terms(self, part: WordEvidence) -> bytes:
        if (found := self._postings.get(part)) is None:
            found = self._library.number_terms(self.handle, part.read_weights())
        return self._postings.setdefault(part, found)


class _Model(NamedTuple):
    cache: _Cache
    indexes: list[_Built]
    """Of the rules, the evidence and the adjustments."""


def _rule_specs(compiled: CompiledProfile) -> Spec:
    """Its rules and then its features, as `read_rule` reads them."""
    action = _KEEP_BEST if compiled.is_hybrid else _ADD
    rules = [
        (action, float(weight), tuple([(_term_spec(c.term), c.present) for c in rule.conditions]))
        for rule, weight in zip(compiled.rules, compiled.weights, strict=True)
    ]
    return *rules, *((_COUNT_FEATURE, 1.0, ((_term_spec(t), True),)) for t in compiled.features)


def _term_spec(term: str) -> Spec:
    kind, parts = split_term(term)
    if kind not in _KINDS:
        return utf8(term), _OTHER, ()
    if kind in ("negated", "affirmed", "near") or (kind != "any" and is_pattern(term)):
        sides = tuple(tuple(map(utf8, phrase)) for phrase in phrases(term))
        distance = int(parts[0]) if kind == "near" else 0
        return utf8(term), _SEARCH, (_KINDS.index(kind), distance, sides)
    read: Any = _term_spec if kind == "any" else int if kind == "digits" else utf8
    return utf8(term), _KINDS.index(kind), tuple(map(read, parts))
