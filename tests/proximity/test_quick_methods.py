"""The quick methods for resistance and Erdős numbers, on graphs large enough to take them."""

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given, settings
from hypothesis import strategies as st
from references import assert_close

import jaxnet
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.labelling import weak_labels
from jaxnet.proximity import erdos_equation, erdos_linear
from jaxnet.solvers.green import quick_resistances
from jaxnet.solvers.mixing import Mixing, estimate_mixing
from jaxnet.solvers.peeling import Peeling

SIZE, TARGETS = 256, [0, 1, 100, 250, 255]


def graph_of(source, weights=1.0):
    """All get one shape, so that a measure is compiled once."""
    senders, receivers = np.array(list(source.edges())).T
    weights = np.broadcast_to(weights, senders.shape).astype(np.float32)
    return jaxnet.Graph.from_edges(senders, receivers, weights, num_nodes=SIZE, capacity=2560)


def matrix_of(graph):
    return graph.to_scipy().toarray().astype(float)


def random_graph(seed, degree, size=SIZE):
    return nx.gnm_random_graph(size, size * degree // 2, seed=seed)


def with_hidden_path(length):
    """A path beside a heavier random graph, which alone is seen by the estimate of mixing."""
    return nx.disjoint_union(random_graph(0, 10, SIZE - length), nx.path_graph(length))


@jax.jit
def quick(graph):
    links = Arcs.of(graph)
    return *quick_resistances(links, weak_labels(links)), Peeling.choose(links)[1]


@pytest.mark.parametrize(
    "source",
    [random_graph(0, 16), nx.bipartite.random_graph(100, 156, 0.1, 0), nx.star_graph(SIZE - 1)],
)
def test_mixing_is_estimated_from_within_the_spectrum(source):
    links = Arcs.of(graph_of(source))
    found = jax.jit(estimate_mixing)(links, weak_labels(links), wanted=jnp.bool_(True))
    spectrum = np.sort(1 - nx.normalized_laplacian_spectrum(source))
    assert spectrum[0] - 0.01 <= found.lowest <= spectrum[0] + 0.05
    assert spectrum[-2] - 0.05 <= found.highest <= spectrum[-2] + 0.01


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 4, 16]), st.sampled_from([0, 1, 4]))
def test_a_quick_resistance_that_passes_its_check_is_accurate(seed, degree, spread):
    source = nx.MultiGraph(random_graph(seed, degree))
    source.add_edges_from(list(source.edges())[::7])
    graph = graph_of(source, np.random.default_rng(seed).lognormal(0, spread, source.size()))
    resistance, is_accurate, _ = quick(graph)
    if is_accurate:
        expected = references.resistance(matrix_of(graph))
        assert_close(np.where(expected < np.inf, resistance, np.inf), expected, 2e-5)


@pytest.mark.parametrize(("degree", "is_peeled"), [(4, True), (16, False)])
def test_random_graphs_pass_the_check_with_and_without_peeling(degree, is_peeled):
    graph = graph_of(random_graph(1, degree))
    assert tuple(quick(graph)[1:]) == (True, is_peeled)
    resistance = jaxnet.resistance_distance(graph)
    assert_close(resistance, references.resistance(matrix_of(graph)), 1e-5)
    np.testing.assert_array_equal(resistance, resistance.T)


