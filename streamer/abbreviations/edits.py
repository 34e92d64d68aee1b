"""Changes to a glossary. Learning never replaces a person's entry. The caller sets the version."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace as changed

from streamer.abbreviations.derivation import revise_suggestions
from streamer.abbreviations.glossary import Entry, Glossary, Usage, conditions, is_defined
from streamer.abbreviations.lexicon import FUNCTION_WORDS
from streamer.abbreviations.tokens import can_be_short, key_of
from streamer.errors import BadInput
from streamer.values.edits import EditGlossary

MAX_SHORT_LENGTH = 40
MAX_LONG_LENGTH = 200
MAX_LEARNED = 5_000
MAX_ENTRIES = 50_000
_MAX_NOTES = 10


def edit(glossary: Glossary, command: EditGlossary) -> Glossary:
    """Apply the command to all of its entries, or refuse it whole."""
    if command.long is not None and command.action != "set":
        raise BadInput("bad_entry", f"Only `set` takes an expansion, not `{command.action}`.")
    entries = dict(glossary.entries)
    for short in map(checked_short, command.shorts):
        key = key_of(short) if command.action == "set" else _key_in(glossary, short)
        known = glossary.entries.get(key)
        if command.action == "set":
            if known and not command.overwrite and known.status != "suggested":
                raise BadInput("entry_exists", f"{_summary(known)}.")
            entries[key] = corrected(known or Entry(short, ""), checked_long(command.long or ""))
            if known and known.short.islower():  # IT, typed so, must not become `it`.
                entries[key] = changed(entries[key], short=short)
        elif command.action == "block":
            entries[key] = changed(known or Entry(short, ""), status="blocked", source="person")
        elif known is None:
            raise BadInput("unknown_entry", f"The glossary has no entry for {short}.")
        elif command.action == "remove":
            entries.pop(key, None)
        elif known.long:
            entries[key] = approved(known)
        elif known.status != "suggested" or len(command.shorts) == 1:
            raise BadInput("bad_entry", f"{short} has no expansion to approve. Set one.")
    return with_entries(glossary, entries)


def approve_suggestions(glossary: Glossary, min_confidence: float) -> Glossary:
    """Approve every suggestion that has an expansion and at least this confidence."""
    chosen = {
        key: approved(entry)
        for key, entry in glossary.entries.items()
        if entry.status == "suggested" and entry.long and entry.confidence >= min_confidence
    }
    return with_entries(glossary, {**glossary.entries, **chosen})


def approved(entry: Entry) -> Entry:
    """The entry, active. It keeps its spellings and senses, and needs no abbreviation nearby."""
    usage = changed(entry.usage, neighbours=None, sure_as=())
    return changed(entry, status="active", source="person", usage=usage)


def corrected(entry: Entry, long: str) -> Entry:
    return changed(
        entry, long=long, status="active", source="person", confidence=1.0, usage=Usage()
    )


def overwritten_decisions(before: Glossary, after: Glossary) -> list[str]:
    """A sentence for each decision of a person that the change replaces with another."""
    return [
        f"{_summary(old)}."
        for key, old in before.entries.items()
        if old.source == "person" and (new := after.entries.get(key))
        if (new.long, new.status) != (old.long, old.status)
    ]


def notes(before: Glossary, after: Glossary) -> list[str]:
    """What to tell the person who made a change: what it replaced, and where it will not apply."""
    found = []
    for key, new in after.entries.items():
        old = before.entries.get(key)
        if new.source != "person" or new.status != "active" or new is old:
            continue
        if old and old.status == "active" and old.long != new.long:
            found.append(f"{new.short} stood for “{old.long}” before.")
        found += (f"{new.short}: {condition}" for condition in conditions(new))
    more = len(found) - _MAX_NOTES
    return found[:_MAX_NOTES] + [f"And {more:,} more notes."] * (more > 0)


def _summary(entry: Entry) -> str:
    if entry.status == "blocked":
        return f"{entry.short} is blocked"
    return f"{entry.short} already stands for “{entry.long}”"


def _key_in(glossary: Glossary, short: str) -> str:
    """`No.` also finds an entry that was stored without its full stop."""
    key = key_of(short)
    return (
        key.rstrip(".")
        if key not in glossary.entries and key.rstrip(".") in glossary.entries
        else key
    )


def with_entries(glossary: Glossary, entries: Mapping[str, Entry]) -> Glossary:
    """The glossary after a person's change, which may not take it past its limit."""
    if len(entries) > max(MAX_ENTRIES, len(glossary.entries)):
        raise BadInput("too_large", f"A glossary holds at most {MAX_ENTRIES:,} entries.")
    return changed(glossary, entries=revise_suggestions(entries))


