"""Handlers of the commands on groups."""

from streamer.engine import groups
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.state.state import State
from streamer.protocol.commands import RemoveGroup, SetGroup
from streamer.rules.groups import describe_group, edited_group, find_group


@handle.register
def set_group(command: SetGroup, state: State) -> Later:
    group = edited_group(
        state.groups, state.profiles, command.name, command.profiles, command.all, command.precision
    )
    overruled = groups.publish(state, {**state.groups, group.name: group})

    def calibrated() -> Wait[Reply]:
        yield from state.training.wait_until_learned()
        yield from groups.wait_until_calibrated(state)
        return {"group": describe_group(find_group(state.groups, group.name), state.profiles)}

    reply = {"group": describe_group(group, state.profiles), "overruled": overruled}
    if overruled and command.dry_run:
        reply["warnings"] = [
            f"On {overruled:,} of the documents, a later yes for one member overrules an earlier "
            "yes for another."
        ]
    return Later(reply, calibrated())


@handle.register
def remove_group(command: RemoveGroup, state: State) -> Reply:
    removed = find_group(state.groups, command.name)
    groups.publish(state, {n: group for n, group in state.groups.items() if group is not removed})
    return {"name": command.name}
