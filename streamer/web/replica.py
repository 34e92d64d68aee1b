"""What the routes see of their daemon."""

from streamer.daemon.service import Daemon
from streamer.errors import BadInput
from streamer.rules.profile import Profile
from streamer.scoring.scorer import Scorer
from streamer.state.models import Snapshot


class Replica:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon

    def snapshot(self) -> Snapshot:
        return self.daemon.snapshot()

    def scorer(self) -> Scorer:
        return self.daemon.scorer()

    def profiles(self, name: str | None) -> list[Profile]:
        """The one that is named, or else all."""
        profiles = self.snapshot().profiles
        if name is None:
            return list(profiles.values())
        if name not in profiles:
            raise BadInput("unknown_profile", f"There is no profile named {name!r}.")
        return [profiles[name]]
