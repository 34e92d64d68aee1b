"""The Python side of the compiled kernel: its cache, and the profiles in the form that it reads."""

import ctypes
import math
import secrets
import threading
import weakref
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self, cast

from streamer.abbreviations.expander import Expander
from streamer.scoring.compiled_profile import CompiledProfile
from streamer.scoring.kernel import Expanded, Firing, Listed, Listing, Placed, Results
from streamer.scoring.native.callbacks import Callbacks, Spec, utf8
from streamer.text.analyser import Analyser, DocumentTerms
from streamer.text.negation import ROLES
from streamer.text.stemming import KERNEL_STEMS_ENGLISH
from streamer.text.terms import MAX_DIGITS, alternatives, is_pattern, phrases, split_term
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence

CACHE_BYTES = 16 << 20
"""Past this size the cache of words and chunks starts again."""

# As in words.h and rules.h.
_MAY_MATCH, _MAY_MATCH_FIRST, _SPECIAL = 16, 32, 64
_ADD, _KEEP_BEST, _COUNT_FEATURE = range(3)
_KINDS = ("word", "title", "twice", "phrase", "digits", "any", "negated", "affirmed", "near")
_SEARCH, _OTHER = len(_KINDS), len(_KINDS) + 1
"""searches.h finds a term of the first sort, and Python tests one of the second."""

_Postings = dict[int, tuple[WordEvidence, bytes]]
"""By column: weights, and the same with the cache's numbers for their terms."""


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
        self._library, self._analyser, self._expander = library, analyser, expander
        specs = [_profile_spec(placed.compiled) for placed in profiles]
        self._spec = tuple(
            (placed.column, 8 * placed.first_byte, rules)
            for placed, (rules, _) in zip(profiles, specs, strict=True)
        )
        unusual = {term for _, terms in specs for term in terms}
        self._other_terms = {term for term in unusual if not phrases(term)}
        parts = (part for term in unusual for phrase in phrases(term) for part in phrase)
        self._patterns = frozenset(filter(is_pattern, parts)) - {"*"}
        self._profiles, self._columns = profiles, columns
        needed, word_json = [math.inf] * columns, [object()] * columns
        for compiled, column, _ in profiles:
            needed[column], word_json[column] = compiled.match_units, compiled.word_json
        self._naming = array("d", needed).tobytes(), tuple(word_json)
        is_kept = isinstance(previous, NativeKernel) and previous._expander is expander
        is_kept = is_kept and cast(Self, previous)._patterns == self._patterns
        self._model: _Model = self._compile(cast(Self, previous)._model if is_kept else None)

    def run(self, documents: Sequence[Document], out: Firing, spell: bool) -> dict[int, Expanded]:
        model = self._model
        if model.cache.is_full:
            model = self._model = self._compile(None)
        given = tuple(
            [(d.title, d.text, self._others(d) if self._other_terms else ()) for d in documents]
        )
        cache, naming = model.cache, self._naming if spell else ()
        changed: list[Spec] = []
        with cache.lock:
            self._library.run(*model.handles, given, naming, spell, changed, out)
            cache.is_full = self._library.cache_bytes(cache.handle) > CACHE_BYTES + cache.reserved
        return {row: Expanded._make(expanded) for row, expanded in changed}

    def _compile(self, previous: "_Model | None") -> "_Model":
        library = self._library
        reading = self._analyser, self._expander, self._patterns
        cache = previous.cache if previous else _Cache(library, *reading)
        indexes = []
        with cache.lock:
            empty = library.cache_bytes(cache.handle)
            for part, index in enumerate(previous.indexes if previous else (None, None)):
                weights = {p.column: p.compiled.evidence[part] for p in self._profiles}
                indexes.append(_Index.of(library, cache, weights, self._columns, index))
            if not previous:
                cache.reserved = 2 * (library.cache_bytes(cache.handle) - empty)
            return _Model(library, cache, self._spec, indexes)

    def list_scores(
        self, profiles: tuple[Listed, ...], results: Results, floor: float
    ) -> list[Listing]:
        cache, rows = self._model.cache, len(results.scores)
        listings: list[Listing] = []
        with cache.lock:
            self._library.list_scores(cache.handle, profiles, *results, rows, floor, listings)
        return listings

    def _others(self, document: Document) -> tuple[bytes, ...]:
        held = DocumentTerms(self._analyser, document, document)
        return tuple(utf8(term) for term in self._other_terms if term in held)


