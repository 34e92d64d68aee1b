"""All that the engine knows, restored from its records, and transactions on it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from streamer.engine.context import Context
from streamer.engine.position import read_position, rule_settings
from streamer.engine.scheduling.queue import Queue
from streamer.engine.scheduling.training import Training
from streamer.engine.state.answered import AnsweredTexts
from streamer.engine.state.batches import Batches
from streamer.engine.state.examples import Examples
from streamer.engine.state.grading import Grading
from streamer.engine.state.profiles import Profiles
from streamer.engine.state.sample import Sample
from streamer.engine.state.waiting import WaitingLabels
from streamer.errors import Unavailable
from streamer.protocol.envelope import damaged
from streamer.protocol.models import MODEL_KINDS, Snapshot
from streamer.protocol.table import Row
from streamer.rules.freezing import paused
from streamer.values.document import Document
from streamer.values.profile import Profile


class State:
    """Each part holds immutable values in flat containers, so copying those saves all of it."""

    def __init__(self, context: Context) -> None:
        settings, journal = context.settings, context.journal
        kinds = (kind for kind in MODEL_KINDS if kind != "answered")
        rows = (Row(kind, *item) for kind in kinds for item in journal.stored(kind))
        models = Snapshot().after(settings.models_topic, rows)
        position = self.restored = read_position(journal.get("position"))
        self.context = context
        self.published_progress = models.progress
        self.glossary = models.glossary
        self.has_reference = bool(journal.get("source", "reference"))
        self.groups = models.groups
        self.dismissed = models.dismissed
        self.profiles = Profiles(context, models, position)
        self.examples = Examples(context, self.groups.values())
        if (
            models.progress.revision != position.revision
            or self.examples.sequence != position.sequence
            or self.profiles.keys() != position.training.keys()
        ):
            raise damaged(f"{settings.state_topic} or {settings.models_topic} has lost records")
        self.examples.finish_renames(self.profiles.former_names)
        self.answered = AnsweredTexts(context, self.examples)
        self.waiting = WaitingLabels(journal)
        self.batches = Batches(position.batches)
        self.sample = Sample(context, position.sample_added)
        self.grading = Grading(context, self.profiles, self.examples)
        self.queue = Queue(context)
        self.training = Training(
            context, self.queue, self.profiles, self.examples, self.sample, position
        )
        self.documents_read = 0
        self.calibration_failure: Unavailable | None = None
        # An installation that lacks the encoder leaves the profiles that it taught as they are.
        lacks_encoder = not context.encoder and settings.teacher.encoder != "none"
        self.encoder = position.encoder or "" if lacks_encoder else context.encoder
        self._follow_settings()

    def edit(
        self, profile: Profile, cause: str, by: str | None = None, least_version: int = 0
    ) -> bool:
        """Publish a profile that a person made or changed. Returns whether it got a version."""
        name = profile.name
        if name not in self.profiles and self.profiles.paused:
            profile = paused(profile)
        was_stopped = name in self.profiles and not self.training.is_learning(name)
        if is_new := self.profiles.publish(profile, cause, by, least_version):
            self.training.edited(name)
            if was_stopped:
                self.training.resumed(name)
        return is_new

    def offer_to_sample(self, document: Document, sent_at: float | None = None) -> None:
        """A document that a person had forgotten stays out. One from a file has no `sent_at`."""
        rank = self.sample.priority_of(document, self.context.now if sent_at is None else sent_at)
        if rank is not None and not self.examples.get(document.id).is_forgotten:
            self.sample.add(document, rank, sent_at)

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        """What the block changes is undone if it raises, or unless `keep`."""
        saved = [(part, _copied(vars(part))) for part in self._parts()]
        is_kept = False
        try:
            yield
            is_kept = keep
        finally:
            for part, attributes in () if is_kept else saved:
                vars(part).update(attributes)

    def _parts(self) -> list[object]:
        context, profiles, examples = self.context, self.profiles, self.examples
        return [
            *(self, context.journal, context.effects, profiles, profiles.versions),
            *(examples, examples.counts, self.answered, self.waiting, self.batches),
            *(self.sample, self.sample.reservoir, self.queue, self.training, self.training.window),
        ]

    def _follow_settings(self) -> None:
        """Bring what was derived under other settings up to date."""
        position, settings = self.restored, self.context.settings
        if position.answered_texts != settings.learner.answered_texts:
            self.answered.check_all()
        if position.rule_settings != rule_settings(settings):
            self.training.rebuild(self.profiles)
        if position.encoder not in (None, self.encoder) or not self.sample.is_enough:
            self.training.teach_again()


def _copied(attributes: dict[str, object]) -> dict[str, object]:
    containers = dict, set, list, deque
    return {name: copy(v) if isinstance(v, containers) else v for name, v in attributes.items()}
