"""The learner's database on local disk, which its workers read too.

It keeps what is too large for memory. All of it can be read again from the log, so it is never
synced, and each learner starts with an empty one.
"""

import errno
import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from streamer.engine.storage import Changes
from streamer.errors import BadSettings, Unavailable

ROWS_PER_STATEMENT = 128
"""SQLite gives up the interpreter's lock for each row that a statement takes or gives, and beside
a busy thread it is slow to come back."""
_PREFIX = "streamer-learner-"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA journal_size_limit = 16000000;
CREATE TABLE records (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, name TEXT, value BLOB,
    UNIQUE (kind, name));
CREATE INDEX records_by_kind ON records (kind);
CREATE TABLE documents (
    id TEXT, timestamp INTEGER, partition INTEGER, offset INTEGER, size INTEGER, content BLOB,
    topic TEXT);
CREATE INDEX documents_by_id ON documents (id);
CREATE TABLE scores (
    id TEXT, timestamp INTEGER, partition INTEGER, offset INTEGER, size INTEGER, content BLOB,
    topic TEXT);
CREATE INDEX scores_by_id ON scores (id);
"""


class ScratchStorage:
    """The engine's `Storage`, for the learner and for each of its workers."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, kind: str, name: str) -> bytes | None:
        query = "SELECT value FROM records WHERE kind = ? AND name = ?"
        row = self._db.execute(query, (kind, name)).fetchone()
        return row[0] if row else None

    def names(self, kind: str) -> list[str]:
        rows = self._db.execute("SELECT name FROM records WHERE kind = ?", (kind,))
        return [name for (name,) in rows]

    def items(self, kind: str, after: int = 0) -> Iterable[tuple[int, str, bytes]]:
        query = "SELECT revision, name, value FROM records WHERE kind = ? AND revision > ?"
        return self._db.execute(f"{query} ORDER BY revision", (kind, after))

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        self._db.execute("BEGIN")
        with self._db:
            yield

    def write(self, changes: Changes) -> None:
        """Workers see them once the database is committed."""
        written = [(*key, value) for key, value in changes.items() if value is not None]
        deleted = [key for key, value in changes.items() if value is None]
        insert_rows(self._db, "REPLACE INTO records (kind, name, value)", written)
        self._db.executemany("DELETE FROM records WHERE kind = ? AND name = ?", deleted)


class Scratch:
    def __init__(self, parent: Path | None) -> None:
        with ExitStack() as cleanup:
            folder = _make_folder(parent)
            lock = os.open(folder, os.O_RDONLY)
            cleanup.callback(os.close, lock)
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.path = folder / "scratch.db"
            self.db = cleanup.enter_context(closing(sqlite3.connect(self.path)))
            self.db.executescript(_SCHEMA)
            self.records = ScratchStorage(self.db)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()


def insert_rows(db: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    for start in range(0, len(rows), ROWS_PER_STATEMENT):
        part = rows[start : start + ROWS_PER_STATEMENT]
        places = ", ".join([f"({', '.join('?' * len(part[0]))})"] * len(part))
        db.execute(f"{statement} VALUES {places}", [*chain(*part)])


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        detail = f"Cannot use the learner's scratch folder (learner.scratch_dir): {error}."
        raise Unavailable("disk_error", detail) from None


def _make_folder(parent: Path | None) -> Path:
    try:
        parent = parent or Path(tempfile.gettempdir())
        parent.mkdir(parents=True, exist_ok=True)
        _sweep(parent)
        return Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    except OSError as error:
        detail = f"The learner cannot make its scratch folder (learner.scratch_dir): {error}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable("disk_full", detail) from None
        raise BadSettings("bad_setting", detail) from None


def _sweep(parent: Path) -> None:
    """Remove what killed learners left. A live one locks its folder before it fills it."""
    for database in parent.glob(f"{_PREFIX}*/scratch.db"):
        with suppress(OSError):
            lock = os.open(database.parent, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(database.parent)
            finally:
                os.close(lock)
