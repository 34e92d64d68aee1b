"""Reads the topics after a scenario, and compares them with what was sent."""

import json
from collections import Counter
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from streamer.labels.history import LabelHistory
from streamer.protocol.table import Table
from streamer.settings import Settings
from tools.faults.content import Versions
from tools.faults.external import ExternalClient, read_all
from tools.faults.workload import PROFILES, Example, Workload

_LABEL_FIELDS = attrgetter("at", "labels", "profile", "match", "by")
"""Which label of an example holds its text depends on whether the document came before it."""


class Count(NamedTuple):
    what: str
    number: int
    allowed: bool = False
    """Whether the guarantees let it be other than 0."""


@dataclass(frozen=True)
class Audit:
    counts: list[Count]
    histories: dict[str, object]
    """Each example's text, and every label that is kept of it."""
    rebuilt: dict[str, object]

    @property
    def violations(self) -> dict[str, int]:
        return {
            count.what: count.number for count in self.counts if count.number and not count.allowed
        }

    def number(self, what: str) -> int:
        return next(count.number for count in self.counts if count.what == what)

    def exactly_once(self) -> "Audit":
        """With repeats as violations too."""
        counts = [
            c._replace(allowed=c.allowed and "repeated" not in c.what.lower()) for c in self.counts
        ]
        return Audit(counts, self.histories, self.rebuilt)

    def compared_with(self, baseline: "Audit") -> "Audit":
        """With the counts of what differs from a scenario of the same workload without faults."""
        examples = _differences(self.histories, baseline.histories)
        profiles = _differences(self.rebuilt, baseline.rebuilt)
        more = [
            Count("Examples unlike the baseline's", examples),
            Count("Rebuilt profiles unlike the baseline's", profiles),
        ]
        return Audit(self.counts + more, self.histories, self.rebuilt)


def audit(
    client: ExternalClient,
    settings: Settings,
    workload: Workload,
    versions: Versions,
    outcomes: dict[str, Any],
    learned: dict[str, Any],
    rebuilt: dict[str, Any],
) -> Audit:
    """`learned` and `rebuilt` are the profiles before and after a rebuild of them all."""
    histories, waiting = _stored(client, settings)
    examples = {id: example for id, h in histories.items() if (example := _example(h))}
    expected = workload.examples()
    total = sum(outcomes[outcome] for outcome in ("applied", "repeated", "refused", "waiting"))
    sizes = {name: (p["positives"], p["negatives"], p["method"]) for name, p in learned.items()}
    counts = [
        *_outputs(client, settings, workload, versions),
        Count("Versions learned with the teacher", versions.taught, allowed=True),
        Count("Abbreviations learned from the feed", versions.learned_abbreviations, allowed=True),
        Count("Examples", len(examples), allowed=True),
        Count("Examples unlike the expected ones", _differences(examples, expected)),
        Count("Labels counted twice or never", abs(total - workload.counted)),
        Count("Waiting labels lost or stuck", _differences(waiting, Counter(workload.orphans))),
        Count("Profiles with wrong counts or method", _differences(sizes, _sizes(expected))),
        Count(
            "Rules after a rebuild", sum(len(p["rules"]) for p in rebuilt.values()), allowed=True
        ),
    ]
    return Audit(
        counts,
        {id: (h.document, list(map(_LABEL_FIELDS, h.events))) for id, h in histories.items()},
        {name: profile | {"version": None} for name, profile in rebuilt.items()},
    )


def _outputs(
    client: ExternalClient, settings: Settings, workload: Workload, versions: Versions
) -> list[Count]:
    topics = settings.topics
    published = [json.loads(record.value or b"") for record in read_all(client, topics.scores)]
    scores = Counter(score["id"] for score in published)
    unrestored = sum(score["glossary_version"] == 0 for score in published)
    wrong = versions.count_wrong(
        [s for s in published if s["id"] in workload.texts], workload.texts
    )
    followed = {
        (score["id"], name, answer["match"])
        for score in published
        for name, answer in score.get("answered", {}).items()
    }
    letters: dict[str, Counter[str]] = {topics.documents: Counter(), topics.labels: Counter()}
    for record in read_all(client, topics.dead_letters):
        letter = json.loads(record.value or b"")
        letters[letter["source"]["topic"]][letter["original"]] += 1
    of_documents, malformed = letters[topics.documents], workload.malformed
    return [
        Count("Documents without a score", sum(id not in scores for id in workload.documents)),
        Count("Repeated scores", sum(max(0, scores[id] - 1) for id in workload.documents), True),
        Count("Scores unlike what their versions give", wrong),
        Count("Scores that follow an answer which nobody gave", len(followed - workload.answers())),
        Count("Scores made before the models were restored", unrestored),
        Count(
            "Documents' dead letters missing or wrong",
            len(of_documents.keys() ^ malformed["documents"]),
        ),
        Count("Documents' dead letters repeated", of_documents.total() - len(of_documents), True),
        Count(
            "Labels' dead letters missing, wrong or repeated",
            _differences(letters[topics.labels], Counter(malformed["labels"])),
        ),
    ]


def _stored(
    client: ExternalClient, settings: Settings
) -> tuple[dict[str, LabelHistory], Counter[str]]:
    """The examples, and the document ids of the waiting labels."""
    table = Table(settings.state_topic)
    rows = filter(None, map(table.read, read_all(client, settings.state_topic)))
    state = {(row.kind, row.name): row.value for row in rows}
    histories = {
        name: LabelHistory.from_json(name, value["history"])
        for (kind, name), value in state.items()
        if kind == "example"
    }
    waiting = Counter(
        value["id"] for (kind, _), value in state.items() if kind == "waiting" and value
    )
    return {id: history for id, history in histories.items() if history.events}, waiting


def _example(history: LabelHistory) -> Example | None:
    answers, document = history.answers, history.document
    known = {name: answer for name in PROFILES if (answer := answers.of(name)) is not None}
    return (document.text if document else "", known) if known else None


def _sizes(examples: dict[str, Example]) -> dict[str, object]:
    sizes: dict[str, object] = {}
    for number, name in enumerate(PROFILES):
        answers = Counter(known.get(name) for _, known in examples.values())
        sizes[name] = answers[True], answers[False], "weighted" if number % 2 else "hybrid"
    return sizes


def _differences(ours: dict[str, Any], theirs: dict[str, Any]) -> int:
    return sum(ours.get(key) != theirs.get(key) for key in ours.keys() | theirs.keys())
