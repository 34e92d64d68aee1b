"""Who is calling."""

from fastapi import APIRouter, Request, Response

from streamer.values.roles import Role
from streamer.web.errors import json_response
from streamer.web.roles import caller_of
from streamer.web.schemas import Schema

router = APIRouter(prefix="/v1")


class Me(Schema):
    name: str | None
    """Null for the single token, and where no token is needed."""
    role: Role
    machine: bool = False
    """Given only where the token's labels are a machine's."""


@router.get("/me", response_model=Me)
async def get_caller(request: Request) -> Response:
    """The name and role of the token."""
    caller = caller_of(request)
    machine = {"machine": True} if caller.machine else {}
    return json_response({"name": caller.name, "role": caller.role} | machine)
