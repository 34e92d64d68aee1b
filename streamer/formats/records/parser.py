"""Documents and labels from records. An error's detail never holds a record's content."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from streamer.errors import BadInput
from streamer.formats.cleaning.steps import clean_document, is_plain, needs_every_text
from streamer.formats.records import change_events
from streamer.formats.records.change_events import is_unavailable
from streamer.formats.records.decoders import decoder_for
from streamer.formats.records.decoding import Decoder, decode_object
from streamer.formats.records.headers import FIRST_SENT, SCHEMA_ID, STANDARD_FIELDS, header
from streamer.formats.records.paths import FieldPath, Fields, NamedPaths
from streamer.formats.records.values import field_values, text_of
from streamer.formats.times import parse_document_time, parse_time
from streamer.settings.input import InputSettings
from streamer.settings.paths import paths_by_name
from streamer.values.document import Document
from streamer.values.draw import MAX_TOKEN_LENGTH
from streamer.values.label import Label, Source
from streamer.values.records import Headers

_ADDED_BYTES = 128
_MAX_TIMESTAMP_DIGITS = 14


class _Mapping(NamedTuple):
    id: FieldPath
    text: FieldPath
    title: FieldPath
    is_own: bool = False
    """The message is streamer's, so its `time` and `fields` count whatever the settings say."""


_STANDARD = _Mapping(FieldPath("id"), FieldPath("text"), FieldPath("title"))
_OWN = _STANDARD._replace(is_own=True)


def content_id(text: str, title: str = "") -> str:
    """The id of a document that came without one. Stored examples depend on it never changing."""
    return hashlib.sha256(f"{len(title)}:{title}{text}".encode()).hexdigest()[:32]


