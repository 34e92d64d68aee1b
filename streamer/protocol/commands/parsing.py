"""A command as a caller wrote it, over HTTP or to `Model.command`."""

from typing import Any

from pydantic import ValidationError

from streamer.errors import BadInput
from streamer.formats.cleaning.steps import clean_text
from streamer.protocol.commands import COMMAND, COMMAND_TYPES, Command, LearnGlossary
from streamer.settings.input import InputSettings
from streamer.values.validation import describe_errors

TYPES_BY_NAME = {kind.model_fields["command"].default: kind for kind in COMMAND_TYPES}


def parse_command(fields: dict[str, Any], settings: InputSettings) -> Command:
    # Any command may name its author. Where it has no use for that, nothing is lost.
    if (kind := TYPES_BY_NAME.get(str(fields.get("command")))) and "by" not in kind.model_fields:
        fields = {name: value for name, value in fields.items() if name != "by"}
    try:
        command = COMMAND.validate_python(fields)
    except ValidationError as error:
        raise BadInput("bad_command", describe_errors(error.errors(), skip=1)) from None
    if not isinstance(command, LearnGlossary):
        return command
    # The learner cannot clean these, since the command line sends texts that are cleaned already.
    given = {"texts": command.texts, "reference": command.reference}
    cleaned = {
        name: [clean_text(text, settings.clean) for text in texts]
        for name, texts in given.items()
        if texts
    }
    return command.model_copy(update=cleaned)
