"""Precision and recall on the feed."""

from fastapi import APIRouter, Response
from pydantic import AwareDatetime

from streamer.runtime.daemon import Daemon
from streamer.values.draw import Stratum, Subject
from streamer.values.estimate import Estimate
from streamer.web.errors import json_response
from streamer.web.schemas import Schema


class Quality(Schema):
    precision: Estimate | None
    recall: Estimate | None
    answers: int
    """People's answers to documents that were drawn at random, and that still count."""
    audited: dict[Stratum, int]
    """Those of them that an audit drew, by stratum."""
    since: AwareDatetime | None
    until: AwareDatetime | None
    """With `since`: when the verdicts were made."""
    missing: str
    """What would give a figure that is null."""


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/quality", response_model=Quality)
    def get_quality(profile: str | None = None, group: str | None = None) -> Response:
        """Of a profile or a group, out of sample, with 95% intervals."""
        return json_response(daemon.snapshot().quality(Subject.of(profile, group)))

    return router
