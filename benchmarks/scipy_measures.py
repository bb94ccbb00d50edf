"""The other measures as an expert would write them in float32 SciPy. Nothing here imports JAX.

Each takes the CSR matrix of a connected, unweighted graph, and checks nothing.
"""

import numpy as np
import scipy.sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import cg, eigsh

ALPHA, DAMPING, DECAY, FRACTION = 0.04, 0.85, 0.9, 0.97


def _inverse(links, factor, diagonal):
    """Of the positive definite diag(`diagonal`) - `factor` · A."""
    system = (-np.float32(factor) * links).toarray().T
    np.fill_diagonal(system, diagonal)
    triangle, _ = lapack.spotrf(system, lower=True, overwrite_a=True)
    lower, _ = lapack.spotri(triangle, lower=True, overwrite_c=True)
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse


def _leading(links):
    values, vectors = eigsh(links, 1, which="LA", v0=degree_centrality(links), ncv=12, tol=1e-5)
    return values[0], abs(vectors[:, 0])


def degree_centrality(links):
    return np.diff(links.indptr).astype(np.float32)


def pagerank(links):
    degrees, ranks = degree_centrality(links), np.ones(links.shape[0], np.float32)
    while True:
        ranks, before = DAMPING * (links @ (ranks / degrees)) + (1 - DAMPING), ranks
        if abs(ranks - before).max() < 1e-5:
            return ranks


def katz_centrality(links):
    system = scipy.sparse.linalg.LinearOperator(
        links.shape, lambda x: x - ALPHA * (links @ x), dtype=np.float32
    )
    return cg(system, np.ones(links.shape[0], np.float32), rtol=1e-5)[0]


def eigenvector_centrality(links):
    return _leading(links)[1]


def current_flow_betweenness(links):
    size, (senders, receivers) = links.shape[0], scipy.sparse.triu(links).nonzero()
    voltages = _inverse(links, 1, degree_centrality(links) + (np.arange(size) == 0))
    currents = np.sort(voltages[senders] - voltages[receivers], axis=1)
    flows = currents @ np.arange(1 - size, size, 2, dtype=np.float32)
    return np.bincount(senders, flows, size) + np.bincount(receivers, flows, size) - (size - 1)


def hop_distances(links):
    reached = np.eye(links.shape[0], dtype=np.float32)
    hops = 1 - reached
    while not reached.all():
        reached = np.minimum(reached + links @ reached, 1)
        hops += 1 - reached
    return hops


def personalized_pagerank(links):
    degrees = degree_centrality(links)
    return _inverse(links, DAMPING, degrees) * degrees


def simrank(links):
    steps = scipy.sparse.diags_array(np.float32(DECAY**0.5) / degree_centrality(links)) @ links
    scores = np.eye(links.shape[0], dtype=np.float32)
    while True:
        scores, before = steps @ np.ascontiguousarray((steps @ scores).T), scores
        np.fill_diagonal(scores, 1)
        if (abs(scores - before) <= 1e-5 * scores).all():
            return scores


def communicability(links):
    values, vectors, _ = lapack.ssyevd(links.toarray().T, overwrite_a=True)
    vectors *= np.exp(values / 2)
    return vectors @ vectors.T


def random_walk_centrality(links):
    degrees = degree_centrality(links)
    inverse = _inverse(links, 1, degrees + (np.arange(degrees.size) == 0))
    means = inverse @ degrees / degrees.sum()
    return 1 / (inverse.diagonal() - 2 * means + means @ degrees / degrees.sum())


def cosine_similarity(links):
    lengths = np.sqrt(degree_centrality(links))
    return links @ (links.toarray() / lengths) / lengths[:, None]


def pearson_similarity(links):
    degrees, size = degree_centrality(links), links.shape[0]
    spreads = np.sqrt(degrees - degrees**2 / size)
    return (links @ links.toarray() - np.outer(degrees, degrees / size)) / np.outer(
        spreads, spreads
    )


def euclidean_distance(links):
    degrees = degree_centrality(links)
    return np.sqrt(degrees[:, None] + degrees - 2 * (links @ links.toarray()))


def lhn_similarity(links):
    degrees = degree_centrality(links)
    return _inverse(links, FRACTION / _leading(links)[0], 1) / np.outer(degrees, degrees)


def repeat(name, calls, links):
    for _ in range(calls):
        globals()[name](links).mean()
