"""Rules as text. Whatever is printed parses back to the same rule.

rule      = condition {AND condition} | choice
condition = [NOT] (term | "(" choice ")")
choice    = term {OR term}
term      = words [IN TITLE | TWICE | NEAR/n words]
          | (AFFIRMED | NEGATED) (words | "(" words {OR words} ")")
          | HAS thing | NUMBER OF n DIGITS | name sign value
words     = word | pattern* | pattern~ | "a phrase" | `stems`
sign      = "=" | "!=" | "<" | "<=" | ">" | ">="
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from streamer.errors import BadInput
from streamer.text.analyser import ENGLISH, Analyser
from streamer.text.fields import COMPARISONS, as_number, field_test
from streamer.text.patterns import typed_parts
from streamer.text.technical import NAMES
from streamer.text.terms import (
    MAX_DIGITS,
    Kind,
    alternatives,
    is_pattern,
    make_term,
    phrases,
    split_term,
)
from streamer.text.words import fold_value, join_words
from streamer.values.profile import Condition, Rule

MAX_CONDITIONS = 16
MAX_ALTERNATIVES = 200
MAX_PHRASE_WORDS = 200
MAX_DISTANCE = 100

_TOKEN = re.compile(r'"(?:[^"]|"")*+"|“[^”]*”|`[^`]*`|[<>!=]=|[^\s"“`()<>=!]+|\S')
_BARE_NAME = re.compile(r'[^\s"“`()<>=!]+')
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_NOT_IN_STEMS = re.compile(r"[:\x00-\x1f\ud800-\udfff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_QUOTES = ('"', "“")
_SIGNS = ("=", "==", "!=", *COMPARISONS)
_KEYWORDS = frozenset({"AND", "OR", "NOT", "IN", "TWICE"})
_FORMATS = {
    "title": "{} IN TITLE",
    "twice": "{} TWICE",
    "affirmed": "AFFIRMED {}",
    "negated": "NEGATED {}",
}
_SCOPES: dict[str, Kind] = {"AFFIRMED": "affirmed", "NEGATED": "negated"}
_NEAR = re.compile(r"NEAR/(.*)", re.IGNORECASE)
_SIZES = {str(size): str(size) for size in range(1, MAX_DIGITS)}
_SIZES[f"{MAX_DIGITS}+"] = str(MAX_DIGITS)
_NEEDS_BRACKETS = "put the alternatives in brackets, as in (smoke OR fumes) AND cabin"
_NEAR_JOINS = "NEAR joins two words or phrases, as in valve NEAR/3 stuck"


def format_rule(rule: Rule, analyser: Analyser = ENGLISH) -> str:
    return " AND ".join(format_condition(condition, analyser) for condition in rule.conditions)


def format_condition(condition: Condition, analyser: Analyser = ENGLISH) -> str:
    kind, parts = split_term(condition.term)
    negation = "" if condition.present else "NOT "
    if kind == "digits":
        size = f"{MAX_DIGITS}+" if parts[0] == str(MAX_DIGITS) else parts[0]
        return f"{negation}NUMBER OF {size} DIGIT{'' if size == '1' else 'S'}"
    if kind == "has":
        return f"{negation}HAS {NAMES[parts[0]]}"
    if kind not in ("any", "field", "near"):
        words = _format_words(condition.word, parts, analyser)
        return negation + _FORMATS.get(kind, "{}").format(words)
    with suppress(BadInput):
        if parse_rule(condition.word, analyser) == (Condition(condition.term),):
            return negation + condition.word
    if kind == "field":
        return negation + _format_field(*parts[0].split("\t"))
    if kind == "near":
        return f"{negation}`{parts[1]}` NEAR/{parts[0]} `{parts[2]}`"
    return negation + any_of([Condition(part) for part in parts], analyser).word


def parse_rule(text: str, analyser: Analyser = ENGLISH) -> tuple[Condition, ...]:
    """The conditions of a rule's text. Keywords may be in any case."""
    parser = _Parser(text, analyser)
    conditions: dict[str, Condition] = {}
    while True:
        start = parser.next
        condition = parser.condition()
        if parser.next.text.upper() == "OR":
            if conditions or not condition.present:
                raise parser.next.error(_NEEDS_BRACKETS)
            condition = parser.choice(condition)
            if parser.next.text.upper() == "AND":
                raise parser.next.error(_NEEDS_BRACKETS)
        if condition.term in conditions:
            raise start.error("the rule already tests this term")
        if len(conditions) == MAX_CONDITIONS:
            raise start.error(f"a rule has at most {MAX_CONDITIONS} conditions")
        conditions[condition.term] = condition
        if not parser.next.text:
            return tuple(conditions.values())
        if parser.next.text == ")":
            raise parser.next.error("this bracket was never opened")
        parser.expect("AND", _why_unexpected(parser.next.text, "AND"))


