"""Labels under other profile names: after a rename, a merge or a deletion."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from streamer.labels.history import LabelEvent, LabelHistory
from streamer.values.draw import Draw

NewNames = Mapping[str, str | None]
"""Each old name's new one, or None for a deleted profile. A merge may map its target to itself."""


def renamed_event(event: LabelEvent, names: NewNames) -> LabelEvent | None:
    """None if the event answered only for a deleted profile."""
    if names and event.audit and (draw := Draw.from_token(event.audit)):
        renamed = draw.renamed(names)
        event = event._replace(audit=renamed.to_token() if renamed else None)
    if event.profile is not None:
        profile = names.get(event.profile, event.profile)
        return None if profile is None else event._replace(profile=profile)
    if event.labels is None:
        return event
    labels = set(_renamed(event.labels, names))
    except_for = set(_renamed(event.except_for, names)) - labels
    return event._replace(labels=tuple(sorted(labels)), except_for=tuple(sorted(except_for)))


def renamed_history(history: LabelHistory, names: NewNames) -> LabelHistory:
    """For a merged profile, a document is a yes if it was for any part, else a no if for any."""
    parts: dict[str, bool | None] = dict.fromkeys(names)

    def merged() -> bool | None:
        return max((answer for answer in parts.values() if answer is not None), default=None)

    def rewrite(event: LabelEvent) -> LabelEvent | None:
        before = merged()
        parts.update({name: event.answer(name) for name in parts if event.concerns(name)})
        if event.profile in parts and event.match != merged():
            # The answer for another part outweighs this one.
            if merged() == before:
                return None
            event = event._replace(match=merged())
        return renamed_event(event, names)

    draws = tuple(filter(None, (draw.renamed(names) for draw in history.draws)))
    return replace(history.rewritten(rewrite), draws=draws)


def followed(former_names: Mapping[str, str], names: NewNames) -> dict[str, str]:
    """The present name of each former one, after a further change of names."""
    targets = {old: names.get(new, new) for old, new in former_names.items()} | dict(names)
    return {old: new for old, new in targets.items() if new is not None and new != old}


def _renamed(old: Iterable[str], names: NewNames) -> list[str]:
    return [new for name in old if (new := names.get(name, name)) is not None]
