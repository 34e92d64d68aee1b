"""The messages that a batch's scores go out as: `[output]`, and its routes."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

import orjson

from streamer.formats.records.headers import SCHEMA_ID
from streamer.formats.records.paths import Fields, NamedPaths
from streamer.settings import Settings
from streamer.settings.output import Route
from streamer.settings.paths import paths_by_name
from streamer.values.document import Document
from streamer.values.records import Headers, Message, Record

Parsed = tuple[Record, Document, Fields]

_TEXT = ("expanded_text", "expanded_title", "cleaned_text", "cleaned_title", "expansions")
# What a message that is too large loses, in turn. The next system needs its record most.
_EXPENDABLE = (*_TEXT, "matches", "scores", "record", "headers", "key")


class Output:
    def __init__(self, settings: Settings) -> None:
        self._settings = output = settings.output
        self._scores_topic = settings.topics.scores
        self._fields = NamedPaths(paths_by_name(output.fields))
        self._is_plain = output == type(output)(webhooks=output.webhooks)
        self.topics = [settings.topics.scores, *output.route_topics()]
        """All that a score may go to."""

    def messages(
        self, batch: Sequence[Parsed], scores: Sequence[bytes], limit: int
    ) -> list[Message]:
        """Each score and its routed copies. A score and its id must already fit in `limit`."""
        pairs = zip(batch, scores, strict=True)
        if self._is_plain:
            topic = self._scores_topic
            return [Message(topic, parsed[1].id.encode(), score) for parsed, score in pairs]
        return [m for parsed, score in pairs for m in self._messages_of(parsed, score, limit)]

    def _messages_of(self, parsed: Parsed, encoded: bytes, limit: int) -> Iterator[Message]:
        settings, (record, document, fields) = self._settings, parsed
        score = orjson.loads(encoded)
        routed = [topic for route in settings.routes for topic in _topics(route, score)]
        if "text" in settings.omit:
            for name in _TEXT:
                _omit(score, name)
        if "rules" in settings.omit:
            _omit(score, "matches")
        if settings.record or settings.fields:
            score["record"] = {**(fields if settings.record else {}), **self._fields.find(fields)}
        id = document.id.encode()
        key = record.key if settings.key == "original" else id
        plain = Message(self._scores_topic, id, encoded)
        message = (
            _fit(plain._replace(key=key, headers=self._headers(record)), score, limit) or plain
        )
        yield message
        yield from (message._replace(topic=topic) for topic in dict.fromkeys(routed))

    def _headers(self, record: Record) -> Headers:
        """Those that describe the record's own value would be wrong on a score."""
        return [
            (name, value or b"")
            for name, value in record.headers
            if any(fnmatchcase(name.lower(), pattern.lower()) for pattern in self._settings.headers)
            and not name.lower().startswith(("streamer-", "content-type", SCHEMA_ID))
        ]


def _topics(route: Route, score: dict[str, Any]) -> Iterator[str]:
    """A group that does not exist yet has made no choice, so its documents are unsure."""
    names = score["labels"]
    if route.group is not None:
        choice = score.get("choices", {}).get(route.group, {}).get("profile")
        names = [] if choice is None else [choice]
    topics = [route.topics.get(name, route.other) for name in names] or [route.unsure]
    return filter(None, topics)


def _fit(message: Message, score: dict[str, Any], limit: int) -> Message | None:
    for name in (None, *_EXPENDABLE):
        if name == "headers" and message.headers:
            message, score[name] = message._replace(headers=()), None
        elif name == "key":
            message, score[name] = message._replace(key=None), None
        if name and not _omit(score, name):
            continue
        try:
            message = message._replace(value=orjson.dumps(score))
        except orjson.JSONEncodeError:  # The record nests deeper than orjson writes.
            continue
        if message.size() <= limit:
            return message
    return None


def _omit(score: dict[str, Any], name: str) -> bool:
    if name not in score:
        return False
    del score[name]
    score.setdefault("omitted", []).append(name)
    return True
