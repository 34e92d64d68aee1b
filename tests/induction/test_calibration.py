from dataclasses import replace

import numpy as np
import pytest

from streamer.induction.thresholds.calibration import GroupValidation
from streamer.scoring.choices import Chooser
from streamer.values.answers import Answers
from streamer.values.group import Group
from streamer.values.profile import Controls, Profile

MEMBERS = [Profile("a", bias=-6), Profile("b", bias=-6)]


def calibrated(examples):
    """The best member is always right, and half of the time it falls short of a match."""
    group, ids = Group("queue", precision=0.9), list(map(str, range(examples)))
    best, other = np.resize([0.9, 0.4], examples), np.full(examples, 0.003)
    validation = GroupValidation(group, MEMBERS, ())
    answers = Answers(frozenset("a"), complete=True)
    validation.add([(ids, best, best), (ids, other, other)], lambda id: answers)
    return replace(group, calibration=validation.calibration(examples))


@pytest.mark.parametrize(
    ("examples", "threshold", "sure"),
    [
        (400, None, [True, False, False]),
        (3000, None, [True, True, False]),
        (3000, 0.5, [True, False, False]),
    ],
)
def test_a_member_that_nearly_matches_is_chosen_only_on_thousands_of_answers(
    examples, threshold, sure
):
    members = [replace(each, controls=Controls(threshold=threshold)) for each in MEMBERS]
    scores = np.array([[0.9, 0.4, 0.004], [0.003, 0.003, 0.0001]])
    choices = Chooser(calibrated(examples), members, []).choose(scores, scores >= 0.5, {})
    assert choices.sure.tolist() == sure
