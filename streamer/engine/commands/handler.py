"""Applies a command whole or not at all, by the handler of its type.

A handler is a function `(command, state)` under `@handle.register`. It makes all its changes before
it returns, and needs no code for errors or for a dry run, as both undo them. It must be safe to
run twice, since a command that was open at a crash is sent again.
"""

from functools import singledispatch
from typing import NamedTuple

from streamer.engine.commands.consequences import Decisions, consequences
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.state.state import State
from streamer.protocol.commands import Command
from streamer.values.edits import Change


class Later(NamedTuple):
    """A reply that is given once some work is done. The work may return more of its fields."""

    reply: Reply
    work: Wait[Reply] | Wait[None]


@singledispatch
def handle(command: Command, state: State) -> Reply | Later:
    raise NotImplementedError(f"{type(command).__name__} has no handler")


def apply_command(command: Command, state: State) -> Wait[Reply]:
    """The command has been applied when this returns. What is left is to wait for its reply."""
    if not isinstance(command, Change):
        return _reply(handle(command, state), {})
    before = Decisions(dict(state.profiles), state.groups, state.glossary)
    with state.transaction(keep=not command.dry_run):
        outcome = handle(command, state)
        reply = outcome.reply if isinstance(outcome, Later) else outcome
        after = Decisions(state.profiles, state.groups, state.glossary)
        warnings = [*reply.get("warnings", ()), *consequences(command, before, after)]
    if command.dry_run:
        return _reply(reply, {"warnings": warnings})
    return _reply(outcome, {"warnings": warnings} if warnings else {})


def _reply(outcome: Reply | Later, warnings: Reply) -> Wait[Reply]:
    if not isinstance(outcome, Later):
        return outcome | warnings
    more = yield from outcome.work
    return outcome.reply | warnings | (more or {})
