"""Long forms derived from those of related abbreviations: RPT gives RPTED, FLT gives PREFLT."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from streamer.abbreviations.glossary import Entry, Usage
from streamer.abbreviations.lexicon import english
from streamer.abbreviations.tokens import is_acronym_plural, key_of

BestLongForms = Mapping[str, tuple[str, float]]
"""The best long form of each short one, and its probability."""

_CONFIRMED = 0.95
"""The confidence in a derived word that learning had proposed too."""
_DERIVED = 0.8
_PREFIXES = {"x": "cross"} | {p: p for p in ("un", "re", "pre", "mis", "non", "co", "de", "dis")}


def derived(
    short: str, resolved: BestLongForms, vocabulary: Container[str] = ()
) -> dict[str, float]:
    """The words made by expanding a resolved part of this short form."""
    found: dict[str, float] = {}
    for start in range(len(short)):
        for end in range(start + 1, len(short) + 1):
            part = short[start:end]
            if part == short or part not in resolved:
                continue
            base, probability = resolved[part]
            for word in _words_from_parts(vocabulary, short[:start], part, base, short[end:]):
                found[word] = max(found.get(word, 0), probability)
    return found


def _words_from_parts(
    vocabulary: Container[str], before: str, part: str, base: str, after: str
) -> Iterator[str]:
    lexicon = english()

    def is_known(word: str) -> bool:
        return lexicon.is_listed(word) or word in vocabulary

    def is_piece(piece: str) -> bool:
        return len(piece) > 3 and lexicon.is_word(piece)

    if len(part) == 1 and (before or not is_piece(after)):
        return
    head = _PREFIXES.get(before, before)
    forms = [head + form for form in inflected(base, after, lexicon.lemmas.get(base, base))]
    known = [form for form in forms if is_known(form)]
    yield from known
    # A regular compound of dictionary words is accepted even if no dictionary lists it.
    regular = not before or before in _PREFIXES or is_piece(before)
    if not known and regular and (after in ("", "s") or is_piece(after)):
        yield forms[0]


def inflected(base: str, suffix: str, lemma: str) -> list[str]:
    """Spellings of a word with a suffix, the likeliest first."""
    if not suffix:
        return [base]
    forms = []
    for word in (base, lemma):
        if word.endswith("y") and word[-2] not in "aeiou" and suffix != "ing":
            forms.append(word[:-1] + ("ies" if suffix == "s" else "i" + suffix))
        elif suffix == "s":
            forms.append(word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s"))
        else:
            forms.append(word + suffix)
        if suffix[0] in "aeiou":
            forms += [word.removesuffix("e") + suffix, word + word[-1] + suffix]
        elif suffix in ("d", "r"):
            forms.append(word + "e" + suffix)
    return forms


def _is_known_plural(entry: Entry, entries: Mapping[str, Entry]) -> bool:
    """Whether this is a guess for a plural such as VMs, whose singular has a surer entry."""
    if entry.source == "person" or not is_acronym_plural(entry.short):
        return False
    singular = entries.get(key_of(entry.short[:-1]))
    if singular is None or singular.status != "active":
        return False
    return singular.source == "person" or entry.status == "suggested"


def revise_suggestions(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Carry people's answers over to the suggestions that are related to them."""
    entries = {key: entry for key, entry in entries.items() if not _is_known_plural(entry, entries)}
    waiting = {key: entry for key, entry in entries.items() if entry.status == "suggested"}
    answers = {
        key: (entry.long.lower(), 1.0)
        for key, entry in entries.items()
        if waiting and entry.source == "person" and entry.status == "active"
        if len(key) > 2 and key.isalpha() and entry.long.isalpha()
    }
    # CLRED as cleared also says that CLR is clear.
    stems = {
        key.removesuffix(suffix): (english().lemmas.get(long, long), 1.0)
        for key, (long, _) in answers.items()
        for suffix in ("s", "ed", "ing")
        if key.endswith(suffix) and long.endswith(suffix) and len(key) > len(suffix) + 2
    }
    known, revised = stems | answers, dict(entries)
    for key, entry in waiting.items() if answers else ():
        longs = [stems[key][0]] if key in stems else list(derived(key, known))
        proposed = [entry.long, *(long for long, _ in entry.runners_up)]
        confirmed = [long for long in proposed if long in longs]
        confidence = _CONFIRMED if confirmed else _DERIVED
        if not longs or entry.confidence >= confidence:
            continue
        long = (confirmed or longs)[0]
        guesses = ((entry.long, entry.confidence), *entry.runners_up)
        others = [(w, round(min(p, 1 - confidence), 3)) for w, p in guesses if w not in (long, "")]
        usage = entry.usage if long == entry.long else Usage(entry.usage.spellings)
        revised[key] = replace(
            entry, long=long, confidence=confidence, runners_up=tuple(others[:3]), usage=usage
        )
    return revised
