"""Publishes the glossary, and learns it from files and from the feed."""

import logging
from dataclasses import replace

from streamer.abbreviations.edits import merge, new_and_defined_entries, same_expansions
from streamer.abbreviations.glossary import Glossary, glossary_to_json
from streamer.engine.context import Wait
from streamer.engine.scheduling.jobs import InduceGlossary
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.errors import Unavailable

logger = logging.getLogger(__name__)

_FIRST_SAMPLE = 20
_PAUSE_FACTOR = 50


def publish(state: State, glossary: Glossary, background: bool = False) -> int:
    """Returns the version that is then current."""
    before = state.glossary
    if glossary_to_json(replace(glossary, version=before.version)) != glossary_to_json(before):
        state.glossary = replace(glossary, version=max(glossary.version, before.version + 1))
        state.context.journal.put("glossary", "", glossary_to_json(state.glossary))
        if not same_expansions(before, glossary):
            state.training.rebuild(state.profiles, background)
    return state.glossary.version


def learn(state: State, job: InduceGlossary) -> Wait[int]:
    """Returns the version that is then current."""
    is_from_feed = job.texts is None
    [learned] = yield from state.queue.run(Kind.GLOSSARY, [job])
    for name, lines in job.sources.items():
        state.context.journal.put("source", name, lines)
    if "reference" in job.sources:
        state.has_reference = bool(job.sources["reference"])
    if is_from_feed and not state.has_reference:
        learned = new_and_defined_entries(state.glossary, learned)
    before = state.glossary.version
    version = publish(state, merge(state.glossary, learned, bool(job.texts)), is_from_feed)
    state.context.measure("inductions", "unchanged" if version == before else "changed")
    return version


def follow_feed(state: State) -> Wait[None]:
    """Update the glossary from the feed for ever: often while it is young, then at a pace.

    With no reference, only once someone has had a glossary learned, and never early.
    """
    context, settings = state.context, state.context.settings.learner
    read, last_size, paused_until = 0, 0, 0.0
    while True:
        yield
        size = min(state.documents_read, settings.glossary_documents)
        if state.documents_read == read or size < min(_FIRST_SAMPLE, settings.glossary_documents):
            continue
        if context.now < paused_until and not (state.has_reference and size >= 2 * last_size):
            continue
        if not (state.has_reference or any(e.count for e in state.glossary.entries.values())):
            continue
        read, last_size, began = state.documents_read, size, context.now
        try:
            yield from learn(state, InduceGlossary())
        except Unavailable as error:
            logger.error("The glossary was not updated. %s", error)
        pause = max(settings.glossary_seconds, _PAUSE_FACTOR * (context.now - began))
        paused_until = context.now + pause
