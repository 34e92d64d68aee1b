"""Links each document to its nearest, and finds the communities of that graph."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from streamer.discovery.term_matrix import Rows

_NEAREST = 32
_LINKS = 15
_DIMENSIONS = 100
_ENCODER_WEIGHT = 3
_RESOLUTIONS = (1, 1.5, 2, 3, 4, 6, 8)
_PASSES = 10
_BLOCK = 500


class _Granularity(NamedTuple):
    kept_modularity: float
    small_resolution: float
    small_cohesion: float
    """A small community stands alone if this share of its links stays within it."""


# The encoder's links are surer, so a finer division of them still follows the subjects.
_BY_WORDS, _BY_ENCODER = _Granularity(0.925, 32, 0.55), _Granularity(0.86, 16, 0.5)
_MIN_SMALL = 3
_MAX_SIBLING = 0.3
"""With more links than this to one other community, it is only a part of that."""


class Neighbours:
    """Nearness by TF-IDF, by its latent dimensions, and by the encoder's vectors if given."""

    def __init__(self, counts: csr_array, vectors: NDArray[np.float32] | None) -> None:
        weights = csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
        weights = csr_array(weights * (counts.sign().sum(axis=0) > 1))
        dimensions = min(_DIMENSIONS, max(2, counts.shape[0] // 8))
        left, strengths, _ = randomized_svd(weights, dimensions, n_iter=3, random_state=0)
        # A document that these dimensions miss has a short vector of noise, which is not scaled up.
        latent = left * strengths
        latent /= np.maximum(np.linalg.norm(latent, axis=1, keepdims=True), 0.05)
        spaces = [(weights, 1), (latent, 1)]
        spaces += [] if vectors is None else [(vectors, _ENCODER_WEIGHT)]
        self._granularity = _BY_WORDS if vectors is None else _BY_ENCODER
        self._nearest = [_nearest(space) for space, _ in spaces]
        links = int(np.clip(counts.shape[0] ** 0.5 / 2, 3, _LINKS))
        graph: Any = sum(
            weight * normalize(_as_matrix(*nearest, links), "l1")
            for nearest, (_, weight) in zip(self._nearest, spaces, strict=True)
        )
        self.graph = csr_array(graph + graph.T)
        self.divisions = [_louvain(self.graph, resolution) for resolution in _RESOLUTIONS]
        """Each document's community, from few and broad ones to many and narrow ones."""

    def neighbourhoods(self, size: int) -> list[csr_array]:
        """For each kind of nearness, a row for each document: that many of its nearest."""
        return [_as_matrix(*nearest, size).sign() for nearest in self._nearest]

    def communities(self) -> Rows:
        """The finest division that keeps nearly the best modularity.

        Distinct subjects can be parted at little cost, and a diffuse one cannot. So the number of
        subjects follows from the documents.
        """
        quality = np.array([_modularity(self.graph, division) for division in self.divisions])
        granularity = self._granularity
        finest = int(np.flatnonzero(quality >= granularity.kept_modularity * quality.max())[-1])
        # Modularity cannot see a community that is small beside the whole graph.
        small = _louvain(self.graph, granularity.small_resolution)
        links = membership(small).T @ self.graph @ membership(small)
        inside = links.diagonal()
        is_separate = inside > granularity.small_cohesion * links.sum(axis=0)
        is_separate &= (
            csr_array(links - diags_array(inside)).max(axis=0).toarray() < _MAX_SIBLING * inside
        )
        is_separate &= np.bincount(small) >= _MIN_SMALL
        chosen = np.where(is_separate[small], small + len(small), self.divisions[finest])
        return np.unique(chosen, return_inverse=True)[1]


def membership(communities: Rows) -> csr_array:
    """A row for each document, with a 1 in the column of its community."""
    size = len(communities)
    return csr_array((np.ones(size, np.float32), (np.arange(size), communities)))


def _nearest(vectors: Any) -> tuple[Rows, NDArray[np.float32]]:
    """Each row's nearest others in order, and their cosines."""
    size, is_sparse = vectors.shape[0], not isinstance(vectors, np.ndarray)
    count, transposed = min(_NEAREST, size - 1), vectors.T.tocsr() if is_sparse else vectors.T
    rows, cosines = [], []
    for start in range(0, size, _BLOCK):
        block = vectors[start : start + _BLOCK] @ transposed
        block = block.toarray() if is_sparse else block
        np.fill_diagonal(block[:, start:], -1)
        best = np.argpartition(-block, count, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(block, best, 1), axis=1)
        rows.append(np.take_along_axis(best, order, 1))
        cosines.append(np.take_along_axis(block, rows[-1], 1))
    return np.vstack(rows), np.vstack(cosines)


def _as_matrix(rows: Rows, cosines: NDArray[np.float32], count: int) -> csr_array:
    row, rank = np.nonzero(cosines[:, :count] > 0.01)
    return csr_array((cosines[row, rank], (row, rows[row, rank])), (len(rows), len(rows)))


def _modularity(graph: csr_array, communities: Rows) -> float:
    members = membership(communities)
    between = (members.T @ graph @ members) / (graph.sum() or 1)
    return max(0, float(between.trace() - (between.sum(axis=0) ** 2).sum()))


def _louvain(graph: csr_array, resolution: float) -> Rows:
    """Nodes join communities, which become the next level's nodes, and move once more after it."""
    size = graph.shape[0]
    communities = _move_nodes(graph, np.arange(size), resolution)
    if communities.max() + 1 == size:
        return communities
    members = membership(communities)
    merged = _louvain(csr_array(members.T @ graph @ members), resolution)
    return _move_nodes(graph, merged[communities], resolution)


def _move_nodes(graph: csr_array, communities: Rows, resolution: float) -> Rows:
    """Nodes move a random quarter at a time. If all moved at once, pairs would swap for ever."""
    size, degrees = graph.shape[0], graph.sum(axis=1)
    # A faint link to itself, in place of its real one, makes staying one of each node's choices.
    links = csr_array(graph - graph * eye_array(size) + 1e-9 * eye_array(size))
    cost = resolution * degrees / (degrees.sum() or 1)
    random, communities = np.random.default_rng(0), communities.copy()
    for _ in range(_PASSES):
        before = communities.copy()
        for nodes in np.array_split(random.permutation(size), min(size, 4)):
            choices = links[nodes] @ membership(communities)
            choosers = np.repeat(nodes, np.diff(choices.indptr))
            volumes = np.bincount(communities, degrees)[choices.indices]
            volumes -= degrees[choosers] * (choices.indices == communities[choosers])
            gains = choices.data - cost[choosers] * volumes
            highest = np.maximum.reduceat(gains, choices.indptr[:-1])
            best = gains == np.repeat(highest, np.diff(choices.indptr))
            communities[choosers[best]] = choices.indices[best]
        if (communities != before).mean() < 0.005:
            break
    return np.unique(communities, return_inverse=True)[1]
