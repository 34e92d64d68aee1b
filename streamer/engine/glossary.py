"""Publishes the glossary, and learns it from files and from the feed."""

import logging
from collections.abc import Set
from dataclasses import replace

from streamer.abbreviations.edits import merge, new_and_defined_entries, same_expansions
from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary, glossary_to_json
from streamer.engine.context import Wait
from streamer.engine.scheduling.jobs import FindAffectedProfiles, InduceGlossary
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.errors import Unavailable

logger = logging.getLogger(__name__)

_FIRST_SAMPLE = 20
_PAUSE_FACTOR = 50


def publish(state: State, glossary: Glossary, affected: Set[str] | None = None) -> int:
    """Returns the version that is then current.

    The `affected` profiles are rebuilt in the background. With None, all are rebuilt at once.
    """
    before = state.glossary
    if glossary_to_json(replace(glossary, version=before.version)) != glossary_to_json(before):
        state.glossary = replace(glossary, version=max(glossary.version, before.version + 1))
        state.context.journal.put("glossary", "", glossary_to_json(state.glossary))
        if not same_expansions(before, glossary):
            names = [name for name in state.profiles if affected is None or name in affected]
            state.training.rebuild(names, background=affected is not None)
    return state.glossary.version


def learn(state: State, job: InduceGlossary) -> Wait[int]:
    """Returns the version that is then current."""
    is_from_feed = job.texts is None
    [learned] = yield from state.queue.run(Kind.GLOSSARY, [job])
    for name, lines in job.sources.items():
        state.context.journal.put("source", name, lines)
    if "reference" in job.sources:
        state.has_reference = bool(job.sources["reference"])

    def merged() -> Glossary:
        is_guess = is_from_feed and not state.has_reference
        taken = new_and_defined_entries(state.glossary, learned) if is_guess else learned
        return merge(state.glossary, taken, bool(job.texts))

    affected = (yield from _profiles_to_rebuild(state, merged())) if is_from_feed else None
    before = state.glossary.version
    # Merged again, since a person may have changed an entry meanwhile.
    version = publish(state, merged(), affected)
    state.context.measure("inductions", "unchanged" if version == before else "changed")
    return version


def _profiles_to_rebuild(state: State, glossary: Glossary) -> Wait[set[str]]:
    """The names of those that this glossary affects, or of all if that is in doubt.

    The feed adds a few rare entries every few minutes, and most profiles meet none of them.
    """
    if same_expansions(state.glossary, glossary) or not state.profiles:
        return set()
    before = state.glossary, state.profiles.epoch, set(state.profiles)
    sequence, job = state.examples.sequence, FindAffectedProfiles(glossary=glossary)
    try:
        [names] = yield from state.queue.run(Kind.GLOSSARY, [job])
    except Unavailable:
        return set(state.profiles)
    # The job may not have seen these.
    late = (text for history in state.examples.since(sequence) for text in history.texts.values())
    old, new = Expander(state.glossary), Expander(glossary)
    is_outdated = before != (state.glossary, state.profiles.epoch, set(state.profiles))
    if is_outdated or any(old.expand(text)[0] != new.expand(text)[0] for text in late):
        return set(state.profiles)
    return set(names)


def follow_feed(state: State) -> Wait[None]:
    """Update the glossary from the feed for ever: often while it is young, then at a pace.

    With no reference, only once someone has had a glossary learned, and never early.
    """
    context, settings = state.context, state.context.settings.learner
    read, last_size, paused_until, cpu_seconds = 0, 0, 0.0, state.queue.cpu_seconds
    while True:
        yield
        size = min(state.documents_read, settings.glossary_documents)
        if state.documents_read == read or size < min(_FIRST_SAMPLE, settings.glossary_documents):
            continue
        if context.now < paused_until and not (state.has_reference and size >= 2 * last_size):
            continue
        if not (state.has_reference or any(e.count for e in state.glossary.entries.values())):
            continue
        read, last_size, spent = state.documents_read, size, cpu_seconds[Kind.GLOSSARY]
        try:
            yield from learn(state, InduceGlossary())
        except Unavailable as error:
            logger.error("The glossary was not updated. %s", error)
        pause = max(settings.glossary_seconds, _PAUSE_FACTOR * (cpu_seconds[Kind.GLOSSARY] - spent))
        paused_until = context.now + pause
