"""`run` and `demo`."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamer.cli.signals import Shutdown
from streamer.cli.terminal import show, start_logging
from streamer.errors import BadSettings
from streamer.log.open import open_log
from streamer.settings import Role, Settings

if TYPE_CHECKING:
    from streamer.runtime.daemon import Daemon

logger = logging.getLogger("streamer")
_TICK_SECONDS = 0.2

Listen = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Where to serve HTTP; by default 127.0.0.1:8400."),
]


def run(
    settings: Settings,
    listen: Listen = None,
    role: Annotated[Role | None, typer.Option(help="On Kafka, run only one half.")] = None,
) -> None:
    """Run the daemon: score the feed, learn from labels, and serve the console."""
    shutdown = Shutdown()
    flags = {"listen": listen or settings.listen, "role": role or settings.role}
    start_logging(settings.log_level)
    with _serving(settings.model_copy(update=flags), split=True) as (daemon, url):
        logger.info("Listening on %s", url)
        while not shutdown.requested and not daemon.wait(_TICK_SECONDS):
            pass
        logger.info("Stopping")


def demo(settings: Settings, listen: Listen = None) -> None:
    """Watch the daemon learn from a packaged feed, on a scratch log that is then removed."""
    shutdown = Shutdown()
    from streamer.demo.runner import DemoRunner

    if settings.brokers:
        raise BadSettings("bad_setting", "The demo keeps its sample off Kafka. Leave out brokers.")
    with tempfile.TemporaryDirectory(prefix="streamer-demo-") as folder:
        changes = {"data_dir": Path(folder), "listen": listen or settings.listen, "role": "all"}
        with _serving(settings.model_copy(update=changes), split=False) as (daemon, url):
            for pause in DemoRunner(daemon, url, show).run():
                if shutdown.requested or daemon.wait(pause):
                    break


@contextmanager
def _serving(settings: Settings, split: bool) -> Iterator[tuple["Daemon", str]]:
    from streamer.runtime.daemon import Daemon
    from streamer.runtime.split_daemon import SplitDaemon
    from streamer.web.server import Server, check_listen

    check_listen(settings)
    with closing(open_log(settings)) as log, ExitStack() as running:
        is_split = split and settings.role == "all"
        daemon = (
            SplitDaemon(log, settings, open_log, start_logging)
            if is_split
            else Daemon(log, settings)
        )
        daemon.start()
        running.callback(daemon.stop)
        server = Server(daemon)
        running.callback(server.stop)
        server.start()
        yield daemon, server.url
