"""The rules that a profile starts with, from a person's keywords and description.

A keyword is a word or a phrase, which needs no quotes, or a rule with its operators in capitals.
One that starts with `-` is an exclusion: no starting rule fires on a document that has it.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from streamer.errors import BadInput
from streamer.rules.syntax import MAX_CONDITIONS, any_of, check_language, members, parse_rule
from streamer.text.analyser import ENGLISH, Analyser, analyser_of
from streamer.text.terms import bans_term, phrases
from streamer.values.profile import UNLEARNED_BIAS, Condition, Controls, Profile, Rule

MAX_KEYWORDS = 50
MAX_KEYWORD_CHARACTERS = 200
MAX_DESCRIPTION_CHARACTERS = 1000

KEYWORD_WEIGHT = 1 - UNLEARNED_BIAS
"""One keyword gives log-odds of 1, a score of .73."""
KEYWORD_LAPLACE = 0.75
"""Under `hybrid`, a keyword's Laplace value before any answer."""
_DESCRIBING_WORDS = 20
_ABOUT_THE_TEXT = frozenset(
    ENGLISH.stems("document report story ticket text message mention describe involve related")
)
_EXCLUSION = re.compile(r'-(?=[^\W\d]|["“*(])')
_RULE = re.compile(
    r"""\s(?:AND|OR|NOT|(?i:NEAR/\S*))\s | \s(?:IN\ TITLE|TWICE)$ | ^(?:AFFIRMED|NEGATED)\s
    | ^HAS\ (?:AN?\ )?(?:URL|E-?MAIL|PATH|HASH|CODE|STACK) | ^\(.*\)$ | ["”]~ | ^\w[\w*?]*~\S*$
    | ^[\w*]*\?[\w*?]*$""",
    re.VERBOSE,
)
# Lucene's syntax that rules lack. Read as punctuation, it would silently mean something else.
_REFUSED = {
    r"^(?:NOT\s|![^\W\d])": "to exclude a word write -word; a phrase with NOT goes in quotes",
    r'\s-[^\W\d]|\s-["“]|["”]\s+["“]': "give it as several keywords",
    r"(?:^|\s)\+[^\W\d]|&&": "to require both words, write one AND other",
    r"\|\|": "write one OR other",
    r"\^\d": "keywords have no boosts; add a rule with a weight",
    r"^[^\W\d]+:[\w\"“(*]": "write word IN TITLE, or put a phrase with a colon in quotes",
    r"^/.+/$|[\[{].* TO .*[\]}]": "there are no regular expressions or ranges of words",
}


def with_keywords(profile: Profile, keywords: Iterable[str] = (), description: str = "") -> Profile:
    """The profile with these keywords and this description, matching by them at once."""
    cleaned = tuple(dict.fromkeys(filter(None, (" ".join(each.split()) for each in keywords))))
    controls = replace(profile.controls, keywords=cleaned, description=description.strip())
    check_keywords(controls)
    if controls.keywords != profile.controls.keywords:
        _check_syntax(controls, analyser_of(profile))
    started = starting_rules(controls, analyser_of(profile))
    if not started:
        return replace(profile, controls=controls)
    if profile.method == "hybrid":
        started = [replace(rule, weight=KEYWORD_LAPLACE) for rule in started]
    rules = {rule.id: rule for rule in (*started, *profile.rules)}
    return replace(profile, controls=controls, rules=tuple(rules.values()), warming="")


def check_keywords(controls: Controls) -> None:
    """Raises BadInput if the keywords or the description cannot start a profile."""
    if len(controls.keywords) > MAX_KEYWORDS:
        raise BadInput("bad_keyword", f"Give at most {MAX_KEYWORDS} keywords.")
    for keyword in controls.keywords:
        if len(keyword) > MAX_KEYWORD_CHARACTERS:
            detail = f"A keyword has at most {MAX_KEYWORD_CHARACTERS} characters."
            raise BadInput("bad_keyword", detail)
        _conditions(keyword, ENGLISH)
    if len(controls.description) > MAX_DESCRIPTION_CHARACTERS:
        detail = f"A description has at most {MAX_DESCRIPTION_CHARACTERS:,} characters."
        raise BadInput("bad_description", detail)
    if controls.description and not _describing_words(controls.description):
        raise BadInput("bad_description", "The description has no word that names a subject.")


