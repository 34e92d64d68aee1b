"""One attempt to post, as the Standard Webhooks specification has it."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import NamedTuple
from urllib import request

import standardwebhooks

from streamer.settings.webhooks import Webhook

_TIMEOUT_SECONDS = 15
_GONE_SECONDS = 3600
_MAX_WAIT_SECONDS = 86_400


class Refusal(NamedTuple):
    cause: str
    """It never holds the address, or anything that the receiver wrote."""
    wait: float = 0
    """The seconds that the receiver asked for."""


def post(hook: Webhook, id: str, body: bytes) -> Refusal | None:
    now = datetime.now(UTC)
    headers = {"content-type": "application/json", "user-agent": "streamer"}
    headers |= {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
    if hook.secret:
        signer = standardwebhooks.Webhook(hook.secret.get_secret_value())
        headers["webhook-signature"] = signer.sign(id, now, body.decode())
    # With only these handlers, no redirect is followed and no status raises.
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    try:
        message = request.Request(hook.url.get_secret_value(), body, headers)
        with opener.open(message, timeout=_TIMEOUT_SECONDS) as response:
            status, retry_after = response.status, response.headers.get("retry-after", "")
    except (OSError, HTTPException, ValueError, OverflowError) as error:
        kind = type(getattr(error, "reason", error)).__name__
        return Refusal(f"The receiver cannot be reached ({kind}).")
    if 200 <= status < 300:
        return None
    wait = _GONE_SECONDS if status == 410 else min(_seconds(retry_after), _MAX_WAIT_SECONDS)
    return Refusal(f"The receiver answers with status {status}.", wait)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.strip().isdecimal():
            return float(retry_after)
        date = parsedate_to_datetime(retry_after)
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0
