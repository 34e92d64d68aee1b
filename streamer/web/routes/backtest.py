"""Looking back over the documents topic: backtests, their reports, trends and status by period."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from streamer.evaluation.backtest import Backtest, make_draft, parse_edit
from streamer.evaluation.trend import trend
from streamer.formats.files.report_files import open_report, to_json
from streamer.formats.times import parse_moment
from streamer.protocol.commands import ListVersions
from streamer.protocol.ranges import DocumentRange, TimeRange
from streamer.protocol.status import status
from streamer.protocol.stored import find_version, stored_versions
from streamer.runtime.daemon import Daemon
from streamer.values.estimate import Estimate
from streamer.values.periods import Period
from streamer.values.profile import Status
from streamer.web.errors import json_response
from streamer.web.openapi import file_response
from streamer.web.schemas import Schema

_CONCURRENT_SCANS = 3
_MAX_ROWS = 1000
_MAX_EDITS = 50
_MAX_NOTES = 1000
_CHUNK_BYTES = 1 << 16
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson",
}

_FILE = file_response(*_MEDIA_TYPES.values())

Moment = Annotated[str | None, Query(description="A date, a time, or an age such as 30d.")]
Latest = Annotated[int | None, Query(ge=1, description="Read only this many of the newest.")]


class MatchRow(Schema):
    id: str
    time: str | None
    profile: str
    score: float
    rules: list[str]
    passage: str
    answer: bool | None
    change: Literal["gained", "lost", "kept"] | None = None
    columns: dict[str, Any] | None = None


class BacktestCounts(Schema):
    version: int
    matches: int
    precision: float | None
    recall: float | None
    """With `precision`: always null, since the topic holds no answers but learned ones."""
    quality: dict[str, Estimate | None]


class DraftCounts(BacktestCounts):
    gained: int
    lost: int


class BacktestResult(Schema):
    profile: str
    documents: int
    answered: int
    unseen: int
    current: BacktestCounts
    draft: DraftCounts | None
    rows: list[MatchRow]
    notes: list[str]
    """Why the range may lack documents."""


class TrendPeriod(Schema):
    period: str
    since: str
    until: str
    documents: int
    matches: int
    versions: list[int]
    """Those of the kept versions that were published in it."""


class Trend(Schema):
    profile: str
    version: int
    by: Period
    periods: list[TrendPeriod]
    undated: int
    notes: list[str]


class Rates(Schema):
    documents: int
    matches: int
    match_rate: float | None
    estimated: bool
    """Whether the counts come from a sample of the scores."""
    precision: Estimate | None
    recall: Estimate | None


class PeriodRates(Rates):
    period: str
    since: str
    until: str


class RatesOverTime(Rates):
    periods: list[PeriodRates]


class GroupRates(RatesOverTime):
    name: str
    missing: str
    """What would give a precision or recall that is null."""


class ProfileRates(GroupRates):
    status: Status
    version: int


class Lag(Schema):
    documents: int
    labels: int


class LearnerStatus(Schema):
    active: bool
    frozen: bool
    profiles_pending: int


class WebhookStatus(Schema):
    name: str
    scores: int
    alerts: int
    """With `scores`: what it has still to go through."""
    error: str | None


class StatusReport(Schema):
    since: str
    by: Period
    lag: Lag
    learner: LearnerStatus
    all: RatesOverTime
    groups: list[GroupRates]
    profiles: list[ProfileRates]
    webhooks: list[WebhookStatus]
    notes: list[str]


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    log, settings = daemon.log, daemon.settings
    # A scan can take minutes, and must not take the threads of other routes.
    limiter = CapacityLimiter(_CONCURRENT_SCANS)

    async def scan(work: Callable[[], Response]) -> Response:
        return await to_thread.run_sync(work, limiter=limiter)

    def documents(since: Moment = None, until: Moment = None, latest: Latest = None) -> Any:
        times = TimeRange(*(parse_moment(each) if each else None for each in (since, until)))
        return DocumentRange(log, settings, times, latest)

    def backtest(
        profile: str,
        edit: Annotated[
            list[str] | None,
            Query(max_length=_MAX_EDITS, description="For the draft: a command, as JSON."),
        ] = None,
        version: Annotated[int | None, Query(description="The draft starts from this.")] = None,
        baseline: Annotated[
            int | None, Query(description="Compare with this version, not the current one.")
        ] = None,
    ) -> Any:
        current = daemon.snapshot().profile(profile)
        kept = [] if version is None and baseline is None else _versions(daemon, profile)
        before, base = (
            current if n is None else find_version(kept, n) for n in (baseline, version)
        )
        edits = [parse_edit(profile, each) for each in edit or ()]
        draft = make_draft(base, edits) if edits or kept else None
        return Backtest(daemon.scorer(), before, draft)

    @router.get("/backtest", response_model=BacktestResult)
    async def run_backtest(
        test: Annotated[Backtest, Depends(backtest)],
        past: Annotated[DocumentRange, Depends(documents)],
        carry: Annotated[list[str] | None, Query()] = None,
        limit: Annotated[int, Query(ge=0, le=_MAX_ROWS, description="Rows of each kind.")] = 100,
    ) -> Response:
        """The past documents that a profile matches, or that a draft gains and loses."""

        def work() -> Response:
            rows = [row for batch in past.batches(carry or ()) for row in test.add(batch, limit)]
            result = test.summary() | {"rows": rows, "notes": past.notes}
            return Response(to_json(result), media_type="application/json")

        return await scan(work)

    @router.get("/backtest/export", response_class=StreamingResponse, responses=_FILE)
    async def export_backtest(
        test: Annotated[Backtest, Depends(backtest)],
        past: Annotated[DocumentRange, Depends(documents)],
        carry: Annotated[list[str] | None, Query()] = None,
        format: Literal["csv", "xlsx", "jsonl"] = "csv",
    ) -> Response:
        """All the rows as a file. `Streamer-Notes`, percent-encoded, says what it lacks."""
        return await scan(lambda: _export(test, past, carry or [], format))

    @router.get("/trend", response_model=Trend)
    async def get_trend(
        profile: str, past: Annotated[DocumentRange, Depends(documents)], by: Period = "day"
    ) -> Response:
        """A profile's matches in each period, all counted with its current version."""

        def work() -> Response:
            current = daemon.snapshot().profile(profile)
            result = trend(daemon.scorer(), current, past, by, _versions(daemon, profile))
            return json_response(result | {"notes": past.notes})

        return await scan(work)

    @router.get("/status/periods", response_model=StatusReport)
    async def get_status_by_period(since: Moment = None, by: Period = "day") -> Response:
        """What `streamer status --json` prints."""
        start, snapshot = parse_moment(since) if since else None, daemon.snapshot()
        return await scan(lambda: json_response(status(log, settings, snapshot, start, by)))

    return router


