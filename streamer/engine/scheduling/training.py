"""When a profile comes due for which work, and what becomes of the result.

- UPDATE learns the examples after the profile's last one. A closed window calls for it.
- REBUILD learns it from nothing: at first, after an answer is withdrawn or an edit, and as its
  examples grow. Updates go on meanwhile, and are learned again on top of the result.
- TEACH is a rebuild with the sample of the feed, for a profile that has few labels.
- RECOUNT brings the support of its rules up to date, some time after an update.

A frozen or retired profile has nothing in the queue. It catches up when it learns again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from streamer.engine.context import Context, Wait
from streamer.engine.position import Position
from streamer.engine.scheduling.jobs import Trained
from streamer.engine.scheduling.queue import Entry, Kind, Queue
from streamer.engine.scheduling.window import Window
from streamer.engine.state.examples import Examples
from streamer.engine.state.profiles import Profiles
from streamer.engine.state.sample import Sample
from streamer.induction.bans import with_bans_of
from streamer.induction.teacher.conditions import can_teach
from streamer.labels.renaming import NewNames
from streamer.rules.installing import keep_imported_rules
from streamer.values.profile import Profile

UPDATE, REBUILD, TEACH, RECOUNT = PROFILE_KINDS = (
    Kind.UPDATE,
    Kind.REBUILD,
    Kind.TEACH,
    Kind.RECOUNT,
)

_BULK_EXAMPLES = 512
_BULK_SHARE = 0.1
"""A window over both of these is learned by a rebuild, which is then better and no slower."""
_TEACHING_GROWTH = 0.1
"""A taught profile is taught again when its positives or its examples have grown by this share."""
_SAMPLE_TURNOVER = 1 / 3
"""All are taught again when this share of the sample is new."""


class Progress(NamedTuple):
    """How far one profile has come. Counts are its positives and negatives."""

    learned: int = 0
    """The sequence number of the last example that its rules have seen."""
    counts: Sequence[int] = (0, 0)
    counts_at_rebuild: Sequence[int] | None = None
    owes_rebuild: bool = False
    """It came due for one while it was frozen or retired."""


class Training:
    def __init__(
        self,
        context: Context,
        queue: Queue,
        profiles: Profiles,
        examples: Examples,
        sample: Sample,
        position: Position,
    ) -> None:
        self.progress = {name: Progress(*fields) for name, fields in position.training.items()}
        self.window = Window(context.settings.learner, examples.sequence)
        self.teacher_warning = ""
        """Why the sentence encoder is not in use, if it should be."""
        self._context = context
        self._queue = queue
        self._profiles = profiles
        self._examples = examples
        self._sample = sample
        self._ticket: int | None = None
        """While a result is installed: the ticket of its entry."""
        for kind, names in position.queue.items():
            for name in names:
                if kind == UPDATE.name:
                    self._catch_up(name)
                else:
                    self._request(Kind[kind], name, background=kind == RECOUNT.name)

    def due(self) -> dict[str, list[str]]:
        """The names by kind, as they are stored. After a restart the open window is closed."""
        due: dict[str, Any] = {kind.name: set() for kind in PROFILE_KINDS}
        due[UPDATE.name] |= self.window.profiles
        for entry in self._queue:
            if entry.kind in PROFILE_KINDS:
                due[entry.kind.name].add(entry.name)
        return {kind: sorted(names) for kind, names in due.items() if names}

    def is_learning(self, name: str) -> bool:
        controls = self._profiles[name].controls
        return not (controls.frozen or controls.retired)

    def is_teachable(self, name: str) -> bool:
        counts, settings = self._examples.counts.of(name), self._context.settings.rules
        has_encoder = bool(self._context.encoder)
        if has_encoder and self._context.settings.scoring.semantic:
            return True  # Only the teacher's worker has the encoder.
        return self._sample.is_enough and can_teach(
            self._profiles[name], counts, settings, has_encoder
        )

    def close_window(self) -> None:
        for name in sorted(self.window.close(self._context.now)):
            self._catch_up(name)

    def rebuild(self, names: Iterable[str], background: bool = False) -> None:
        """Beside a feed, an untaught profile is first rebuilt without the teacher, who is slow."""
        for name in names:
            if is_teachable := self.is_teachable(name):
                self._request(TEACH, name, background)
            profile = self._profiles[name]
            was_taught = profile.taught_negatives or profile.evidence.meaning
            is_hurried = self._context.mode == "live" and not was_taught
            if is_hurried or not is_teachable:
                self._request(REBUILD, name, background)

    def teach_again(self, background: bool = False) -> None:
        """The sample has changed, or is read in another way."""
        self._sample.added = 0
        for name, profile in self._profiles.items():
            if self.is_teachable(name):
                self._request(TEACH, name, background)
            elif profile.taught_negatives:
                self._request(REBUILD, name, background)

    def follow_sample(self) -> None:
        if self._sample.is_enough and self._sample.added >= _SAMPLE_TURNOVER * len(self._sample):
            self.teach_again(background=True)

    def wait_until_learned(self, *more: Kind) -> Wait[None]:
        """Until the examples so far are learned, and the rebuilds that they call for are done."""
        self.close_window()
        teaching = () if self._context.mode == "live" else (TEACH,)
        yield from self._queue.wait_for({UPDATE, REBUILD, *teaching, *more})

    def edited(self, name: str) -> None:
        """A person has made or changed the profile, so results that began earlier are void."""
        progress = self.progress.setdefault(name, Progress())
        self._queue.interrupt(name, *PROFILE_KINDS)
        if not self.is_learning(name):
            for entry in self._queue.cancel(name, *PROFILE_KINDS):
                self._request(entry.kind, name)
        elif progress.owes_rebuild:
            self.progress[name] = progress._replace(owes_rebuild=False)
            self.rebuild([name])

    def resumed(self, name: str) -> None:
        if self.progress[name].learned < self.window.closed:
            self._catch_up(name)

    def mark_up_to_date(self, name: str, counts: tuple[int, int] | None = None) -> None:
        """Take the profile's present rules as up to date, since a person put them there."""
        counts = counts or self._examples.counts.of(name)
        self.progress[name] = Progress(self._examples.sequence, counts, counts)
        self.window.profiles.discard(name)
        self._queue.cancel(name, *PROFILE_KINDS)

    def rename(self, names: NewNames) -> None:
        is_concerned = not self.window.profiles.isdisjoint(names)
        self.window.profiles -= names.keys()
        progress = [self.progress.pop(name) for name in names]
        due = [entry for name in names for entry in self._queue.cancel(name, *PROFILE_KINDS)]
        if (new := next(iter(names.values()))) is None:
            return
        self.progress[new] = progress[0]
        if is_concerned:
            self.window.profiles.add(new)
        for entry in due:
            self._request(entry.kind, new, entry.background, entry.ticket)
        if len(names) > 1:
            self.rebuild([new])

    def install(self, entry: Entry, result: Trained, counts: tuple[int, int]) -> bool:
        """Take a job's result for one profile, which had these `counts` when the job began.

        Returns whether the profile got a new version.
        """
        name, self._ticket = entry.name, entry.ticket
        if result.sequence == self._examples.sequence:
            counts = self._examples.counts.of(name)
        if entry.kind == UPDATE:
            progress = self.progress[name]
            self.progress[name] = progress._replace(learned=result.sequence, counts=counts)
        elif entry.kind != RECOUNT:
            self.progress[name] = Progress(result.sequence, counts, counts)
        trained = next((profile for profile in result.profiles if profile.name == name), None)
        is_new = trained is not None and self._publish(entry.kind, trained)
        if entry.kind == UPDATE:
            self._after_update(name, trained is not None)
        elif entry.kind != RECOUNT:
            self._after_rebuild(entry.kind, name)
        elif is_new:
            self._queue.interrupt(name, UPDATE)
        self._ticket = None
        return is_new

    def oldest_unlearned(self) -> int:
        """Every profile has learned the examples up to this sequence number."""
        behind = (
            self.progress[entry.name].learned
            for entry in self._queue
            if entry.kind == UPDATE or (entry.kind == REBUILD and self._skips_window(entry.name))
        )
        return min(behind, default=self.window.closed)

    def _publish(self, kind: Kind, trained: Profile) -> bool:
        current = self._profiles[trained.name]
        profile = with_bans_of(current, trained)
        profile = keep_imported_rules(current, profile, rebuilt=kind in (REBUILD, TEACH))
        positives, negatives = self.progress[profile.name].counts
        profile = replace(profile, positives=positives, negatives=negatives, epoch=current.epoch)
        rebuilt = "taught" if profile.taught_negatives else "rebuilt"
        return self._profiles.publish(profile, rebuilt if kind in (REBUILD, TEACH) else "learned")

    def _after_update(self, name: str, has_changed: bool) -> None:
        if has_changed:
            self._queue.interrupt(name, RECOUNT)
        self._request(RECOUNT, name, background=True)
        if self._queue.is_imminent(name, REBUILD, TEACH):
            return
        if self._has_grown(name, self._context.settings.learner.rebuild_growth):
            # Among many small profiles one is always growing, so teaching keeps to the budget.
            # The plain rebuild is cheap, and does not wait.
            self.rebuild([name], background=True)
            if self._queue.has(name, REBUILD):
                self._request(REBUILD, name)
        elif self._profiles[name].taught_negatives and self._has_grown(name, _TEACHING_GROWTH):
            self.rebuild([name], background=True)

    def _after_rebuild(self, kind: Kind, name: str) -> None:
        """A rebuild of the other kind may have begun from older examples, so it starts again."""
        self._queue.cancel(name, UPDATE, RECOUNT)
        other = self._queue.cancel(name, TEACH if kind == REBUILD else REBUILD)
        if kind == REBUILD and self.is_teachable(name):
            ticket = other[0].ticket if other else None
            self._request(TEACH, name, bool(other) and other[0].background, ticket)
        elif other:
            self.rebuild([name], other[0].background)
        # The worker may have read examples that came after the job's counts were taken.
        learned, counts = self.progress[name][:2]
        if learned < self.window.closed or counts != self._examples.counts.of(name):
            self._catch_up(name)

    def _catch_up(self, name: str) -> None:
        if not self.is_learning(name):
            return
        if not self._skips_window(name):
            self._request(UPDATE, name)
            return
        plain = self._context.mode == "live" or not self.is_teachable(name)
        kind = REBUILD if plain else TEACH
        if (kind, name) not in self._queue.running:  # Else it catches up when that one ends.
            self._request(kind, name)

    def _skips_window(self, name: str) -> bool:
        progress = self.progress[name]
        size = sum(self._examples.counts.of(name)) - sum(progress.counts)
        is_bulk = size > max(_BULK_EXAMPLES, _BULK_SHARE * sum(progress.counts))
        return is_bulk or progress.counts_at_rebuild is None

    def _has_grown(self, name: str, share: float) -> bool:
        before, now = self.progress[name].counts_at_rebuild or (0, 0), self.progress[name].counts
        pairs = (before[0], now[0]), (sum(before), sum(now))
        return any(new > old and new >= old * (1 + share) for old, new in pairs)

    def _request(
        self, kind: Kind, name: str, background: bool = False, ticket: int | None = None
    ) -> None:
        if self.is_learning(name):
            ticket = ticket or self._ticket or self._queue.next_ticket()
            delay = self._context.settings.learner.recount_seconds if kind == RECOUNT else 0
            self._queue.add(Entry(kind, name, ticket, self._context.now + delay, background))
        elif kind in (REBUILD, TEACH):
            self.progress[name] = self.progress[name]._replace(owes_rebuild=True)
