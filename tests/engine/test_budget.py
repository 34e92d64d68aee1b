"""Which work waits for the budget of background work, and which spends it."""

from dataclasses import replace

import pytest

from streamer.engine.scheduling.budget import Budget
from streamer.engine.scheduling.jobs import (
    TEACHER,
    RebuildProfiles,
)
from streamer.engine.scheduling.queue import Kind
from streamer.values.document import Document
from tests.engine.simulation import FEED, start_jobs


def rebuilds_as_fire_grows(daemon):
    for n in range(6):
        daemon.label(id=f"new{n}", text="flame", profile="fire", match=True)
    given = []
    for _ in range(20):
        daemon.step()
        given += [job for job, _ in daemon.running.values() if isinstance(job, RebuildProfiles)]
    return given


def test_background_work_gets_a_tenth_of_the_time_unless_it_is_awaited(daemon):
    daemon.ask("add_unlabelled", documents=FEED)
    daemon.engine.state.training.teach_again(background=True)
    outcome = daemon.workers[TEACHER].run(start_jobs(daemon)[TEACHER])
    daemon.running[TEACHER][1] = replace(outcome, cpu_seconds=40)
    daemon.step()
    daemon.engine.state.training.teach_again(background=True)
    daemon.now += 95  # 30 seconds were saved up, and the other 10 take 100 to earn.
    assert not start_jobs(daemon)
    assert daemon.engine.scheduler.backlog() == 0
    daemon.ask("settle", taught=True)
    assert daemon.snapshot.progress.profiles_pending == 0


@pytest.mark.parametrize("job_seconds", [0.2, 3, 40])
@pytest.mark.parametrize(("foreground", "share"), [(0, 0.1), (0.03, 0.07), (0.2, 0.05), (1, 0.05)])
def test_background_jobs_get_the_rest_of_the_budget_and_at_least_half(
    job_seconds, foreground, share
):
    budget, taken, seconds = Budget(), 0, 30_000
    for now in range(1000, 1000 + seconds):
        budget.charge(foreground, background=False, now=now)
        if not budget.is_spent(now):
            budget.charge(job_seconds, background=True, now=now)
            taken += job_seconds
    assert share - 0.001 < taken / seconds < share + 0.01


def test_teaching_that_a_person_caused_does_not_wait_behind_a_background_rebuild(daemon):
    daemon.ask("add_unlabelled", documents=FEED)
    state = daemon.engine.state
    state.queue.budget.charge(1000, background=True, now=daemon.now)
    state.training._request(Kind.REBUILD, "fire", background=True)
    daemon.send("ban_term", profile="fire", term="soot")
    assert start_jobs(daemon) == {TEACHER: RebuildProfiles(("fire",), with_sample=True)}


def test_a_profile_that_has_grown_is_rebuilt_at_once_and_taught_within_the_budget(daemon):
    state = daemon.engine.state
    state.queue.budget.charge(60, background=True, now=daemon.now)
    for each in FEED:
        state.offer_to_sample(Document(str(each["id"]), each["text"]))
    state.training.teach_again(background=True)
    assert rebuilds_as_fire_grows(daemon) == [RebuildProfiles(("fire",))]
    daemon.now += 300
    assert "fire" in start_jobs(daemon)[TEACHER].profiles


def test_a_rebuild_that_a_person_caused_spends_the_budget(daemon):
    daemon.send("ban_term", profile="fire", term="soot")
    job = start_jobs(daemon)[1]
    daemon.running[1][1] = replace(daemon.workers[1].run(job), cpu_seconds=30)
    daemon.ask("settle")
    daemon.engine.state.training.rebuild(["ice"], background=True)
    job = start_jobs(daemon)[1]
    daemon.running[1][1] = replace(daemon.workers[1].run(job), cpu_seconds=10)
    daemon.step()
    daemon.engine.state.training.rebuild(["ice"], background=True)
    assert not start_jobs(daemon)


def test_plain_rebuilds_get_the_budget_before_teaching(daemon):
    daemon.ask("add_unlabelled", documents=FEED)
    training = daemon.engine.state.training
    training.teach_again(background=True)
    training._request(Kind.REBUILD, "fire", background=True)
    assert start_jobs(daemon) == {1: RebuildProfiles(("fire",))}
    daemon.step()
    assert list(start_jobs(daemon)) == [TEACHER]


def test_foreground_rebuilds_do_not_hold_teaching_back(daemon):
    daemon.ask("add_unlabelled", documents=FEED)
    training = daemon.engine.state.training
    training.teach_again(background=True)
    training._request(Kind.REBUILD, "fire")
    assert start_jobs(daemon)[TEACHER].profiles == ("ice",)


def test_a_profile_that_has_outgrown_the_teacher_is_rebuilt_once(daemon, monkeypatch):
    daemon.ask("add_unlabelled", documents=FEED)
    daemon.engine.state.queue.budget.charge(1000, background=True, now=daemon.now)
    daemon.engine.state.training.teach_again(background=True)
    monkeypatch.setattr(daemon.engine.state.training, "is_teachable", lambda _: False)
    assert rebuilds_as_fire_grows(daemon) == [RebuildProfiles(("fire",))]
