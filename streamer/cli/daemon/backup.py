"""`backup` and `restore`, for the embedded log."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from streamer.cli.terminal import show
from streamer.errors import BadInput, BadSettings
from streamer.settings import Settings

File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


def backup(file: File, settings: Settings) -> None:
    """Copy the embedded log to a new file, as of one moment. A daemon may keep running."""
    from streamer.log.embedded.database import Database

    _require_embedded(settings)
    with closing(Database(settings.data_dir)) as database:
        if not database.exists():
            raise BadInput("no_data", f"There is no log in {settings.data_dir} to back up.")
        if file.exists():
            raise BadInput("file_exists", f"{file} exists. Remove it, or give another name.")
        database.copy_to(file)
    show(f"Wrote {file}: {file.stat().st_size:,} bytes.")


def restore(file: File, settings: Settings) -> None:
    """Check a backup, and make it the log of a data directory that has none."""
    from streamer.log.diagnosis import diagnose
    from streamer.log.embedded.database import FILE_NAME, Database

    _require_embedded(settings)
    directory = settings.data_dir
    if any(directory.glob(f"{FILE_NAME}*")):
        raise BadInput(
            "file_exists",
            f"{directory} holds a log already. Stop its daemon and move the directory away, or "
            "give another with --data-dir.",
        )
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=directory) as folder:
            copy = shutil.copyfile(file, Path(folder, FILE_NAME))
            (finding,) = diagnose(settings.model_copy(update={"data_dir": copy.parent}))
            if not finding.ok:
                fault = finding.detail.replace(str(copy.absolute()), str(file))
                raise BadInput("bad_backup", f"Nothing was restored. {fault.split('. ')[0]}.")
            with closing(Database(copy.parent)) as database:
                database.copy_to(directory / FILE_NAME)
    except OSError as error:
        raise BadInput("cannot_read", f"Cannot restore {file}: {error}") from None
    show(f"Restored {file} into {directory}.")


def _require_embedded(settings: Settings) -> None:
    if settings.brokers:
        raise BadSettings(
            "bad_setting",
            "This is for the embedded log. On Kafka, mirror the topics, or use `rules export`.",
        )
