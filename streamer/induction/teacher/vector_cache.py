"""The sentence encoder's vectors, kept so that each text is encoded once."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from streamer.errors import Unavailable
from streamer.induction.linear import Matrix
from streamer.induction.teacher.conditions import encoder_name
from streamer.settings import Settings
from streamer.text.encoder import is_installed, load_encoder


class VectorCache:
    """Holds digests and vectors, and no text. All of it can be computed again."""

    def __init__(self, model: str, path: Path | None = None) -> None:
        """Without a path, it is in memory. Raises `Unavailable` if the model cannot be loaded."""
        self._encoder = load_encoder(model)
        self.model, self.digest = model, self._encoder.digest
        self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

    def __call__(self, texts: Sequence[str]) -> Matrix:
        self.prepare(texts)
        query = "SELECT vector FROM vectors WHERE key = ?"
        stored = b"".join(self._db.execute(query, (self._key(t),)).fetchone()[0] for t in texts)
        return np.frombuffer(stored, np.float16).reshape(-1, self._encoder.size).astype(np.float32)

    def prepare(self, texts: Iterable[str], seconds: float = float("inf")) -> bool:
        """Encode the texts that are new. Returns False if the time ran out first."""
        deadline, query = time.monotonic() + seconds, "SELECT 1 FROM vectors WHERE key = ?"
        keyed = ((self._key(text), text) for text in texts)
        new = {key: text for key, text in keyed if not self._db.execute(query, (key,)).fetchone()}
        with self._db:
            for key, text in new.items():
                if time.monotonic() > deadline:
                    return False
                vector = self._encoder.encode([text]).astype(np.float16).tobytes()
                self._db.execute("REPLACE INTO vectors VALUES (?, ?)", (key, vector))
        return True

    def keep_only(self, texts: Iterable[str]) -> None:
        unused = self._keys() - set(map(self._key, texts))
        with self._db:
            self._db.executemany("DELETE FROM vectors WHERE key = ?", zip(unused))

    def _keys(self) -> set[bytes]:
        return {key for (key,) in self._db.execute("SELECT key FROM vectors")}

    def _key(self, text: str) -> bytes:
        content = (self.digest + text).encode(errors="surrogatepass")
        return hashlib.blake2b(content, digest_size=16).digest()


def open_vectors(settings: Settings, path: Path | None = None) -> tuple[VectorCache | None, str]:
    """The encoder that the settings call for, if any, and a message if it cannot be used."""
    try:
        return (VectorCache(name, path) if (name := encoder_name(settings)) else None), ""
    except Unavailable as error:
        return None, f"{error.detail.rstrip('.')}. The teacher goes on with words alone."


def describe_teacher(settings: Settings) -> str:
    """Which teacher is in use. It may download the model."""
    vectors, problem = open_vectors(settings)
    if vectors:
        return f"words and the sentence encoder {settings.teacher.encoder}"
    if problem:
        return f"words. WARNING: {problem}"
    hint = "" if is_installed() else "; the extra streamer[semantic] adds a sentence encoder"
    return f"words{hint}" if settings.teacher.enabled else "off (teacher.enabled)"
