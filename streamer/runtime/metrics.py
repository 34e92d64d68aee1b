"""Every metric. No label holds a document id, a word or a rule."""

from collections.abc import Collection
from itertools import product
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from streamer.formats.records.reasons import REASONS
from streamer.protocol.models import Snapshot
from streamer.scoring.match_counts import MatchCounts

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    """One daemon's metrics. Workers report to the parent, which alone holds them."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        self.documents = self._counter("documents", "Documents scored and published.")
        self.expansions = self._counter("expansions", "Abbreviations expanded in published scores.")
        self.matches = self._counter(
            "matches", "Published matches, of each profile that is not retired.", "profile"
        )
        self.choices = self._counter(
            "choices", "A group's published choices: chosen or unsure.", "group", "outcome"
        )
        self.dead_letters = self._counter("dead_letters", "Records that were refused.", "reason")
        self.scoring = self._histogram("scoring_duration", "Time to parse and score one batch.")
        self.halted = self._gauge(
            "halted", "1 where nearly every record failed, so reading stopped.", "topic"
        )
        self.tombstones = self._counter("tombstones", "Records with no value, skipped.", "topic")
        self.expired = self._counter(
            "expired_records", "Records lost to retention before they were read.", "topic"
        )

        self.labels = self._counter(
            "labels",
            "Labels: applied, repeated or refused, and before that waiting if they had to.",
            "outcome",
        )
        self.inductions = self._counter(
            "inductions", "Inductions: changed, unchanged, discarded or failed.", "outcome"
        )
        self.induction = self._histogram(
            "induction_duration",
            "Time in the worker: incremental (a window, all profiles), full, taught or glossary.",
            "kind",
        )
        self.queue_wait = self._histogram(
            "induction_queue_wait", "Time from an induction being due to a worker taking it."
        )
        self.label_to_profile = self._histogram(
            "label_to_profile",
            "Time from reading a label to publishing the profiles that learned it.",
        )
        self.quality = self._gauge(
            "quality",
            "The `measure` precision or recall of a profile or group, as `/v1/quality` gives it, "
            "and with the `kind` all, of the profiles together. "
            "The `statistic` is estimate, low, high or answers.",
            "kind",
            "name",
            "measure",
            "statistic",
        )
        self.asked_precision = self._gauge(
            "asked_precision",
            "The precision that a profile or group is asked to keep.",
            "kind",
            "name",
        )
        self.pending_labels = self._gauge("pending_labels", "Labels read and not yet learned.")
        self.waiting_labels = self._gauge("waiting_labels", "Labels that wait for their document.")
        self.learner_active = self._gauge("learner_active", "1 on the active learner.")
        self.worker_restarts = self._counter("worker_restarts", "Workers that died or hung.")
        self.worker_cpu = self._counter(
            "worker_cpu_seconds", "CPU time of finished jobs: foreground or background.", "priority"
        )
        self.profile_rules = self._gauge("profile_rules", "Rules in each profile.", "profile")
        self.profile_version = self._gauge("profile_version", "Each profile's version.", "profile")

        self.lag = self._gauge(
            "consumer_lag_messages", "Records that this replica has still to read.", "topic"
        )
        self.webhook_lag = self._gauge(
            "webhook_lag_seconds", "The age of what a webhook is trying to deliver.", "webhook"
        )
        self.log_reachable = self._gauge("log_reachable", "1 while the log answers.")
        self.stuck = self._gauge(
            "stuck",
            "1 while a loop has work waiting and does none, with the cause.",
            "loop",
            "reason",
        )
        self.loop_age = self._gauge("loop_age_seconds", "Time since a loop last advanced.", "loop")

        # A series that starts at 0 lets Prometheus see its first increase.
        for outcome in ("applied", "repeated", "waiting", "refused"):
            self.labels.labels(outcome)
        for outcome in ("changed", "unchanged", "discarded", "failed"):
            self.inductions.labels(outcome)
        for reason in REASONS:
            self.dead_letters.labels(reason)
        for kind in ("incremental", "full", "taught", "glossary"):
            self.induction.labels(kind)
        for priority in ("foreground", "background"):
            self.worker_cpu.labels(priority)

    def count_matches(self, counts: MatchCounts) -> None:
        for profile, count in counts.matches.items():
            self.matches.labels(profile).inc(count)
        for labels, count in counts.choices.items():
            self.choices.labels(*labels).inc(count)

    def follow_models(self, profiles: Collection[str], groups: Collection[str]) -> None:
        """Start a series at 0 for each of these, and drop all others, so that they stay bounded."""
        wanted: dict[Counter, set[tuple[str, ...]]] = {
            self.matches: {(name,) for name in profiles},
            self.choices: set(product(groups, ("chosen", "unsure"))),
        }
        for counter, series in wanted.items():
            [family] = counter.collect()
            held = {tuple(sample.labels.values()) for sample in family.samples}
            for labels in series - held:
                counter.labels(*labels)
            for labels in held - series:
                counter.remove(*labels)

    def follow_quality(self, snapshot: Snapshot) -> None:
        """A figure that is gone loses its series."""
        figures = {
            (kind, name, measure, statistic): value
            for kind, subjects in snapshot.progress.quality.items()
            for name, quality in subjects.items()
            for measure in ("precision", "recall")
            for statistic, value in (quality[measure] or {}).items()
        }
        asked = {("group", name): each.precision for name, each in snapshot.groups.items()}
        asked |= {("profile", n): each.controls.precision for n, each in snapshot.published.items()}
        wanted: dict[Gauge, dict[Any, Any]] = {self.quality: figures, self.asked_precision: asked}
        for gauge, values in wanted.items():
            [family] = gauge.collect()
            for labels in (tuple(sample.labels.values()) for sample in family.samples):
                if values.get(labels) is None:
                    gauge.remove(*labels)
            for labels, value in values.items():
                if value is not None:
                    gauge.labels(*labels).set(value)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"streamer_{name}_total", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"streamer_{name}", text, labels, registry=self.registry)

    def _histogram(self, name: str, text: str, *labels: str) -> Histogram:
        return Histogram(
            f"streamer_{name}_seconds", text, labels, registry=self.registry, buckets=_SECONDS
        )
