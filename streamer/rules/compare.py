"""What differs between two versions of a profile."""

from typing import Any

from streamer.rules.export import describe
from streamer.values.profile import Profile


def compare(old: Profile, new: Profile) -> dict[str, Any]:
    """The rules `added`, `removed` and `reweighted`, and the `options` that changed.

    A reweighted rule has `old_weight`, and the largest change comes first. An option has `old`
    and `new`.
    """
    before, after = describe(old), describe(new)
    was = {rule["id"]: rule for rule in before["rules"]}
    now = {rule["id"]: rule for rule in after["rules"]}
    reweighted = [
        rule | {"old_weight": was[name]["weight"]}
        for name, rule in now.items()
        if name in was and rule["weight"] != was[name]["weight"]
    ]
    reweighted.sort(key=lambda rule: -abs(rule["weight"] - rule["old_weight"]))
    options = _options(before)
    return {
        "profile": new.name,
        "old_version": old.version,
        "new_version": new.version,
        "added": [rule for name, rule in now.items() if name not in was],
        "removed": [rule for name, rule in was.items() if name not in now],
        "reweighted": reweighted,
        "options": {
            name: {"old": options[name], "new": value}
            for name, value in _options(after).items()
            if value != options[name]
        },
    }


def _options(described: dict[str, Any]) -> dict[str, Any]:
    controls = described["controls"]
    return {
        **{name: described[name] for name in ("status", "method", "threshold", "bias")},
        "negations": controls["negations"],
        **{name: controls.get(name) for name in ("half_life", "precision")},
        "rules_only": controls.get("rules_only", False),
        "banned": controls["banned"],
        "pinned": sorted(rule["text"] for rule in described["rules"] if rule["pinned"]),
        "disabled": sorted(rule["text"] for rule in controls["disabled"]),
    }
