"""Starting a profile."""

from typing import Any

import orjson
from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field, ValidationError

from streamer.errors import BadInput
from streamer.protocol.commands import CreateProfile
from streamer.protocol.new_profile import create_profile
from streamer.runtime.daemon import Daemon
from streamer.values.validation import describe_errors
from streamer.web.bodies import parse_object, read_body
from streamer.web.errors import json_response
from streamer.web.roles import caller_of
from streamer.web.routes.documents import BodyParser
from streamer.web.schemas import Schema


class NewProfile(Schema):
    model_config = ConfigDict(extra="forbid")

    profile: str
    keywords: tuple[str, ...] = Field(default=(), max_length=10_000, fail_fast=True)
    description: str = ""
    like: tuple[dict[str, Any], ...] = Field(default=(), max_length=50_000, fail_fast=True)
    """Documents that belong to it. Each becomes a label that says yes."""
    by: str | None = None
    """The author of those labels."""


class Created(Schema):
    profile: str
    """Its name, without spaces around it."""
    version: int
    summary: str
    """For a person."""


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    settings = daemon.settings
    parser = BodyParser(settings.input)
    content = {"application/json": {"schema": NewProfile.model_json_schema()}}
    takes = {"requestBody": {"required": True, "content": content}}

    def start(body: bytes, author: str | None) -> Response:
        try:
            wanted = NewProfile.model_validate(parse_object(body, "bad_parameter"))
        except ValidationError as error:
            raise BadInput("bad_parameter", describe_errors(error.errors())) from None
        like = [parser.document(orjson.dumps(fields)) for fields in wanted.like]
        command = CreateProfile(**wanted.model_dump(exclude={"like", "by"}), by=author or wanted.by)
        return json_response(create_profile(daemon.client, command, like), 201)

    @router.post("/profiles", status_code=201, response_model=Created, openapi_extra=takes)
    async def start_profile(request: Request) -> Response:
        """Start a profile from keywords, a description or examples. It matches at once."""
        http = settings.http
        body = await read_body(request, http.max_request_bytes, http.request_seconds)
        return await to_thread.run_sync(start, body, caller_of(request).name)

    return router