class RecordParser:
    """Reads records as the settings describe them, and raises `BadInput` for a wrong one.

    A record that lacks the mapped text is read by the standard names, so that labels and
    hand-made documents need not have the feed's structure.
    """

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        paths = (settings.id_field, settings.text_field, settings.title_field)
        id, text, title = map(FieldPath, paths)
        self._mapped = _STANDARD if paths == ("id", "text", "title") else _Mapping(id, text, title)
        self._feed = _STANDARD if settings.format == "text" else self._mapped
        self._time = FieldPath(settings.time_field) if settings.time_field else None
        self._named = NamedPaths(paths_by_name(settings.fields))
        cleans_all = needs_every_text(settings.clean)
        self._has_attributes = bool(settings.time_field or settings.fields or cleans_all)
        self._decoders: dict[str, Decoder] = {}
        self._reads_after = any("after." in path for path in paths)
        # A message at the size limit must still be read after we have added its id and author.
        limit = settings.max_record_bytes + _ADDED_BYTES + 6 * settings.max_name_length
        self._own_settings = settings.model_copy(update={"max_record_bytes": limit})

    def decoder(self, topic: str = "") -> Decoder:
        """Made at its first use, since labels and files need no schema."""
        if topic not in self._decoders:
            self._decoders[topic] = decoder_for(self._settings, topic)
        return self._decoders[topic]

    def document(
        self, value: bytes, key: bytes | None = None, headers: Headers = (), topic: str = ""
    ) -> Document:
        return self.read(value, key, headers, topic)[0]

    def read(
        self, value: bytes, key: bytes | None, headers: Headers, topic: str = ""
    ) -> tuple[Document, Fields]:
        """The document, and the whole record as it was decoded. A registry can be `Unavailable`."""
        if headers and STANDARD_FIELDS in headers:
            fields = decode_object(value, self._own_settings)
            return self._document(fields, _OWN, None), fields
        if headers and self._settings.registry_url:
            value = (header(headers, SCHEMA_ID) or b"") + value
        fields = (self._decoders.get(topic) or self.decoder(topic))(value)
        self.unwrap(fields)
        return self._document(fields, self._feed, key), fields

    def unwrap(self, fields: Fields) -> None:
        """Make a change event's row readable by paths, or raise `Deleted`."""
        if change_events.is_flattened_delete(fields):
            raise change_events.Deleted
        if self._reads_after:
            change_events.decode_after(fields, self._settings)

    def label(self, value: bytes, headers: Headers = ()) -> Label:
        own = STANDARD_FIELDS in headers
        fields = decode_object(value, self._own_settings if own else self._settings)
        return self._label(fields, _OWN if own else self._mapped, _first_sent(headers))

    def document_from(self, fields: Fields, own: bool = False) -> Document:
        """Read a decoded message that has the standard names. `own`: streamer assembled it."""
        return self._document(fields, _OWN if own else _STANDARD, None)

    def label_from(self, fields: Fields, own: bool = False) -> Label:
        """As `document_from`, for a label."""
        return self._label(fields, _OWN if own else _STANDARD, None)

    def _document(self, fields: Fields, paths: _Mapping, key: bytes | None) -> Document:
        document = self._content(fields, paths, key)
        if document is not None:
            return document
        if change_events.is_delete(fields):
            raise change_events.Deleted
        text, title = paths.text, paths.title
        detail = f"The record has neither a `{text.text}` nor a `{title.text}` field."
        raise BadInput("missing_text", detail + text.problem + title.problem)

    def _content(self, fields: Fields, paths: _Mapping, key: bytes | None) -> Document | None:
        text, title, id = paths.text.find(fields), paths.title.find(fields), paths.id.find(fields)
        if text is None:
            if title is None:
                is_standard = paths.text is _STANDARD.text
                return None if is_standard else self._content(fields, _STANDARD, key)
            if paths.title.text != "text" and type(fields.get("text")) is str:
                text, id = fields["text"], fields.get("id") if id is None else id
        if type(text) is not str or type(title) is not str:
            text, title = text_of(text, paths.text), text_of(title, paths.title)
        if is_unavailable(text) or (title and is_unavailable(title)):
            raise change_events.Deleted
        id = self._id(id) or self._key(key) or content_id(text, title)
        is_bare = not (self._has_attributes or paths.is_own or "cleaned" in fields)
        if is_bare and (not self._settings.clean or is_plain(text, title)):
            return Document(id, text, title)
        named = fields.get("fields") if paths.is_own else self._named.find(fields)
        values = field_values(named) if named and type(named) is dict else ()
        cleaned = fields.get("cleaned") is True
        document = Document(id, text, title, self._time_of(fields, paths), values, cleaned)
        return clean_document(document, self._settings.clean) if self._settings.clean else document

    def _time_of(self, fields: Fields, paths: _Mapping) -> int | None:
        if paths.is_own:
            time = fields.get("time")
        else:
            time = self._time and self._time.find(fields, fields.get("time"))
        return None if time in (None, "") else parse_document_time(time, self._settings.time_format)

    def _id(self, value: object) -> str:
        """The id as it is published, or empty where there is none."""
        if type(value) is not str:
            if value is None:
                return ""
            if type(value) is not int:
                raise BadInput("bad_id", "An id must be a string, or an integer of up to 64 bits.")
            value = str(value)
        limit = self._settings.max_id_length
        if len(value) > limit:
            raise BadInput("bad_id", f"The id is over {limit} characters (input.max_id_length).")
        return value

    def _key(self, key: bytes | None) -> str:
        if not (key and self._settings.id_from_key):
            return ""
        try:
            return self._id(key.decode())
        except UnicodeDecodeError:
            raise BadInput("bad_id", "The key is to serve as the id, but is not UTF-8.") from None

    def _label(self, fields: Fields, paths: _Mapping, first_sent: int | None) -> Label:
        labels, profile, match = self._answer(fields)
        id = self._id(paths.id.find(fields)) or self._id(fields.get("id"))
        try:
            document = self._content(fields, paths, None)
        except change_events.Deleted:
            document = None
        # Typed clients and forms send an empty string for a field that was left out.
        if id and document and not (document.fields or (document.text + document.title).strip()):
            document = None
        if document is not None:
            id = id or document.id
            document = replace(document, id=id)
        elif not id:
            raise BadInput("missing_id", f"The label has no `{paths.id.text}`, and no text either.")
        by = None if fields.get("by") in (None, "") else self._name(fields["by"], "`by`")
        at = first_sent if fields.get("at") is None else parse_time(fields["at"])
        sampled, source = fields.get("sampled") is True, _source(fields.get("source"))
        # Any other value is the sender's own field of that name, such as the machine that failed.
        machine, audit = fields.get("machine") is True, fields.get("audit")
        is_audit = type(audit) is str and 0 < len(audit) <= MAX_TOKEN_LENGTH
        origin = by, at, sampled, source, machine, audit if is_audit else None
        return Label(id, labels, profile, match, document, *origin)

    def _answer(self, fields: Fields) -> tuple[tuple[str, ...] | None, str | None, bool | None]:
        labels, profile, match = fields.get("labels"), fields.get("profile"), fields.get("match")
        if profile is not None:
            if labels is not None:
                raise BadInput("bad_answer", "Give `labels`, or `profile` and `match`, not both.")
            if "match" not in fields:
                raise BadInput("missing_answer", "The label has a `profile` but no `match`.")
            if match is not None and type(match) is not bool:
                raise BadInput("bad_answer", "`match` must be true, false or null.")
            return None, self._name(profile, "`profile`"), match
        if match is not None:
            raise BadInput("missing_answer", "The label has a `match` but no `profile`.")
        if "labels" not in fields:
            raise BadInput("missing_answer", "The label has neither `labels` nor `profile`.")
        if labels is None:
            return None, None, None
        if type(labels) is not list:
            raise BadInput("bad_answer", "`labels` must be a list of names, or null.")
        names = dict.fromkeys(self._name(name, "Each of `labels`") for name in labels)
        return tuple(names), None, None

    def _name(self, value: object, what: str) -> str:
        limit = self._settings.max_name_length
        if type(value) is not str or not 0 < len(value) <= limit:
            detail = f"{what} must be a string of 1 to {limit} characters (input.max_name_length)."
            raise BadInput("bad_name", detail)
        return value


def _source(value: object) -> Source | None:
    """Any other shape is the sender's own field of that name, and is ignored like the unknown."""
    match value:
        case {"topic": str(topic), "partition": int(partition), "offset": int(offset)}:
            if 0 <= partition < 2**31 and 0 <= offset < 2**63:
                return topic, int(partition), int(offset)
    return None


def _first_sent(headers: Headers) -> int | None:
    milliseconds = header(headers, FIRST_SENT) or b""
    if milliseconds.isdigit() and len(milliseconds) <= _MAX_TIMESTAMP_DIGITS:
        return int(milliseconds) * 1000
    return None
