import jax
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from references import KARATE, dense, matrices, padded

import jaxnet
from jaxnet.solvers.spectrum import balancing


def cycle(weights):
    return np.roll(np.diag(weights), 1, axis=1)


@pytest.mark.parametrize("directed", [False, True])
def test_small_graphs(directed):
    @given(matrices(directed))
    def check(matrix):
        found = jaxnet.spectral_radius(padded(matrix, directed))
        assert found == pytest.approx(references.radius(matrix), rel=1e-6, abs=0)

    check()
    known = [(KARATE, 6.725698), (dense(nx.star_graph(9)), 3), (1e-30 * KARATE, 6.725698e-30)]
    for matrix, expected in [*known, (cycle(np.ones(5)), 1)] if directed else known:
        found = jaxnet.spectral_radius(padded(matrix, directed))
        assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_tiny_spectral_gaps():
    near_tie = nx.disjoint_union(nx.path_graph(995), nx.cycle_graph(5))
    known = [
        (nx.path_graph(1000), 2 * np.cos(np.pi / 1001)),
        (nx.grid_2d_graph(25, 40), 2 * np.cos(np.pi / 26) + 2 * np.cos(np.pi / 41)),
        (near_tie, 2),
    ]
    for graph, expected in known:
        assert jaxnet.spectral_radius(graph) == pytest.approx(expected, rel=2e-7)


def test_directed_graphs_on_which_power_steps_fail():
    size = 300
    weights = np.random.default_rng(0).lognormal(size=size)
    two_cliques = cycle(np.ones(size))
    two_cliques[:10, :10], two_cliques[150:160, 150:160] = 100, 100.01
    known = [
        (cycle(weights), np.exp(np.log(weights).mean())),
        (two_cliques, 1000.1),
        (4 * np.eye(size, k=1) + np.eye(size, k=-1), 4 * np.cos(np.pi / (size + 1))),
        (1000 * np.eye(size, k=1) + 0.001 * np.eye(size), 0.001),
        (np.eye(size, k=1), 0),
    ]
    for matrix, expected in known:
        found = jaxnet.spectral_radius(jaxnet.Graph.from_dense(matrix, capacity=1000))
        assert found == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.unoptimized
def test_a_radius_that_is_not_proven_is_not_given(monkeypatch):
    monkeypatch.setattr(balancing, "POWER_STEPS_ALONE", 500)
    nodes = np.arange(4200)
    ring = jaxnet.Graph.from_edges(
        nodes, np.roll(nodes, 1), 1 + (nodes < 2100), num_nodes=nodes.size, directed=True
    )
    with pytest.raises(jaxnet.ConvergenceError, match=r"between 1\.0.* and .*alpha"):
        jaxnet.spectral_radius(ring)


@pytest.mark.usefixtures("float64")
def test_second_derivatives_on_a_directed_cycle_with_a_tail():
    """The radius is the geometric mean of the cycle's weights, and the tail has no part in it."""
    weights = np.random.default_rng(0).uniform(0.5, 2, 8)
    ends = [0, 1, 2, 3, 4, 5, 6, 0], [1, 2, 3, 4, 5, 0, 0, 7]
    graph = jaxnet.Graph.from_edges(*ends, num_nodes=8, directed=True)
    found = jax.jit(jax.hessian(lambda w: jaxnet.spectral_radius(graph.with_weights(w))))(weights)
    expected = jax.hessian(lambda w: w[:6].prod() ** (1 / 6))(weights)
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10)
