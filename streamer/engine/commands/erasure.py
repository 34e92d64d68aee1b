"""The handler of `Erase`: documents go from the state, and their words from all that learned."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain

from streamer.abbreviations.erasure import erased_glossary
from streamer.abbreviations.expander import Expander
from streamer.engine import glossary, labels
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.state.state import State
from streamer.labels.history import LabelHistory
from streamer.protocol.commands import Erase
from streamer.rules.erasure import erased_controls, erased_profile
from streamer.scoring.answered import text_key
from streamer.text.analyser import analyser_of
from streamer.values.document import Document

_DOCUMENTS_PER_STEP = 200


@handle.register
def erase(command: Erase, state: State) -> Later:
    ids = set(command.ids)
    if command.containing or command.fields:
        ids.update(document.id for document in _documents(state) if command.selects(document))
        ids.update(filter(command.is_in, chain(state.examples.ids, state.waiting.ids)))
    warnings = [
        f"A rule, ban or keyword that a person gave {name} holds the text, and is erased too."
        for name, profile in state.profiles.items()
        if erased_controls(profile.controls, command.is_in) != profile.controls
    ]
    entries = (entry for entry in state.glossary.entries.values() if entry.source == "person")
    if any(command.is_in(f"{entry.short}\n{entry.long}") for entry in entries):
        warnings.append("An abbreviation that a person gave holds the text, and is erased too.")
    held = ids & {*state.examples.ids, *state.waiting.ids, *state.sample.ids}
    labelled = sum(bool(state.examples.get(id).texts) for id in held)
    reply = {"ids": sorted(held), "labelled": labelled, "warnings": warnings}
    return Later(reply, _erase(command, ids, state), is_applied=False)


def _erase(command: Erase, ids: set[str], state: State) -> Wait[None]:
    """It changes nothing until its last step, so after a crash it finds the same words again."""
    erased = [text for id in ids for text in state.examples.get(id).texts.values()]
    erased += filter(None, map(state.sample.get, ids))
    erased += (Document("", text) for text in (*command.texts, *command.containing))
    terms = yield from _terms_of_no_other(erased, ids, state)
    with state.transaction():
        kept = [words for words in state.dismissed if not any(map(command.is_in, words))]
        if kept != state.dismissed:
            state.dismissed = kept
            state.context.journal.put("dismissed", "", kept)
        _remove_documents(ids, erased, state)
        _clear_profiles(command, ids, terms, state)
        _clear_glossary(command, {text for d in erased for text in (d.title, d.text)}, state)
    state.context.effects.must_restart = True


def _documents(state: State) -> Iterator[Document]:
    yield from (text for history in state.examples for text in history.texts.values())
    yield from filter(None, map(state.sample.get, list(state.sample.ids)))


def _terms_of_no_other(erased: list[Document], ids: set[str], state: State) -> Wait[set[str]]:
    analysers = {(p.language, p.terms_version): analyser_of(p) for p in state.profiles.values()}
    expander = Expander(state.glossary)

    def terms_of(document: Document) -> set[str]:
        expanded = expander.expand(document)[0]
        return {term for each in analysers.values() for term in each.terms(document, expanded)}

    terms: set[str] = set()
    for number, document in enumerate(erased, 1):
        terms |= terms_of(document)
        if number % _DOCUMENTS_PER_STEP == 0:
            yield
    copies = {text_key(document) for document in erased}
    for number, document in enumerate(_documents(state) if terms else (), 1):
        is_copy = document.id not in state.examples.ids and text_key(document) in copies
        if document.id not in ids and not is_copy:
            terms -= terms_of(document)
        if number % _DOCUMENTS_PER_STEP == 0:
            yield
    return terms


def _remove_documents(ids: set[str], erased: list[Document], state: State) -> None:
    for document in erased:
        state.answered.forget_imported(text_key(document))
    if state.sample.forget(ids, erased):
        state.training.teach_again()
    for id in ids & state.waiting.ids:
        state.waiting.rewrite(state.waiting.of(id), lambda _: None)
    for id in ids & state.examples.ids:
        labels.save(state, LabelHistory(id))
        state.examples.delete(id)


def _clear_profiles(command: Erase, ids: set[str], terms: set[str], state: State) -> None:
    """Frozen profiles and kept versions too, as no rebuild will reach them."""
    cleared = partial(erased_profile, ids=ids, terms=terms, is_named=command.is_in)
    for name, profile in list(state.profiles.items()):
        state.profiles.versions.rewrite(name, cleared)
        if state.edit(cleared(profile), "erased"):
            state.training.rebuild([name])


def _clear_glossary(command: Erase, texts: Collection[str], state: State) -> None:
    glossary.publish(state, erased_glossary(state.glossary, texts, command.is_in))
    journal = state.context.journal
    for name in list(journal.stored_names("source")):
        lines = journal.get("source", name) or []
        kept = [line for line in lines if not (line and line in texts) and not command.is_in(line)]
        if kept != lines:
            journal.put("source", name, kept)
