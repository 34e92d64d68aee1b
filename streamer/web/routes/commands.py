"""Commands for the learner."""

import re
from functools import partial

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from streamer.protocol.commands import Command, Erase
from streamer.protocol.commands.parsing import TYPES_BY_NAME, parse_command
from streamer.protocol.erasure import erase
from streamer.runtime.daemon import Daemon
from streamer.settings.input import InputSettings
from streamer.web.bodies import MAX_VALUES, parse_object, read_body
from streamer.web.command_replies import CommandReply
from streamer.web.errors import json_response
from streamer.web.openapi import request_body
from streamer.web.roles import Caller, caller_of

_CONCURRENT_COMMANDS = 32
_MAX_VALUES_BELOW_ADMIN = 20_000
_NAME = re.compile(rb'"command"\s*:\s*"(\w{1,64})"')


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    settings = daemon.settings
    # Commands can wait long for the learner, and must not take the threads of other routes.
    limiter = CapacityLimiter(_CONCURRENT_COMMANDS)

    @router.post("/commands", openapi_extra=request_body("Command"), response_model=CommandReply)
    async def run_command(request: Request) -> Response:
        """Have the learner carry out a command. Each command's schema names its reply's fields."""
        caller, limit = caller_of(request), settings.learner.max_command_bytes
        if caller.role != "admin":
            limit = min(limit, settings.http.max_request_bytes)
        body = await read_body(request, limit, settings.http.request_seconds)

        def ask() -> Response:
            command = _parse(body, caller, settings.input)
            send = partial(daemon.client.ask, author=caller.name)
            if isinstance(command, Erase):
                return json_response(erase(daemon.log, settings, send, command))
            return json_response(send(command))

        return await to_thread.run_sync(ask, limiter=limiter)

    return router


def _parse(body: bytes, caller: Caller, settings: InputSettings) -> Command:
    """The role is checked before the body is parsed, by the first name in it, and again after."""
    if (name := _NAME.search(body)) and (kind := TYPES_BY_NAME.get(name[1].decode())):
        caller.require(kind.role, "This command")
    max_values = MAX_VALUES if caller.role == "admin" else _MAX_VALUES_BELOW_ADMIN
    command = parse_command(parse_object(body, "bad_command", max_values), settings)
    caller.check_command(command)
    return command
