"""The learner as a state machine: events go in, and `effects` says what to store, run and reply.

The daemon runs it with a log and worker processes, and `Model` in memory. What holds:

- The records of each `effects` are one transaction, and its last record is the position. An engine
  that is restored after any of them has the same examples, profiles and queue. It has lost only
  the running jobs, which run again, and the open commands, which its caller sends again
  under the same request. One that was already applied then only waits.
- A label or a command is applied whole, or changes nothing.
- While a rename's histories are being rewritten, only labels and other profiles' updates go on.
- A result is installed only if no person changed its profile after the job began.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from streamer.engine import glossary, groups, labels
from streamer.engine.commands import apply_command
from streamer.engine.context import Context, Mode, Wait
from streamer.engine.effects import Effects, Reply
from streamer.engine.position import Position, rule_settings
from streamer.engine.scheduling.jobs import Outcome
from streamer.engine.scheduling.scheduler import QUIET_SECONDS, Scheduler
from streamer.engine.state.grading import PublishedScore
from streamer.engine.state.state import State
from streamer.engine.state.waiting import ReceivedLabel, batch_of
from streamer.engine.storage import Journal, Storage
from streamer.errors import BadInput
from streamer.protocol.commands import Command
from streamer.protocol.envelope import FORMAT
from streamer.protocol.models import MODEL_KINDS, Progress
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Label
from streamer.values.records import Record

_BACKLOG_LABELS = 1000


class Engine:
    def __init__(
        self, settings: Settings, storage: Storage, now: float, mode: Mode, encoder: str = ""
    ) -> None:
        context = self._context = Context(settings, mode, encoder, Journal(storage), now)
        state = self.state = State(context)
        self.scheduler = Scheduler(context, state.queue, state.training, state.examples)
        self._commands: dict[str, Wait[Reply]] = {}
        self._background = {"groups": groups.keep_calibrated(state)} if mode != "read" else {}
        if mode == "live" and settings.learner.glossary_documents:
            self._background["glossary"] = glossary.follow_feed(state)
        self._labels_behind, self._documents_behind = 0, False
        self._last_batch_at = float("-inf")
        self._recorded_changes = -1
        self._position = state.restored

    @property
    def is_busy(self) -> bool:
        """Whether a command is open."""
        return bool(self._commands)

    @property
    def wants_sample(self) -> bool:
        """Whether more documents of the feed could change what is learned."""
        state = self.state
        is_used = not state.sample.is_enough or any(
            map(state.training.is_teachable, state.profiles)
        )
        return is_used and self._context.settings.teacher.enabled

    def tick(self, now: float, labels_behind: int = 0, documents_behind: bool = False) -> None:
        """Set the time of the events that follow, and say how much input is still unread."""
        self._context.now = now
        self._labels_behind, self._documents_behind = labels_behind, documents_behind

    def label(self, record: Record, label: Label, can_wait: bool = True) -> bool:
        """Returns False if it has no text, and waits for `document_found`.

        Raises `BadInput`, having changed nothing, if it is refused.
        """
        received = labels.receive(self.state, record, label)
        if batch_of(record):
            self._last_batch_at = self._context.now
        if can_wait and not (label.document or received.event.forgets):
            self.state.waiting.add(received)
            return False
        labels.apply(self.state, received, label.document, received.since)
        return True

    def label_refused(self, record: Record, error: BadInput) -> None:
        labels.refuse(self.state, record, error)

    def document_found(
        self, label: ReceivedLabel, document: Document | None, read_at: float
    ) -> None:
        """What the feed holds for a waiting label. With none, an earlier label's text may do."""
        history = self.state.examples.get(label.id)
        if document or history.document or history.was_forgotten_after(label.event):
            self.state.waiting.remove(label)
            try:
                labels.apply(self.state, label, document, read_at)
            except BadInput as error:
                self.label_refused(label.record, error)

    def document_missing(self, label: ReceivedLabel, error: BadInput) -> None:
        """A label waits no longer."""
        self.state.waiting.remove(label)
        self.label_refused(label.record, error)

    def document(self, document: Document, sent_at: float) -> None:
        """A document of the feed."""
        self.state.documents_read += 1
        self.state.offer_to_sample(document, sent_at)

    def grade(self, label: ReceivedLabel, score: PublishedScore) -> None:
        """The score that a labelled document had got before."""
        self.state.grading.grade(label.id, label.event, score)

    def command(self, request: str, command: Command, author: str | None = None) -> None:
        """It is applied now. Its reply comes once the work that it waits for is done."""
        self.state.examples.continue_renaming(to_the_end=True)
        self._context.author = author
        try:
            self._commands[request] = apply_command(request, command, self.state)
        except Exception as error:
            self._context.effects.replies[request] = error
        self._context.author = None

    def job_done(self, worker: int, outcome: Outcome) -> None:
        self.scheduler.finish(worker, outcome)

    def effects(self, offsets: Sequence[Any] = (), heartbeat: bool = False) -> Effects:
        """Take all work as far as it goes without another event, and hand out what it calls for.

        `offsets` are stored in the position. With `heartbeat` it is stored even if nothing changed.
        """
        context, state = self._context, self.state
        # The sender of a batch says when it has sent it all.
        in_batch = 0 <= context.now - self._last_batch_at < QUIET_SECONDS
        context.is_behind = in_batch or self._labels_behind > _BACKLOG_LABELS
        state.sample.expire()
        if context.mode == "live" or not self._documents_behind:
            state.training.follow_sample()
        state.examples.continue_renaming()
        if not state.examples.renaming_to:
            self._advance_commands()
            for work in self._background.values():
                next(work)
            self._advance_commands()  # They may have waited for that work.
        self.scheduler.step()
        state.answered.publish(state.profiles.values())
        self._record_progress(list(offsets), heartbeat)
        effects, context.effects = context.effects, Effects()
        effects.records, context.journal.changes = context.journal.changes, {}
        return effects

    def _advance_commands(self) -> None:
        self.state.queue.awaited = set()
        for request, work in list(self._commands.items()):
            reply: Reply | Exception
            try:
                next(work)
                continue
            except StopIteration as done:
                reply = done.value
            except Exception as error:
                reply = error
            self._context.effects.replies[request] = reply
            del self._commands[request]
            if self._context.journal.get("applied", request) is not None:
                self._context.journal.delete("applied", request)
        if self._context.effects.must_restart:  # What it has learned may quote an erased document.
            self._background.pop("glossary", None)

    def _record_progress(self, offsets: list[Any], heartbeat: bool) -> None:
        state, journal, effects = self.state, self._context.journal, self._context.effects
        published = state.published_progress
        has_news = heartbeat or journal.changes or effects.dead_letters or effects.replies
        is_same = self._labels_behind == published.labels_behind
        if not has_news and is_same and state.queue.changes == self._recorded_changes:
            return
        self._recorded_changes = state.queue.changes
        progress = Progress(
            published.revision,
            self._labels_behind,
            self.scheduler.pending_profiles(),
            state.profiles.paused,
            {name: list(each.counts) for name, each in state.training.progress.items()},
            dict(state.profiles.former_names),
            FORMAT,
            state.grading.quality(),
        )
        if heartbeat or progress != published or any(k in MODEL_KINDS for k, _ in journal.changes):
            state.published_progress = replace(progress, revision=progress.revision + 1)
            journal.put("progress", "", vars(state.published_progress))
        position = Position(
            state.published_progress.revision,
            state.examples.sequence,
            state.profiles.epoch,
            self._position.offsets,
            {name: list(each) for name, each in state.training.progress.items()},
            state.training.due(),
            dict(state.batches.recent),
            dict(state.profiles.scoring_since),
            rule_settings(self._context.settings),
            self._context.settings.learner.answered_texts,
            state.encoder,
            state.sample.added,
        )
        if has_news or journal.changes or position != self._position:
            self._position = replace(position, offsets=offsets)
            journal.put("position", "", vars(self._position))
