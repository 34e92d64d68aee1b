"""The SQLite file: its format, its transactions, and what its errors mean."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from streamer.errors import BadInput, BadSettings, BadState, StreamerError, Unavailable
from streamer.log.embedded.locks import FileLock, locked

FORMAT = 1
FILE_NAME = "log.sqlite"
_MAGIC = int.from_bytes(b"strm")
_BUSY_SECONDS = 30
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {_MAGIC};
PRAGMA user_version = {FORMAT};
CREATE TABLE topics (
    id INTEGER PRIMARY KEY, name TEXT, kind TEXT, start INTEGER, end INTEGER,
    blocks INTEGER, bytes INTEGER, compacted INTEGER, checksum INTEGER
);
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER, checksum INTEGER) WITHOUT ROWID;
PRAGMA journal_mode = WAL;
"""


class Database:
    """One connection that writes and one that reads, so that readers never wait for the disk."""

    def __init__(self, directory: Path) -> None:
        self.path = directory.absolute() / FILE_NAME
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._read_lock = threading.Lock()
        self._write_lock = threading.Lock()

    def exists(self) -> bool:
        if self._reader or self._writer:
            return True
        with self.translate_errors():
            try:
                self.path.stat()
            except FileNotFoundError:
                return False
        return True

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view of a file that exists."""
        with (
            self._read_lock,
            self.translate_errors(),
            self._open_reader() as connection,
            connection,
        ):
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction. One that is not durable may be lost, whole, with the machine's power."""
        with self._write_lock, self.translate_errors():
            if not self.exists():
                self._create()
            connection = self._writer = self._writer or self._connect()
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._checkpoints_excluded(), connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def version(self) -> int | None:
        """A number that changes when another connection has written, or None with no file."""
        if not self.exists():
            return None
        with self._read_lock, self.translate_errors(), self._open_reader() as connection:
            return int(connection.execute("PRAGMA data_version").fetchone()[0])

    def copy_to(self, path: Path) -> None:
        """One consistent moment, while writes go on. The file appears whole or not at all."""
        path = path.absolute()
        with self.translate_errors():
            source = self._connect()
        try:
            with closing(source), TemporaryDirectory(dir=path.parent) as folder:
                copy = Path(folder, FILE_NAME)
                source.execute("VACUUM INTO ?", (str(copy),))
                with closing(sqlite3.connect(copy)) as connection:
                    connection.execute("PRAGMA journal_mode = WAL")
                copy.chmod(0o600)
                _sync(copy)
                copy.rename(path)
            _sync(path.parent)
        except (OSError, sqlite3.OperationalError) as error:
            raise BadInput("cannot_write", f"Cannot write {path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def rewrite(self) -> None:
        """Leave no deleted byte in free pages or in the write-ahead log. Writers wait meanwhile."""
        with self._write_lock, self.translate_errors(), self._checkpoints_excluded():
            connection = self._writer = self._writer or self._connect()
            connection.execute("VACUUM")
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise Unavailable("log_busy", f"Another process keeps reading {self.path}.")

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            for connection in filter(None, (self._reader, self._writer)):
                connection.close()
            self._reader = self._writer = None

    def damaged(self, what: str) -> BadState:
        return BadState(
            "damaged_state",
            f"{self.path} is damaged: {what}. Restore the data directory from a backup, or move "
            "it away to start with nothing learned.",
        )

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        except UnicodeDecodeError as error:
            # SQLite's own message quotes the damaged schema.
            raise self.damaged("its schema cannot be read") from error
        except OSError as error:
            if isinstance(error, PermissionError | NotADirectoryError | FileExistsError):
                raise self._unusable(error) from error
            raise Unavailable("disk_error", f"Cannot use {self.path.parent}: {error}") from error

    def _explain(self, error: sqlite3.DatabaseError) -> StreamerError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                return Unavailable("disk_full", f"The disk that holds {self.path} is full.")
            case sqlite3.SQLITE_IOERR:
                return Unavailable(
                    "disk_error", f"Cannot use {self.path}: its disk is full, or has failed."
                )
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
                return Unavailable("log_busy", f"Another process keeps {self.path} locked.")
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return self._unusable(error)
        return self.damaged(str(error))

    def _unusable(self, error: Exception) -> BadSettings:
        return BadSettings(
            "bad_data_dir", f"Cannot use {self.path.parent} as the data directory: {error}"
        )

    def _create(self) -> None:
        """The file appears whole or not at all, so an empty one is always damage."""
        directory = self.path.parent
        with closing(FileLock(directory / "create.lock")) as lock:
            if not lock.acquire(_BUSY_SECONDS):
                raise Unavailable("log_busy", f"Another process is still creating {self.path}.")
            if self.path.exists():
                return
            if Path(f"{self.path}-wal").exists():
                raise self.damaged("it is gone, but its write-ahead log is still there")
            temporary = self.path.with_suffix(".new")
            for leftover in directory.glob(f"{temporary.name}*"):
                leftover.unlink()
            with closing(sqlite3.connect(temporary)) as connection:
                connection.executescript(_SCHEMA)
            temporary.rename(self.path)
            _sync(directory)

    @contextmanager
    def _open_reader(self) -> Iterator[sqlite3.Connection]:
        try:
            self._reader = self._reader or self._connect()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL):
                raise
        if self._reader:
            yield self._reader
        else:
            # A full disk has no room for the WAL's index. An exclusive connection needs none.
            with closing(self._connect(exclusive=True)) as connection:
                yield connection

    @contextmanager
    def _checkpoints_excluded(self) -> Iterator[None]:
        """Before SQLite 3.51.3, a commit during another process's checkpoint can corrupt the file
        (the WAL-reset bug). A checkpoint runs within its commit, so a lock around both parts them.
        """
        if sqlite3.sqlite_version_info >= (3, 51, 3):
            yield
            return
        with locked(self.path.parent, _BUSY_SECONDS) as is_locked:
            if not is_locked:
                raise Unavailable("log_busy", f"Another process keeps {self.path} locked.")
            yield

    def _connect(self, exclusive: bool = False) -> sqlite3.Connection:
        # Opening an empty file would make SQLite delete the write-ahead log beside it.
        if self.path.stat().st_size == 0:
            raise self.damaged("it is empty")
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            if exclusive:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._check_format(connection)
            # On macOS a plain fsync leaves the data in the drive's cache.
            connection.execute("PRAGMA fullfsync = ON")
            connection.execute("PRAGMA journal_size_limit = 16777216")
            connection.execute("PRAGMA secure_delete = FAST")
            connection.execute("PRAGMA cell_size_check = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone() != (_MAGIC,):
            raise self.damaged("it is not a log of streamer's")
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise BadState(
                "newer_state",
                f"{self.path} was written by a newer version of streamer: its format is {found}, "
                f"and this version reads up to {FORMAT}. Upgrade streamer.",
            )


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
