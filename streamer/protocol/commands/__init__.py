"""What people ask of the learner. The command line and the HTTP API send the same commands.

To add one, write a subclass of `BaseCommand`, or of `Change`, with a `command` literal in its
topic's module here, and a handler in the module of the same name in `engine/commands`. The
docstring of each command names the fields of its reply.
"""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from streamer.protocol.commands.erasure import *  # noqa: F403
from streamer.protocol.commands.glossary import *  # noqa: F403
from streamer.protocol.commands.groups import *  # noqa: F403
from streamer.protocol.commands.labels import *  # noqa: F403
from streamer.protocol.commands.model_file import *  # noqa: F403
from streamer.protocol.commands.profiles import *  # noqa: F403
from streamer.protocol.commands.renaming import *  # noqa: F403
from streamer.protocol.commands.subjects import *  # noqa: F403
from streamer.protocol.commands.teaching import *  # noqa: F403
from streamer.values.edits import BaseCommand

Command = BaseCommand


def _command_types(base: type[Command]) -> Iterator[type[Command]]:
    for subclass in base.__subclasses__():
        if "command" in subclass.model_fields:
            yield subclass
        yield from _command_types(subclass)


COMMAND_TYPES = tuple(dict.fromkeys(_command_types(Command)))
_ANY_COMMAND: Any = Annotated[reduce(operator.or_, COMMAND_TYPES), Field(discriminator="command")]
COMMAND: TypeAdapter[Command] = TypeAdapter(_ANY_COMMAND)
