"""The handler of the command on discovered subjects."""

from streamer.engine.commands.handler import handle
from streamer.engine.effects import Reply
from streamer.engine.state.state import State
from streamer.errors import BadInput
from streamer.protocol.commands import DismissSubject
from streamer.rules.keywords import check_keywords
from streamer.values.profile import Controls

_MAX_DISMISSED = 1000


@handle.register
def dismiss_subject(command: DismissSubject, state: State) -> Reply:
    keywords = [" ".join(each.split()) for each in command.keywords if each.strip()]
    if not keywords:
        raise BadInput("bad_keyword", "Give the subject's keywords.")
    check_keywords(Controls(keywords=tuple(keywords)))
    others = [each for each in state.dismissed if set(each) != set(keywords)]
    if command.undo and len(others) == len(state.dismissed):
        raise BadInput("unknown_subject", "No dismissed subject has just these keywords.")
    if len(others) >= _MAX_DISMISSED:
        raise BadInput("too_large", f"At most {_MAX_DISMISSED:,} subjects can be dismissed.")
    state.dismissed = others if command.undo else [*others, keywords]
    state.context.journal.put("dismissed", "", state.dismissed)
    return {"dismissed": state.dismissed}
