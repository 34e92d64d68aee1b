"""The ASGI application: all routes, error handling and access control."""

from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from streamer.errors import StreamerError
from streamer.runtime.daemon import Daemon
from streamer.web.access import AccessControl
from streamer.web.errors import UnhandledErrors, handle_error
from streamer.web.openapi import ERROR_RESPONSES, describe_api
from streamer.web.parameters import refuse_unknown_parameters
from streamer.web.recent_scores import RecentScores
from streamer.web.routes import (
    backtest,
    caller,
    commands,
    console,
    discover,
    documents,
    feed,
    glossary,
    groups,
    labels,
    new_profile,
    probes,
    profiles,
    quality,
    review,
    status,
)
from streamer.web.tokens import Tokens


def create_app(daemon: Daemon, recent: RecentScores, tokens: Tokens) -> ASGIApp:
    app = FastAPI(
        title="streamer",
        summary="Scores a live feed of text against readable rules, and expands its abbreviations.",
        version=version("streamer"),
        # This also turns off FastAPI's own pages, which load their scripts from another host.
        openapi_url=None,
        redirect_slashes=False,
        dependencies=[Depends(refuse_unknown_parameters)],
        responses=ERROR_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (StreamerError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle_error)
    app.add_middleware(UnhandledErrors)

    for router in (
        documents.routes(daemon),
        labels.routes(daemon),
        commands.routes(daemon),
        caller.router,
        status.routes(daemon),
        profiles.routes(daemon),
        new_profile.routes(daemon),
        groups.routes(daemon),
        glossary.routes(daemon),
        feed.routes(daemon, recent),
        review.routes(daemon),
        quality.routes(daemon),
        backtest.routes(daemon),
        discover.routes(daemon),
        probes.routes(daemon),
        console.router,
    ):
        app.include_router(router)

    @app.get("/openapi.json", include_in_schema=False)
    @cache
    def openapi() -> dict[str, object]:
        return describe_api(app, needs_token=tokens.required)

    return AccessControl(app, tokens)
