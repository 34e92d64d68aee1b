"""A precision is kept on the feed or not claimed, however the labels were chosen."""

import numpy as np
import pytest

from streamer.induction.thresholds.cutoff import HeldOutLabels, choose_cutoff


def documents(rng, count, outside=0.0):
    """Values and rightness. A value is the chance of being right, but for other subjects."""
    is_outside = rng.random(count) < outside
    values = np.where(is_outside, rng.beta(1.2, 2, count), rng.beta(4, 1, count)).round(4)
    return values, (rng.random(count) < values) & ~is_outside


def cutoff_and_truth(seed, labels_of, outside=0.0, drawn=0, has_feed=True):
    rng = np.random.default_rng(seed)
    feed, right = documents(rng, 20_000, outside)
    values, answers = labels_of(rng)
    audit = np.flatnonzero(feed > 0.8)[:drawn]
    is_drawn = np.arange(len(values) + drawn) >= len(values)
    labels = HeldOutLabels(
        np.append(values, feed[audit]), np.append(answers, right[audit]), is_drawn
    )
    cutoff = choose_cutoff(labels, feed[-3000:] if has_feed else None, 0.9, 0.9, is_group=True)
    return cutoff, right[feed >= cutoff.threshold].mean() if cutoff.threshold < 1 else None


def fair(rng):
    return documents(rng, 600)


def only_mistakes_and_doubts(rng):
    values, right = documents(rng, 1000)
    return values[~right | (values < 0.7)], right[~right | (values < 0.7)]


def test_fair_labels_back_a_promise_whose_interval_holds():
    runs = [cutoff_and_truth(seed, fair) for seed in range(40)]
    kept = [(cutoff, truth) for cutoff, truth in runs if not cutoff.warning]
    assert len(kept) >= 30
    assert sum(truth >= 0.87 for _, truth in kept) >= 0.9 * len(kept)
    assert sum(cutoff.low <= truth <= cutoff.high for cutoff, truth in kept) >= 0.9 * len(kept)


@pytest.mark.parametrize(("labels", "outside"), [(fair, 0.8), (only_mistakes_and_doubts, 0)])
def test_labels_unlike_the_feed_give_no_promise_and_no_figure_until_an_audit(labels, outside):
    for seed in range(10):
        cutoff, truth = cutoff_and_truth(seed, labels, outside)
        assert "Audit the group" in cutoff.warning
        assert cutoff.precision is None
        assert truth is None or truth >= 0.87
    runs = [cutoff_and_truth(seed, labels, outside, drawn=500) for seed in range(20)]
    kept = [truth for cutoff, truth in runs if not cutoff.warning]
    assert len(kept) >= 8
    assert np.mean(np.array(kept) >= 0.87) >= 0.9


def test_an_audit_refutes_a_promise_where_the_feed_has_no_sample():
    assert not cutoff_and_truth(0, fair, 0.97, has_feed=False)[0].warning
    many = lambda rng: documents(rng, 5000)  # noqa: E731
    assert "Audit" in cutoff_and_truth(0, many, 0.97, drawn=40, has_feed=False)[0].warning


def test_with_no_labels_nothing_is_routed():
    nothing = np.zeros(0, bool)
    cutoff = choose_cutoff(HeldOutLabels(np.zeros(0), nothing, nothing), None, 0.9, 0.9, True)
    assert (cutoff.threshold, cutoff.precision) == (1, None)
