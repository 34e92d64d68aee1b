"""Turns what discovery finds into numbered alerts, one for each surge and each emerging subject."""

from typing import Any

from streamer.protocol.positions import Positions

_HOUR = 3600 * 10**6
_KEPT = 30 * 24 * _HOUR
_QUIET = {"profile.surged": 24 * _HOUR, "subject.emerged": 8 * 24 * _HOUR}
"""How long it must have been over to be news again. A week's retention hides a weekly subject."""


def record_alerts(positions: Positions, result: dict[str, Any], now: int) -> None:
    positions.reload()
    for number, alert in positions.all("alert").items():
        if now - alert["seen"] > _KEPT:
            positions.put("alert", number, None)
    for surge in result["surges"]:
        _record(positions, "profile.surged", surge, set(), now)
    for topic in result["topics"]:
        if topic["emerging"]:
            data = {name: topic[name] for name in ("name", "keywords", "size", "rise")}
            data["typical_ids"] = [document["id"] for document in topic["typical"]]
            _record(positions, "subject.emerged", data, set(topic["ids"]), now)


def _record(positions: Positions, type: str, data: dict[str, Any], ids: set[str], now: int) -> None:
    alerts = positions.all("alert")
    for number, alert in alerts.items():
        is_current = alert["type"] == type and now - alert["seen"] < _QUIET[type]
        if is_current and _is_same(alert["data"], data, ids):
            if now - alert["seen"] > _HOUR:
                positions.put("alert", number, alert | {"seen": now})
            return
    last = max([0, *map(int, alerts), *(h["alert"] for h in positions.all("webhook").values())])
    positions.put("alert", str(last + 1), {"type": type, "at": now, "seen": now, "data": data})


def _is_same(earlier: dict[str, Any], data: dict[str, Any], ids: set[str]) -> bool:
    if "profile" in data:
        return bool(earlier["profile"] == data["profile"])
    return earlier["keywords"][0] in data["keywords"] or not ids.isdisjoint(earlier["typical_ids"])
