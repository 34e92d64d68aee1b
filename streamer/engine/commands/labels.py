"""Handlers of the commands on labels."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from streamer.abbreviations.expander import Expander
from streamer.engine import groups, labels
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.engine.suspects import find_suspects
from streamer.errors import BadInput
from streamer.labels.answered import recency
from streamer.labels.history import LabelHistory
from streamer.labels.selection import LabelFilter, label_messages, with_overruled
from streamer.labels.suspects import is_settled
from streamer.protocol.commands import ListLabels, LookUp, Retract, Settle
from streamer.text.search import Search
from streamer.values.document import Document

_DOCUMENTS_PER_STEP = 2000
_PAGE_CHARACTERS = 2_000_000


@handle.register
def look_up(command: LookUp, state: State) -> Reply:
    histories = (state.examples.get(id).by_text()[0] for id in command.ids)
    histories = (each if command.machines else each.of_people() for each in histories)
    found = ((each.id, each.answers.given_for(state.profiles.values())) for each in histories)
    fields = "yes", "no", "complete", "forgotten"
    return {"answers": {id: {n: a.to_json()[n] for n in fields} for id, a in found if a}}


@handle.register
def settle(command: Settle, state: State) -> Later:
    def settled() -> Wait[Reply]:
        recount = [Kind.RECOUNT] if command.batch is not None and command.recount else []
        teaching = [Kind.TEACH] if command.taught else []
        yield from state.training.wait_until_learned(*recount, *teaching)
        if command.batch is None:
            yield from groups.wait_until_calibrated(state)
        outcomes, warning = state.batches.outcomes(command.batch), state.training.teacher_warning
        named = (state.profiles.get(name) for name in outcomes["frozen"])
        has_waited = command.taught or state.context.mode != "live"
        return {
            **outcomes,
            **({"warnings": [warning]} if warning and has_waited else {}),
            "waiting": state.waiting.in_batch(command.batch),
            "frozen": [each.name for each in named if each and each.status == "frozen"],
        }

    return Later({}, settled())


@handle.register
def list_labels(command: ListLabels, state: State) -> Reply | Later:
    rows_of = _lister(command, state)
    if command.suspect:
        return Later({}, _suspects(command, state))
    if command.ids is not None:
        histories = map(state.examples.get, dict.fromkeys(command.ids))
        return {"labels": [row for history in histories for row in rows_of(history)], "next": None}

    def page() -> Wait[Reply]:
        rows: list[dict[str, Any]] = []
        after, characters = command.after, 0
        while True:
            start = after
            for history in state.examples.page(after, command.oldest_first, _DOCUMENTS_PER_STEP):
                found = rows_of(history)
                if found and (len(rows) >= command.limit or characters > _PAGE_CHARACTERS):
                    return {"labels": rows, "next": after}
                rows += found
                after = recency(history)
                characters += sum(len(row["text"]) for row in found)
            if after == start:
                return {"labels": rows, "next": None}
            yield

    return Later({} if command.after else {"authors": state.examples.authors()}, page())


@handle.register
def retract(command: Retract, state: State) -> Later:
    wanted = _filter(command, state)
    if wanted == LabelFilter() and command.id is None:
        detail = "Say whose labels to retract, for which profile, or from which time."
        raise BadInput("bad_command", detail)
    waiting = state.waiting.all() if command.id is None else state.waiting.of(command.id)
    count = sum(wanted.selects(label.event) for label in waiting)
    state.waiting.rewrite(waiting, wanted.retract)
    histories: Iterable[LabelHistory] = state.examples
    if command.id is not None:
        histories = [state.examples.get(command.id)]
    elif command.by is not None:
        histories = state.examples.naming([command.by])
    for history in histories:
        if selected := sum(map(wanted.selects, history.events)):
            count += selected
            labels.save(state, history.rewritten(wanted.retract))
    # Undoing one answer is as quick as giving it.
    teaching = [Kind.TEACH] if command.id is None else []
    return Later({"retracted": count}, state.training.wait_until_learned(*teaching))


def _suspects(command: ListLabels, state: State) -> Wait[Reply]:
    rows: list[dict[str, Any]] = []
    rows_of, characters = _lister(command, state), 0
    for id, suspect in (yield from find_suspects(state, _filter(command, state).profile)):
        if len(rows) == command.limit or characters > _PAGE_CHARACTERS:
            break
        history = state.examples.get(id)
        if is_settled(history, suspect.profile) or (command.ids and id not in command.ids):
            continue
        standing = [row for row in rows_of(history) if row["stands"]]
        # The answer is the profile's own, else a list's, else implied by a yes in its group.
        order = suspect.profile, None
        deciding = [row for name in order for row in standing if row.get("profile") == name]
        for row in (deciding or [row for row in standing if row.get("match")])[:1]:
            rows.append(row | {"suspect": suspect._asdict() | {"score": round(suspect.score, 4)}})
            characters += len(row["text"])
    return {"labels": rows, "next": None}


def _filter(command: ListLabels | Retract, state: State) -> LabelFilter:
    name, epoch = command.profile, 0
    if name is not None:
        name = state.profiles.present_names([name]).get(name, name)
        # A no may be given before the profile exists.
        if name in state.profiles or not any(state.examples.naming([name])):
            epoch = state.profiles.find(name).epoch
    since, until = command.time_range()
    return LabelFilter(name, command.by, since, until, epoch)


def _lister(command: ListLabels, state: State) -> Callable[[LabelHistory], list[dict[str, Any]]]:
    """A function from a document's history to its rows."""
    wanted, cut = _filter(command, state), slice(command.max_characters)
    search, expander = Search(command.search), cache(lambda: Expander(state.glossary))

    def is_found(document: Document | None) -> bool:
        return bool(document and search.finds(document, lambda each: expander().expand(each)))

    def rows(history: LabelHistory) -> list[dict[str, Any]]:
        messages = list(label_messages(history, wanted, command.overruled))
        if not (messages and is_found(history.document)):
            return []
        marked = with_overruled(messages, history, state.groups.values(), state.answered.of)
        found = [row | {"title": row["title"][cut], "text": row["text"][cut]} for row in marked]
        return found if command.oldest_first else found[::-1]

    return rows
