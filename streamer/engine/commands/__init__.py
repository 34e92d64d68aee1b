"""Applies commands. Importing a topic's module registers its handlers."""

from streamer.engine.commands import (  # noqa: F401
    erasure,
    glossary,
    groups,
    labels,
    model_file,
    profiles,
    renaming,
    subjects,
    teaching,
)
from streamer.engine.commands.handler import apply_command

__all__ = ["apply_command"]
