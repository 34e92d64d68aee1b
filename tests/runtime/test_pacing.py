"""Windows, the feed, the breaker and the thinning of versions, with times passed in."""

from streamer.engine.scheduling.window import Window
from streamer.engine.state.versions import version_to_drop
from streamer.errors import BadInput, Unavailable
from streamer.runtime.circuit_breaker import CircuitBreaker
from streamer.runtime.learner.feed import shows_backlog
from streamer.runtime.metrics import Metrics
from streamer.runtime.progress import ProgressCheck
from streamer.settings.runtime import HaltSettings, LearnerSettings
from streamer.values.records import Record

JUNK = BadInput("missing_text", "No text.")


def window_of(count):
    window = Window(LearnerSettings(window_size=4, window_seconds=2, backlog_seconds=9), 0)
    for sequence in range(1, count + 1):
        window.add(sequence, [], read_at=sequence, now=100)
    return window


def breaker(**settings):
    return CircuitBreaker("documents", HaltSettings(**settings), Metrics())


def test_a_window_closes_on_size():
    assert [window_of(n).is_due(100, backlog=False) for n in (0, 3, 4)] == [False, False, True]


def test_a_window_closes_on_age_unless_it_is_empty():
    assert [window_of(1).is_due(now, backlog=False) for now in (101.9, 102)] == [False, True]
    assert not window_of(0).is_due(1000, backlog=False)


def test_a_backlog_holds_a_window_open_for_a_while_only():
    assert [window_of(9).is_due(now, backlog=True) for now in (108, 109)] == [False, True]


def test_the_next_window_ages_from_its_own_first_example():
    window = window_of(4)
    window.close(100)
    window.add(5, [], read_at=5, now=200)
    assert (window.closed, window.is_due(201, backlog=False)) == (4, False)


def test_each_label_is_reported_as_learned_once():
    window = window_of(3)
    assert (window.learned(2), window.learned(2), window.unlearned) == ([1, 2], [], 1)


def test_the_feed_is_read_on_after_a_full_batch_or_an_old_one():
    record = Record("documents", 0, 0, 100_000, None, b"{}")
    assert [shows_backlog([record] * n, 100.2) for n in (0, 499, 500)] == [False, False, True]
    assert [shows_backlog([record] * n, 105) for n in (0, 1)] == [False, True]


def test_short_bursts_of_junk_do_not_halt_a_topic():
    guard = breaker()
    for second in range(0, 1000, 100):
        assert guard.admits(500, [JUNK] * 500, second)
        assert guard.admits(500, [], second + 1)


def test_a_flood_of_failures_halts_a_topic_in_spite_of_a_few_good_records():
    guard = breaker()
    assert [guard.admits(500, [JUNK] * 495, 0) for _ in range(2)] == [True, False]
    assert "missing_text" in guard.halted


def test_a_slow_feed_of_nothing_but_failures_halts_a_topic():
    guard = breaker()
    assert [guard.admits(1, [JUNK], 10 * n) for n in range(50)] == [True] * 49 + [False]


def test_halting_can_be_turned_off():
    assert breaker(enabled=False).admits(5000, [JUNK] * 5000, 0)


def test_a_busy_profile_keeps_its_newest_versions_and_some_of_every_age():
    kept = []
    for second in range(10_000):
        kept.append(second)
        if len(kept) > 20:
            kept.pop(version_to_drop(kept))
    assert kept[-10:] == list(range(9990, 10_000))
    ages = [9999 - second for second in kept]
    assert all(any(low <= age < 10 * low for age in ages) for low in (10, 100, 1000))


def test_a_scorer_that_lacks_its_encoder_is_not_ready_at_once():
    check = ProgressCheck("scorer", clock=lambda: 0)
    check.failed(Unavailable("log_unreachable", "No broker."))
    assert check.problem(30) is None
    check.failed(Unavailable("no_encoder", "The encoder cannot be loaded."))
    assert check.problem(30).detail.endswith("The encoder cannot be loaded.")
