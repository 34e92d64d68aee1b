"""A seeded feed of documents, labels and malformed records, and what it should teach.

It is written from the public message formats alone, so it shares no mistake with the daemon.
"""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, Literal, NamedTuple

PROFILES = tuple(f"topic-{n}" for n in range(8))
RETRACTED_AUTHOR = "bot"
"""Its labels are retracted. They all lie in the first `RETRACTED_SHARE` of the feed."""
RETRACTED_SHARE = 0.3

_FIRST_TIME = datetime(2026, 1, 1, tzinfo=UTC)
_MALFORMED_EVERY = 500
_ACRONYMS = 12
"""Each is defined in its own stretch of the feed, so the glossary keeps changing."""
_DEFINITION_EVERY = 50
_LABEL_DISTANCE = 0.1
"""How far a label may lie from its document, as a share of the feed."""

Example = tuple[str, dict[str, bool]]
"""A labelled text, and its answer for each profile that has one."""


class Entry(NamedTuple):
    topic: Literal["documents", "labels"]
    value: bytes
    partition: int
    """Picks the partition. It ignores the id, so one document's labels are read in any order."""
    counted: bool = False
    """Whether the learner is asked to count this label, which shows one that is taken twice."""


@dataclass
class Workload:
    first_labels: list[Entry] = field(default_factory=list)
    """Labels that create every profile before the feed begins."""
    feed: list[Entry] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    documents: list[str] = field(default_factory=list)
    labels: list[dict[str, Any]] = field(default_factory=list)
    malformed: dict[str, set[str]] = field(
        default_factory=lambda: {"documents": set(), "labels": set()}
    )

    @property
    def counted(self) -> int:
        return sum(entry.counted for entry in self.feed)

    @property
    def orphans(self) -> list[str]:
        """The ids of labels whose document never comes. They must still be waiting at the end."""
        return sorted(label["id"] for label in self.labels if label["id"] not in self.texts)

    def answers(self) -> set[tuple[str, str, bool]]:
        """Each id, profile and answer that some label gives, though a later one may overrule it."""
        given = set()
        for label in self.labels:
            if "profile" in label:
                given.add((label["id"], label["profile"], label["match"]))
            elif label["labels"] is not None:
                given.update((label["id"], name, name in label["labels"]) for name in PROFILES)
        return given

    def examples(self) -> dict[str, Example]:
        """What stands after all the labels and the retraction: the latest answer wins."""
        answers: dict[str, dict[str, bool]] = {}
        for label in sorted(self.labels, key=lambda label: label["at"]):
            if label["by"] == RETRACTED_AUTHOR or label["id"] not in self.texts:
                continue
            known = answers.setdefault(label["id"], {})
            if "profile" not in label:
                known.clear()
                if label["labels"] is not None:
                    known.update({name: name in label["labels"] for name in PROFILES})
            elif label["match"] is None:
                known.pop(label["profile"], None)
            else:
                known[label["profile"]] = label["match"]
        return {id: (self.texts[id], known) for id, known in answers.items() if known}


def generate(seed: int, documents: int, labels: int) -> Workload:
    return _Generator(seed, documents, labels).workload


