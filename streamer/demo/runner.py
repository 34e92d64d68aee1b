"""Sends the sample to a running daemon, and prints the rules and scores that result."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, cycle
from typing import Any

import orjson

from streamer.abbreviations.glossary import ranked
from streamer.demo import sample
from streamer.discovery.wording import describe_rise
from streamer.evaluation.matches import reasons
from streamer.protocol.commands import CreateProfile, LearnGlossary, Settle
from streamer.rules.syntax import format_rule
from streamer.runtime.daemon import Daemon
from streamer.values.document import Document
from streamer.values.label import Label

AUTHOR = "demo (model-labelled)"

_KEYWORD_PROFILE, _KEYWORDS = "medical", ["doctor", "paramedics", "ill"]
_HISTORY = 120
_HISTORY_STEP = 3 * 3600 * 10**6
"""The first reports are dated this far apart, in microseconds, so that the feed has a past."""
_BURST = 40
_BURST_SECONDS = 0.5
_FEED_SECONDS = 2.0
_TICK_SECONDS = 0.1
_UNLABELLED_EVERY = 3
_ADDRESS_EVERY = 15
_ENTRIES_SHOWN = 12
_RULES_SHOWN = 4

Pauses = Iterator[float]


class DemoRunner:
    """`show` takes a line and a style. The caller does the waiting, so it can stop at any time."""

    def __init__(self, daemon: Daemon, url: str, show: Callable[[str, str], None]) -> None:
        self._daemon = daemon
        self._client = daemon.client
        self._address = f"Console: {url}  (Ctrl-C ends the demo)"
        self._show = show
        self._shown_rules: dict[str, set[str]] = {}

    def run(self) -> Pauses:
        """Yields the seconds to pause for, without end."""
        reports = [(label.document, label) for label in sample.labelled_reports() if label.document]
        self._show("The reports in this demo are model-written. None of it took place.", "bold")
        self._show(self._address, "bold")
        self._learn_glossary([document.text for document, _ in reports])
        self._heading("2. Labels arrive, and rules appear")
        began = time.time_ns() // 1000 - _HISTORY * _HISTORY_STEP
        history = [replace(d, time=began + n * _HISTORY_STEP) for n, (d, _) in enumerate(reports)]
        labelled = 0
        for start in range(0, _HISTORY, _BURST):
            yield from _pause(_BURST_SECONDS)
            burst = reports[start : start + _BURST]
            self._client.send_documents(history[start : start + _BURST])
            labels = [label for _, label in burst if _KEYWORD_PROFILE not in (label.labels or ())]
            self._label(labels)
            labelled += len(labels)
            self._show(f"{labelled} reports labelled", "")
            self._show_rules()
        self._start_from_keywords([document for document, _ in reports[:_HISTORY]])
        self._discover()
        self._heading("5. New reports are scored. Some get a label; review the rest in the console")
        yield from self._feed(reports[_HISTORY:])

    def _learn_glossary(self, texts: list[str]) -> None:
        self._heading("1. Abbreviations are learned from plain text of the same field")
        self._client.ask(LearnGlossary(texts=texts, reference=sample.reference()))
        active = [e for e in ranked(self._client.snapshot().glossary) if e.status == "active"]
        shown = ", ".join(f"{entry.short} = {entry.long}" for entry in active[:_ENTRIES_SHOWN])
        self._show(f"{len(active)} in all: {shown}", "cyan")

    def _start_from_keywords(self, documents: list[Document]) -> None:
        self._heading("3. A profile starts from keywords, before any label names it")
        self._client.ask(CreateProfile(profile=_KEYWORD_PROFILE, keywords=_KEYWORDS, by=AUTHOR))
        self._show(
            f"streamer rules create {_KEYWORD_PROFILE} --keywords {','.join(_KEYWORDS)}", "dim"
        )
        scores = self._daemon.scorer().score(documents)
        found = sum(_KEYWORD_PROFILE in score["labels"] for score in scores)
        self._show(f"  It matches {found} of the reports so far. They wait in Review.", "green")
        self._show_rules()

    def _discover(self) -> None:
        self._heading("4. Reports of a new kind arrive, which no profile is about")
        self._client.send_documents(sample.new_subject())
        self._show("streamer discover", "dim")
        for topic in self._daemon.discovery.current(fresh=True)["topics"]:
            if topic["emerging"]:
                self._show(f"  emerging: {topic['name']}. {describe_rise(topic['rise'])}", "yellow")
                self._show("  Make it a profile under Discover in the console.", "")

    def _feed(self, reports: list[tuple[Document, Label]]) -> Pauses:
        # Later rounds bring no labels, which would overrule the visitor's own.
        rounds = chain(reports, cycle([(document, None) for document, _ in reports]))
        log, topics = self._daemon.log, [self._daemon.settings.topics.scores]
        with closing(log.reader(topics, log.ends(topics))) as scores:
            for number, (document, label) in enumerate(rounds):
                if number % _ADDRESS_EVERY == 0:
                    self._show(self._address, "bold")
                self._client.send_documents([document])
                shown = False
                while not shown:
                    for record in scores.poll(100, _TICK_SECONDS):
                        if record.key == document.id.encode():
                            self._show_score(document, orjson.loads(record.value or b""))
                            shown = True
                    yield 0
                if label and (number + 1) % _UNLABELLED_EVERY:
                    self._label([label])
                    self._show(f"  labelled: {', '.join(label.labels or ()) or 'none'}", "")
                    self._show_rules()
                yield from _pause(_FEED_SECONDS)

    def _label(self, labels: list[Label]) -> None:
        self._client.send_labels([replace(label, document=None, by=AUTHOR) for label in labels])
        self._client.ask(Settle())

    def _show_rules(self) -> None:
        for name, profile in self._client.snapshot().profiles.items():
            strongest = sorted(profile.rules, key=lambda rule: -rule.weight)[:_RULES_SHOWN]
            shown = self._shown_rules.setdefault(name, set())
            if new := [rule for rule in strongest if rule.weight > 0 and rule.id not in shown]:
                shown.update(rule.id for rule in new)
                rules = ", ".join(f"{format_rule(rule)} ({rule.weight:+.1f})" for rule in new)
                self._show(f"  new rules for {name}: {rules}", "yellow")

    def _show_score(self, document: Document, score: dict[str, Any]) -> None:
        self._show("", "")
        self._show(f"{document.id}: {document.text}", "dim")
        self._show(f"  expanded: {score['expanded_text']}", "cyan")
        for match in score["matches"]:
            name = match["profile"]
            rules = "; ".join(reasons(match))
            self._show(f"  matches {name} ({score['scores'].get(name, 0):.2f}): {rules}", "green")
        if not score["matches"]:
            self._show("  matches no profile", "")

    def _heading(self, text: str) -> None:
        self._show("", "")
        self._show(text, "bold")


def _pause(seconds: float) -> Pauses:
    return (_TICK_SECONDS for _ in range(round(seconds / _TICK_SECONDS)))
