"""Score messages as JSON, cut to a size where there is a limit."""

from collections.abc import Iterator, Sequence
from typing import Any

from orjson import Fragment

from streamer.errors import BadSettings
from streamer.scoring.compiled_model import CompiledModel, ScoreMatrix
from streamer.scoring.json_text import parsed, to_json
from streamer.values.document import Document

SCHEMA = 1

_OPTIONAL_FIELDS = (
    "cleaned_text",
    "cleaned_title",
    "expanded_text",
    "expanded_title",
    "expansions",
    "fields",
    "meaning",
    "matches",
    "scores",
)


def build_messages(
    model: CompiledModel,
    details: ScoreMatrix,
    documents: Sequence[Document],
    floor: float,
    glossary: int,
) -> list[dict[str, Any]]:
    """The message of each document, ready for `to_json`."""
    messages: list[dict[str, Any]] = []
    listings, changed = model.list_scores(details, floor), details.expanded
    for column, (document, listing) in enumerate(zip(documents, listings, strict=True)):
        expanded = changed.get(column)
        message: dict[str, Any] = {
            "schema": SCHEMA,
            "id": document.id,
            "labels": Fragment(listing[0]),
            "scores": Fragment(listing[1]),
            "matches": Fragment(listing[2]),
            "expanded_text": (expanded or document).text,
            "expansions": Fragment(expanded.expansions) if expanded else (),
            "glossary_version": glossary,
        }
        if document.title:
            message["expanded_title"] = (expanded or document).title
        if document.fields or document.time is not None or document.cleaned:
            message |= _attributes(document)
        messages.append(message)
    return messages


def _attributes(document: Document) -> dict[str, Any]:
    """Its time and fields, and the cleaned text in which offsets count, if cleaning changed it."""
    attributes = document.attributes()
    if attributes.pop("cleaned", False):
        attributes["cleaned_text"] = document.text
        if document.title:
            attributes["cleaned_title"] = document.title
    return attributes


def encode_messages(
    messages: Sequence[dict[str, Any]],
    sources: Sequence[tuple[str, int, int]] | None,
    limit: int | None,
) -> list[bytes]:
    if sources is not None:
        for message, (topic, partition, offset) in zip(messages, sources, strict=True):
            message["source"] = {"topic": topic, "partition": partition, "offset": offset}
    if limit is None:
        return list(map(to_json, messages))
    return [_cut_to_fit(message, limit) for message in messages]


def _cut_to_fit(message: dict[str, Any], limit: int) -> bytes:
    """The JSON of a message, less what `omitted` names if the whole is too long."""
    if len(message["expanded_text"]) <= limit and len(encoded := to_json(message)) <= limit:
        return encoded
    for shorter in _shortened(message, limit):
        if len(encoded := to_json(shorter)) <= limit:
            return encoded
    raise BadSettings("limit_too_small", f"No score message fits in {limit} bytes.")


def _shortened(message: dict[str, Any], limit: int) -> Iterator[dict[str, Any]]:
    least = {name: value for name, value in message.items() if name not in _OPTIONAL_FIELDS}
    least |= {"labels": [], "omitted": [*(n for n in _OPTIONAL_FIELDS if n in message), "labels"]}
    # An id that could never fit goes first, so that the rest is not given up for nothing.
    names = _OPTIONAL_FIELDS if len(to_json(least)) <= limit else ("id", *_OPTIONAL_FIELDS)
    omitted: list[str] = []
    message = {**message, "labels": parsed(message["labels"]), "omitted": omitted}
    for name in names:
        if message.pop(name, None) is not None:
            omitted.append(name)
            yield message
    omitted.append("labels")
    while labels := message["labels"]:
        message["labels"] = labels[: len(labels) // 2]
        yield message
