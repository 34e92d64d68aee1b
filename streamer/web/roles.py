"""What each role may do. A route that is not listed here, like a command that states no role, is
for admins only."""

from dataclasses import dataclass, replace

from starlette.requests import Request

from streamer.errors import BadInput
from streamer.protocol.commands import Command, Retract
from streamer.runtime.daemon import Daemon
from streamer.values.label import Label
from streamer.values.roles import ROLES, Role

ROUTE_ROLES: dict[str, Role] = {
    "GET /": "read",
    "GET /openapi.json": "read",
    "GET /v1/me": "read",
    "GET /v1/status": "read",
    "GET /v1/profiles": "read",
    "GET /v1/profiles/export": "read",
    "GET /v1/profiles/comparison": "read",
    "GET /v1/groups": "read",
    "GET /v1/glossary": "read",
    "GET /v1/glossary/export": "read",
    "GET /v1/scores": "read",
    "GET /v1/documents": "read",
    "GET /v1/review": "read",
    "GET /v1/quality": "read",
    "GET /v1/labels": "read",
    "GET /v1/labels/export": "read",
    "GET /v1/backtest": "read",
    "GET /v1/backtest/export": "read",
    "GET /v1/discover": "read",
    "GET /v1/trend": "read",
    "GET /v1/status/periods": "read",
    "POST /v1/score": "read",
    "POST /v1/explain": "read",
    "POST /v1/commands": "read",  # Each command then has a role of its own.
    "POST /v1/documents": "label",
    "POST /v1/labels": "label",
    "POST /v1/answers": "label",
}


@dataclass(frozen=True, slots=True)
class Caller:
    """Without a name: the holder of the single token or, where there is none, a local program."""

    name: str | None = None
    role: Role = "admin"
    machine: bool = False
    """Its labels are a machine's, whatever they claim."""

    def require(self, role: Role, action: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            detail = f"{action} needs the role {role}, and {self.name} has {self.role}."
            raise BadInput("forbidden", detail)

    def check_route(self, method: str, path: str) -> None:
        self.require(ROUTE_ROLES.get(f"{method} {path}", "admin"), "This route")

    def check_command(self, command: Command) -> None:
        self.require(command.role, "This command")
        if isinstance(command, Retract) and command.by != self.name:
            self.require("admin", "Retracting labels without `by` set to your own name")

    def sign(self, label: Label, daemon: Daemon) -> Label:
        """The label with the token's name as its author, whatever it claims."""
        if label.labels is None and label.profile is None:
            self.require("admin", "Forgetting a document, with everyone's labels of it,")
        if self.role != "admin":
            models = daemon.snapshot()
            for name in [label.profile] if label.match else label.labels or ():
                if name not in models.profiles and name not in models.progress.former_names:
                    self.require("admin", f"There is no profile {name!r}. Creating one")
        if self.name is None:
            return label
        return replace(label, by=self.name, machine=label.machine or self.machine)


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["streamer.caller"]
    return caller
