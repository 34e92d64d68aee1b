"""How the rules that fire become a score. The functions also take arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamer.values.profile import Scheme


def logistic(log_odds: ArrayLike) -> NDArray[np.float64]:
    """The score under `weighted`. The hyperbolic form cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * np.asarray(log_odds, np.float64)))


def log_odds(share: float) -> float:
    """The inverse of `logistic` for one number, finite even at 0 and 1."""
    share = min(max(share, 1e-5), 1 - 1e-5)
    return math.log(share / (1 - share))


def relevance(
    laplace: ArrayLike, vector: ArrayLike, threshold: ArrayLike, scheme: Scheme
) -> NDArray[np.float64]:
    """The score under `hybrid`.

    `laplace` is that of the best rule that fires, or 0. `vector` is the share of the document's
    distinct words that are among the profile's features.
    """
    best, share = np.asarray(laplace, np.float64), np.asarray(vector, np.float64)
    matched = best > np.asarray(threshold)
    if scheme == "split":
        return np.where(matched, 0.5 + (best + share) / 4, share / 2)
    return np.asarray((np.where(matched, best, 0.0) + share) / 2)
