"""Handlers of the commands on the glossary."""

from streamer.abbreviations.edits import approve_suggestions, edit, notes
from streamer.abbreviations.glossary import Glossary
from streamer.engine import glossary
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.scheduling.jobs import InduceGlossary
from streamer.engine.state.state import State
from streamer.formats.files.glossary_csv import import_csv
from streamer.protocol.commands import ApproveSuggestions, ImportGlossary, LearnGlossary
from streamer.values.edits import EditGlossary


@handle.register
def learn_glossary(command: LearnGlossary, state: State) -> Later:
    sources = command.model_dump(include={"reference", "acronyms", "codes"}, exclude_none=True)

    def learn() -> Wait[Reply]:
        return {
            "version": (
                yield from glossary.learn(state, InduceGlossary((), command.texts, sources))
            )
        }

    return Later({"version": state.glossary.version}, learn(), is_applied=False)


@handle.register
def edit_glossary(command: EditGlossary, state: State) -> Reply:
    return _publish(edit(state.glossary, command), state)


@handle.register
def import_glossary(command: ImportGlossary, state: State) -> Reply:
    return _publish(import_csv(state.glossary, command.csv, command.overwrite), state)


@handle.register
def approve(command: ApproveSuggestions, state: State) -> Reply:
    before = state.glossary
    after = approve_suggestions(before, command.min_confidence)
    approved = sum(e.status != before.entries[key].status for key, e in after.entries.items())
    return _publish(after, state) | {"approved": approved}


def _publish(changed: Glossary, state: State) -> Reply:
    return {"notes": notes(state.glossary, changed), "version": glossary.publish(state, changed)}
