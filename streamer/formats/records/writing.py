"""Documents and labels as messages, which read back the same under any field mapping."""

from typing import Any

import orjson

from streamer.formats.records.headers import BATCH, STANDARD_FIELDS
from streamer.values.document import Document
from streamer.values.label import Label, source_to_json
from streamer.values.records import Headers, Message
from streamer.values.times import format_time


def document_message(topic: str, document: Document, headers: Headers = ()) -> Message:
    value = orjson.dumps({"id": document.id, **_content(document)})
    return Message(topic, document.id.encode(), value, [STANDARD_FIELDS, *headers])


def label_message(topic: str, label: Label, batch: str | None = None) -> Message:
    fields: dict[str, Any] = {"id": label.id}
    if label.profile is None:
        fields["labels"] = label.labels
    else:
        fields.update(profile=label.profile, match=label.match)
    if label.document is not None:
        fields.update(_content(label.document))
    if label.by is not None:
        fields["by"] = label.by
    if label.at is not None:
        fields["at"] = format_time(label.at)
    if label.sampled:
        fields["sampled"] = True
    if label.machine:
        fields["machine"] = True
    if label.audit:
        fields["audit"] = label.audit
    if label.source:
        fields["source"] = source_to_json(label.source)
    headers = [STANDARD_FIELDS] if batch is None else [STANDARD_FIELDS, (BATCH, batch.encode())]
    return Message(topic, label.id.encode(), orjson.dumps(fields), headers)


def _content(document: Document) -> dict[str, Any]:
    """As it came, so that nothing is lost and the reader's `input.clean` decides."""
    document = document.original or document
    title = {"title": document.title} if document.title else {}
    return title | {"text": document.text} | document.attributes()
