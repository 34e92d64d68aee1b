"""The body of a post: Standard Webhooks' JSON, or a message for Slack and its like."""

import html
import re
from collections import Counter
from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

import orjson

from streamer.discovery.wording import describe_rise
from streamer.formats.records.headers import RESCORE, header
from streamer.settings import Settings
from streamer.settings.webhooks import Webhook
from streamer.values.records import Record
from streamer.values.times import format_time

_TEXT_CHARACTERS = 300
_RECORD_BYTES = 4000
"""A digest that is too large for its receiver would be refused for ever."""
_SHOWN = 5
_HIDDEN = re.compile(r"[\s\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def match_in(record: Record, hook: Webhook, profiles: Collection[str]) -> dict[str, Any] | None:
    """What is posted of this score, if the webhook wants it. Without `profiles` any will do."""
    try:
        score = orjson.loads(record.value or b"")
        names = score["labels"] if hook.group is None else [score["choices"][hook.group]["profile"]]
        names = [str(name) for name in names if name and (name in profiles or not profiles)]
        if not names or header(record.headers, RESCORE) is not None:
            return None
        if len(orjson.dumps(score.get("record"))) > _RECORD_BYTES:
            del score["record"]
        return {
            "id": str(score["id"]),
            "profiles": names,
            "scores": {name: score.get("scores", {}).get(name) for name in names},
            "title": _cut(score.get("expanded_title", "")),
            "text": _cut(score.get("expanded_text", "")),
        } | {name: score[name] for name in ("time", "source", "record") if name in score}
    except (ValueError, LookupError, TypeError, AttributeError):
        return None  # The group does not exist yet, or someone else wrote to the topic.


def body(hook: Webhook, settings: Settings, type: str, at: int, data: dict[str, Any]) -> bytes:
    if type == "profile.matched":
        counts = Counter(name for match in data["matches"] for name in match["profiles"])
        page = f"feed?{urlencode({'profile': min(counts)})}" if len(counts) == 1 else "feed"
        lines = _match_lines(data["matches"], counts)
    elif type == "profile.surged":
        page = f"profiles?{urlencode({'profile': data['profile']})}"
        lines = [f"The matches of {_literal(data['profile'])} surge: {describe_rise(data)}"]
    else:
        page = "discover"
        lines = [
            f"A subject is emerging, {_literal(data['name'])}: {describe_rise(data['rise'])}",
            f"Keywords: {_literal(', '.join(data['keywords']))}",
        ]
    link = f"{(settings.http.console_url or f'http://{settings.listen}').rstrip('/')}/#/{page}"
    if hook.format == "slack":
        text = "\n".join([*lines, f"<{link}|Open in streamer>"])
        return orjson.dumps({"text": text, "unfurl_links": False, "unfurl_media": False})
    return orjson.dumps({"type": type, "timestamp": format_time(at), "data": data | {"url": link}})


def _match_lines(matches: list[dict[str, Any]], counts: Counter[str]) -> list[str]:
    named = [f"{_literal(name)} ({n:,})" for name, n in counts.most_common(_SHOWN)]
    lines = [f"New matches of {', '.join(named)}{' and others' * (len(counts) > _SHOWN)}"]
    for match in matches[:_SHOWN]:
        text = ": ".join(filter(None, (match["id"], match["title"], match["text"])))
        lines.append(f"• {_literal(text)}")
    return lines + [f"and {len(matches) - _SHOWN:,} more"] * (len(matches) > _SHOWN)


def _literal(text: str) -> str:
    """Users' text as a code span on one line, where Markdown has no effect.

    Slack reads <...> even there, and links bare addresses, and Mattermost notifies bare @names. So
    the brackets are escaped, and a space of no width breaks the rest.
    """
    line = _HIDDEN.sub(" ", _cut(text)).replace("`", "'")
    line = re.sub(r"[@#]|[.:](?=\S)", "\\g<0>\u200b", line)
    return f"`{html.escape(line, quote=False)}`"


def _cut(text: str) -> str:
    return text[:_TEXT_CHARACTERS] + "…" * (len(text) > _TEXT_CHARACTERS)
