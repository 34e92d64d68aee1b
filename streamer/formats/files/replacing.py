"""Writes a file so that it appears, or replaces an older one, only once it is complete."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from streamer.errors import BadInput


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the path to write to. An older file's permissions, and links to it, stay."""
    if path.exists() and not path.is_file():  # A pipe, or a device such as /dev/stdout.
        yield path
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.touch()
    except OSError as error:
        raise BadInput("bad_file", f"Cannot write {path}: {error.strerror}.") from None
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(target, partial)
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise BadInput("bad_file", f"Cannot write {path}: {error.strerror}.") from None
