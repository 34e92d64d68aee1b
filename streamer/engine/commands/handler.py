"""Applies a command whole or not at all, by the handler of its type.

A handler is a function `(command, state)` under `@handle.register`. It needs no code for errors or
for a dry run, as both undo what it has changed when it returns.
"""

from functools import singledispatch
from typing import NamedTuple

from streamer.engine import groups
from streamer.engine.commands.consequences import Decisions, consequences
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.protocol.commands import Command
from streamer.values.edits import Change


class Later(NamedTuple):
    """A reply that is given once some work is done. The work may return more of its fields."""

    reply: Reply
    work: Wait[Reply] | Wait[None]
    is_applied: bool = True
    """False where the work makes the change, in its last step. After a crash it starts again."""


@singledispatch
def handle(command: Command, state: State) -> Reply | Later:
    raise NotImplementedError(f"{type(command).__name__} has no handler")


def apply_command(request: str, command: Command, state: State) -> Wait[Reply]:
    """The command has been applied when this returns. What is left is to wait for its reply."""
    if not isinstance(command, Change):
        return _reply(handle(command, state), {})
    if (reply := state.context.journal.get("applied", request)) is not None:
        # It was open at a crash. To apply it again would undo what people have decided since.
        return _reply(Later(reply, _settled(state)), {})
    before = Decisions(dict(state.profiles), state.groups, state.glossary)
    with state.transaction(keep=not command.dry_run):
        outcome = handle(command, state)
        reply = outcome.reply if isinstance(outcome, Later) else outcome
        after = Decisions(state.profiles, state.groups, state.glossary)
        warnings = [*reply.get("warnings", ()), *consequences(command, before, after)]
    if command.dry_run:
        return _reply(reply, {"warnings": warnings})
    warned = {"warnings": warnings} if warnings else {}
    if isinstance(outcome, Later) and outcome.is_applied:
        state.context.journal.put("applied", request, reply | warned)
    return _reply(outcome, warned)


def _settled(state: State) -> Wait[None]:
    yield from state.training.wait_until_learned(Kind.TEACH)
    yield from groups.wait_until_calibrated(state)


def _reply(outcome: Reply | Later, warnings: Reply) -> Wait[Reply]:
    if not isinstance(outcome, Later):
        return outcome | warnings
    more = yield from outcome.work
    return outcome.reply | warnings | (more or {})
