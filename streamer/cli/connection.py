"""How a command reaches the log and the learner."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamer.cli.terminal import count, progress, say
from streamer.log.interface import Log
from streamer.log.open import open_log, require_log
from streamer.protocol.client import Client
from streamer.protocol.model_file import ModelFile, read_model_file, with_file_settings
from streamer.protocol.models import Progress, Snapshot
from streamer.protocol.ranges import existing
from streamer.settings import Settings

if TYPE_CHECKING:
    from streamer.protocol.commands import Command
    from streamer.scoring.scorer import Scorer


@contextmanager
def connect(settings: Settings) -> Iterator[tuple[Log, Client]]:
    with closing(open_log(settings)) as log, closing(Client(log, settings)) as client:
        yield log, client


def has_topic(log: Log, topic: str) -> bool:
    return bool(existing(log, [topic]))


def read_snapshot(settings: Settings) -> Snapshot:
    with connect(settings) as (log, client):
        return client.snapshot() if has_topic(log, settings.models_topic) else Snapshot()


def read_models(settings: Settings, file: Path | None) -> tuple[Snapshot, Settings]:
    """Those of a model file, with the settings that it was made under, or else those of the log."""
    if file is None:
        return read_snapshot(settings), settings
    fields = read_model_file(file)
    return ModelFile.from_json(fields).snapshot(), with_file_settings(settings, fields)


def ask(settings: Settings, command: "Command") -> tuple[dict[str, Any], Snapshot]:
    """The learner's reply, and the models after it. The reply's warnings are printed."""
    from streamer.runtime.temporary_learner import ensure_learner, reading_learner

    if command.needs_log:
        require_log(settings)
    with connect(settings) as (log, client), progress("Learning") as advance:

        def report(learner: Progress) -> None:
            labels, profiles = learner.labels_behind, learner.profiles_pending
            if labels or profiles:
                advance(0, f"{count(labels, 'label')} to read, {count(profiles, 'profile')} to do")

        if command.only_reads:
            with reading_learner(log, settings, client) as ask_reader:
                reply, snapshot = ask_reader(command), client.snapshot()
        else:
            with ensure_learner(log, settings):
                reply, snapshot = client.ask(command, report), client.snapshot()
    for warning in reply.get("warnings", ()):
        say(f"Warning: {warning}")
    return reply, snapshot


def load_scorer(snapshot: Snapshot, settings: Settings) -> "Scorer":
    scorer = snapshot.scorer(settings.scoring)
    if not scorer.profiles:
        say(no_profiles(settings))
    elif not scorer.scoring:
        say("Every profile is warming up or retired, so nothing matches. See `rules list`.")
    return scorer


def log_place(settings: Settings) -> str:
    if settings.brokers:
        return f"application {settings.application_id}"
    return str(settings.data_dir)


def no_profiles(settings: Settings) -> str:
    return f"There are no profiles in {log_place(settings)} yet. `streamer learn FILE` makes some."
