"""Scores text against readable rules, and expands its abbreviations."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamer.api.model import Model
    from streamer.errors import BadInput
    from streamer.settings import Settings

__all__ = ["BadInput", "Model", "Settings"]

_HOMES = {"BadInput": "errors", "Model": "api.model", "Settings": "settings"}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'streamer' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"streamer.{_HOMES[name]}"), name)