class _Generator:
    def __init__(self, seed: int, documents: int, labels: int) -> None:
        self.workload = Workload()
        self._random = Random(seed)
        self._common = [self._word() for _ in range(3000)]
        self._topic_words = {name: [self._word() for _ in range(12)] for name in PROFILES}
        self._truth: dict[str, list[str]] = {}
        self._placed: list[tuple[float, Entry]] = []
        self._seconds = iter(self._random.sample(range(10 * labels + 100), labels + 100))

        for n, name in enumerate(PROFILES * 2):
            id = self._document(f"opening-{n}", [name])
            label = self._label(id, {"labels": [name], "text": self.workload.texts[id]})
            self.workload.first_labels.append(Entry("labels", label, n))
        for n in range(documents):
            id = self._document(f"document-{n}")
            if n % _DEFINITION_EVERY == 0:
                self.workload.texts[id] += self._definition(n * _ACRONYMS // documents)
            self.workload.documents.append(id)
            value = json.dumps({"id": id, "text": self.workload.texts[id]}).encode()
            self._place(n / documents, "documents", value)
        while (left := labels - len(self.workload.labels)) > 0:
            self._label_one_document(left)
        for topic, count in (("documents", documents), ("labels", 5 * labels)):
            for n in range(1 + count // _MALFORMED_EVERY):
                malformed = self._random.choice(['{"id": "%s', '["%s"]', '{"name": "%s"}']) % n
                self.workload.malformed[topic].add(malformed)
                self._place(self._random.random(), topic, malformed.encode())
        self.workload.feed = [entry for _, entry in sorted(self._placed)]

    def _label_one_document(self, most: int) -> None:
        """Their `at` is random, so the one that wins is often not the last to be sent."""
        random, workload = self._random, self.workload
        place, kind, number = random.random(), random.random(), len(workload.labels)
        if kind < 0.01:
            self._place(place, "labels", self._label(f"orphan-{number}", {"labels": []}))
            return
        in_feed = kind < 0.75
        if in_feed:
            id = workload.documents[int(place * len(workload.documents))]
        else:
            id = self._document(f"history-{number}")
        for n in range(min(most, random.choice([1, 1, 1, 2, 2, 4]))):
            fields = self._answer(id, first=n == 0, may_forget=in_feed)
            if (n == 0 and not in_feed) or random.random() < 0.2:
                fields["text"] = workload.texts[id]
            where = min(1, max(0, place + random.uniform(-_LABEL_DISTANCE, _LABEL_DISTANCE)))
            if n and in_feed and place < where < RETRACTED_SHARE - 0.01 and random.random() < 0.8:
                fields = {"labels": [random.choice(PROFILES)], "by": RETRACTED_AUTHOR}
            self._place(where, "labels", self._label(id, fields))

    def _answer(self, id: str, first: bool, may_forget: bool) -> dict[str, Any]:
        random, truth = self._random, self._truth[id]
        name, kind = random.choice([*truth, random.choice(PROFILES)]), random.random()
        if first or kind < 0.4:
            mistaken = random.random() < (0.03 if first else 0.3)
            return {"labels": [random.choice(PROFILES)] if mistaken else truth}
        if kind < 0.75 or not may_forget:
            return {"profile": name, "match": name in truth}
        return {"profile": name, "match": None} if kind < 0.9 else {"labels": None}

    def _label(self, id: str, fields: dict[str, Any]) -> bytes:
        at = _FIRST_TIME + timedelta(seconds=next(self._seconds))
        self.workload.labels.append({"id": id, "at": at.isoformat(), "by": "analyst", **fields})
        return json.dumps(self.workload.labels[-1]).encode()

    def _document(self, id: str, truth: list[str] | None = None) -> str:
        random = self._random
        truth = self._truth[id] = truth or random.sample(PROFILES, random.choice([0, 1, 1, 2]))
        words = random.choices(self._common, k=random.randint(15, 60))
        for name in truth:
            words += random.choices(self._topic_words[name], k=3)
        random.shuffle(words)
        self.workload.texts[id] = " ".join([*words, "RWY"])
        return id

    def _definition(self, number: int) -> str:
        words = self._common[3 * number : 3 * number + 3]
        acronym = "".join(word[0] for word in words).upper()
        return f". The {' '.join(words)} ({acronym}) and the {acronym}."

    def _place(self, where: float, topic: Any, value: bytes) -> None:
        # A counted label holds its window open, so stretches with and without them alternate.
        counted = topic == "labels" and int(where * 10) % 2 == 1
        self._placed.append((where, Entry(topic, value, self._random.randrange(1000), counted)))

    def _word(self) -> str:
        syllables = (self._random.choice("bdfgklmnprtvz") + v for v in "aou")
        return "".join(syllables) + self._random.choice("bdgkmpt")
