"""Simulated approval of suggestions, and how well confidence predicts a right entry."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from streamer.abbreviations.edits import edit
from streamer.abbreviations.glossary import Glossary, ranked
from streamer.abbreviations.tokens import key_of
from streamer.values.edits import EditGlossary
from tools.training.training_sets import Aviation

BINS = list(pairwise((0.2, 0.4, 0.6, 0.8, 1.0)))


def live_from(glossary: Glossary, confidence: float) -> Glossary:
    """As if it had been learned with `abbreviations.approval = "never"`."""
    return Glossary(
        entries={
            key: replace(entry, status="active")
            if entry.status == "suggested" and entry.long and entry.confidence >= confidence
            else entry
            for key, entry in glossary.entries.items()
        }
    )


def answered(glossary: Glossary, aviation: Aviation, stops: Collection[int]) -> Iterator[Glossary]:
    """The glossary after each number of answers to the queue, which is ordered by frequency.

    A word on neither list costs an answer too. It is blocked, so it helps no other suggestion.
    """
    for answers in range(max(stops) + 1):
        if answers in stops:
            yield glossary
        entry = next(entry for entry in ranked(glossary) if entry.status == "suggested")
        accepted = aviation.gold.get(key_of(entry.short), ())
        action = "approve" if entry.long in accepted else "set" if accepted else "block"
        long = accepted[0] if action == "set" else None
        glossary = edit(glossary, EditGlossary(action=action, shorts=[entry.short], long=long))


def reliability(glossary: Glossary, answers: Mapping[str, Sequence[str]]) -> Sequence[str]:
    """For each bin of confidence: the share of the judged entries that is right, and how many."""
    judged = [
        (entry.confidence, entry.long in answers[key])
        for key, entry in glossary.entries.items()
        # A word to leave alone may be an acronym, whose long form the lists do not give.
        if key in answers and (answers[key] or " " not in entry.long)
    ]
    bins = (
        [right for c, right in judged if low <= c < high or c == high == 1] for low, high in BINS
    )
    return [
        f"{sum(rights) / len(rights):.0%} of {len(rights)}" if rights else "" for rights in bins
    ]
