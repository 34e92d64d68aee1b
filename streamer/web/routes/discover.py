"""The subjects of the feed."""

from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Response

from streamer.formats.times import parse_moment
from streamer.protocol.ranges import TimeRange
from streamer.runtime.daemon import Daemon
from streamer.web.errors import json_response
from streamer.web.routes.backtest import Moment
from streamer.web.schemas import Schema

_WAITING_REQUESTS = 4


class Rise(Schema):
    since: str
    recent: int
    expected: float
    """From its share of the documents before `since`."""


class Surge(Rise):
    profile: str


class TypicalDocument(Schema):
    id: str
    title: str
    text: str


class Subject(Schema):
    name: str
    keywords: list[str]
    emerging: bool
    rise: Rise | None
    size: int
    share: float
    typical: list[TypicalDocument]
    counts: list[int]
    """For each of `periods`."""
    ids: list[str]


class ChartPeriod(Schema):
    period: str
    since: str
    until: str
    documents: int


class Discovery(Schema):
    at: str
    """When the search began."""
    documents: int
    grouped: int
    topics: list[Subject]
    surges: list[Surge]
    periods: list[ChartPeriod]
    dismissed: list[list[str]]
    """The keywords of each subject that is left out."""
    notes: list[str]


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    # Those who wait for a search must not take the threads of other routes.
    limiter = CapacityLimiter(_WAITING_REQUESTS)

    @router.get("/discover", response_model=Discovery)
    async def discover(
        since: Moment = None,
        until: Moment = None,
        all: Annotated[bool, Query(description="Also group what a profile matches.")] = False,
        fresh: Annotated[bool, Query(description="Wait for a new search.")] = False,
    ) -> Response:
        """The subjects of the documents that no profile matches. Parameters make it search anew."""
        times = TimeRange(*(parse_moment(each) if each else None for each in (since, until)))

        def work() -> Response:
            if times or all:
                return json_response(daemon.discovery.search(times, all))
            return json_response(daemon.discovery.current(fresh))

        return await to_thread.run_sync(work, limiter=limiter)

    return router
