import numpy as np
import pytest

from streamer.evaluation.choices import Confusion, GroupCounts
from streamer.scoring.choices import Chooser
from streamer.values.answers import Answers
from streamer.values.group import Group
from streamer.values.profile import Profile


def test_a_groups_figures_follow_from_its_choices():
    counts = GroupCounts(Chooser(Group("g"), [Profile("a"), Profile("b")], []))
    a, b = (Answers(frozenset(name), complete=True) for name in "ab")
    # As a softmax with odds of 0.2 for none: 9 / (9 + 0.25 + 0.2) = .9524, and 1 / 1.45 = .6897.
    cases = [(0.9, 0.2, a), (0.9, 0.2, a), (0.9, 0.2, b), (0.2, 0.5, b)]
    cases += [(0.2, 0.5, Answers(complete=True)), (0.9, 0.2, Answers(no=frozenset("a")))]
    scores = np.array([case[:2] for case in cases]).T
    counts.add(scores, scores >= 0.5, [case[2] for case in cases])
    report = counts.report()
    assert (report.documents, report.top1_accuracy) == (5, 0.75)
    assert (report.current.coverage, report.current.precision) == (0.6, 2 / 3)
    assert (report.curve[0].coverage, report.curve[0].precision) == (1, 0.6)
    assert (report.outside, report.outside_unsure) == (1, 1)
    assert report.confusions == [Confusion("b", "a", 1)]
    assert report.calibration_error == pytest.approx((3 * 0.9524 - 2 + 2 * 0.6897 - 1) / 5)
