"""A profile's meaning: a logistic regression on held-out log-odds and the encoder's vectors."""

import numpy as np

from streamer.induction import constants
from streamer.induction.examples.index import Rows
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.linear import Matrix, fit_logistic
from streamer.induction.mixing import bias_shift
from streamer.induction.search.regression import Floats
from streamer.induction.teacher.features import embed
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.values.meaning import KnownExample, Meaning

_EXAMPLES_A_SIDE = 24
_MAX_ROWS = 8000


def fit_meaning(
    training_set: TrainingSet, rows: Rows, held_out: Floats, encode: VectorCache
) -> Meaning | None:
    """`held_out` has the log-odds that rules and words give these rows."""
    positives = int(training_set.positive[rows].sum())
    if not 0 < positives < len(rows):
        return None
    by_doubt = np.argsort(np.abs(held_out), kind="stable")
    share = max(constants.DOUBTFUL_SHARE, constants.DOUBTED_LABELS / (training_set.positives + 1))
    band = abs(held_out[by_doubt[min(int(share * positives), len(rows) - 1)]])
    chosen = by_doubt[: min(positives + training_set.enough_negatives, _MAX_ROWS)]
    vectors = embed(training_set.index, rows[chosen], encode)
    centre = vectors.mean(axis=0)
    features = np.c_[np.ones(len(chosen)), held_out[chosen], vectors - centre]
    priors, ridges = (
        np.zeros(features.shape[1]),
        np.full(features.shape[1], constants.MEANING_RIDGE),
    )
    priors[1] = ridges[:2] = 1
    positive, weights = training_set.positive[rows[chosen]], training_set.weights[rows[chosen]]
    fitted = fit_logistic(features, positive, weights, np.zeros(len(chosen)), priors, ridges)
    scores = held_out.copy()
    scores[chosen] = features @ fitted
    intercept = fitted[0] - centre @ fitted[2:] + bias_shift(training_set, rows, scores)
    return Meaning(
        encoder=encode.model,
        digest=encode.digest,
        band=round(band, 3),
        intercept=round(intercept, 3),
        slope=round(fitted[1], 3),
        weights=fitted[2:].round(3).tolist(),
        examples=_known_examples(training_set, rows[chosen], vectors),
    )


def _known_examples(
    training_set: TrainingSet, rows: Rows, vectors: Matrix
) -> tuple[KnownExample, ...]:
    """The first of people's yeses and noes among these rows."""
    positive, by_people = training_set.positive[rows], training_set.by_people[rows]
    sides = (np.flatnonzero(by_people & side)[:_EXAMPLES_A_SIDE] for side in (positive, ~positive))
    return tuple(
        KnownExample(
            id=training_set.index.examples[rows[at]].document.id,
            match=bool(positive[at]),
            vector=np.rint(vectors[at] * 127 / abs(vectors[at]).max()).astype("i1").tobytes().hex(),
        )
        for side in sides
        for at in side.tolist()
    )
