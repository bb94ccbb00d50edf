"""Slow, plain float64 implementations to test against, and graphs to test on."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import jaxnet

KARATE = nx.to_numpy_array(nx.karate_club_graph(), weight=None)
KITE = np.array([[0, 2, 0.5, 0], [2, 0, 1, 0], [0.5, 1, 0, 4], [0, 0, 4, 0]])
PADDED_NODES = 34


def published(name):
    folder = os.environ.get("JAXNET_DATA")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"{name} is not in the folder that JAXNET_DATA names")
    return Path(folder, name)


def padded(matrix, directed=False):
    """Small graphs all get one shape, so that a measure is compiled once for them."""
    size = len(matrix)
    return jaxnet.Graph.from_dense(
        np.pad(np.asarray(matrix, float), (0, PADDED_NODES - size)),
        directed=directed,
        capacity=PADDED_NODES**2,
        node_mask=np.arange(PADDED_NODES) < size,
    )


def on_padded(measure, matrix, directed=False, **options):
    result = np.asarray(measure(padded(matrix, directed), **options))
    return result[(slice(len(matrix)),) * result.ndim]


def dense(graph):
    return nx.to_numpy_array(graph)


def random_matrix(seed, size, degree, *, spread=1.0, directed=False, loops=False):
    """Log-normal weights that float32 holds exactly."""
    rng = np.random.default_rng(seed)
    matrix = (rng.random((size, size)) < degree / size) * rng.lognormal(0, spread, (size, size))
    matrix = matrix.astype(np.float32).astype(float)
    if not loops:
        np.fill_diagonal(matrix, 0)
    return matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T


def matrices(directed=False):
    return st.builds(
        random_matrix,
        st.integers(0, 10**6),
        st.integers(1, 20),
        st.sampled_from([1, 2, 3, 8]),
        spread=st.sampled_from([0.0, 1.0, 2.0]),
        directed=st.just(directed),
        loops=st.booleans(),
    )


def assert_close(actual, expected, rtol):
    """Entry by entry, wherever float32 can hold the value. Infinities must match, and NaN fails."""
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=2e-38, equal_nan=False)


def radius(matrix):
    _, labels = connected_components(matrix > 0, connection="strong")
    return np.abs(np.linalg.eigvals(matrix * (labels[:, None] == labels))).max()


def katz(matrix, alpha):
    """I + B + B² + ... = (I + B)(I + B²)(I + B⁴)..., which keeps even the smallest entries."""
    power, total = alpha * matrix, np.eye(len(matrix))
    while power.max() > 0:
        total, power = total + total @ power, power @ power
        power[power < 1e-150] = 0
    return total


def erdos_step(matrix, closeness):
    terms = matrix[None] ** 2 / (1 + matrix[None] * closeness[:, None, :])
    updated = matrix.sum(axis=1) / terms.sum(axis=2)
    np.fill_diagonal(updated, 0)
    return updated


def erdos(matrix, targets=None):
    """Newton's method on 1/E, one target at a time."""
    matrix = matrix - np.diag(np.diag(matrix))
    _, labels = connected_components(matrix > 0)
    rows = []
    for target in range(len(matrix)) if targets is None else targets:
        free = (labels == labels[target]) & (np.arange(len(matrix)) != target)
        inner, total, inflow = matrix[free][:, free], matrix[free].sum(1), matrix[free, target] ** 2
        importance = np.full(free.sum(), matrix.max())
        for _ in range(200):
            share = inner / (inner + importance)
            defect = total * importance - inflow - (inner * share) @ importance
            step = np.linalg.solve(np.diag(total) - inner * share**2, defect)
            importance = importance - step
            if (np.abs(step) <= 1e-8 * importance).all():
                break
        else:
            raise AssertionError("the reference did not converge")
        row = np.full(len(matrix), np.inf)
        row[free], row[target] = 1 / importance, 0
        rows.append(row)
    return np.array(rows)


def first_passage(matrix):
    """One linear system per target, over the nodes from which the walk is sure to arrive."""
    times = np.full(matrix.shape, np.inf)
    for target in range(len(matrix)):
        stopped = nx.from_numpy_array(matrix, create_using=nx.DiGraph)
        stopped.remove_edges_from(list(stopped.out_edges(target)))
        arrive = nx.ancestors(stopped, target) | {target}
        sure = [i for i in arrive - {target} if nx.descendants(stopped, i) <= arrive]
        total = matrix[sure].sum(axis=1)
        times[sure, target] = np.linalg.solve(np.diag(total) - matrix[sure][:, sure], total)
        times[target, target] = 0
    return times


def laplacian_pinv(matrix):
    _, labels = connected_components(matrix > 0)
    together = labels[:, None] == labels
    centring = together / together.sum(axis=1)
    return np.linalg.inv(np.diag(matrix.sum(axis=1)) - matrix + centring) - centring


def resistance(matrix):
    inverse, (_, labels) = laplacian_pinv(matrix), connected_components(matrix > 0)
    finite = np.diag(inverse)[:, None] + np.diag(inverse) - 2 * inverse
    return np.where(labels[:, None] == labels, finite, np.inf)


def weak_cuts(weak):
    """Connected graphs of eight nodes that hang by links of about this weight, held by float32."""
    rng = np.random.default_rng(0)

    def uneven(graph):
        upper = np.triu(dense(graph)) * rng.uniform(0.5, 2, (8, 8))
        return upper + upper.T

    def joined(matrix, *links):
        for number, (i, j) in enumerate(links):
            matrix[i, j] = matrix[j, i] = weak * (1 + number)
        return matrix

    cliques = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4))
    # Both have the spectral radius 2.
    rings = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(5))
    points = rng.normal(0, 0.3, 8) + np.repeat([0, np.sqrt(-np.log(weak)) + 0.5], 4)
    graphs = {
        "path": joined(uneven(nx.path_graph(8)), (4, 5)),
        "cliques": joined(uneven(cliques), (0, 4), (1, 6)),
        "tied rings": joined(dense(rings), (0, 3)),
        "leaf": joined(uneven(nx.disjoint_union(nx.wheel_graph(7), nx.empty_graph(1))), (2, 7)),
        "kernel": np.exp(-((points[:, None] - points) ** 2)) * (1 - np.eye(8)),
    }
    return {name: matrix.astype(np.float32).astype(float) for name, matrix in graphs.items()}


def random_tree(seed, size, spread):
    return dense(nx.random_labeled_tree(size, seed=seed)) * random_matrix(
        seed, size, size, spread=spread
    )


def assert_gradients(actual, expected, weights, scale):
    """Each row within 2% in norm, by the weights and by their logarithms.

    A row may be 0, so errors below 2e-5 of its result's `scale` pass too.
    """
    for unit in (1, weights):
        error, size = (np.linalg.norm(x * unit, axis=-1) for x in (actual - expected, expected))
        np.testing.assert_array_less(error, 0.02 * (size + 1e-3 * abs(scale)) + 1e-30)
