"""What an operator asks first: the lag, the learner, and how each profile does, by period."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.evaluation.quality import figures, is_pooled
from streamer.evaluation.trend import describe_period
from streamer.formats.records.headers import RESCORE, header
from streamer.labels.draws import graded_draws
from streamer.labels.history import LabelHistory
from streamer.log.interface import Log, behind
from streamer.protocol.models import Snapshot
from streamer.protocol.positions import webhook_status
from streamer.protocol.ranges import RecordRange, existing, newest
from streamer.protocol.stored import offsets_that_hold, stored_rows, stored_values
from streamer.settings import Settings
from streamer.values.draw import Graded, Subject
from streamer.values.periods import Period, period_end, period_start
from streamer.values.times import as_datetime, as_microseconds, format_time

MAX_PERIODS = 200
_DEFAULT_MICROSECONDS = 7 * 86400 * 10**6
_CURRENT = {"precision", "recall", "missing"}
_SCORES_READ = 200_000
"""Over all periods. A period that holds more than its share is estimated from its latest scores."""


@dataclass
class _Counts:
    documents: int = 0
    matches: Counter[str] = field(default_factory=Counter)
    """Also of each group: the documents that got a choice."""
    estimated: bool = False
    graded: defaultdict[str, list[Graded]] = field(default_factory=lambda: defaultdict(list))

    def add(self, other: "_Counts") -> None:
        self.documents += other.documents
        self.matches += other.matches
        self.estimated |= other.estimated
        for name, graded in other.graded.items():
            self.graded[name] += graded

    def describe(self, key: str) -> dict[str, Any]:
        matches = self.matches[key]
        return {
            "documents": self.documents,
            "matches": matches,
            "match_rate": round(matches / self.documents, 6) if self.documents else None,
            "estimated": self.estimated,
            **figures(self.graded[key]),
        }


def status(
    log: Log, settings: Settings, snapshot: Snapshot, since: int | None, by: Period
) -> dict[str, Any]:
    """Periods go by when a score was published. Those with no score and no answer are left out."""
    now = time.time_ns() // 1000
    since = now - _DEFAULT_MICROSECONDS if since is None else since
    periods: defaultdict[datetime, _Counts] = defaultdict(_Counts)
    notes = _count_scores(log, settings, range(since, now + 1), by, periods)
    for graded in _random_draws(log, settings, snapshot):
        if (draw := graded.draw).at >= since:
            by_key = periods[period_start(as_datetime(draw.at), by)].graded
            by_key[" ".join(draw.subject)].append(graded)
            if is_pooled(draw):
                by_key["all"].append(graded)
    total = _Counts()
    for counts in periods.values():
        total.add(counts)
    if total.estimated:
        notes.append("Busy periods' counts are estimated from their latest scores.")

    def describe(subject: Subject | None) -> dict[str, Any]:
        key = " ".join(subject) if subject else "all"
        by_period = [
            describe_period(start, by) | counts.describe(key)
            for start, counts in sorted(periods.items())
        ]
        current = snapshot.quality(subject) if subject else {}
        current = {name: current[name] for name in current.keys() & _CURRENT}
        return total.describe(key) | current | {"periods": by_period}

    profiles = {name: p for name, p in snapshot.profiles.items() if not p.controls.retired}
    progress = snapshot.progress
    return {
        "since": format_time(since),
        "by": by,
        "lag": _lag(log, settings),
        "webhooks": webhook_status(log, settings),
        "learner": {
            "active": log.has_learner(),
            "frozen": progress.frozen,
            "profiles_pending": progress.profiles_pending,
        },
        "all": describe(None),
        "groups": [{"name": name} | describe(Subject("group", name)) for name in snapshot.groups],
        "profiles": [
            {"name": name, "status": profile.status, "version": profile.version}
            | describe(Subject("profile", name))
            for name, profile in profiles.items()
        ],
        "notes": notes,
    }


def _lag(log: Log, settings: Settings) -> dict[str, int]:
    """The records that the scorers, and the learner, have not finished with."""
    feeds, labels = existing(log, settings.topics.feeds), existing(log, [settings.topics.labels])
    position = stored_values(log, settings.state_topic, "position").get("position", {}).get("")
    scored = log.committed(feeds) if feeds else {}
    read = offsets_that_hold(position["offsets"], log.topic_ids(labels)) if position else {}
    return {
        "documents": RecordRange.whole(log, feeds, scored).size,
        "labels": RecordRange.whole(log, labels, read).size,
    }


def _count_scores(
    log: Log, settings: Settings, times: range, by: Period, periods: dict[datetime, _Counts]
) -> list[str]:
    topics = existing(log, [settings.topics.scores])
    if not topics:
        return []
    start, end = log.offsets_at(topics, max(times.start, 0) // 1000), log.ends(topics)
    first = next(iter(RecordRange(log, start, end)), [])
    if not first:
        return []
    # Another partition may hold older records than this batch. They count in the first period.
    oldest = max(min(record.timestamp for record in first) * 1000, times.start)
    starts = [period_start(as_datetime(oldest), by)]
    while as_microseconds(following := period_end(starts[-1], by)) in times:
        starts.append(following)
        if len(starts) > MAX_PERIODS:
            detail = f"That makes over {MAX_PERIODS} periods. Choose longer ones, or a later start."
            raise BadInput("bad_time", detail)
    bounds = [start, *(log.offsets_at(topics, as_microseconds(s) // 1000) for s in starts[1:]), end]
    for period, (low, high) in zip(starts, pairwise(bounds), strict=True):
        sample = RecordRange(log, newest(low, high, _SCORES_READ // len(starts)), high)
        documents, matches = _read_scores(sample)
        if documents:
            scale = behind(low, high) / sample.size
            scaled = Counter({key: round(count * scale) for key, count in matches.items()})
            periods[period] = _Counts(round(documents * scale), scaled, estimated=scale > 1)
    if any(0 < offset >= start[p] for p, offset in log.starts(topics).items()):
        return [f"Retention has removed the scores before {format_time(oldest)}."]
    return []


def _read_scores(records: RecordRange) -> tuple[int, Counter[str]]:
    documents, matches = 0, Counter[str]()
    for record in records.each():
        # Anyone may have written to the topic.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            if header(record.headers, RESCORE) is None:
                score = orjson.loads(record.value or b"")
                keys = [f"profile {name}" for name in score["labels"]]
                keys += ["all"] * bool(keys)
                keys += [f"group {n}" for n, c in score.get("choices", {}).items() if c["profile"]]
                matches.update(keys)
                documents += 1
    return documents, matches


def _random_draws(log: Log, settings: Settings, snapshot: Snapshot) -> Iterator[Graded]:
    latest: dict[str, list[Graded]] = {}
    for row in stored_rows(log, settings.state_topic, "example"):
        latest.pop(row.name, None)
        if row.value:
            history = LabelHistory.from_json(row.name, row.value["history"])
            if graded := graded_draws(history, list(snapshot.groups.values())):
                latest[row.name] = graded
    return (each for graded in latest.values() for each in graded)
