"""The entry point. Each spawned worker imports this module, so it loads nothing until called."""

import gc
import os
import signal
import sys

from streamer.cli.signals import install_early_handlers

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ALLOCATIONS_PER_COLLECTION = 50_000


def main() -> None:
    install_early_handlers(sys.argv[1:])
    # The numeric libraries read these once, as numpy loads. Their pools only spin on such small
    # arrays, and the daemon gets its parallelism from processes.
    for name in _THREAD_LIMITS:
        os.environ.setdefault(name, "1")
    # A batch makes thousands of short-lived objects and no cycles. At the usual threshold the
    # collector would walk them, and every module, again and again.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        from streamer.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:  # While the command's module loads.
        raise SystemExit(128 + signal.SIGINT) from None
    finally:
        gc.freeze()  # Or the interpreter walks every object several times on its way out.
