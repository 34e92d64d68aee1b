"""The glossary and its export."""

from fastapi import APIRouter, Response

from streamer.abbreviations import glossary
from streamer.formats.files.glossary_csv import export_csv
from streamer.runtime.daemon import Daemon
from streamer.web.errors import json_response
from streamer.web.schemas import Schema, Versioned


class RunnerUp(Schema):
    long: str
    confidence: float


class Entry(Schema):
    short: str
    long: str
    status: glossary.Status
    source: glossary.Source
    confidence: float
    count: int
    other_senses: list[str]
    runners_up: list[RunnerUp]
    contexts: list[str]
    conditions: list[str]
    """Where the entry does not apply, or has another sense, in sentences."""


class Glossary(Versioned):
    version: int
    notice: str
    """Why learned entries wait for approval, if they do."""
    entries: list[Entry]


class _Csv(Response):
    media_type = "text/csv"


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/glossary", response_model=Glossary)
    def get_glossary() -> Response:
        """Every entry, commonest first."""
        return json_response(glossary.describe(daemon.snapshot().glossary))

    @router.get("/glossary/export", response_class=_Csv)
    def export_glossary() -> Response:
        """The glossary as CSV. The command `import_glossary` takes it back."""
        return _Csv(export_csv(daemon.snapshot().glossary).encode("utf-8-sig"))

    return router
