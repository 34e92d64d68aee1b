"""A clean end for commands that run until they are told to stop."""

import signal
import sys
import time

# A signal to a process group can arrive twice, from the kernel and again from a parent.
_ECHO_SECONDS = 1
_ENDLESS = (["run"], ["demo"], ["tail"])


def heed_signals(arguments: list[str]) -> None:
    """Call this before the slow imports: a container's first process ignores an unhandled SIGTERM.

    A command that runs until it is told to stop has not failed if it is told early.
    """
    if arguments[:1] in _ENDLESS:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit(0))
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)


class Stopping:
    """From its creation, SIGTERM, SIGHUP and Ctrl-C only ask. A later Ctrl-C interrupts."""

    def __init__(self) -> None:
        self._asked_at: float | None = None
        signal.signal(signal.SIGINT, self._ask)
        signal.signal(signal.SIGTERM, self._ask)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.SIGHUP, self._ask)

    @property
    def asked(self) -> bool:
        return self._asked_at is not None

    def _ask(self, number: int, _: object) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._asked_at > _ECHO_SECONDS:
            raise KeyboardInterrupt
