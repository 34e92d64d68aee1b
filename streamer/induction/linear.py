"""Linear models with an L2 penalty."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Matrix = NDArray[np.floating[Any]]

_LINE_STEPS = 2
_TINY, _CONVERGED = 1e-20, 1e-7
_NEWTON_STEPS, _LONGEST_STEP = 30, 2.0


def fit_linear(
    kernel: Callable[[Matrix], Matrix],
    targets: Matrix,
    costs: Matrix,
    signs: Matrix | None = None,
    steps: int = 20,
) -> Matrix:
    """Minimizes |w|^2 / 2 + sum(costs * (X w - targets)^2), and returns `a` such that w = X.T a.

    `kernel(a)` is X X.T a. With `signs` it is an SVM: a row that is past its target, in the
    direction of its sign, costs nothing. A row with no cost is held out. Each column is one model,
    fitted by conjugate gradients.
    """
    costs = (2 * costs).astype(np.float32)
    errors = np.broadcast_to(-targets, costs.shape).astype(np.float32)
    duals, direction, moved, previous = (np.zeros_like(costs) for _ in range(4))
    previous_size = np.ones(costs.shape[1], np.float32)
    first_size = np.zeros_like(previous_size)

    def active(errors: Matrix) -> Matrix:
        return costs if signs is None else costs * (errors * signs < 0)

    for _ in range(steps):
        gradient = active(errors) * errors + duals
        image = kernel(gradient)
        size = _dot(gradient, image)
        first_size = np.maximum(first_size, size)
        # What is left of a converged model's gradient is rounding, which would grow without bound.
        if not (is_open := size > _CONVERGED * first_size).any():
            break
        # Polak and Ribiere's rule, in the inner product that the kernel defines.
        kept = np.maximum(size - _dot(previous, image), 0) / (previous_size + _TINY)
        direction = (kept * direction - gradient) * is_open
        moved = (kept * moved - image) * is_open
        previous, previous_size = gradient, np.where(is_open, size, 1)
        for _ in range(1 if signs is None else _LINE_STEPS):  # Newton's method along the line.
            weighted = active(errors) * moved
            slope = _dot(weighted, errors) + _dot(moved, duals)
            step = -slope / (np.abs(_dot(weighted + direction, moved)) + _TINY)
            duals, errors = duals + step * direction, errors + step * moved
    return duals


def fit_logistic(
    features: NDArray[np.float64],
    positive: NDArray[np.bool_],
    weights: NDArray[np.float64],
    offsets: NDArray[np.float64],
    priors: NDArray[np.float64],
    ridges: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The coefficients of a logistic regression with a Gaussian prior."""
    fitted = priors.copy()
    for _ in range(_NEWTON_STEPS):
        chances = expit(features @ fitted + offsets)
        gradient = features.T @ (weights * (positive - chances)) - ridges * (fitted - priors)
        hessian = (features.T * (weights * chances * (1 - chances))) @ features + np.diag(ridges)
        step = np.linalg.solve(hessian, gradient)
        if (longest := np.abs(step).max()) < 1e-3:
            break
        fitted += step * min(1, _LONGEST_STEP / longest)
    return fitted


def _dot(one: Matrix, other: Matrix) -> Matrix:
    products: Matrix = np.einsum("ij,ij->j", one, other)
    return products
