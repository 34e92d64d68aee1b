"""The names of profiles and groups, checked in the same way however they come in."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from streamer.errors import BadInput

MAX_GROUP_NAME_LENGTH = 200


@lru_cache(maxsize=4096)
def appearance(name: str) -> str:
    """The same whatever a name's case, Unicode form, spaces, invisible marks or final full stop."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    visible = " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())
    return visible.removesuffix(".") or visible


def check_name(
    name: str, kind: str, others: Iterable[str], max_length: int = MAX_GROUP_NAME_LENGTH
) -> None:
    """Refuse a new name that cannot be seen or typed, or that looks like one of the others."""
    if len(name) > max_length:
        raise BadInput("bad_name", f"A {kind}'s name has at most {max_length} characters.")
    if not appearance(name):
        raise BadInput("bad_name", f"Give the {kind} a name.")
    if name != name.strip():
        raise BadInput("bad_name", f"A name has no space at either end, but {name!r} does.")
    for other in others:
        if appearance(other) == appearance(name):
            detail = f"There is already a {kind} named {other!r}. Choose another name."
            raise BadInput(f"{kind}_exists", detail)
