"""How the command line and the HTTP API reach the log and the learner."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import orjson

from streamer.errors import BadInput, Unavailable
from streamer.formats.records.writing import document_message, label_message
from streamer.log.interface import Log, Reader, Writer
from streamer.protocol.envelope import FORMAT
from streamer.protocol.follower import Follower
from streamer.protocol.models import Progress, Snapshot
from streamer.protocol.requests import Part, join, read_part, split
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Label
from streamer.values.records import Headers, Message

if TYPE_CHECKING:  # Commands are slow to define, and `score` sends none.
    from streamer.protocol.commands import Command

_ELECTION_SECONDS = 5


def require_learner(log: Log) -> None:
    """Fail unless a learner is active, allowing for one that is just starting."""
    deadline = time.monotonic() + _ELECTION_SECONDS
    while not log.has_learner():
        if time.monotonic() > deadline:
            raise Unavailable(
                "no_learner",
                "No learner is active. Start `streamer run` in the role `all` or `learner`, with "
                "the same application id.",
            )
        time.sleep(0.1)


class Client:
    """Threads may share one. The log's topics must exist."""

    def __init__(self, log: Log, settings: Settings) -> None:
        self._log = log
        self._settings = settings
        self._lock = threading.Lock()
        self._writer: Writer | None = None
        self._is_same_format = False
        self._follower: Follower | None = None

    @property
    def follower(self) -> Follower:
        with self._lock:
            if self._follower is None:
                self._follower = Follower(self._log, self._settings.models_topic)
            return self._follower

    def snapshot(self) -> Snapshot:
        """The profiles and the glossary, with all that was published before the call."""
        return self.follower.catch_up(self._settings.learner.reply_seconds)

    def send_documents(self, documents: Sequence[Document], headers: Headers = ()) -> None:
        """Return once they are durable."""
        topic = self._settings.topics.documents
        self._send(topic, [document_message(topic, document, headers) for document in documents])

    def send_labels(self, labels: Sequence[Label], batch: str | None = None) -> None:
        """Return once they are durable. `Settle` reports on the labels of a `batch`."""
        topic = self._settings.topics.labels
        if batch:
            self._require_same_format()
        self._send(topic, [label_message(topic, label, batch) for label in labels])

    def ask(
        self,
        command: "Command",
        on_progress: Callable[[Progress], None] | None = None,
        author: str | None = None,
    ) -> dict[str, Any]:
        """Have the learner carry out a command. Later snapshots hold its effects."""
        from streamer.protocol.commands import LearnGlossary

        settings = self._settings
        request = uuid.uuid4().hex
        json = self._encode(command)
        require_learner(self._log)
        self._require_same_format()
        timeout = settings.learner.reply_seconds
        if isinstance(command, LearnGlossary):  # One long job, which reports no progress.
            timeout += settings.learner.job_timeout_seconds
        topic = settings.commands_topic
        replies = [settings.replies_topic]
        with closing(self._log.reader(replies, self._log.ends(replies))) as reader:
            self._write(split(topic, request, json, self._log.record_limit(topic), author))
            reply = self._await_reply(reader, request, timeout, on_progress)
        if "error" in reply:
            kind = Unavailable if reply["error"].pop("passing") else BadInput
            raise kind(**reply["error"])
        follower = self.follower
        follower.wait(
            lambda: follower.snapshot.progress.revision >= reply["revision"],
            settings.learner.reply_seconds,
        )
        result: dict[str, Any] = reply["result"]
        return result

    def close(self) -> None:
        if self._follower:
            self._follower.close()
        if self._writer:
            self._writer.close()

    def _require_same_format(self) -> None:
        """An earlier release's learner would take a part of what is sent, or pass over it."""
        if self._is_same_format or not self._log.has_learner():
            return
        progress = self.snapshot().progress
        if progress.revision and progress.format < FORMAT:
            detail = "The active learner is from an earlier release, or has only just started."
            raise Unavailable("older_learner", f"{detail} Nothing was sent. Upgrade it first.")
        self._is_same_format = bool(progress.revision)

    def _encode(self, command: "Command") -> str:
        try:
            json = command.model_dump_json()
        except ValueError:
            raise BadInput("bad_command", "The command holds text that is not Unicode.") from None
        limit = self._settings.learner.max_command_bytes
        if (size := len(json.encode())) > limit:
            raise BadInput(
                "too_large",
                f"The command takes {size:,} bytes; learner.max_command_bytes is {limit:,}.",
            )
        return json

    def _await_reply(
        self,
        reader: Reader,
        request: str,
        timeout: float,
        on_progress: Callable[[Progress], None] | None,
    ) -> dict[str, Any]:
        follower = self.follower
        parts: list[Part] = []
        revision, advanced = -1, time.monotonic()
        while (text := join(parts)) is None:
            parts += [read_part(r) for r in reader.poll(100, 0.1) if r.key == request.encode()]
            if follower.failure:
                raise follower.failure
            progress = follower.snapshot.progress
            if progress.revision != revision:
                revision, advanced = progress.revision, time.monotonic()
                if on_progress:
                    on_progress(progress)
            elif time.monotonic() - advanced > timeout:
                raise Unavailable(
                    "no_progress",
                    f"The learner has made no progress for {timeout:g} seconds; see its log. "
                    "What was sent is kept, and takes effect when the learner goes on.",
                )
        reply: dict[str, Any] = orjson.loads(text)
        return reply

    def _send(self, topic: str, messages: list[Message]) -> None:
        limit = self._log.record_limit(topic)
        for number, message in enumerate(messages, 1):
            if (size := message.size()) > limit:
                detail = f"The record takes {size:,} bytes; {topic} accepts {limit:,}."
                raise BadInput("too_large", detail, number)
        self._write(messages)

    def _write(self, messages: list[Message]) -> None:
        with self._lock:
            self._writer = self._writer or self._log.writer()
        self._writer.write(messages)
