"""From a label to the examples, and to the training that they call for."""

from dataclasses import replace

from streamer.engine.state.state import State
from streamer.engine.state.waiting import ReceivedLabel, batch_of
from streamer.errors import BadInput
from streamer.labels.changes import apply_label, empty_profile
from streamer.labels.history import LabelEvent, LabelHistory
from streamer.labels.renaming import renamed_event
from streamer.scoring.answered import text_key
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.draw import Draw
from streamer.values.label import Label
from streamer.values.names import check_name
from streamer.values.records import Record


def receive(state: State, record: Record, label: Label) -> ReceivedLabel:
    """Place a label among the profiles: under their present names, and in the present epoch.

    A batch has one epoch, so each of its lists is a no for every profile that the batch names.
    """
    profiles, now = state.profiles, state.context.now
    event, epoch = LabelEvent.of(label, record, now), profiles.epoch
    if batch := batch_of(record):
        if state.batches.epoch(batch) is None:
            state.batches.begin(batch, profiles.next_epoch())
        epoch = state.batches.epoch(batch) or epoch
    names = profiles.present_names([label.profile] if label.profile else label.labels or ())
    event = renamed_event(event, names) or event
    return ReceivedLabel(label.id, event._replace(epoch=epoch), record, now)


def apply(state: State, label: ReceivedLabel, document: Document | None, read_at: float) -> None:
    """Add a label to its document's history, or raise `BadInput` and change nothing."""
    context, profiles, batch = state.context, state.profiles, batch_of(label.record)
    # A profile may have come while the label waited.
    event = renamed_event(label.event, profiles.present_names(label.event.yes)) or label.event
    before = state.examples.get(label.id)
    after = apply_label(before, event, document, context.now)
    new_names = [name for name in event.yes if name not in profiles]
    profiles.check_room(len(new_names))
    for name in new_names:
        check_name(name, "profile", (), context.settings.input.max_name_length)
    for name in new_names:
        epoch = event.epoch if batch else profiles.next_epoch()
        profile = replace(empty_profile(name, context.settings.rules), epoch=epoch)
        state.edit(profile, "created", event.by)
    if event.forgets_document:
        _forget(state, label.id, [*before.texts.values(), document])
    changed = save(state, after, read_at)
    state.training.window.profiles.update(new_names)
    if new_names and not state.training.window.is_open:  # The label was overruled.
        state.training.close_window()
    outcome = "applied" if changed else "repeated"
    named = (profiles.get(name or "") for name in (event.profile, *event.yes))
    state.batches.count(batch, outcome, frozen=(p.name for p in named if p and p.controls.frozen))
    context.measure("labels", outcome)
    # A review item carries its own verdict, and was drawn for that profile alone.
    is_item = event.audit and Draw.from_token(event.audit)
    if changed and event.sampled and not (event.forgets or event.machine or is_item):
        context.effects.ungraded.append(label)


def refuse(state: State, record: Record, error: BadInput) -> None:
    state.context.effects.dead_letters.append((record, error))
    state.batches.count(batch_of(record), "refused", error.detail)
    state.context.measure("labels", "refused")


def save(state: State, history: LabelHistory, read_at: float | None = None) -> bool:
    """Store a document's new history. Returns whether it teaches anything else."""
    old, new = state.examples.save(history)
    if old == new:
        return False
    now, profiles = state.context.now, state.profiles
    implied = state.context.settings.rules.implied_negatives
    concerned: set[str] = set()
    for answers, _ in new.values():
        is_for_all = answers.complete or (implied and answers.yes)
        concerned.update(profiles if is_for_all else profiles.keys() & (answers.yes | answers.no))
    state.training.window.add(state.examples.sequence, concerned, read_at or now, now)
    # An update can add what an example teaches, but only a rebuild takes it away.
    for key, (was, _) in old.items():
        answers = new[key][0] if key in new else Answers()
        for name in profiles if answers != was else ():
            if (answer := was.of(name, implied)) not in (None, answers.of(name, implied)):
                # A no that only moves to the document's new text changes little.
                is_moved = not answer and any(a.of(name, implied) is False for a, _ in new.values())
                state.training.rebuild([name], background=is_moved)
    return True


def _forget(state: State, id: str, texts: list[Document | None]) -> None:
    for text in filter(None, texts):
        state.answered.forget_imported(text_key(text))
    if state.sample.forget([id], filter(None, texts)):
        state.training.teach_again()
