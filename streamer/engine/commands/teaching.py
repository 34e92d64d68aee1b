"""Handlers of the commands on the sample of the feed."""

from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.formats.records.parser import RecordParser
from streamer.induction.examples.feed_sample import require_teacher
from streamer.protocol.commands import AddUnlabelled


@handle.register
def add_unlabelled(command: AddUnlabelled, state: State) -> Reply | Later:
    settings, training = state.context.settings, state.training
    require_teacher(settings.teacher)
    parser = RecordParser(settings.input)
    for fields in command.documents:
        state.offer_to_sample(parser.document_from(fields, own=True))
    if command.documents:
        state.sample.added = 0  # So that no teaching starts on a part of a file.
    reply = {"sample": len(state.sample), "warnings": []}
    if command.more:
        return reply

    def taught() -> Wait[Reply]:
        yield from training.wait_until_learned(Kind.TEACH)
        return {"warnings": [training.teacher_warning] if training.teacher_warning else []}

    training.teach_again()
    return Later(reply, taught())
