"""All the labels that a `ListLabels` selects, a page at a time."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from streamer.protocol.commands import ListLabels

_PAGE = 2000


def all_labels(
    ask: Callable[[ListLabels], dict[str, Any]], selection: ListLabels
) -> Iterator[dict[str, Any]]:
    """Oldest first. The first page is asked for at once, so a refusal comes before any output.

    A document that is labelled meanwhile comes again at the end, and none is missed.
    """

    def page(after: str | None) -> dict[str, Any]:
        paging = {"oldest_first": True, "limit": _PAGE, "after": after}
        return ask(selection.model_copy(update=paging))

    def following(reply: dict[str, Any]) -> Iterator[dict[str, Any]]:
        while reply["next"]:
            reply = page(reply["next"])
            yield from reply["labels"]

    first = page(None)
    return chain(first["labels"], following(first))
