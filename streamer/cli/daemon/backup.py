"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.connection import log_place
from streamer.cli.terminal import show
from streamer.protocol import backup as backups
from streamer.settings import Settings

File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


def backup(file: File, settings: Settings) -> None:
    """Copy all that was learned to a new file, as of one moment. A daemon may keep running."""
    backups.back_up(settings, file)
    show(f"Wrote {file}: {file.stat().st_size:,} bytes.")


def restore(file: File, settings: Settings) -> None:
    """Check a backup of either log, and put it in a data directory or application that is new."""
    backups.restore(settings, file)
    show(f"Restored {file} into {log_place(settings)}.")
