"""What follows when the feed changes the glossary."""

from dataclasses import replace

import pytest

from streamer.abbreviations.glossary import Entry, Glossary
from streamer.engine import worker
from streamer.engine.scheduling.jobs import (
    FindAffectedProfiles,
    InduceGlossary,
    Outcome,
)
from streamer.engine.scheduling.queue import Kind
from tests.engine.simulation import start_jobs


def learn_from_feed(daemon, monkeypatch, long="smoke", count=5, contexts=()):
    """Has the feed teach `smk`. Returns the worker that is to find the affected profiles."""
    entry = Entry("smk", long, status="active", count=count, contexts=contexts)
    learned = Glossary(entries={"smk": entry})
    monkeypatch.setattr(worker.WorkerState, "_induce_glossary", lambda *_: learned)
    daemon.engine.state.has_reference = True
    daemon.engine.state.documents_read += 100
    daemon.now += 1000
    for _ in range(10):
        daemon.step()
        for number, (job, _) in daemon.running.items():
            if isinstance(job, FindAffectedProfiles):
                daemon.engine.state.queue.budget.charge(1000, background=True, now=daemon.now)
                return number
    raise AssertionError("Nothing looked for the affected profiles")


def rebuilds_after(daemon, steps=2):
    for _ in range(steps):
        daemon.step()
    return {entry.name for entry in daemon.engine.state.queue if entry.kind == Kind.REBUILD}


@pytest.mark.parametrize(
    ("text", "answer", "affected"),
    [
        ("smk", ["ice"], {"ice", "fire"}),  # A positive of one, and now a match of the other.
        ("smk", [], {"fire"}),
        ("hail", ["ice"], set()),
    ],
)
def test_an_entry_from_the_feed_rebuilds_only_the_profiles_that_it_affects(
    daemon, monkeypatch, text, answer, affected
):
    daemon.ask("create_profile", profile="new", keywords=["mud"])
    for name in ("wind", "rain"):
        daemon.label(id=name, text=name, labels=[name])
    daemon.ask("add_rule", profile="fire", text="smoke")
    daemon.ask("ban_term", profile="rain", term="drizzle")
    daemon.label(id="short", text=text, labels=answer)
    daemon.ask("settle", batch="")
    learn_from_feed(daemon, monkeypatch)
    assert rebuilds_after(daemon) == affected | {"new", "rain"}
    assert daemon.snapshot.glossary.entries["smk"].long == "smoke"


def test_the_pause_of_glossary_learning_follows_its_cost_and_not_its_wait(daemon, monkeypatch):
    number = learn_from_feed(daemon, monkeypatch)
    outcome = daemon.workers[number].run(daemon.running[number][0])
    daemon.running[number][1] = replace(outcome, cpu_seconds=2)
    daemon.now += 60
    daemon.step()
    daemon.engine.state.documents_read += 1
    daemon.now += 95
    assert not start_jobs(daemon)
    daemon.now += 10
    assert start_jobs(daemon) == {1: InduceGlossary()}


def test_an_entry_that_takes_a_match_away_affects_that_profile(daemon, monkeypatch):
    daemon.ask("add_rule", profile="fire", text="smoke")
    daemon.label(id="short", text="smk", labels=[])
    learn_from_feed(daemon, monkeypatch)
    rebuilds_after(daemon)
    daemon.ask("settle")
    learn_from_feed(daemon, monkeypatch, long="smock", count=50)
    assert rebuilds_after(daemon) == {"fire"}


@pytest.mark.parametrize(("text", "affected"), [("smk", {"ice", "fire"}), ("hail", set())])
def test_a_label_that_comes_while_affected_profiles_are_sought_counts(
    daemon, monkeypatch, text, affected
):
    number = learn_from_feed(daemon, monkeypatch)
    daemon.running[number][1] = daemon.workers[number].run(daemon.running[number][0])
    daemon.label(id="late", text=text, labels=["ice"])
    assert rebuilds_after(daemon) == affected


def test_every_profile_is_rebuilt_if_the_affected_ones_cannot_be_found(daemon, monkeypatch):
    learn_from_feed(daemon, monkeypatch)
    monkeypatch.setattr(worker.WorkerState, "run", lambda *_: Outcome(failure="MemoryError"))
    assert rebuilds_after(daemon, steps=100) == {"fire", "ice"}
    assert "smk" in daemon.snapshot.glossary.entries


def test_an_entry_that_was_learned_before_an_erasure_is_not_published_after_it(daemon, monkeypatch):
    learn_from_feed(daemon, monkeypatch, contexts=("ask the night porter about smk",))
    daemon.ask("erase", containing=["night porter"])
    rebuilds_after(daemon)
    assert "night porter" not in str(daemon.snapshot.glossary)
