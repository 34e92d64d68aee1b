"""Loading the kernel's library, and the signatures of the functions in kernel.c."""

import ctypes
import logging
from ctypes import c_double, c_int, c_size_t, c_uint64, c_void_p, py_object
from functools import cache

from streamer.scoring.native.build import library_path

_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "new_cache": (c_void_p, [*[py_object] * 4, c_int, c_int, c_size_t, c_uint64]),
    "cache_bytes": (c_size_t, [c_void_p]),
    "free_cache": (None, [c_void_p]),
    "number_rules": (py_object, [c_void_p, py_object]),
    "new_rules": (c_void_p, [c_void_p, *[py_object] * 3]),
    "free_rules": (None, [c_void_p]),
    "number_terms": (py_object, [c_void_p, py_object]),
    "new_index": (c_void_p, [c_void_p, py_object, py_object, c_size_t]),
    "free_index": (None, [c_void_p]),
    "run": (c_int, [*[c_void_p] * 4, py_object, py_object, c_int, py_object, py_object]),
    "list_scores": (c_int, [c_void_p, *[py_object] * 4, c_size_t, c_double, py_object]),
}


@cache
def library() -> ctypes.PyDLL | None:
    """The library, or None, with a warning, where installation could not build it."""
    try:
        loaded = ctypes.PyDLL(str(library_path()))
    except OSError as error:
        logging.getLogger(__name__).warning(
            "Scoring runs in plain Python, many times slower, as its compiled kernel is missing "
            "(%s). `pip install` builds it: install streamer again.",
            error,
        )
        return None
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded
