"""Commands on a whole model."""

from typing import Any, Literal

from streamer.values.edits import BaseCommand, Change


class ExportModel(BaseCommand):
    """Reply: `model`, the content of a model file."""

    role = "read"
    command: Literal["export_model"] = "export_model"


class ImportModel(Change):
    """Add or replace a model file's profiles and groups, and take its glossary and answers.

    Reply: `profiles`, their names; `answers`, the number of answered texts; `others`, the
    profiles here that the file lacks, which stay; `warnings`.
    """

    after_labels = True
    needs_log = False
    command: Literal["import_model"] = "import_model"
    model: dict[str, Any]
    freeze: bool = True
    """Without it, the labels here go on to change the imported profiles."""
