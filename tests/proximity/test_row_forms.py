"""Single rows keep the digits of the whole matrix, on the inputs that would cost them."""

import math

import jax
import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import jaxnet


@pytest.mark.parametrize(("dtype", "decades"), [(np.float32, 12), (np.float64, 100)])
def test_nearly_equal_rows_keep_their_euclidean_distance(dtype, decades):
    rng = np.random.default_rng(0)
    matrix = np.tile(rng.random(30) * (np.arange(30) < 20), (30, 1)).astype(dtype)
    matrix[np.arange(2, 12), np.arange(20, 30)] = np.logspace(0, -decades, 10)
    with jax.enable_x64(dtype == np.float64):
        found = jaxnet.euclidean_distance(jaxnet.as_graph(matrix), rows=np.arange(12))
    np.testing.assert_allclose(found, cdist(matrix[:12], matrix), 8 * np.finfo(dtype).eps)


def test_nearly_constant_rows_keep_their_correlation():
    size, rng = 3000, np.random.default_rng(0)
    rows = np.full((5, size), 0.3, np.float32)
    rows[0, 5] = rows[1, [5, 9]] = 0
    rows[2] = 1000 + rng.random(size)
    rows[3] *= rng.random(size) < 0.5
    ends = np.nonzero(rows)
    graph = jaxnet.Graph.from_edges(*ends, rows[ends], num_nodes=size, directed=True)
    found = np.asarray(jaxnet.pearson_similarity(graph, rows=np.arange(5)))
    np.testing.assert_allclose(found[:4, :4], np.corrcoef(rows[:4].astype(float)), atol=2e-6)
    assert not found[4].any()
    assert not found[:, 4:].any()


def test_hubs_with_many_common_neighbours():
    leaves = np.arange(2, 200_002)
    hubs = np.repeat([0, 1], [leaves.size, 150_000])
    graph = jaxnet.Graph.from_edges(hubs, np.append(leaves, leaves[:150_000]), num_nodes=200_002)
    np.testing.assert_allclose(jaxnet.cosine_similarity(graph, pairs=(0, 1)), 0.75**0.5, 1e-6)


@pytest.mark.parametrize("weight", [1, 80])
def test_communicability_along_a_chain(weight):
    chain = jaxnet.as_graph(weight * np.eye(300, k=1))
    expected = np.exp([m * math.log(weight) - math.lgamma(m + 1) for m in range(300)])
    np.testing.assert_allclose(jaxnet.communicability(chain, rows=0), expected, 1e-6, 2e-38)


@pytest.mark.slow
def test_communicability_has_a_derivative_by_an_absent_edge_into_a_clique():
    """The row's own series ends at once, and that of the derivative takes a hundred terms."""
    clique = 4 * nx.to_numpy_array(nx.complete_graph(11))
    senders, receivers = np.nonzero(np.triu(clique))
    graph = jaxnet.Graph.from_edges(
        [*senders, 11], [*receivers, 0], [*clique[senders, receivers], 0], num_nodes=12
    )
    gradient = jax.grad(lambda w: jaxnet.communicability(graph.with_weights(w), pairs=(11, 3)))
    expected = (np.expm1(40) / 40 - np.expm1(-4) / -4) / 11
    np.testing.assert_allclose(gradient(graph.weights)[-1], expected, 1e-5)
