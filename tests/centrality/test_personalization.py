"""PageRank with chosen restarts, and with several dampings."""

import jax
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import jaxnet

pytestmark = pytest.mark.unoptimized


def by_solve(matrix, restarts, damping):
    totals = matrix.sum(axis=1, keepdims=True)
    steps = matrix / np.where(totals > 0, totals, 1)
    visits = np.linalg.solve(np.eye(len(matrix)) - damping * steps.T, restarts)
    return visits / visits.sum()


def test_nodes_are_named_as_in_networkx():
    graph = nx.gnp_random_graph(20, 0.1, seed=1, directed=True)
    graph = nx.relabel_nodes(graph, lambda node: 19 - node)
    restarts = {3: 2e30, 17: 1e30}
    expected = list(nx.pagerank(graph, personalization=restarts, tol=1e-12, max_iter=999).values())
    for given in (restarts, pd.Series(restarts), [restarts.get(node, 0) for node in graph]):
        np.testing.assert_allclose(
            jaxnet.pagerank(graph, personalization=given), expected, 1e-5, 1e-9
        )


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
def test_a_vector_of_dampings_up_to_the_limit(directed):
    matrix = nx.to_numpy_array(nx.gnp_random_graph(16, 0.1, seed=3, directed=directed))
    rng, dampings = np.random.default_rng(0), np.array([0, 0.5, 1])
    isolated = np.eye(16)[matrix.sum(axis=1).argmin()]
    for restarts in (rng.random(16) * (rng.random(16) < 0.5), isolated):
        found = jaxnet.pagerank(matrix, damping=dampings, personalization=restarts)
        expected = [by_solve(matrix, restarts, min(each, 1 - 1e-9)) for each in dampings]
        np.testing.assert_allclose(found, expected, 1e-5, 1e-7)


@pytest.mark.slow
def test_derivatives_by_the_restarts():
    matrix, restarts = nx.to_numpy_array(nx.path_graph(4)), np.array([1, 0, 3, 0.5], np.float32)
    found = jax.jacrev(lambda x: jaxnet.pagerank(matrix, personalization=x))(restarts)
    moved = [by_solve(matrix, restarts + 1e-7 * step, 0.85) for step in np.eye(4)]
    expected = (moved - by_solve(matrix, restarts, 0.85)) / 1e-7
    np.testing.assert_allclose(found, expected.T, atol=1e-6)


@pytest.mark.parametrize(
    ("restarts", "message"),
    [
        ([1, -1, 0], "one weight is -1"),
        ([1, np.nan, 0], "one weight is nan"),
        ([0, 0, 1], "positive at some node"),
        ({}, "positive at some node"),
        ([0, 2], "a weight for each of 3 nodes"),
        ({5: 1}, "key 5 is out of range"),
        ({0: 1, -3: 1}, "distinct nodes"),
    ],
)
def test_bad_restarts(restarts, message):
    graph = jaxnet.as_graph(np.eye(3, k=1)).with_node_mask(np.arange(3) < 2)
    with pytest.raises(ValueError, match=message):
        jaxnet.pagerank(graph, personalization=restarts)
