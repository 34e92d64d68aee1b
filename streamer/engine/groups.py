"""Publishes groups, and keeps them calibrated as labels come."""

import logging
from dataclasses import replace

from streamer.engine import labels
from streamer.engine.context import Wait
from streamer.engine.scheduling.jobs import ScoreHeldOut, ScoreSample
from streamer.engine.scheduling.queue import Kind
from streamer.engine.scheduling.scheduler import PROFILES_PER_JOB
from streamer.engine.state.state import State
from streamer.errors import Unavailable
from streamer.labels.examples import labelled_texts
from streamer.rules.groups import Groups, group_to_json, members_of, needs_calibration
from streamer.values.group import Group

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60


def store(state: State, groups: Groups) -> None:
    """Make these the groups, and leave the examples to the caller."""
    old, state.groups, journal = state.groups, groups, state.context.journal
    state.examples.groups = tuple(groups.values())
    for name in old.keys() - groups.keys():
        journal.delete("group", name)
    for name, group in groups.items():
        if group != old.get(name):
            journal.put("group", name, group_to_json(group))


def publish(state: State, groups: Groups) -> int:
    """Make these the groups. Returns how many examples lost a yes to a later one."""
    before = list(state.groups.values())
    store(state, groups)
    changed = {group.members for group in before} ^ {group.members for group in groups.values()}
    names = [name for name in state.profiles if any(m is None or name in m for m in changed)]
    overruled, sequence = 0, state.examples.sequence
    for history in state.examples.naming(names) if names else ():
        old, new = (
            [text.answers for text in labelled_texts(history, each)]
            for each in (before, groups.values())
        )
        if old != new:
            labels.save(state, history)
            overruled += any(was.yes - now.yes for was, now in zip(old, new, strict=True))
    if state.examples.sequence > sequence:
        state.training.rebuild(names)
    # An audit's answers are graded by the group's present members.
    old_members, members = (
        {(g.name, g.members) for g in each} for each in (before, groups.values())
    )
    for history in state.examples.naming(name for name, _ in old_members ^ members):
        state.examples.save(history)
    return overruled


def next_due(state: State, sizes: tuple[int, int] | None = None) -> Group | None:
    """`sizes` are the sequence number and the sample's size, by default the present ones."""
    groups, sizes = state.groups.values(), sizes or (state.examples.sequence, len(state.sample))
    return next((g for g in groups if needs_calibration(g, state.profiles, *sizes)), None)


def wait_until_calibrated(state: State) -> Wait[None]:
    """Later labels do not hold it up."""
    sizes = state.examples.sequence, len(state.sample)
    while next_due(state, sizes) and next_due(state):
        if state.calibration_failure:
            raise state.calibration_failure
        state.queue.awaited.add(Kind.CALIBRATE)
        yield


def keep_calibrated(state: State) -> Wait[None]:
    """Calibrates each group that comes due, for as long as the engine runs."""
    while True:
        # While a file is being learned, its first labels would only call for this again.
        is_early = state.context.is_behind and state.training.window.is_open
        if is_early or not (group := next_due(state)):
            yield
            continue
        try:
            yield from _calibrate(state, group)
        except Unavailable as error:
            logger.error("A group was not calibrated. %s", error)
            state.calibration_failure, failed_at = error, state.context.now
            while state.context.now < failed_at + _RETRY_SECONDS:
                yield
            state.calibration_failure = None


def _calibrate(state: State, group: Group) -> Wait[None]:
    from streamer.induction.thresholds.calibration import GroupValidation  # It loads scipy.

    def members() -> tuple[str, ...]:
        return tuple(profile.name for profile in members_of(group, state.profiles))

    sequence, names = state.examples.sequence, members()
    profiles = [state.profiles[name] for name in names]
    validation = GroupValidation(group, profiles, state.grading.drawn_for(group.name))
    is_taught = any(map(state.training.is_teachable, names))
    parts = [names[at : at + PROFILES_PER_JOB] for at in range(0, len(names), PROFILES_PER_JOB)]
    for fold in validation.folds():
        jobs = [ScoreHeldOut(part, fold, with_sample=is_taught) for part in parts]
        results = yield from state.queue.run(Kind.CALIBRATE, jobs, background=True)
        held_out = [each for result in results for each in result]
        if (state.groups.get(group.name), members(), len(held_out)) != (group, names, len(names)):
            return
        validation.add(held_out, state.examples.answers_of_people)
    # The rules were fitted to the labelled documents, whose scores are therefore too sure.
    sample, labelled = state.sample.text_keys(), state.examples.text_keys()
    unlabelled = [
        id for id in sample if sample[id] not in labelled and not state.examples.answers(id)
    ]
    job, size = ScoreSample(names, tuple(unlabelled)), len(sample)
    [feed] = yield from state.queue.run(Kind.CALIBRATE, [job], background=True)
    if state.groups.get(group.name) == group:
        calibrated = replace(group, calibration=validation.calibration(sequence, feed, size))
        store(state, {**state.groups, group.name: calibrated})
