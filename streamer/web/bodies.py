"""Request bodies, read within their limits."""

import asyncio
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from anyio import to_thread
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from streamer.errors import BadInput
from streamer.formats.files.json_arrays import array_items
from streamer.settings import Settings

T = TypeVar("T")

NDJSON = "application/x-ndjson"
MAX_LINES = 250_000
MAX_VALUES = 2_000_000
"""Parsed, a value takes up to 30 times its bytes, so a limit in bytes does not bound memory."""
_STRING_OR_SEPARATOR = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([,\[{])')


def is_ndjson(request: Request) -> bool:
    """Any other type is read as one JSON object, since `curl -d` sends a form's type."""
    return request.headers.get("content-type", "").partition(";")[0].strip().lower() == NDJSON


async def read_body(request: Request, limit: int, seconds: float) -> bytes:
    too_large = BadInput("too_large", f"This request may hold at most {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise BadInput("compressed_body", "Send the body without a Content-Encoding.")
    body = io.BytesIO()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                if body.tell() + len(chunk) > limit:
                    raise too_large
                body.write(chunk)
    except (TimeoutError, ClientDisconnect):
        detail = f"The whole body did not arrive within {seconds:g} seconds."
        raise BadInput("request_timeout", detail) from None
    return body.getvalue()


def parse_object(body: bytes, reason: str, max_values: int = MAX_VALUES) -> dict[str, Any]:
    """A JSON object, whose values are counted before any is built."""
    if sum(map(body.count, b",[{")) > max_values:
        # Each value has one separator before it, and at most two strings: its key and itself.
        tokens = islice(_STRING_OR_SEPARATOR.finditer(body), 3 * max_values + 1)
        separators = (token for token in tokens if token[1])
        if next(islice(separators, max_values, None), None):
            raise BadInput("too_large", f"This request may hold at most {max_values:,} values.")
    try:
        fields = from_json(body)
    except ValueError as error:
        raise BadInput(reason, f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise BadInput(reason, "The body must be a JSON object.")
    return fields


async def submit(
    request: Request,
    settings: Settings,
    parse: Callable[[bytes], T],
    send: Callable[[list[T]], None],
    limit: int = MAX_LINES,
) -> int | None:
    """Send the body's records. Returns their number if it is a batch."""
    is_lines = is_ndjson(request)
    size = settings.http.max_request_bytes if is_lines else settings.input.max_record_bytes
    try:
        body = await read_body(request, size, settings.http.request_seconds)
        if (batch := _split_batch(body, is_lines)) is not None:
            return await to_thread.run_sync(_submit_lines, batch, parse, send, limit)
        await to_thread.run_sync(lambda: send([parse(body)]))
    except BadInput as error:
        if not is_lines and error.reason in ("not_json", "too_large"):
            error.detail += f" Send several one a line, as {NDJSON}."
        raise
    return None


def _split_batch(body: bytes, is_lines: bool) -> Iterable[bytes] | None:
    """The lines of a body, or the items of its array. None if it is one record."""
    if is_lines:
        return io.BytesIO(body)
    if not body.lstrip().startswith(b"["):
        return None
    text = io.StringIO(body.decode(errors="surrogateescape"))
    return (item.encode(errors="surrogateescape") for _, item in array_items(text.read))


def _submit_lines(
    lines: Iterable[bytes],
    parse: Callable[[bytes], T],
    send: Callable[[list[T]], None],
    limit: int,
) -> int:
    """Send every line that is not blank and count them, or send none and name the first bad one."""
    parsed: dict[int, T] = {}
    for number, line in enumerate(lines, 1):
        if number > limit:
            raise BadInput("too_large", f"This request may hold at most {limit:,} lines.")
        if line.strip():
            try:
                parsed[number] = parse(line.rstrip(b"\r\n"))
            except BadInput as error:
                raise BadInput(error.reason, error.detail, number) from None
    try:
        send(list(parsed.values()))
    except BadInput as error:
        # The sender counts records, and knows nothing of blank lines.
        error.line = error.line and list(parsed)[error.line - 1]
        raise
    return len(parsed)
