"""What became of the labels of each recent batch, for the reply to `Settle`."""

from collections.abc import Iterable
from typing import Any

_BATCHES = 50
_REFUSALS = 5
_EMPTY = {"applied": 0, "repeated": 0, "refused": 0, "refusals": [], "frozen": []}


class Batches:
    def __init__(self, stored: dict[str, dict[str, Any]]) -> None:
        self.recent = dict(stored)

    def epoch(self, batch: str) -> int | None:
        """The epoch that its labels share with the profiles that they create."""
        return self.recent.get(batch, {}).get("epoch")

    def begin(self, batch: str, epoch: int) -> None:
        self._set(batch, {"epoch": epoch})

    def outcomes(self, batch: str | None) -> dict[str, Any]:
        known = self.recent.get(batch or "", {})
        return {name: known.get(name, nothing) for name, nothing in _EMPTY.items()}

    def count(
        self, batch: str | None, outcome: str, refusal: str = "", frozen: Iterable[str] = ()
    ) -> None:
        if batch:
            old = self.outcomes(batch)
            refusals = list(dict.fromkeys(filter(None, [*old["refusals"], refusal])))[:_REFUSALS]
            names = sorted({*old["frozen"], *frozen})
            self._set(batch, {outcome: old[outcome] + 1, "refusals": refusals, "frozen": names})

    def _set(self, batch: str, fields: dict[str, Any]) -> None:
        self.recent[batch] = self.recent.pop(batch, {}) | fields
        if len(self.recent) > _BATCHES:
            del self.recent[next(iter(self.recent))]
