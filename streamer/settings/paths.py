"""How settings write the path to a record's value. `formats.records.paths` follows it."""

import json
import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

_EXPRESSION = re.compile(r'[\[(|*"{]')
_NAMED = re.compile(r"\s*([\w.-]+)\s*=(?!=)\s*(.+)", re.S)


def is_expression(path: str) -> bool:
    return bool(_EXPRESSION.search(path))


def paths_by_name(entries: Iterable[str]) -> dict[str, str]:
    """`tag = labels[*].name` is named `tag`. With no name given, it would be `labels.name`."""
    named = {}
    for entry in entries:
        given = _NAMED.fullmatch(entry)
        name, path = given.groups() if given else (re.sub(r"\[[^][]*\]", "", entry), entry)
        if not name or name in named:
            raise ValueError(f"`{entry}` needs a name of its own: write `NAME = PATH`")
        named[name] = path
    return named


def _joined(paths: object) -> object:
    """A list of paths, as the one JMESPath expression that selects them all."""
    if not (isinstance(paths, list | tuple) and paths and all(type(p) is str for p in paths)):
        return paths
    quoted = (p if is_expression(p) else ".".join(map(json.dumps, p.split("."))) for p in paths)
    return f"[{', '.join(quoted)}]"


def _checked(entries: tuple[str, ...]) -> tuple[str, ...]:
    paths_by_name(entries)
    return entries


TextPath = Annotated[str, Field(min_length=1), BeforeValidator(_joined)]
NamedPathList = Annotated[tuple[str, ...], AfterValidator(_checked)]
