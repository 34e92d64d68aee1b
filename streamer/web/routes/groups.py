"""Groups of profiles. The commands `set_group` and `remove_group` change them."""

from fastapi import APIRouter, Response

from streamer.rules.groups import describe_groups
from streamer.runtime.daemon import Daemon
from streamer.web.errors import json_response
from streamer.web.schemas import HeldOut, Schema


class Group(Schema):
    name: str
    all: bool
    """Whether it takes every profile, later ones too."""
    profiles: list[str]
    retired: list[str]
    """Its other members, which take part again once they are restored."""
    precision: float | None
    """The precision that was asked for."""
    kept: bool
    """Whether held-out answers back that precision."""
    threshold: float
    """The probability under which it is unsure. At 1 it chooses nothing."""
    held_out: HeldOut | None


class Groups(Schema):
    groups: list[Group]


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/groups", response_model=Groups)
    def list_groups() -> Response:
        """The groups, with their members and thresholds."""
        snapshot = daemon.snapshot()
        return json_response({"groups": describe_groups(snapshot.groups, snapshot.profiles)})

    return router
