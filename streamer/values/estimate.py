"""A share that was measured on a sample, with its uncertainty."""

import math
from dataclasses import dataclass

Z = 1.96
"""Standard errors to either side of a 95% interval."""


@dataclass(frozen=True, slots=True)
class Estimate:
    estimate: float
    low: float
    high: float
    """With `low`: the 95% interval."""
    answers: int
    """How many of people's answers it rests on."""


def wilson_interval(share: float, trials: float, z: float = Z) -> tuple[float, float]:
    """Unlike share ± z standard errors, it holds for small samples and shares near 0 or 1."""
    centre = share * trials + z**2 / 2
    spread = z * math.sqrt(max(share * (1 - share), 0) * trials + z**2 / 4)
    return max((centre - spread) / (trials + z**2), 0), min((centre + spread) / (trials + z**2), 1)


def wilson(hits: int, trials: int) -> Estimate | None:
    if not trials:
        return None
    low, high = wilson_interval(hits / trials, trials)
    return Estimate(round(hits / trials, 4), round(low, 4), round(high, 4), trials)
