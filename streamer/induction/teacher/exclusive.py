"""Teaching profiles that exclude each other and cover the feed, such as a set of queues."""

import numpy as np
from scipy.special import softmax

from streamer.induction import constants
from streamer.induction.examples.index import Rows
from streamer.induction.linear import Matrix, fit_linear
from streamer.induction.teacher.features import FeedFeatures, Vectors, unit_rows

_PROBES, _PROBE_BLOCKS = 500, 5
"""Blocks bound the memory of their similarities with every labelled document."""
_STEPS = 10
_CLASSES_AT_ONCE = 128
"""Bounds the memory of coefficients, which have a row for each term."""


def covers_feed(features: FeedFeatures, labelled: Vectors) -> bool:
    """Whether the feed is about as near to the labelled documents as they are to each other.

    Labels for three of a feed's thirty subjects exclude each other too, but do not cover it.
    """

    def nearest(vectors: Vectors, rank: int) -> Matrix:
        blocks = np.array_split(np.arange(min(len(vectors), _PROBES)), _PROBE_BLOCKS)
        cosines = (vectors[block].similarities(labelled) for block in blocks)
        return np.concatenate([np.partition(each, -rank)[:, -rank].copy() for each in cosines])

    # A labelled document's nearest is itself.
    share = np.mean(nearest(features.sample, 1) >= np.quantile(nearest(labelled, 2), 0.25))
    return bool(share / 0.75 >= constants.MIN_COVERAGE)


def class_probabilities(features: FeedFeatures, labelled: Vectors, classes: Rows) -> Matrix:
    """By document of the sample and class: a ridge regression, then a round of self-training."""
    sample, sizes = features.sample, np.bincount(classes)
    given = (classes[:, None] == np.arange(len(sizes))).astype(np.float32)
    blocks = [slice(at, at + _CLASSES_AT_ONCE) for at in range(0, len(sizes), _CLASSES_AT_ONCE)]
    few = float(1 / (1 + (sizes[classes].mean() / constants.FEW_LABELS) ** 2))
    shares = sizes**constants.SHARE_POWER

    def regress(block: slice) -> Matrix:
        targets = given[:, block] - given[:, block].mean(axis=0)
        costs = np.full(targets.shape, 0.5 / constants.CLASS_RIDGE)
        duals = fit_linear(
            lambda a: labelled.dot(labelled.combine(a)), targets, costs, None, _STEPS
        )
        return sample.dot(labelled.combine(duals))

    def spread(logits: Matrix) -> Matrix:
        result = seeds = _with_shares(softmax(logits, axis=1), shares)
        weight = constants.SPREAD * few
        for _ in range(_STEPS):
            result = weight * (features.graph @ result) + (1 - weight) * seeds
        return _with_shares(result**constants.SPREAD_SHARPNESS, shares)

    def likeness(block: slice) -> Matrix:
        sums = labelled.combine(given[:, block]) * constants.LABEL_WEIGHT
        return sample.dot(unit_rows((sums + sample.combine(first[:, block])).T).T)

    supervised = _logits(np.hstack(list(map(regress, blocks))))
    first = spread(supervised)
    clustered = _logits(np.hstack(list(map(likeness, blocks))))
    return spread(few * clustered + (1 - few) * supervised)


def _logits(scores: Matrix) -> Matrix:
    centred = scores - scores.mean(axis=1, keepdims=True)
    logits: Matrix = centred * (constants.CLASS_SHARPNESS / (centred.std() + np.float32(1e-9)))
    return logits


def _with_shares(weights: Matrix, shares: Matrix) -> Matrix:
    """Probabilities whose class shares are shrunk towards these, by James and Stein's rule."""
    probabilities: Matrix = weights + np.float32(1e-12)
    won = np.bincount(probabilities.argmax(axis=1), minlength=len(shares)) + 1
    excess = np.log(won / shares)
    kept = max(1 - constants.SHARE_NOISE**2 / (excess.var(ddof=1) + 1e-9), 0)
    wanted = shares * np.exp(kept * excess)
    for _ in range(_STEPS // 2):  # Sinkhorn's scaling.
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        probabilities *= (wanted / probabilities.sum(axis=0)).astype(np.float32)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities
