"""The part of `check` that shows how the latest records of a topic would be read."""

from collections.abc import Iterator
from typing import get_args

import orjson

from streamer.errors import BadInput
from streamer.formats.cleaning.steps import steps_that_apply
from streamer.formats.records.change_events import Deleted
from streamer.formats.records.parser import RecordParser
from streamer.log.interface import Log
from streamer.protocol.ranges import RecordRange
from streamer.settings import Settings
from streamer.settings.input import CleaningStep
from streamer.values.document import Document
from streamer.values.records import Record

_SHOWN = 3
_JUDGED = 30
"""Not every mail has a quote or a signature, so more are judged than shown."""
_EXCERPT = 80
_CLUTTER = {
    "html": "HTML",
    "replies": "earlier mail",
    "quotes": "quoted lines",
    "signature": "signatures",
}


def sample_records(log: Log, topic: str, settings: Settings) -> tuple[bool, str, list[str]]:
    """Whether the topic can be read, a summary, and further lines.

    One bad record only makes a dead letter. If all are bad, the settings are wrong.
    """
    parser, records = RecordParser(settings.input), _latest(log, topic)
    is_feed = topic in settings.topics.feeds
    shown, lines, good = records[-_SHOWN:], [], 0
    for record in shown:
        try:
            description = (_describe_document if is_feed else _describe_label)(parser, record)
            good += 1
        except Deleted:
            description, good = "a delete or an unchanged text, which is passed over", good + 1
        except BadInput as error:
            description = f"dead letter ({error.reason}): {error.detail}"
        lines.append(f"{record.partition}/{record.offset} {description}")
    if is_feed:
        lines += _cleaning_advice(records, settings)
    summary = f"{good} of the latest {len(shown)} can be read" if shown else "no records yet"
    return good > 0 or not shown, summary, lines


def _latest(log: Log, topic: str) -> list[Record]:
    start = {partition: end - _JUDGED for partition, end in log.ends([topic]).items()}
    records = (r for r in RecordRange.whole(log, [topic], start).each() if r.value is not None)
    return sorted(records, key=lambda record: record.timestamp)[-_JUDGED:]


def _cleaning_advice(records: list[Record], settings: Settings) -> Iterator[str]:
    parser, current = (
        RecordParser(settings.input.model_copy(update={"clean": ()})),
        settings.input.clean,
    )
    seen: set[CleaningStep] = set()
    for record in records:
        try:
            seen |= steps_that_apply(
                parser.document(record.value or b"", record.key, record.headers, record.topic).text
            )
        except BadInput:
            continue
    steps = [step for step in get_args(CleaningStep) if step in seen or step in current]
    if new := [_CLUTTER[step] for step in steps if step not in current]:
        setting = f"input.clean = {orjson.dumps(steps).decode().replace(',', ', ')}"
        yield f"Texts hold {' and '.join(new)}, which rules would read as words. Set {setting}"


def _describe_document(parser: RecordParser, record: Record) -> str:
    document = parser.document(record.value or b"", record.key, record.headers, record.topic)
    return f"id={document.id!r} title={_excerpt(document.title)}{_content(document)}"


def _describe_label(parser: RecordParser, record: Record) -> str:
    label = parser.label(record.value or b"", record.headers)
    if label.profile is None:
        answer = f"labels={None if label.labels is None else list(label.labels)}"
    else:
        answer = f"profile={label.profile!r} match={label.match}"
    return f"id={label.id!r} {answer}{_content(label.document) if label.document else ''}"


def _content(document: Document) -> str:
    attributes = document.attributes()
    more = "".join(
        f" {name}={attributes[name]}" for name in ("time", "fields") if name in attributes
    )
    return f" text={_excerpt(document.text)}{more}"


def _excerpt(text: str) -> str:
    return repr(text[:_EXCERPT] + "..." * (len(text) > _EXCERPT))
