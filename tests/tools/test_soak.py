import pytest

from tools.soak import Reading, over_budget, still_rising


def readings(**changes):
    """An hour of a daemon that fills its caches in 15 minutes, but for the changes."""
    for t in range(0, 3601, 5):
        filled = min(1, t / 900)
        levels = 500 + 200 * filled, 150 * filled, 80 + t % 50, 20
        steady = Reading(*levels, t, t, 0.2 * t, 0.15 * t, 0.1 * t)
        yield steady._replace(**{name: value(t) for name, value in changes.items()})


def test_costs_that_stop_growing_pass():
    assert still_rising(list(readings())) == over_budget(list(readings())) == []


def test_steady_background_work_fails_if_it_is_over_its_budget():
    assert over_budget(list(readings(background_seconds=lambda t: t / 5))) == [
        "Background jobs took 20% of a core"
    ]


@pytest.mark.parametrize(
    ("changes", "title"),
    [
        ({"memory": lambda t: 700 + t / 10}, "Memory"),
        ({"scratch": lambda t: t / 10}, "Scratch disk"),
        ({"topics": lambda t: t / 5}, "Its own topics"),
        ({"learning_seconds": lambda t: t * t / 3600}, "Label to profile"),
        ({"learned": lambda t: min(t, 600)}, "Label to profile"),
        ({"other_workers_seconds": lambda t: t * t / 10_000}, "All workers"),
        ({"background_seconds": lambda t: t * t / 10_000}, "Background"),
        ({"lag": lambda t: t}, "Unread records"),
    ],
)
def test_a_cost_that_keeps_growing_fails(changes, title):
    [failure] = still_rising(list(readings(**changes)))
    assert failure.startswith(title)
