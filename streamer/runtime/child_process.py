"""Child processes that end when their parent decides, or dies."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_with_blocked_signals(process: BaseProcess, signals: Iterable[int]) -> None:
    """A signal such as Ctrl-C reaches the whole process group, but is meant for the parent."""
    # A child inherits the blocked signals. Starting the tracker unblocks them, so that is first.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def exit_with_parent() -> None:
    """Call it in the child, which then exits as soon as its parent has."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
