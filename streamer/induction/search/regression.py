"""Logistic regression on the covers of rules, by Newton's method.

Every number that is summed over examples is first rounded to a binary grid. The sums are then
exact, and so the same in whatever order the examples arrived.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.special import expit

from streamer.induction.examples.index import Mask, Rows

Floats = NDArray[np.float64]

_GRID = 2.0**24
_HALVINGS = 8
_NEGLIGIBLE = 0.002
_SMOOTH = 0.1
"""|w| is smoothed to hypot(w, this), so that Newton's method applies."""


def on_grid(values: Floats) -> Floats:
    return np.rint(values * _GRID) / _GRID


class Regression:
    """One coefficient for each cover, the set of rows that a rule fires on.

    Loss = sum(sample_weight * log_loss) + sum(l2 * w^2 / 2 + l1 * |w| + l0 * [w is kept]).
    The first cover is every row, and its coefficient is the intercept.
    """

    def __init__(self, positive: Mask, sample_weights: Floats, offsets: Floats) -> None:
        self.sample_weights = sample_weights
        """0 for rows with no answer."""
        self._signs = np.where(positive, 1.0, -1.0)
        self._offsets = offsets.copy()
        self.freeze_intercept = False
        self.covers: list[Rows] = []
        self.weights: Floats = np.zeros(0)
        self.priors: Floats = np.zeros(0)
        """The penalties are on `weights`, which count from these."""
        self._penalties: Floats = np.zeros((0, 3))
        self.margins = self._signs * offsets
        """Each row's log-odds times its sign (+1 or -1): positive where it is scored right."""

    def add(self, covers: Sequence[Rows], penalties: Floats, priors: Sequence[float] = ()) -> None:
        for cover, prior in zip(covers, priors, strict=False):
            self._offsets[cover] += prior
        self.covers += covers
        self.weights = np.append(self.weights, np.zeros(len(covers)))
        self.priors = np.append(self.priors, priors or np.zeros(len(covers)))
        self._penalties = np.vstack((self._penalties, penalties))
        self._assemble()

    def derivatives(self) -> tuple[Floats, Floats]:
        """Per row, the gradient w(y - p) and curvature wp(1 - p) of the log-likelihood."""
        error = expit(-self.margins)
        gradient = self.sample_weights * error * self._signs
        return on_grid(gradient), on_grid(self.sample_weights * error * (1 - error))

    def fit(self, steps: int, tolerance: float = 0.05) -> None:
        l2, l1, _ = self._penalties.T
        loss = self._loss(self.weights, self.margins)
        for _ in range(steps):
            gradient, curvature = self.derivatives()
            penalty = l2 + l1 / np.hypot(self.weights, _SMOOTH)
            self._hessian = self._data_hessian(curvature) + np.diag(penalty)
            self._hessian[0, 0] += 1e9 * self.freeze_intercept
            step = np.linalg.solve(
                self._hessian, self._by_cover @ gradient - penalty * self.weights
            )
            before = loss
            for _ in range(_HALVINGS):
                weights = self.weights + step
                margins = self._margins(weights)
                if (tried := self._loss(weights, margins)) <= loss:
                    self.weights, self.margins, loss = weights, margins, tried
                    break
                step /= 2
            if before - loss < tolerance:
                break

    def prune(self, limit: int) -> list[int]:
        """After a fit, drop covers by Optimal Brain Surgeon. Returns the places of those kept.

        Dropping one raises the loss by w^2 / (2 * inverse Hessian). It goes if that is under its
        l0 penalty, or if there are over `limit`. The rest are adjusted, so of duplicates one stays.
        """
        inverse = np.linalg.inv(self._hessian)
        weights, l0 = self.weights.copy(), self._penalties[:, 2].copy()
        kept = np.ones(len(weights), bool)
        while True:
            saliency = np.full(len(weights), np.inf)
            np.divide(weights**2 / 2, inverse.diagonal() * l0, saliency, where=kept & (l0 > 0))
            worst = int(saliency.argmin())
            if saliency[worst] == np.inf or (saliency[worst] >= 1 and kept.sum() <= limit):
                break
            shares = inverse[worst] / inverse[worst, worst]
            weights -= shares * weights[worst]
            inverse -= np.outer(shares, inverse[worst])
            kept[worst] = False
        places: list[int] = np.flatnonzero(kept).tolist()
        if len(places) < len(kept):
            self.covers = [self.covers[place] for place in places]
            self.weights, self._penalties = weights[kept], self._penalties[kept]
            self.priors = self.priors[kept]
            self._assemble()
        return places

    def _assemble(self) -> None:
        rows = np.concatenate(self.covers, dtype=np.int32)
        starts = np.cumsum([0, *map(len, self.covers)], dtype=np.int32)
        shape = (len(self.sample_weights), len(self.covers))
        self._matrix = csc_array((np.ones(len(rows)), rows, starts), shape)
        self._by_cover = self._matrix.T
        self.margins = self._margins(self.weights)

    def _margins(self, weights: Floats) -> Floats:
        margins: Floats = self._signs * (self._offsets + self._matrix @ weights)
        return margins

    def _data_hessian(self, curvature: Floats) -> Floats:
        """The Hessian. Off the diagonal, rows of negligible curvature are left out.

        That changes the path to the optimum a little, and not the optimum.
        """
        rows, shape = self._matrix.indices, self._matrix.shape
        kept = np.flatnonzero((curvature > _NEGLIGIBLE).take(rows))
        rows, starts = rows[kept], kept.searchsorted(self._matrix.indptr).astype(np.int32)
        scaled = csr_array((curvature.take(rows), rows, starts), shape[::-1])
        products: Floats = (scaled @ csc_array((np.ones(len(rows)), rows, starts), shape)).toarray()
        np.fill_diagonal(products, self._by_cover @ curvature)
        return products

    def _loss(self, weights: Floats, margins: Floats) -> float:
        l2, l1, _ = self._penalties.T
        errors = np.log(1 + np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        penalty = l2 @ weights**2 / 2 + l1 @ np.hypot(weights, _SMOOTH)
        return float(on_grid(self.sample_weights * errors).sum() + penalty)