def starting_rules(controls: Controls, analyser: Analyser = ENGLISH) -> list[Rule]:
    """One keyword is enough for a match. It takes two words of a description, or three of many.

    Rules that a person has since pinned, disabled or banned are left out.
    """
    described = _describing_words(controls.description, analyser)
    needed = min(len(described), 2 if len(described) <= 8 else 3)
    weights = {(word,): round(KEYWORD_WEIGHT / needed, 3) for word in described}
    wanted, unwanted = _read(controls, analyser)
    rules = [Rule(conditions, KEYWORD_WEIGHT) for conditions in wanted]
    rules += [Rule(conditions, weight) for conditions, weight in weights.items()]
    if unwanted:
        absent = replace(any_of(unwanted, analyser), present=False)
        rules = [
            replace(rule, conditions=(*rule.conditions[: MAX_CONDITIONS - 1], absent))
            for rule in rules
            if all(each.term != absent.term for each in rule.conditions)
        ]
    decided = {rule.id for rule in controls.pinned + controls.disabled}
    kept: dict[str, Rule] = {}
    for rule in rules:
        banned = any(bans_term(b.term, c.term) for b in controls.banned for c in rule.conditions)
        if not banned and rule.id not in decided:
            kept.setdefault(rule.id, rule)
    return list(kept.values())


def keyword_text(controls: Controls, analyser: Analyser = ENGLISH) -> str:
    """What the keywords ask for, without operators and exclusions, and the description."""
    present = (each for rule in _read(controls, analyser)[0] for each in rule if each.present)
    tested = (each for condition in present for each in members(condition, analyser))
    words = (re.sub(r' NEAR/\d+|~\d?|["*?]', "", c.word) for c in tested if phrases(c.term))
    return ", ".join(filter(None, (*words, controls.description)))


def _read(
    controls: Controls, analyser: Analyser
) -> tuple[list[tuple[Condition, ...]], list[Condition]]:
    """The conditions of each keyword, and the exclusions."""
    read = [(_EXCLUSION.match(each), _conditions(each, analyser)) for each in controls.keywords]
    wanted = [conditions for excludes, conditions in read if not excludes]
    return wanted, [conditions[0] for excludes, conditions in read if excludes]


def _check_syntax(controls: Controls, analyser: Analyser) -> None:
    """For new keywords only: those that are stored may be from before they had any syntax."""
    for keyword in controls.keywords:
        conditions = _parse(keyword, analyser)
        check_language(conditions, analyser)
        unquoted = re.sub(r'["“][^"“”]*["”]', '""', keyword)
        for pattern, why in _REFUSED.items():
            if re.search(pattern, unquoted):
                raise _refused(keyword, why)
        if _EXCLUSION.match(keyword) and (len(conditions) > 1 or not conditions[0].present):
            raise _refused(keyword, "an exclusion is one word, phrase or condition")
    if controls.keywords and not controls.description and not _read(controls, analyser)[0]:
        raise BadInput("bad_keyword", "Give a keyword to match, beside those that exclude.")


def _conditions(keyword: str, analyser: Analyser) -> tuple[Condition, ...]:
    """A stored keyword that is no valid syntax is the phrase of its words."""
    try:
        return _parse(keyword, analyser)
    except BadInput:
        if not (words := analyser.words(keyword)):
            raise
        return parse_rule(f'"{" ".join(words)}"', analyser)


def _parse(keyword: str, analyser: Analyser) -> tuple[Condition, ...]:
    text = keyword[1:] if _EXCLUSION.match(keyword) else keyword
    if not _RULE.search(text):
        text = '"' + text.strip("“”").replace('"', " ") + '"'
    try:
        return parse_rule(text, analyser)
    except BadInput as error:
        raise _refused(keyword, error.detail.partition(": ")[2]) from None


def _refused(keyword: str, why: str) -> BadInput:
    return BadInput("bad_keyword", f"The keyword {keyword!r} cannot be used: {why}.")


def _describing_words(description: str, analyser: Analyser = ENGLISH) -> list[Condition]:
    found = dict.fromkeys(
        Condition(analyser.stem(word), word=word) for word in analyser.words(description)
    )
    content = [c for c in found if c.term not in analyser.function_stems and not c.term.isdecimal()]
    return ([c for c in content if c.term not in _ABOUT_THE_TEXT] or content)[:_DESCRIBING_WORDS]
