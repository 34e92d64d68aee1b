"""`python -m tools.faults.crash_points STEP MODE run ...`: the real daemon, killed at a step.

It dies just before or after it first writes scores, or examples from the feed: the STEP is
`before-scores`, `after-scores`, `before-examples` or `after-examples`. `mid-restore` lies between
the learner's two topics.

With the MODE `wrong` it commits its offsets before it writes what it made of them, which is the
mistake that the audit must catch. With `pause` it stops once instead of dying. `right` is neither.
"""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

from streamer.cli.main import main
from streamer.log import open as opening
from streamer.log.open import open_log
from streamer.values.records import Message, Offsets

_POSITION = b'["position",""]'


class _Wrapper:
    def __init__(self, real: Any, **replaced: Any) -> None:
        self._real = real
        vars(self).update(replaced)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _CrashingLog(_Wrapper):
    def __init__(self, real: Any, step: str, mode: str) -> None:
        super().__init__(real)
        self._step = step
        self._wrong = mode == "wrong"
        self._signal = signal.SIGSTOP if mode == "pause" else signal.SIGKILL
        self._position: dict[str, Any] = {}

    def subscribe(self, *topics: str) -> Any:
        subscription = self._real.subscribe(*topics)

        def publish(messages: Sequence[Message]) -> None:
            if self._wrong and self._step.endswith("scores"):
                subscription.publish([])
                time.sleep(1)  # On Kafka the commit is still on its way.
            self._reach("before-scores")
            if self._step == "after-scores":
                self._real.writer().write(messages)
                self._reach("after-scores")
            subscription.publish(messages)

        return _Wrapper(subscription, publish=publish)

    def reader(self, topics: Sequence[str], start: Offsets) -> Any:
        if threading.current_thread().name == "learner" and topics[0].endswith(".models"):
            self._reach("mid-restore")
        return self._real.reader(topics, start)

    def leader_election(self) -> Any:
        election = self._real.leader_election()
        return _Wrapper(
            election,
            transactional_writer=lambda: self._wrap_writer(election.transactional_writer()),
        )

    def _wrap_writer(self, writer: Any) -> Any:
        def write(messages: Sequence[Message], consumed: Offsets) -> None:
            message = next(message for message in messages if message.key == _POSITION)
            before, self._position = self._position, json.loads(message.value or b"")
            if not any((m.key or b"").startswith(b'["example","history') for m in messages):
                writer.write(messages, consumed)
                return
            if self._wrong and self._step.endswith("examples"):
                before["value"]["offsets"] = self._position["value"]["offsets"]
                writer.write([message._replace(value=json.dumps(before).encode())], consumed)
            self._reach("before-examples")
            writer.write(messages, consumed)
            self._reach("after-examples")

        return _Wrapper(writer, write=write)

    def _reach(self, step: str) -> None:
        if step == self._step:
            self._step = ""
            # The scorer's process takes the daemon with it.
            if parent := multiprocessing.parent_process():
                os.kill(parent.pid, self._signal)
            signal.raise_signal(self._signal)


def _open(step: str, mode: str, settings: Any) -> _CrashingLog:
    """It is sent to the scorer's process too."""
    return _CrashingLog(open_log(settings), step, mode)


def program(step: str, mode: str) -> list[str]:
    """What a `Replica` runs in place of `streamer`."""
    return [sys.executable, "-m", "tools.faults.crash_points", step, mode]


if __name__ == "__main__":
    with patch.object(opening, "open_log", partial(_open, sys.argv.pop(1), sys.argv.pop(1))):
        main()
