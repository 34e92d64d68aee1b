"""Handlers that rename, merge and delete profiles."""

from dataclasses import replace
from functools import partial

from streamer.engine import groups, labels
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.state.state import State
from streamer.labels.renaming import renamed_event, renamed_history
from streamer.protocol.commands import DeleteProfile, MergeProfiles, RenameProfile
from streamer.rules import merging
from streamer.rules.groups import renamed_groups


@handle.register
def rename_profile(command: RenameProfile, state: State) -> Later:
    def rewritten() -> Wait[None]:
        while state.examples.renaming_to:
            yield

    limit = state.context.settings.input.max_name_length
    plan = merging.rename(state.profiles, command.profile, command.to, limit)
    reply = _replace(state, plan, f"renamed from {command.profile}")
    if state.examples.renaming_to:  # A job that has not read the examples yet would see a part.
        for entry in list(state.queue.running.values()):
            state.queue.interrupt(entry.name, entry.kind)
    return Later(reply, rewritten())


@handle.register
def merge_profiles(command: MergeProfiles, state: State) -> Reply:
    limit = state.context.settings.input.max_name_length
    plan = merging.merge(state.profiles, command.profiles, command.into, limit)
    return _replace(state, plan, f"merged from {' and '.join(plan.names)}")


@handle.register
def delete_profile(command: DeleteProfile, state: State) -> Reply:
    return _replace(state, merging.delete(state.profiles, command.profile), "deleted")


def _replace(state: State, plan: merging.Replacement, cause: str) -> Reply:
    names, result = plan.names, plan.result
    if result:  # A list that was a no for any part is a no for the whole.
        result = replace(result, epoch=min(state.profiles[name].epoch for name in names))
    state.profiles.rename(names, result, cause)
    state.training.rename(names)
    state.answered.rename(names)
    state.waiting.rewrite(state.waiting.all(), partial(renamed_event, names=names))
    groups.store(state, renamed_groups(state.groups, names))
    examples, name = state.examples, result.name if result else next(iter(names))
    documents = examples.count_labelled_for([old for old in names if old != names[old]])
    if result and len(names) == 1:
        examples.start_renaming(next(iter(names)), name)
        examples.continue_renaming()
    else:
        for history in examples.naming(names):
            labels.save(state, renamed_history(history, names))
    return {"profile": name, "documents": documents, "warnings": list(plan.warnings)}
