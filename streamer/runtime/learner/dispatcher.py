"""Receives commands, gives them to the engine in their turn, and keeps them until its reply."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict

import orjson
from pydantic import ValidationError

from streamer.engine.context import Wait
from streamer.engine.effects import Effects
from streamer.engine.engine import Engine
from streamer.engine.storage import Changes, Storage
from streamer.errors import BadInput, BadState, Unavailable
from streamer.protocol.commands import COMMAND, Command
from streamer.protocol.envelope import FORMAT
from streamer.protocol.requests import Part, join, read_part
from streamer.values.records import Record

logger = logging.getLogger(__name__)

_INCOMPLETE_SECONDS = 3600


class CommandDispatcher:
    """A command is stored with the offset that passes it, and deleted with its reply."""

    def __init__(self, engine: Engine, read_labels: Callable[[], Wait[None]]) -> None:
        self._engine = engine
        self._read_labels = read_labels
        self._started_at = time.time()
        self._parts: dict[str, list[Part]] = {}
        """Of each command that has no reply yet."""
        self._incomplete_since: dict[str, float] = {}
        self._held: dict[str, Wait[None]] = {}
        """The commands that the engine has not been given yet."""
        self._records: Changes = {}
        self._refusals: dict[str, Exception] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._held) or self._engine.is_busy

    @property
    def is_reading(self) -> bool:
        """Whether a command waits for the labels before it."""
        return bool(self._held)

    @property
    def has_records(self) -> bool:
        return bool(self._records or self._refusals)

    def restore(self, storage: Storage) -> None:
        for _, _, stored in storage.items("command"):
            self._add(Part(**orjson.loads(stored)))

    def take(self, record: Record) -> None:
        try:
            part = read_part(record)
            # Its sender cannot read the reply. One that was sent before the upgrade is kept.
            is_older = orjson.loads(record.value or b"")["format"] < FORMAT
            is_usable = not (is_older and record.timestamp / 1000 > self._started_at)
        except BadState:
            is_usable = False
        if is_usable:
            self._records["command", f"{part.request}/{part.index}"] = orjson.dumps(asdict(part))
            self._add(part)
        else:
            logger.error(
                "Skipped offset %d of %s: not a command of this version of streamer",
                record.offset,
                record.topic,
            )

    def submit(
        self, request: str, command: Command, author: str | None = None, after_labels: bool = False
    ) -> None:
        def in_turn() -> Wait[None]:
            if after_labels or command.after_labels:
                yield from self._read_labels()
            # The engine would first finish a rename, and labels would wait for that.
            while self._engine.state.examples.renaming_to:
                yield
            self._engine.command(request, command, author)

        self._held[request] = in_turn()

    def advance(self) -> None:
        for request, work in list(self._held.items()):
            try:
                next(work)
            except StopIteration:
                del self._held[request]
            except Unavailable as error:
                del self._held[request]
                self._refusals[request] = error
        for request, since in list(self._incomplete_since.items()):
            if time.monotonic() - since > _INCOMPLETE_SECONDS:
                del self._incomplete_since[request]
                self._delete(request)

    def add_to(self, effects: Effects) -> None:
        """Its own records and replies, so that they are in the same transaction."""
        effects.replies.update(self._refusals)
        for request in effects.replies:
            self._delete(request)
        effects.records |= self._records
        self._records, self._refusals = {}, {}

    def _add(self, part: Part) -> None:
        parts = self._parts.setdefault(part.request, [])
        was_whole = join(parts) is not None
        parts.append(part)
        self._incomplete_since.setdefault(part.request, time.monotonic())
        if (json := join(parts)) is None:
            return
        del self._incomplete_since[part.request]
        try:
            if not was_whole:
                self.submit(part.request, COMMAND.validate_json(json), part.author)
        except ValidationError:
            detail = "The learner's version lacks this command, or one of its fields."
            self._refusals[part.request] = BadInput("bad_command", detail)

    def _delete(self, request: str) -> None:
        for part in self._parts.pop(request, ()):
            self._records["command", f"{request}/{part.index}"] = None
