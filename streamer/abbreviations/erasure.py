"""A glossary without what it learned from erased documents."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from streamer.abbreviations.glossary import Entry, Glossary
from streamer.text.words import words


def erased_glossary(
    glossary: Glossary, texts: Collection[str], is_named: Callable[[str], bool]
) -> Glossary:
    """An entry goes if it `is_named`, or was learned from no more than these texts hold."""
    written = "\n".join(" ".join(words(text)) for text in texts)
    counts = Counter(written.split())

    def is_quoted(context: str) -> bool:
        # A context may begin and end within a word.
        found = words(context)
        return is_named(context) or " ".join(found[1:-1] if len(found) > 4 else found) in written

    def stays(entry: Entry) -> bool:
        is_theirs = entry.source == "learned" and 0 < entry.count <= counts[entry.short.lower()]
        return not (is_theirs or is_named(entry.short) or is_named(entry.long))

    def unnamed(weights: Mapping[str, float]) -> dict[str, float]:
        return {word: weight for word, weight in weights.items() if not is_named(word)}

    def cleared(entry: Entry) -> Entry:
        usage = entry.usage
        senses = tuple(
            replace(sense, before=unnamed(sense.before), after=unnamed(sense.after))
            for sense in usage.senses
            if not is_named(sense.long)
        )
        neighbours = usage.neighbours and tuple(n for n in usage.neighbours if not is_named(n))
        return replace(
            entry,
            contexts=tuple(context for context in entry.contexts if not is_quoted(context)),
            runners_up=tuple(each for each in entry.runners_up if not is_named(each[0])),
            usage=replace(usage, senses=senses, neighbours=neighbours),
        )

    entries = {key: cleared(entry) for key, entry in glossary.entries.items() if stays(entry)}
    return replace(glossary, entries=entries)
