"""How the command line and the HTTP API start a profile."""

import uuid
from collections.abc import Sequence
from typing import Any

from streamer.errors import BadInput
from streamer.protocol.client import Client
from streamer.protocol.commands import CreateProfile, Settle
from streamer.values.document import Document
from streamer.values.label import Label


def create_profile(
    client: Client, command: CreateProfile, like: Sequence[Document]
) -> dict[str, Any]:
    """Create it, send each of `like` as a yes, and return once those are learned.

    The labels follow the command, so a name that is in use changes no answer.
    """
    name = client.ask(command)["profile"]
    if like:
        batch = uuid.uuid4().hex
        labels = [Label(d.id, profile=name, match=True, document=d, by=command.by) for d in like]
        try:
            client.send_labels(labels, batch)
        except BadInput as error:
            detail = f"The profile was created, but without examples. {error.detail}"
            raise BadInput(error.reason, detail, error.line) from None
        client.ask(Settle(batch=batch))
    if not client.snapshot().profiles[name].scores:
        # Without keywords, its first rules come from the teacher.
        client.ask(Settle(taught=True))
    profile = client.snapshot().profiles[name]
    state = "It matches from now on" if profile.scores else "It matches nothing yet"
    summary = f"Created “{name}”. {state}, and learns from each answer."
    return {"profile": name, "version": profile.version, "summary": summary}
