"""Checks what each score says against the stored versions that it names."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from streamer.abbreviations.glossary import Glossary
from streamer.protocol.models import Snapshot
from streamer.protocol.table import Table
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.profile import Profile
from streamer.values.records import Record

Score = dict[str, Any]

_SAMPLE = 100
"""A profile that does not match names no version, so all are tried, on this many scores."""


class Versions:
    """Every version of every profile and of the glossary, from the uncompacted models topic."""

    def __init__(self, settings: Settings, records: Iterable[Record]) -> None:
        self._settings = settings.scoring
        self._profiles: dict[tuple[str, int], Profile] = {}
        self._glossaries = {0: Glossary()}
        table, snapshot = Table(settings.models_topic), Snapshot()
        for row in filter(None, map(table.read, records)):
            snapshot = snapshot.after(table.topic, [row])
            self._glossaries[snapshot.glossary.version] = snapshot.glossary
            self._profiles |= {(p.name, p.version): p for p in snapshot.published.values()}

    @property
    def taught(self) -> int:
        return sum(bool(profile.taught_negatives) for profile in self._profiles.values())

    @property
    def learned_abbreviations(self) -> int:
        entries = (e for glossary in self._glossaries.values() for e in glossary.entries.values())
        return len({e.short for e in entries if e.status == "active" and e.source != "person"})

    def count_wrong(self, scores: list[Score], texts: dict[str, str]) -> int:
        """How many scores differ from what their versions give for their document."""
        by_glossary = defaultdict(list)
        for score in scores:
            by_glossary[score["glossary_version"]].append(score)
        return sum(
            len(self._wrong(self._glossaries[version], some, texts))
            if version in self._glossaries
            else len(some)
            for version, some in by_glossary.items()
        )

    def _wrong(self, glossary: Glossary, scores: list[Score], texts: dict[str, str]) -> set[int]:
        def again(profiles: list[Profile], rows: Iterable[int]) -> Iterable[tuple[int, Score]]:
            rows = list(rows)
            documents = [Document(id := scores[n]["id"], texts[id]) for n in rows]
            scorer = Scorer(profiles, glossary, self._settings)
            return zip(rows, scorer.score(documents), strict=True)

        wrong, naming = set(), defaultdict(list)
        for n, expected in again([], range(len(scores))):
            score = scores[n]
            matched = [match["profile"] for match in score["matches"]]
            if score["labels"] != matched or _expansion(score) != _expansion(expected):
                wrong.add(n)
            for match in score["matches"]:
                naming[match["profile"], match["version"]].append(n)
        wrong.update(n for key in naming.keys() - self._profiles.keys() for n in naming[key])

        sample = range(0, len(scores), max(1, len(scores) // _SAMPLE))
        unexplained = {(n, name) for n in sample for name, _ in self._profiles}
        # The versions that these scores name explain nearly all, so few others need to be tried.
        for name, version in sorted(self._profiles, key=lambda key: not naming[key]):
            named = set(naming[name, version])
            rows = named.union(n for n in sample if (n, name) in unexplained)
            for n, expected in again([self._profiles[name, version]], rows) if rows else ():
                if self._agrees(scores[n], expected, name):
                    unexplained.discard((n, name))
                elif n in named:
                    wrong.add(n)
        return wrong | {n for n, _ in unexplained}

    def _agrees(self, score: Score, expected: Score, name: str) -> bool:
        """Where a person's answer overrules the rules, the score says what they gave."""
        if not (answer := score.get("answered", {}).get(name)):
            return _verdict(score, name) == _verdict(expected, name)
        claimed = answer["rules_score"]
        is_listed = name in expected["scores"] or (claimed or 0) >= self._settings.floor
        return (name in score["labels"]) == answer["match"] != (name in expected["labels"]) and (
            not is_listed or claimed == expected["scores"].get(name)
        )


def _expansion(score: Score) -> object:
    return score["expanded_text"], score["expansions"]


def _verdict(score: Score, name: str) -> object:
    return score["scores"].get(name), [m for m in score["matches"] if m["profile"] == name]
