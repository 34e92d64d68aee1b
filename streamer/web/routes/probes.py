"""Liveness, readiness and metrics."""

from typing import Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from streamer.errors import Unavailable
from streamer.runtime.daemon import Daemon
from streamer.web.errors import json_response
from streamer.web.schemas import Schema


class Health(Schema):
    status: Literal["ok"]


def routes(daemon: Daemon) -> APIRouter:
    """None of these waits for a thread that the other routes can hold during an outage."""
    router = APIRouter()
    scrapers = CapacityLimiter(2)

    @router.head("/healthz", include_in_schema=False)
    @router.get("/healthz", response_model=Health)
    async def health() -> Response:
        """200 while the loops advance. An outage of the broker does not fail it."""
        return _probe_response("unhealthy", daemon.unhealthy())

    @router.head("/readyz", include_in_schema=False)
    @router.get("/readyz", response_model=Health)
    async def readiness() -> Response:
        """200 once state is restored and the log is reachable."""
        return _probe_response("not_ready", daemon.unready())

    @router.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus's text format."""
        text = await to_thread.run_sync(generate_latest, daemon, limiter=scrapers)
        return Response(text, media_type="text/plain; version=0.0.4")

    return router


def _probe_response(reason: str, problem: str | None) -> Response:
    if problem:
        raise Unavailable(reason, problem)
    return json_response({"status": "ok"})
