"""Every error is sent as `{"reason", "detail"}`, with `line` where there is one."""

import asyncio
import logging
import traceback
from http import HTTPStatus
from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from streamer.errors import BadInput, StreamerError
from streamer.values.validation import describe_errors

logger = logging.getLogger(__name__)

_BAD_INPUT = {
    "forbidden": 403,
    "not_found": 404,
    "unknown_entry": 404,
    "unknown_profile": 404,
    "unknown_rule": 404,
    "unknown_version": 404,
    "request_timeout": 408,
    "too_large": 413,
}
_ROUTING = {
    404: "There is no such route. /openapi.json lists them.",
    405: "This route does not take that method.",
}


def json_response(content: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, media_type="application/json")


def error_response(status: int, reason: str, detail: str, line: int | None = None) -> Response:
    place = {} if line is None else {"line": line}
    return json_response({"reason": reason, "detail": detail, **place}, status)


async def handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = BadInput("bad_parameter", describe_errors(error.errors(), skip=1))
    # Its frames hold the request's body in a cycle, which an idle daemon would seldom collect.
    traceback.clear_frames(error.__traceback__)
    if isinstance(error, BadInput):
        return error_response(
            _BAD_INPUT.get(error.reason, 422), error.reason, error.detail, error.line
        )
    if isinstance(error, StreamerError):
        response = error_response(503, error.reason, error.detail)
        response.headers["Retry-After"] = "5"
        return response
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        response = error_response(status, status.name.lower(), _ROUTING.get(status, status.phrase))
        response.headers.update(error.headers or {})
        return response
    # An exception's own message may quote a document, so only its type and place are logged.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error("An HTTP request failed with %s at\n%s", type(error).__name__, place)
    return error_response(500, "internal_error", "The request failed. The daemon's log says where.")


class UnhandledErrors:
    """Turns an unexpected exception into a 500. The server would log its message, text and all."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except asyncio.CancelledError:
            # Only the server cancels a request, when its time to stop has run out.
            detail = "The daemon is stopping. What was sent may still take effect."
            await error_response(503, "stopping", detail)(scope, receive, send)
        except Exception as error:
            response = await handle_error(Request(scope), error)
            await response(scope, receive, send)