def checked_short(text: str) -> str:
    """A last full stop is dropped, as in `approx.`, unless it matters, as in `e.g.` and `No.`."""
    short = text.strip()
    bare = short.removesuffix(".")
    if bare != short and "." not in bare and bare.lower() not in FUNCTION_WORDS:
        short = bare
    if len(short) > MAX_SHORT_LENGTH or not can_be_short(short):
        raise BadInput(
            "bad_entry",
            f"{text[:MAX_SHORT_LENGTH]!r} cannot be an abbreviation. Give at most "
            f"{MAX_SHORT_LENGTH} characters with no space, such as RWY, A/C, R&D or e.g.",
        )
    return short


def checked_long(text: str) -> str:
    long = " ".join(text.split())
    if not long or len(long) > MAX_LONG_LENGTH:
        raise BadInput("bad_entry", f"An expansion needs 1 to {MAX_LONG_LENGTH} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in long):
        raise BadInput("bad_entry", "An expansion cannot hold control characters.")
    return long


def merge(current: Glossary, learned: Glossary, replace: bool) -> Glossary:
    """Merge newly learned entries. People's entries stay.

    With `replace`, earlier learned entries go. Without it, `learned` comes from a sample of the
    feed, and replaces only the entries that it counted more often.
    """
    people = {
        key: _with_newer_counts(entry, learned.entries.get(key))
        for key, entry in current.entries.items()
        if entry.source == "person"
    }
    entries = dict(learned.entries)
    if not replace:
        entries |= {k: e for k, e in current.entries.items() if not _is_superseded(k, e, learned)}
    by_priority = sorted(
        (key for key in entries if key not in people),
        key=lambda key: (entries[key].status != "active", -entries[key].count, key),
    )
    kept = {key: entries[key] for key in by_priority[:MAX_LEARNED]}
    return Glossary(current.version, revise_suggestions(kept | people), learned.notice)


def new_and_defined_entries(current: Glossary, learned: Glossary) -> Glossary:
    """What the feed may add with no reference: it must not replace an earlier, better guess."""
    new = {k: e for k, e in learned.entries.items() if k not in current.entries or is_defined(e)}
    return Glossary(entries=new, notice=current.notice)


def _with_newer_counts(entry: Entry, learned: Entry | None) -> Entry:
    if learned is None or learned.count < entry.count:
        return entry
    return changed(entry, count=learned.count, contexts=learned.contexts)


def _is_superseded(key: str, entry: Entry, learned: Glossary) -> bool:
    newer = learned.entries.get(key)
    if newer and newer.status == "active" and is_defined(newer) and not is_defined(entry):
        return True
    if learned.notice and entry.status == "active":
        return False  # A sample that does not match the reference is no evidence against it.
    if is_defined(entry) and not (newer and is_defined(newer)):
        return False  # A sample without the definition is no evidence against it.
    seen = newer.count if newer else learned.rejected_counts.get(key, 0)
    # Changing an active entry re-expands every example, so it needs 25% more occurrences.
    return seen > 1.25 * entry.count if entry.status == "active" else seen >= max(entry.count, 1)


def same_expansions(a: Glossary, b: Glossary) -> bool:
    """Whether every text expands alike under both."""
    return _active(a) == _active(b)


def _active(glossary: Glossary) -> dict[str, tuple[str, Usage]]:
    return {k: (e.long, e.usage) for k, e in glossary.entries.items() if e.status == "active"}