def hard_for_resistance():
    halves = nx.disjoint_union(random_graph(0, 8, SIZE // 2), random_graph(1, 8, SIZE // 2))
    halves.add_edge(0, SIZE - 1)
    weights = [1e-7 if edge == (0, SIZE - 1) else 1 for edge in halves.edges]
    return [
        graph_of(nx.path_graph(SIZE)),
        graph_of(with_hidden_path(150)),
        graph_of(halves, weights),
    ]


def test_the_careful_resistance_takes_over():
    for graph in hard_for_resistance():
        assert not quick(graph)[1]
        expected = references.resistance(matrix_of(graph))
        assert_close(jaxnet.resistance_distance(graph), expected, 1e-4)


@pytest.mark.parametrize("on_gpu", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_batch_of_easy_and_hard_resistances(on_gpu, request):
    if on_gpu:
        request.getfixturevalue("gpu_tuning")
    graphs = [graph_of(random_graph(0, 4)), *hard_for_resistance(), graph_of(random_graph(0, 16))]
    found = jax.jit(jax.vmap(jaxnet.resistance_distance))(jaxnet.stack(graphs))
    assert_close(found, [references.resistance(matrix_of(graph)) for graph in graphs], 1e-4)


@pytest.mark.slow
def test_the_gradient_of_a_quick_resistance_is_minus_the_squared_voltage():
    gradient = jax.jit(jax.grad(lambda w, x: jaxnet.resistance_distance(x.with_weights(w))[5, 200]))
    for source in (nx.barabasi_albert_graph(SIZE, 2, 0), nx.watts_strogatz_graph(SIZE, 6, 0.2, 0)):
        graph, edges = graph_of(source), np.array(source.edges)
        inverse = references.laplacian_pinv(matrix_of(graph))
        expected = -(np.diff((inverse[5] - inverse[200])[edges])[:, 0] ** 2)
        found = gradient(graph.weights, graph)[: len(edges)]
        np.testing.assert_allclose(found, expected, 1e-3, 1e-6 * abs(expected).max())


def assert_erdos(graph, found, tol=0.005):
    assert_close(found, references.erdos(matrix_of(graph), TARGETS), tol / (1 - tol))


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 4, 16]), st.sampled_from([1e-20, 0.3, 7e9]))
def test_erdos_numbers_with_equal_weights_keep_their_bound(seed, degree, weight):
    graph = graph_of(random_graph(seed, degree), weight)
    for tol in (0.1, 0.005, 1e-5):
        assert_erdos(graph, jaxnet.erdos_numbers(graph, rows=TARGETS, tol=tol), tol)


@pytest.fixture
def patched(monkeypatch):
    jax.clear_caches()
    yield monkeypatch.setattr
    jax.clear_caches()


@pytest.mark.slow
def test_the_linear_method_finishes_random_graphs_alone(patched):
    patched(erdos_equation, "unless_redone", lambda _, quick, *__: quick)
    for source in (random_graph(0, 4), random_graph(0, 16), nx.barabasi_albert_graph(SIZE, 2, 0)):
        graph = graph_of(source)
        solution = jaxnet.solve_erdos_numbers(graph, rows=TARGETS)
        assert solution.converged
        assert solution.num_steps < 30
        assert_erdos(graph, solution.value)


@pytest.mark.slow
def test_a_wrong_estimate_of_mixing_costs_only_time(patched):
    patched(erdos_linear, "estimate_mixing", lambda *_, **__: Mixing(*jnp.array([0.3, 0.4])))
    for source in (nx.path_graph(SIZE), nx.star_graph(SIZE - 1), random_graph(0, 4)):
        graph = graph_of(source)
        assert_erdos(graph, jaxnet.erdos_numbers(graph, rows=TARGETS))


def test_linear_steps_count_in_max_steps():
    graph = graph_of(random_graph(0, 4))
    solution = jaxnet.solve_erdos_numbers(graph, rows=TARGETS, max_steps=3)
    assert (solution.converged, solution.num_steps) == (False, 3)
    assert 0.005 < solution.residual < np.inf


@pytest.mark.slow
def test_a_batch_of_easy_and_hard_erdos_numbers():
    uneven = np.random.default_rng(0).lognormal(0, 1, 2 * SIZE)
    graphs = [graph_of(random_graph(0, 4), weights) for weights in (1.0, uneven)]
    graphs += [graph_of(with_hidden_path(30)), graph_of(nx.path_graph(SIZE))]
    found = jax.vmap(lambda graph: jaxnet.erdos_numbers(graph, rows=TARGETS))(jaxnet.stack(graphs))
    for graph, rows in zip(graphs, found, strict=True):
        assert_erdos(graph, rows)