def _versions(daemon: Daemon, profile: str) -> list[dict[str, Any]]:
    """The learner answers at once. Without one, the whole state topic must be read."""
    if not daemon.log.has_learner():
        return stored_versions(daemon.log, daemon.settings, profile)
    return list(daemon.client.ask(ListVersions(profile=profile, evidence=True))["versions"])


def _export(test: Backtest, past: DocumentRange, carry: list[str], format: str) -> Response:
    """By way of a file, so that a failure is an error and never a report that ends early."""
    with tempfile.TemporaryDirectory(prefix="streamer-report-") as folder:
        path = Path(folder) / f"matches.{format}"
        with open_report(path, test.columns, carry) as write_rows:
            for batch in past.batches(carry):
                write_rows(test.add(batch))
        chunks = _chunks(path)
        next(chunks)
    headers = {
        "Content-Disposition": f'attachment; filename="{path.name}"',
        "Streamer-Notes": quote(" ".join(past.notes)[:_MAX_NOTES], safe=" ,:;'()"),
    }
    return StreamingResponse(chunks, media_type=_MEDIA_TYPES[format], headers=headers)


def _chunks(path: Path) -> Iterator[bytes]:
    """The first is empty, and opens the file. It can then be deleted, and is still read."""
    with path.open("rb") as file:
        yield b""
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