def check_language(conditions: Iterable[Condition], analyser: Analyser) -> None:
    """Raises BadInput for a new condition on negation in a language that has no cues for it."""
    kinds = {split_term(term)[0] for each in conditions for term in alternatives(each.term)}
    if kinds & {*_SCOPES.values()} and not analyser.cues:
        detail = f"AFFIRMED and NEGATED work in English and German, not in {analyser.language}."
        raise BadInput("bad_rule", detail)


def any_of(conditions: list[Condition], analyser: Analyser = ENGLISH) -> Condition:
    """The condition that holds when any of these present ones does. Repeats are left out."""
    distinct: dict[str, Condition] = {}
    for condition in conditions:
        for each in members(condition, analyser):
            distinct.setdefault(each.term, each)
    if len(distinct) == 1:
        return conditions[0]
    shown = " OR ".join(format_condition(each, analyser) for each in distinct.values())
    return Condition(make_term("any", list(distinct)), word=f"({shown})")


def members(condition: Condition, analyser: Analyser = ENGLISH) -> list[Condition]:
    """The alternatives of a condition, in order and with their real words, or else itself."""
    if not condition.term.startswith("any:"):
        return [replace(condition, present=True)]
    parser = _Parser(format_condition(replace(condition, present=True), analyser), analyser)
    found = []
    while parser.accept("(") or parser.accept("OR"):
        found.append(parser.term())
    return found


def with_current_stems(condition: Condition, analyser: Analyser) -> Condition:
    """A stored condition, with its real words stemmed as the installed stemmer does it."""
    (kind, stems), word = split_term(condition.term), condition.word
    if kind in ("any", "near") and word:
        return replace(condition, term=parse_rule(word, analyser)[0].term)
    real = _parts(word, analyser) if len(phrases(condition.term)) == 1 else []
    current = list(map(analyser.stem, real))
    # Out of its sentence, Thai may split at another place.
    is_changed = len(real) == len(stems) and "".join(current) != "".join(stems)
    if is_changed and word in (join_words(real), " ".join(real)):
        return replace(condition, term=make_term(kind, current))
    return condition


def _format_words(word: str, stems: tuple[str, ...], analyser: Analyser) -> str:
    real = _parts(word, analyser)
    is_bare = len(real) == 1 and real[0].upper() not in _KEYWORDS
    for written in (join_words(real), " ".join(real)):
        if tuple(map(analyser.stem, _parts(written, analyser, not is_bare))) == stems:
            return written if is_bare else f'"{written}"'
    # The real word is not known, and a stem may change if it is stemmed again.
    return f"`{' '.join(stems)}`"


def _parts(word: str, analyser: Analyser, is_quoted: bool = False) -> list[str]:
    """The words and patterns of a condition's `word`."""
    try:
        return [part for part, _, _ in typed_parts(word, analyser.version, is_quoted)]
    except ValueError:
        return []


def _why_unexpected(found: str, expected: str) -> str:
    if found.upper().partition("/")[0] == "NEAR" or found.startswith("~"):
        return _NEAR_JOINS
    return f"expected {expected} (a phrase goes in double quotes)"