class _Cache:
    """The words and chunks read so far. The lock is needed as callbacks let other threads run."""

    def __init__(
        self,
        library: ctypes.PyDLL,
        analyser: Analyser,
        expander: Expander,
        patterns: frozenset[str],
    ) -> None:
        self.lock, self.is_full = threading.Lock(), False
        self.reserved = 0
        """Bytes on top of `CACHE_BYTES`, for the terms of the word evidence."""
        self._weighed_terms = [""]  # No term has the number 0.
        self._callbacks = Callbacks(analyser, expander, patterns).functions()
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
        given = self._callbacks, glossary, cues, self._weighed_terms
        self.handle = library.new_cache(*given, *options)
        _free_with(self, library.free_cache)


class _Index:
    """From terms to their weights in each column: those of the evidence, or of the adjustments."""

    def __init__(
        self, library: ctypes.PyDLL, cache: _Cache, postings: _Postings, columns: int
    ) -> None:
        self.postings, self.columns = postings, columns
        given = tuple((column, numbered) for column, (_, numbered) in postings.items())
        self.handle = library.new_index(cache.handle, given, columns)
        _free_with(self, library.free_index)

    @staticmethod
    def of(
        library: ctypes.PyDLL,
        cache: _Cache,
        weights: Mapping[int, WordEvidence],
        columns: int,
        previous: "_Index | None",
    ) -> "_Index":
        """Only the weights that `previous` lacks are read, and it is kept if none changed."""
        known = {id(each[0]): each for each in previous.postings.values()} if previous else {}
        postings = {
            column: known.get(id(each))
            or (each, library.number_terms(cache.handle, each.read_weights()))
            for column, each in weights.items()
            if each
        }
        if previous and (previous.columns, previous.postings) == (columns, postings):
            return previous
        return _Index(library, cache, postings, columns)


class _Model:
    def __init__(
        self, library: ctypes.PyDLL, cache: _Cache, spec: Spec, indexes: Sequence[_Index]
    ) -> None:
        self.cache, self.indexes = cache, indexes
        self.handle = library.new_model(cache.handle, spec)
        self.handles = cache.handle, self.handle, *(index.handle for index in indexes)
        _free_with(self, library.free_model)


def _free_with(owner: _Cache | _Index | _Model, free: Callable[[int], None]) -> None:
    # Not at exit, when a daemon thread may still be scoring.
    weakref.finalize(owner, free, owner.handle).atexit = False


_profile_specs: weakref.WeakKeyDictionary[CompiledProfile, tuple[Spec, list[str]]]
_profile_specs = weakref.WeakKeyDictionary()


def _profile_spec(compiled: CompiledProfile) -> tuple[Spec, list[str]]:
    """Its rules and then its features, as `add_rule` reads them, and its unusual terms."""
    if compiled not in _profile_specs:
        action = _KEEP_BEST if compiled.is_hybrid else _ADD
        rules = [
            (action, float(weight), tuple([(_term_spec(c.term), c.present) for c in r.conditions]))
            for r, weight in zip(compiled.rules, compiled.weights, strict=True)
        ]
        rules += [(_COUNT_FEATURE, 1.0, ((_term_spec(term), True),)) for term in compiled.features]
        terms = (
            t for rule in compiled.rules for c in rule.conditions for t in alternatives(c.term)
        )
        others = [term for term in terms if _term_spec(term)[1] >= _SEARCH]
        _profile_specs[compiled] = tuple(rules), others
    return _profile_specs[compiled]


@lru_cache(maxsize=1 << 15)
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
