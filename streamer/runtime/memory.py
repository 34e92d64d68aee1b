"""Gives freed memory back to the system."""

import ctypes

_MALLOC_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_free_memory() -> None:
    """glibc keeps all that lies below a block in use, so a process would stay at its peak."""
    if _MALLOC_TRIM:
        _MALLOC_TRIM(0)
