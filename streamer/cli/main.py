"""The entry point. Each spawned worker imports this module, so it loads nothing until called."""

import os

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def main() -> None:
    # The numeric libraries read these once, as numpy loads. Their pools only spin on such small
    # arrays, and the daemon gets its parallelism from processes.
    for name in _THREAD_LIMITS:
        os.environ.setdefault(name, "1")
    from streamer.cli.app import app

    app(prog_name="streamer")
