"""Submitting documents and labels, and scoring or explaining documents."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from streamer.errors import BadInput
from streamer.formats.records.decoding import decode_object
from streamer.formats.records.parser import RecordParser
from streamer.protocol.ranges import DocumentRange, RecordRange
from streamer.runtime.daemon import Daemon
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label
from streamer.values.profile import Method, Scheme
from streamer.web import schemas
from streamer.web.bodies import NDJSON, is_ndjson, read_body, submit
from streamer.web.errors import json_response
from streamer.web.openapi import request_body
from streamer.web.roles import caller_of
from streamer.web.schemas import FiredRule, Schema, Score, Span
from streamer.web.score_messages import document_json

T = TypeVar("T")

_STANDARD_FIELDS = frozenset(schemas.Label.model_fields)
_MAX_SCORED = 10_000
_TRACE_HEADERS = ("traceparent", "tracestate")
_MAX_TRACE_HEADER = 512


class Accepted(Schema):
    accepted: int
    """How many are now durable."""


class ExplainedRule(FiredRule):
    spans: list[Span]
    """The words that made it fire."""


class WeighedWord(Schema):
    text: str
    weight: float
    spans: list[Span]


class WordEvidence(Schema):
    weight: float
    """What all the document's words add to the log-odds."""
    words: list[WeighedWord]
    """The strongest, for or against."""
    rest: float
    overruled: bool = False
    """A pinned rule decides, so `words` and `rest` do not add up to `weight`."""


class NearExample(Schema):
    id: str
    match: bool
    similarity: float


class ExplainedMeaning(Schema):
    weight: float
    nearest: list[NearExample]


class ExplainedProfile(Schema):
    profile: str
    version: int
    method: Method
    score: float
    threshold: float
    match: bool
    arithmetic: str
    rules: list[ExplainedRule]
    evidence: WordEvidence | None = None
    meaning: ExplainedMeaning | None = None
    answered: schemas.Answered | None = None
    answered_by: str | None = None
    """Who answered this text for the profile, where the label named an author."""
    bias: float | None = None
    log_odds: float | None = None
    """With `bias`: under `weighted`."""
    scheme: Scheme | None = None
    laplace: float | None = None
    vector: float | None = None
    """With `scheme` and `laplace`: under `hybrid`."""


class Explanation(Score):
    profiles: list[ExplainedProfile]
    """Every profile that scores, best first."""


class BodyParser:
    """Reads JSON as the topics' records are read, field mapping included.

    An object with none but the standard names is read by those. A mapping of some of the fields
    would otherwise cost the console's labels their titles.
    """

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._records = RecordParser(settings.as_json())

    def document(self, value: bytes) -> Document:
        fields = decode_object(value, self._settings)
        standard = fields.keys() <= _STANDARD_FIELDS
        return self._records.document_from(fields) if standard else self._records.document(value)

    def label(self, value: bytes) -> Label:
        fields = decode_object(value, self._settings)
        standard = fields.keys() <= _STANDARD_FIELDS
        return self._records.label_from(fields) if standard else self._records.label(value)


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    settings = daemon.settings
    parser = BodyParser(settings.input)
    record_bytes, seconds = settings.input.max_record_bytes, settings.http.request_seconds

    async def accept(
        request: Request, parse: Callable[[bytes], T], send: Callable[[list[T]], None]
    ) -> Response:
        count = await submit(request, settings, parse, send)
        return json_response({"accepted": 1 if count is None else count}, 202)

    durable: dict[str, Any] = {"status_code": 202, "response_model": Accepted}

    @router.post("/documents", openapi_extra=request_body("Document", many=True), **durable)
    async def send_documents(request: Request) -> Response:
        """Answers once they are durable. One bad line refuses the whole request."""
        send = partial(daemon.client.send_documents, headers=_trace_context(request))
        return await accept(request, parser.document, send)

    @router.get("/documents", response_model=schemas.Document)
    def get_document(topic: str, partition: int, offset: int) -> Response:
        """The document of one record of the feed, which a score names as its `source`."""
        kept = DocumentRange(daemon.log, settings)
        place, whole = (topic, partition), kept.records
        if whole.positions.get(place, 0) <= offset < whole.end.get(place, 0):
            kept.records = RecordRange(daemon.log, {place: offset}, {place: offset + 1})
            for _, document in chain.from_iterable(kept.with_records()):
                return json_response(document_json(document))
        raise BadInput("not_found", "The feed keeps no document at this place.")

    @router.post("/labels", openapi_extra=request_body("Label", many=True), **durable)
    async def send_labels(
        request: Request,
        batch: Annotated[
            str | None,
            Query(pattern=r"^[A-Za-z0-9._-]{1,64}$", description="A name to give to `settle`."),
        ] = None,
    ) -> Response:
        """Answers once they are durable, before they are learned. One bad line refuses all."""
        caller, send = caller_of(request), partial(daemon.client.send_labels, batch=batch)
        return await accept(request, lambda value: caller.sign(parser.label(value), daemon), send)

    many = request_body("Document", many=True)

    @router.post("/score", openapi_extra=many, response_model=Score | list[Score])
    async def score(request: Request) -> Response:
        """A document's score message, or a batch's, in its form and order. Stores nothing."""
        scores: list[bytes] = []

        def add(documents: list[Document]) -> None:
            scores.extend(daemon.scorer().encode(documents)[0])

        count = await submit(request, settings, parser.document, add, _MAX_SCORED)
        if is_ndjson(request):
            return Response(b"".join(each + b"\n" for each in scores), media_type=NDJSON)
        body = scores[0] if count is None else b"[%s]" % b",".join(scores)
        return Response(body, media_type="application/json")

    @router.post("/explain", openapi_extra=request_body("Document"), response_model=Explanation)
    async def explain(request: Request) -> Response:
        """The expansions, the rules that fire and the arithmetic of each score. Stores nothing."""
        body = await read_body(request, record_bytes, seconds)
        return await to_thread.run_sync(
            lambda: json_response(daemon.scorer().explain(parser.document(body)))
        )

    return router


def _trace_context(request: Request) -> list[tuple[str, bytes]]:
    """No other header goes into the log, where a token or a cookie would be readable."""
    values = ((name, ",".join(request.headers.getlist(name))) for name in _TRACE_HEADERS)
    return [(name, v.encode("latin-1")) for name, v in values if 0 < len(v) <= _MAX_TRACE_HEADER]
