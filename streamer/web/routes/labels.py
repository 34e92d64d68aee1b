"""Listing and exporting labels, and answering with a report of what the answer changed."""

import time
import uuid
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, PositiveInt

from streamer.formats.files.label_export import ExportFormat, export_labels
from streamer.formats.records.parser import RecordParser
from streamer.formats.times import parse_time
from streamer.labels.effects import profile_effects, summary
from streamer.labels.selection import Cause
from streamer.protocol.commands import ListLabels, Settle
from streamer.protocol.label_pages import all_labels
from streamer.runtime.daemon import Daemon
from streamer.settings.paths import paths_by_name
from streamer.values.label import Label
from streamer.values.profile import Status
from streamer.web.bodies import NDJSON, read_body
from streamer.web.errors import json_response
from streamer.web.openapi import file_response, request_body
from streamer.web.roles import caller_of
from streamer.web.routes.documents import BodyParser
from streamer.web.schemas import Schema

_OUTCOMES = ("refused", "waiting", "applied", "repeated")
_CONCURRENT_ANSWERS = 32
_LINES_PER_CHUNK = 200
_FILE = file_response("text/csv", NDJSON)


class LabelOrigin(Schema):
    id: str
    by: str | None
    at: str


class SuspectAnswer(Schema):
    profile: str
    answer: bool
    score: float
    """By rules that were learned without this document."""


class ListedLabel(LabelOrigin):
    title: str
    text: str
    labels: list[str] | None = None
    profile: str | None = None
    match: bool | None = None
    stands: bool
    overruled: dict[str, Cause] | None = None
    """The profiles for which its answer is not in force, each with the cause."""
    suspect: SuspectAnswer | None = None
    time: str | None = None
    fields: dict[str, Any] | None = None
    cleaned: bool = False


class LabelPage(Schema):
    labels: list[ListedLabel]
    next: str | None
    """Pass it as `after` for the next page."""
    authors: list[str] | None = None
    """On the first page: those of all labels."""


class Verdict(Schema):
    score: float
    match: bool
    answered: bool
    """Whether it follows a person's answer against the rules."""


class ProfileEffect(Schema):
    profile: str
    status: Status
    before: Verdict | None
    after: Verdict | None
    """Null where the profile gives the document no score."""
    note: str
    """Why the rules did not learn from the label, if they could not."""


class AnswerEffect(Schema):
    outcome: Literal["applied", "repeated", "waiting", "refused"]
    label: LabelOrigin | None
    """What `retract` needs to undo it."""
    summary: str
    profiles: list[ProfileEffect]


async def _filters(
    profile: str | None = None,
    by: str | None = None,
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    search: Annotated[str, Query(max_length=1000)] = "",
    overruled: bool = False,
) -> dict[str, Any]:
    return locals()


_Filters = Annotated[dict[str, Any], Depends(_filters)]


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    settings, client = daemon.settings, daemon.client
    parser = BodyParser(settings.input)
    # An answer waits for the learner, and must not take the threads of other routes.
    limiter = CapacityLimiter(_CONCURRENT_ANSWERS)

    @router.get("/labels", response_model=LabelPage)
    def list_labels(
        filters: _Filters,
        ids: Annotated[list[str] | None, Query(max_length=5000)] = None,
        suspect: bool = False,
        limit: Annotated[int, Query(ge=1, le=5000)] = 50,
        after: str | None = None,
        max_characters: PositiveInt | None = None,
    ) -> Response:
        """The labels that stand, newest first, as the command `list_labels` gives them."""
        paging: dict[str, Any] = {"limit": limit, "after": after, "max_characters": max_characters}
        return json_response(client.ask(ListLabels(**filters, **paging, ids=ids, suspect=suspect)))

    @router.get("/labels/export", response_class=StreamingResponse, responses=_FILE)
    def get_label_export(filters: _Filters, format: ExportFormat = "jsonl") -> Response:
        """All the labels that stand, with their texts, as `streamer learn` reads them."""
        fields = list(paths_by_name(settings.input.fields))
        lines = export_labels(all_labels(client.ask, ListLabels(**filters)), format, fields)
        return StreamingResponse(
            iter(lambda: b"".join(islice(lines, _LINES_PER_CHUNK)), b""),
            media_type="text/csv" if format == "csv" else NDJSON,
            headers={"Content-Disposition": f'attachment; filename="labels.{format}"'},
        )

    @router.post("/answers", openapi_extra=request_body("Label"), response_model=AnswerEffect)
    async def answer(request: Request) -> Response:
        """Send one label, wait until it is learned, and say what it changed or why nothing."""
        limit, seconds = settings.input.max_record_bytes, settings.http.request_seconds
        body, caller = await read_body(request, limit, seconds), caller_of(request)
        return await to_thread.run_sync(
            lambda: json_response(_answer(daemon, caller.sign(parser.label(body), daemon))),
            limiter=limiter,
        )

    return router


def _answer(daemon: Daemon, label: Label) -> dict[str, Any]:
    client, batch, before = daemon.client, uuid.uuid4().hex, daemon.scorer()
    if label.at is None:
        # Its time tells it from others by the same author. Records count in milliseconds.
        label = replace(label, at=time.time_ns() // 1_000_000 * 1000)
    client.send_labels([label], batch)
    settled = client.ask(Settle(batch=batch, recount=False))
    outcome = next((name for name in _OUTCOMES if settled[name]), "applied")
    stored = []
    if outcome in ("applied", "repeated"):
        stored = client.ask(ListLabels(ids=[label.id], overruled=True))["labels"]
    # A time after that of its record is moved back, so it is the latest that is not later.
    sent = (row for row in stored if parse_time(row["at"]) <= (label.at or 0))
    own = next((row for row in sent if row["by"] == label.by), None)
    effects = []
    if stored:
        parser = RecordParser(daemon.settings.input)
        document = label.document or parser.document_from(stored[0], own=True)
        former = daemon.snapshot().progress.former_names
        named = [label.profile] if label.profile else label.labels or ()
        names = [former.get(name, name) for name in named]
        effects = profile_effects(document, names, before, daemon.scorer())
    is_overruled = own is not None and not own["stands"]
    return {
        "outcome": outcome,
        "label": own and {name: own[name] for name in ("id", "by", "at")},
        "summary": summary(outcome, effects, settled["refusals"], is_overruled),
        "profiles": effects,
    }
