"""`send`, `tail` and `replay`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Annotated, Literal

import typer

from streamer.cli.connection import connect, has_topic
from streamer.cli.inputs import Inputs
from streamer.cli.options import Files
from streamer.cli.reports.sources import Since
from streamer.cli.signals import Shutdown
from streamer.cli.terminal import count, printable, say, show, write
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader
from streamer.formats.records.dead_letters import read_dead_letter
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.reasons import REASONS
from streamer.log.interface import Log
from streamer.log.open import open_log
from streamer.protocol.positions import NamedPosition, Positions
from streamer.protocol.ranges import RecordRange
from streamer.settings import Settings
from streamer.values.records import Message, Offsets, Record, Topic

_BATCH = 200
_POLL_SECONDS = 0.25


def send(files: Files, inputs: Inputs, settings: Settings) -> None:
    """Submit documents to be scored."""
    with connect(settings) as (log, client):
        log.ensure(Topic(settings.topics.documents, "input"))
        sent = inputs.feed(files, settings.input, FileReader.documents, client.send_documents)
        show(f"Sent {count(sent, 'document')}.")
        if sent and not settings.brokers and not log.has_learner():
            say("No daemon is running. They are scored once `streamer run` starts.")


def tail(
    settings: Settings,
    which: Annotated[Literal["scores", "dead-letters"], typer.Argument()] = "scores",
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with all that the topic holds.")
    ] = False,
    follow: Annotated[bool, typer.Option(help="Wait for more, until stopped.")] = True,
    topic: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another topic, such as a route's.")
    ] = None,
    position: Annotated[
        str | None, typer.Option(metavar="NAME", help="Go on from where this name last stopped.")
    ] = None,
) -> None:
    """Print a topic, one message a line."""
    topics = settings.topics
    topic = topic or (topics.scores if which == "scores" else topics.dead_letters)
    shutdown = Shutdown()
    if not (from_start or follow or position):
        say("Nothing to print: --no-follow stops where tail begins, unless given --from-start.")
    with closing(open_log(settings)) as log, ExitStack() as cleanup:
        if not has_topic(log, topic):
            say(f"There is no topic {topic} yet. `streamer run` creates it.")
            from_start = True
            while not has_topic(log, topic):
                if shutdown.requested or not follow:
                    return
                time.sleep(_POLL_SECONDS)
        start = {} if from_start else log.ends([topic])
        named = None
        if position:
            positions = cleanup.enter_context(closing(Positions(log, settings)))
            named = NamedPosition(log, positions, position, topic, start)
            start = named.offsets
        batches = _follow(log, topic, start) if follow else RecordRange.whole(log, [topic], start)
        for records in batches:
            # Anyone may have written to the topic.
            values = (r.value.decode(errors="replace") for r in records if r.value is not None)
            write("".join(f"{printable(value)}\n" for value in values).encode())
            if named and records:
                named.advance(records)
            if shutdown.requested:
                return


def replay(
    settings: Settings,
    reason: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Only those with this reason.")
    ] = None,
    since: Since = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and send nothing.")] = False,
) -> None:
    """Send dead letters back to their topics, once the cause is fixed.

    It takes those that exist as it starts, and leaves out any that these settings still refuse.
    """
    if unknown := set(reason or ()) - set(REASONS):
        raise BadInput("bad_option", f"{min(unknown)} is none of: {', '.join(REASONS)}.")
    replayed, left = 0, 0
    with closing(open_log(settings)) as log, closing(log.writer()) as writer:
        replays = _ReplayFilter(log, settings, reason, since or 0)
        for records in RecordRange.whole(log, [settings.topics.dead_letters]):
            messages = []
            for record in records:
                try:
                    if message := replays.message(record):
                        messages.append(message)
                except BadInput as error:
                    left += 1
                    place = f"{record.topic}/{record.partition}/{record.offset}"
                    say(f"{place}: not replayed ({error.reason}): {error.detail}")
            if messages and not dry_run:
                writer.write(messages)
            replayed += len(messages)
    show(f"{'Would replay' if dry_run else 'Replayed'} {count(replayed, 'dead letter')}.")
    if left:
        raise BadInput("not_replayed", f"Could not replay {count(left, 'dead letter')}; see above.")


class _ReplayFilter:
    """Selects each failed record once, however many dead letters it has."""

    def __init__(self, log: Log, settings: Settings, reasons: list[str] | None, since: int) -> None:
        self._topics = settings.topics
        self._parser = RecordParser(settings.input)
        self._log = log
        self._reasons, self._since = reasons, since
        self._seen: set[bytes] = set()

    def message(self, record: Record) -> Message | None:
        if record.value is None or record.timestamp * 1000 < self._since:
            return None
        letter = read_dead_letter(record.value)
        if (self._reasons and letter.reason not in self._reasons) or letter.origin in self._seen:
            return None
        self._seen.add(letter.origin)
        topic, key, value, headers = message = letter.replay()
        if topic not in (*self._topics.feeds, self._topics.labels):
            detail = f"It came from {topic}, which these settings do not read."
            raise BadInput("other_topic", detail)
        if message.size() > self._log.record_limit(topic):
            raise BadInput("too_large", f"It is too large for {topic}.")
        if topic in self._topics.feeds:
            self._parser.document(value or b"", key, headers, topic)
        else:
            self._parser.label(value or b"", headers)
        return message


def _follow(log: Log, topic: str, start: Offsets) -> Iterator[list[Record]]:
    with closing(log.reader([topic], start)) as reader:
        while True:
            yield reader.poll(_BATCH, _POLL_SECONDS)