def _format_field(name: str, sign: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    def is_bare(text: str) -> bool:
        return bool(_BARE_NAME.fullmatch(text)) and text.upper() not in _KEYWORDS

    is_number = is_bare(value) and as_number(value) is not None
    return (
        f"{name if is_bare(name) else quoted(name)} {sign} {value if is_number else quoted(value)}"
    )


class _Token(NamedTuple):
    text: str
    """Empty at the end of the rule."""
    column: int

    def error(self, why: str) -> BadInput:
        return BadInput("bad_rule", f"column {self.column}: {why}")

    def unquoted(self) -> str:
        return self.text[1:-1].replace('""', '"') if self.text.startswith(_QUOTES) else self.text


class _Parser:
    def __init__(self, text: str, analyser: Analyser) -> None:
        self._analyser = analyser
        self._tokens = (_Token(found[0], found.start() + 1) for found in _TOKEN.finditer(text))
        self._end = _Token("", len(text) + 1)
        self.next = next(self._tokens, self._end)

    def take(self) -> _Token:
        token, self.next = self.next, next(self._tokens, self._end)
        if token.text in (*_QUOTES, "`"):
            raise token.error("this quote is never closed")
        return token

    def accept(self, keyword: str) -> bool:
        return self.next.text.upper() == keyword and bool(self.take())

    def expect(self, keyword: str, why: str) -> None:
        if not self.accept(keyword):
            raise self.next.error(why)

    def condition(self) -> Condition:
        negated = self.accept("NOT")
        if self.accept("("):
            found = self.choice(self._alternative())
            if self.next.text.upper() == "AND":
                raise self.next.error("brackets hold alternatives, joined by OR; AND goes outside")
            self.expect(")", _why_unexpected(self.next.text, "OR or )"))
            if self.next.text.upper() in ("IN", "TWICE"):
                raise self.next.error("write IN TITLE or TWICE after each word in the brackets")
        else:
            found = self.term()
        return replace(found, present=found.present != negated)

    def choice(self, first: Condition) -> Condition:
        found = [first]
        while self.accept("OR"):
            if len(found) == MAX_ALTERNATIVES:
                raise self.next.error(f"a condition has at most {MAX_ALTERNATIVES} alternatives")
            found.append(self._alternative())
        return any_of(found, self._analyser)

    def _alternative(self) -> Condition:
        start = self.next
        if start.text.upper() in ("NOT", "(") or not (found := self.term()).present:
            raise start.error("an alternative cannot hold NOT, != or brackets; add a rule for it")
        return found

    def term(self) -> Condition:
        token = self.take()
        if self.next.text in _SIGNS:
            return self._field(token)
        if token.text.upper() == "NUMBER" and self.accept("OF"):
            return self._digits()

        # By themselves, as in `has AND negated`, these are plain words.
        follows = self.next.text.upper()
        if follows not in (*_KEYWORDS, "", ")") and not _NEAR.fullmatch(follows):
            if token.text.upper() == "HAS":
                return self._has()
            if token.text.upper() in _SCOPES:
                return self._scoped(_SCOPES[token.text.upper()])

        real, stems = self._words(token)
        if _NEAR.fullmatch(follows):
            return self._near(real, stems)
        suffix = self.next
        kind: Kind = "word"
        if self.accept("TWICE"):
            kind = "twice"
        elif self.accept("IN"):
            self.expect("TITLE", "expected TITLE")
            kind = "title"
        if len(stems) > 1:
            if kind != "word":
                raise suffix.error("IN TITLE and TWICE apply to one word, not to a phrase")
            kind = "phrase"
        return Condition(make_term(kind, stems), word=join_words(real))

    def _digits(self) -> Condition:
        count = self.take()
        if count.text not in _SIZES:
            raise count.error(f"expected a count of 1 to {MAX_DIGITS - 1}, or {MAX_DIGITS}+")
        if not self.accept("DIGIT"):
            self.expect("DIGITS", "expected DIGITS")
        return Condition(make_term("digits", [_SIZES[count.text]]), word=_SIZES[count.text])

    def _has(self) -> Condition:
        if self.next.text.upper() in ("A", "AN"):
            self.take()
        token = self.take()
        for kind, name in NAMES.items():
            first, _, second = name.partition(" ")
            if token.text.upper().replace("-", "") in (first, first + second):
                if second:
                    self.accept(second)
                return Condition(make_term("has", [kind]), word=kind)
        raise token.error(f"after HAS, expected one of {', '.join(NAMES.values())}")

    def _scoped(self, kind: Kind) -> Condition:
        is_group, found = self.accept("("), list[Condition]()
        while not found or (is_group and len(found) < MAX_ALTERNATIVES and self.accept("OR")):
            real, stems = self._words(self.take())
            found.append(Condition(make_term(kind, stems), word=join_words(real)))
        if is_group:
            self.expect(")", _why_unexpected(self.next.text, "OR or )"))
        if self.next.text.upper() in ("IN", "TWICE") or _NEAR.fullmatch(self.next.text):
            raise self.next.error(f"{kind.upper()} does not combine with IN TITLE, TWICE or NEAR")
        return any_of(found, self._analyser)

    def _near(self, real: list[str], stems: list[str]) -> Condition:
        operator = self.take()
        distance = operator.text.partition("/")[2]
        if distance not in map(str, range(MAX_DISTANCE + 1)):
            raise operator.error(f"expected the most words between the two, 0 to {MAX_DISTANCE}")
        if self.next.text == "(":
            raise self.next.error(_NEAR_JOINS)
        sides = (real, stems), self._words(self.take())
        one, other = (_format_words(join_words(r), tuple(s), self._analyser) for r, s in sides)
        term = make_term("near", [distance, *(" ".join(each) for _, each in sides)])
        return Condition(term, word=f"{one} NEAR/{distance} {other}")

    def _field(self, name: _Token) -> Condition:
        sign, value = self.take().text, self.take()
        for token, what in ((name, "a field's name"), (value, "a value")):
            bare = _BARE_NAME.fullmatch(token.text) and token.text.upper() not in _KEYWORDS
            if not (bare or token.text.startswith(_QUOTES)) or _SURROGATE.search(token.text):
                raise token.error(f"expected {what}")
        if not fold_value(name.unquoted()):
            raise name.error("expected a field's name")
        if sign in COMPARISONS and as_number(value.unquoted()) is None:
            raise value.error(f"{sign} compares numbers, such as 250 or 0.5")
        parts = name.unquoted(), sign if sign in COMPARISONS else "=", value.unquoted()
        term = make_term("field", [field_test(*parts)])
        return Condition(term, sign != "!=", _format_field(*parts))

    def _words(self, token: _Token) -> tuple[list[str], list[str]]:
        """The words of a token, and their stems."""
        text = token.text
        if text.upper() in _KEYWORDS:
            raise token.error(f'expected a word; to test for this one, write "{text.lower()}"')
        if text.startswith("`"):
            real = stems = text[1:-1].split()
            if _NOT_IN_STEMS.search(text):
                raise token.error("a stem holds no colon and no unprintable character")
            if any(is_pattern(each) and _parts(each, self._analyser) != [each] for each in stems):
                raise token.error("a stem holds no *, ? or ~")
        else:
            real = self._typed(token)
            stems = list(map(self._analyser.stem, real))
        if not any(each.strip("*?") for each in real):
            raise token.error("expected a word")
        if len(real) > MAX_PHRASE_WORDS:
            raise token.error(f"a phrase has at most {MAX_PHRASE_WORDS} words")
        return real, stems

    def _typed(self, token: _Token) -> list[str]:
        """A bare word may hold a symbol only as part of a name, such as C++, or of a pattern."""
        is_quoted = token.text.startswith(_QUOTES)
        try:
            parts = typed_parts(token.unquoted(), self._analyser.version, is_quoted)
        except ValueError as error:
            raise token.error(str(error)) from None
        starts = [*(start for _, start, _ in parts), len(token.text)]
        for end, start in zip([0, *(end for _, _, end in parts)], starts, strict=True):
            if not is_quoted and (sign := _PUNCTUATION.search(token.text, end, start)):
                why = f"{sign[0]} has no meaning here; words with punctuation go in double quotes"
                raise _Token(token.text, token.column + sign.start()).error(why)
        return [part for part, _, _ in parts]
