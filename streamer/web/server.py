"""The HTTP server, in a thread of the daemon."""

import asyncio
import socket
import threading

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from streamer.errors import BadSettings
from streamer.runtime.daemon import Daemon
from streamer.settings import Settings
from streamer.values.addresses import is_loopback, split_address
from streamer.web.app import create_app
from streamer.web.recent_scores import RecentScores
from streamer.web.tokens import Tokens

_GRACE_SECONDS = 3
_HEADER_SECONDS = 10
_KEEP_ALIVE_SECONDS = 620
"""Above the idle time-outs of load balancers (60 s on AWS, 600 s on Google Cloud). If the server
closed first, a request sent at that moment would fail with 502."""


def check_listen(settings: Settings) -> None:
    """Refuse an address that is malformed, or that others could reach without a token."""
    host, _ = _address(settings)
    if not Tokens(settings).required and not is_loopback(host):
        raise BadSettings(
            "token_needed",
            f"Other machines can reach {settings.listen}, so it needs a token. "
            "Set STREAMER_HTTP__TOKEN, STREAMER_HTTP__TOKEN_FILE or http.tokens_file, "
            "or listen on 127.0.0.1.",
        )


def _address(settings: Settings) -> tuple[str, int]:
    host, port = split_address(settings.listen)
    if port is None or port > 65535:
        raise BadSettings(
            "bad_setting",
            f"Cannot listen on {settings.listen!r}: write HOST:PORT, such as 127.0.0.1:8400.",
        )
    return host, port


class _Connection(H11Protocol):
    """uvicorn's only time-out is for a silent connection after a reply, and any byte ends it.

    This one runs while headers are awaited, or the rest of a body that was refused.
    """

    seconds: float
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def _watch(self) -> None:
        if self.conn.their_state is h11.IDLE or self.conn.our_state is h11.DONE:
            self._timer = self._timer or self.loop.call_later(self.seconds, self.transport.abort)
        elif self._timer:
            self._timer.cancel()
            self._timer = None


class Server:
    """Serves one daemon's API and console. `url` is known once it has started."""

    url: str

    def __init__(self, daemon: Daemon) -> None:
        settings = self._settings = daemon.settings
        check_listen(settings)
        self._recent = RecentScores(daemon.log, settings.topics.scores, settings.http)
        seconds = min(_HEADER_SECONDS, settings.http.request_seconds)
        config = uvicorn.Config(
            create_app(daemon, self._recent, Tokens(settings)),
            loop="asyncio",
            http=type("Connection", (_Connection,), {"seconds": seconds}),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            # Query strings hold profile names and the words that people search for.
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        host, port = _address(self._settings)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            detail = f"Cannot listen on {self._settings.listen}: {error}. Choose another --listen."
            raise BadSettings("cannot_listen", detail) from None
        # Connections inherit this. Without it each small reply waits for a delayed ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if family == socket.AF_INET6 else host
        self.url = f"http://{name}:{listener.getsockname()[1]}"
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="http", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Give the requests under way a few seconds to finish."""
        self._server.should_exit = True
        if self._thread is not None:
            self._thread.join(_GRACE_SECONDS + 1)
        self._recent.close()
