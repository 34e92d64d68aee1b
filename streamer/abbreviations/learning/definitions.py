"""Definitions that texts give themselves: "mean time to repair (MTTR)", or the other way round.

The matching is Schwartz and Hearst's (2003): from the right, each character of the short form is
found in the words before it, and the first must start a word.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from streamer.abbreviations.glossary import Entry, Usage
from streamer.abbreviations.lexicon import FUNCTION_WORDS, english
from streamer.abbreviations.tokens import key_of

_PARENTHESES = re.compile(r"(?<=\s)\(([^()]{2,150})\)")
_SHORT = re.compile(r"[^\W_][\w&/-]{0,8}[^\W_]")
_CLAUSE_END = re.compile(r"""[.!?](?:\s|$)|[;:()\[\]<>"“”|=]|\n\s*\n""")
_LOOK_BACK = 150
_CONFIDENCE = 0.95
_MAX_DEFINED = 5_000


def defined_entries(texts: Iterable[str]) -> dict[str, Entry]:
    """An entry for each defined short form. Definitions that disagree lower its confidence."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for text in texts:
        for short, long in definitions(text):
            if key_of(short) in found or len(found) < _MAX_DEFINED:
                found[key_of(short)].append((short, long))
    return {key: _entry(pairs) for key, pairs in found.items()}


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each short form with its long form. A plural, as in "(VMs)", gives the singular."""
    for match in _PARENTHESES.finditer(text):
        clause = _CLAUSE_END.split(text[max(match.start() - _LOOK_BACK, 0) : match.start()])[-1]
        before, inside = clause.split(), re.split("[,;] ", match[1])[0].strip("\"'“” ").split()
        if len(inside) == 1 and _is_short(inside[0]) and (long := _long_form(inside[0], before)):
            short = inside[0]
        elif before and _is_short(before[-1]) and (long := _long_form(before[-1], inside)):
            short = before[-1]
            if " ".join(inside).lower().removeprefix("the ") != long.lower():
                continue
        else:
            continue
        if short[-1] == "s" and short[-2].isupper() and long[-1] == "s":
            head, space, last = long.rpartition(" ")
            lemma = english().lemmas.get(last.lower(), last.lower()[:-1])
            short, long = short[:-1], head + space + last[0] + lemma[1:]
        yield short, long.lower() if long.isupper() else long


def _is_short(word: str) -> bool:
    return bool(_SHORT.fullmatch(word)) and sum(map(str.isupper, word)) > 1


def _long_form(short: str, words: list[str]) -> str:
    """The shortest run of the last words that spells the short form, or an empty string."""
    letters = [c for c in short.removesuffix("s").lower() if c.isalnum()]
    candidate = " ".join(words[-min(len(letters) + 5, 2 * len(letters)) :])
    folded = candidate.lower()
    at = len(folded)
    for letter in reversed(letters[1:]):
        at = max(folded.rfind(letter, 0, at), 0)
    starts = [m.start() for m in re.finditer(rf"(?<![\w'’]){re.escape(letters[0])}", folded[:at])]
    if not starts or len(folded) != len(candidate):
        return ""
    long = re.sub("(?i)['’]s$", "", candidate[starts[-1] :])
    return long if _is_plausible(short, "".join(letters), long) else ""


def _is_plausible(short: str, letters: str, long: str) -> bool:
    """Rejects remarks in brackets that happen to fit the letters, as is common in capitals."""
    parts = re.findall(r"[^\W_]+(?:['’]s)?", long.lower())
    if len(long) < len(short) + 3 or letters in parts or not long[-1].isalnum():
        return False
    if not long.isprintable() or parts[0] in FUNCTION_WORDS or parts[-1] in FUNCTION_WORDS:
        return False
    content = "".join(part[0] for part in parts if part not in FUNCTION_WORDS)
    if letters in (content, "".join(part[0] for part in parts)):
        return True
    unused = sum(initial not in letters for initial in content)
    return not (long.isupper() or english().is_word(letters) or unused > (len(content) > 3))


def _entry(pairs: list[tuple[str, str]]) -> Entry:
    meanings: dict[str, list[str]] = defaultdict(list)
    for _, long in pairs:
        meanings[re.sub(r"s\b|\W", "", long.lower())].append(long)
    best, *others = (
        (Counter(longs).most_common(1)[0][0], round(_CONFIDENCE * len(longs) / len(pairs), 3))
        for longs in sorted(meanings.values(), key=len, reverse=True)
    )
    short = Counter(short for short, _ in pairs).most_common(1)[0][0]
    # In lower case, a brief acronym is too often something else.
    any_case = len(short) > 3 and not english().is_listed(short.lower())
    usage = Usage(spellings=() if any_case else tuple(sorted({short for short, _ in pairs})))
    return Entry(short, best[0], confidence=best[1], runners_up=tuple(others[:3]), usage=usage)
