"""Joins the rows of a file that gives each of a document's labels a row of its own."""

from dataclasses import dataclass, field, replace

from streamer.values.label import Label


@dataclass(slots=True)
class _Group:
    """Rows with one id, author and time, and with one text where they have any."""

    origin: tuple[object, ...]
    text_hash: int | None
    row: int
    """The one that stands for all: the first with a text."""
    names: tuple[str, ...]
    repeats: list[int] = field(default_factory=list)


class LabelJoiner:
    def __init__(self) -> None:
        self.joined: dict[int, tuple[str, ...] | None] = {}
        """By row: all the labels of its document, or None where another row gives them."""
        self._groups: dict[str, _Group] = {}

    def add(self, row: int, label: Label, is_whole: bool) -> Label:
        """The label, with those of earlier rows. `is_whole`: it is a list, and replaces them."""
        if label.profile is not None:
            return label
        if is_whole or label.labels is None:
            self._groups.pop(label.id, None)
            return label
        text_hash = hash(tuple(label.document.text.split())) if label.document else None
        new = _Group((label.by, label.at, label.machine), text_hash, row, label.labels)
        group = self._groups.get(label.id)
        if not (group and _is_same_document(group, new)):
            self._groups[label.id] = new
            return label
        if label.labels == group.names and group.row not in self.joined:
            group.repeats.append(row)
            return label
        self.joined |= dict.fromkeys((row, group.row, *group.repeats))
        if group.text_hash is None and text_hash is not None:
            group.row, group.text_hash = row, text_hash
        group.names, group.repeats = tuple(dict.fromkeys(group.names + label.labels)), []
        self.joined[group.row] = group.names
        return replace(label, labels=group.names)


def _is_same_document(old: _Group, new: _Group) -> bool:
    has_text = old.text_hash is not None and new.text_hash is not None
    return old.origin == new.origin and not (has_text and old.text_hash != new.text_hash)
