"""The sparse methods on small graphs, against dense algebra in float64."""

import time
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from references import assert_close
from scipy.sparse.csgraph import connected_components

import jaxnet
from jaxnet.solvers.grounded import factored, fill, host

pytestmark = pytest.mark.unoptimized
FEW, MANY = np.array([0, 71, 3, 143, 146, 145, 148, 150]), np.arange(0, 151, 2)


def pseudoinverse(graph):
    matrix = graph.to_scipy().toarray().astype(float)
    labels = connected_components(matrix)[1]
    inverse = np.linalg.pinv(np.diag(matrix.sum(axis=1)) - matrix, 1e-13, hermitian=True)
    return np.where(labels[:, None] == labels, inverse, 0), labels[:, None] == labels


def resistances(graph):
    inverse, together = pseudoinverse(graph)
    return np.where(together, np.diag(inverse)[:, None] + np.diag(inverse) - 2 * inverse, np.inf)


def densely(function, graph, **options):
    with jax.enable_x64(True):
        return np.asarray(function(graph.to_scipy().toarray().astype(float), **options))


def test_resistances(graph):
    expected = resistances(graph)
    block = jaxnet.resistance_distance(graph, rows=FEW, columns=FEW[:5])
    assert_close(block, expected[FEW][:, FEW[:5]], 1e-5)
    pairs = (MANY, MANY[::-1] // 2)
    assert_close(jaxnet.resistance_distance(graph, pairs=pairs), expected[pairs], 1e-5)
    assert_close(jaxnet.resistance_distance(graph, rows=MANY), expected[MANY], 1e-5)


def test_potentials_and_the_pseudoinverse(graph):
    inverse, _ = pseudoinverse(graph)
    currents = np.random.default_rng(0).normal(size=(151, 3))
    for found, expected in [
        (jaxnet.potentials(graph, currents), inverse @ currents),
        (jaxnet.laplacian_pinv(graph, rows=FEW).T, inverse[:, FEW]),
    ]:
        assert (abs(found - expected) <= 1e-5 * abs(expected).max(axis=0)).all()


def test_passage_times_and_their_means(graph):
    expected = densely(jaxnet.mean_first_passage_time, graph)
    assert_close(jaxnet.mean_first_passage_time(graph, columns=FEW), expected[:, FEW], 1e-5)
    assert_close(jaxnet.mean_first_passage_time(graph, rows=FEW), expected[FEW], 1e-5)
    centrality = densely(jaxnet.random_walk_centrality, graph)
    assert_close(jaxnet.random_walk_centrality(graph), centrality, 1e-5)


def test_the_kirchhoff_index(graph):
    assert jaxnet.kirchhoff_index(graph) == np.inf
    expected = resistances(graph)[:144, :144].sum() / 2
    assert_close(jaxnet.kirchhoff_index(graph.with_node_mask(np.arange(151) < 144)), expected, 1e-5)


@pytest.mark.parametrize("has_factor", [True, False])
def test_directed_passage_times(has_factor, make_graph, sparse, monkeypatch):
    """The targets lie in a large class, in a chain that leads into it, and at a dead end."""
    monkeypatch.setattr(factored, "has_small_factor", lambda pattern: has_factor)
    network = nx.gnp_random_graph(140, 0.02, seed=0, directed=True)
    nx.add_cycle(network, range(140))
    nx.add_path(network, [140, 141, 142, 7])
    network.add_edges_from([(143, 141), (143, 144)])
    graph, targets = (
        make_graph(network, has_factor, directed=True),
        np.array([0, 77, 142, 144, 147]),
    )
    expected = densely(jaxnet.mean_first_passage_time, graph)
    assert_close(jaxnet.mean_first_passage_time(graph, columns=targets), expected[:, targets], 1e-5)

    def total(matrix_or_graph):
        times = jaxnet.mean_first_passage_time(matrix_or_graph, pairs=([5, 140, 9], [77, 142, 0]))
        return times.sum()

    found = jax.grad(lambda weights: total(graph.with_weights(weights)))(graph.weights)
    with jax.enable_x64(True):
        wide = jax.grad(lambda weights: total(graph.with_weights(weights).to_dense()))
        np.testing.assert_allclose(
            found, wide(graph.weights.astype(float)), atol=1e-4 * abs(found).max()
        )


def test_only_a_graph_that_mixes_slowly_goes_to_the_host(make_graph, sparse, host_calls):
    between = partial(jaxnet.resistance_distance, rows=FEW, columns=FEW[:5])
    between(make_graph(nx.barabasi_albert_graph(144, 3, seed=0)))
    assert not host_calls
    between(make_graph(nx.grid_2d_graph(2, 72)))
    assert set(host_calls) == {True}
    deadline = time.monotonic() + 60
    while host._queues:  # The factor is given up once it lies idle.
        assert time.monotonic() < deadline
        time.sleep(0.05)


QUERIES = {
    "block": partial(jaxnet.resistance_distance, rows=FEW, columns=FEW[:5]),
    "pairs": partial(jaxnet.resistance_distance, pairs=(MANY, MANY[::-1] // 2)),
    "nearest": lambda graph: jaxnet.nearest(jaxnet.resistance_distance, graph, 3, rows=FEW).values,
    "pseudoinverse": partial(jaxnet.laplacian_pinv, rows=FEW),
    "passage columns": partial(jaxnet.mean_first_passage_time, columns=FEW),
    "passage rows": partial(jaxnet.mean_first_passage_time, rows=FEW),
    "random walk": jaxnet.random_walk_centrality,
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "block")) for name in QUERIES]
)
def test_gradients_in_a_batch(name, make_graph, sparse):
    """Against the dense path. The members take different methods, and the last is refused."""
    graphs = [make_graph(x) for x in (nx.barabasi_albert_graph(144, 3, 0), nx.grid_2d_graph(2, 72))]
    batch = jaxnet.stack([*graphs, graphs[0]])

    def loss(weights, graph, convert=lambda graph: graph):
        values = QUERIES[name](convert(graph.with_weights(weights)))
        return jnp.sqrt(1 + jnp.where(jnp.isinf(values), 0, values) ** 2).sum()

    weights = batch.weights * np.array([[1], [1], [-1]], np.float32)
    values, gradients = jax.jit(jax.vmap(jax.value_and_grad(loss)))(weights, batch)
    assert np.isnan(values[2])
    assert np.isnan(gradients[2]).all()
    with jax.enable_x64(True):
        plain = jax.jit(jax.value_and_grad(partial(loss, convert=jaxnet.Graph.to_dense)))
        for member, graph in enumerate(graphs):
            value, gradient = plain(graph.weights.astype(float), graph)
            assert_close(values[member], value, 1e-5)
            np.testing.assert_allclose(gradients[member], gradient, atol=1e-4 * abs(gradient).max())


@pytest.mark.slow
@pytest.mark.usefixtures("float64")
def test_second_derivatives_in_float64(make_graph, sparse):
    graph = make_graph(nx.barabasi_albert_graph(144, 3, seed=0))
    weights = graph.weights.astype(float)
    direction = weights * np.random.default_rng(0).normal(size=weights.size)

    def total(weights):
        return jaxnet.resistance_distance(
            graph.with_weights(weights), pairs=([0, 9], [70, 4])
        ).sum()

    gradient = jax.jit(jax.grad(total))
    expected = (gradient(weights + 1e-5 * direction) - gradient(weights - 1e-5 * direction)) / 2e-5
    forward = jax.jvp(gradient, (weights,), (direction,))[1]
    backward = jax.grad(lambda x: gradient(x) @ direction)(weights)
    np.testing.assert_allclose([forward, backward], [expected] * 2, atol=1e-6 * abs(expected).max())


def chain(weak):
    return path(np.where(np.arange(150) == 70, weak, 1).astype(np.float32))


def test_a_weak_cut_gives_the_right_value_and_gradient_or_none(sparse):
    ends = np.array([0, 0, 145]), np.array([5, 150, 150])

    @jax.jit
    def run(graph):
        def between(weights):
            return jaxnet.resistance_distance(graph.with_weights(weights), pairs=ends)

        values, pull = jax.vjp(between, graph.weights)
        return values, pull(np.array([1, 0, 1], np.float32))[0]

    values, gradient = run(chain(1e-5))
    assert_close(values, [5, 149 + 1e5, 5], 1e-5)
    np.testing.assert_allclose(gradient, [-1] * 5 + [0] * 140 + [-1] * 5, atol=1e-4)
    values, gradient = run(chain(1e-8))
    assert_close(values, [5, 149 + 1e8, 5], 1e-5)
    assert np.isnan(gradient).all()
    assert np.isnan(run(chain(1e-20))[0]).all()
    # Concrete input goes on to the dense elimination, where that fits.
    assert_close(jaxnet.resistance_distance(chain(1e-20), pairs=ends), [5, 1e20, 5], 1e-5)
    with pytest.raises(jaxnet.ConvergenceError, match="a cut is too weak"):
        jaxnet.potentials(chain(1e-20), np.ones(151))


def path(weights):
    size = len(weights) + 1
    return jaxnet.Graph.from_edges(np.arange(size - 1), np.arange(1, size), weights, num_nodes=size)


@pytest.mark.slow
def test_a_long_path_in_closed_form():
    """Under `jit`, no dense method can step in."""
    weights = np.random.default_rng(0).uniform(0.5, 2, 19_999).astype(np.float32)
    currents, wide = np.zeros(20_000, np.float32), weights.astype(float)
    currents[[0, -1]] = 1, -1
    gradient = jax.jit(jax.grad(lambda x: jaxnet.potentials(path(x), currents) @ currents))(weights)
    assert_close(gradient, -1 / wide**2, 1e-5)
    times = jax.jit(partial(jaxnet.mean_first_passage_time, rows=0))(path(weights))
    assert_close(times[1:], np.cumsum((2 * np.cumsum(wide) - wide) / wide), 1e-4)


@pytest.mark.slow
def test_removing_an_edge_of_a_long_ring():
    size, nodes = 10_000, np.arange(10_000)
    ring = jaxnet.Graph.from_edges(nodes, (nodes + 1) % size, num_nodes=size)
    assert_close(jaxnet.edge_effects(ring, (5000, 5001), -1), (size**3 - size) / 12, 1e-5)


@pytest.mark.slow
def test_a_weak_leafs_time_does_not_depend_on_its_weight(sparse):
    def time_back(weights):
        return jaxnet.mean_first_passage_time(path(weights), pairs=(150, 149))

    weights = np.append(np.full(149, 0.7), 3e-7).astype(np.float32)
    np.testing.assert_allclose(jax.jit(jax.grad(time_back))(weights), 0, atol=1e-4)


@pytest.mark.parametrize(("spread", "link"), [(5, 1), (0, 1e-6)])
def test_hard_graphs_without_a_factor(spread, link, make_graph, sparse, monkeypatch):
    """Two halves that mix well, with very uneven weights or with a weak link between them."""
    monkeypatch.setattr(factored, "has_small_factor", lambda pattern: False)
    halves = nx.disjoint_union_all([nx.random_regular_graph(6, 72, seed) for seed in (0, 1)])
    halves.add_edge(10, 100)
    graph = make_graph(halves, spread=spread)
    is_link = (graph.senders == 10) & (graph.receivers == 100)
    graph = graph.with_weights(np.where(is_link, np.float32(link), graph.weights))
    found = jax.jit(partial(jaxnet.resistance_distance, rows=FEW, columns=FEW[:5]))(graph)
    assert_close(found, densely(jaxnet.resistance_distance, graph)[FEW][:, FEW[:5]], 1e-5)


def test_a_sweep_takes_the_host_and_resumes(make_graph, sparse, tmp_path):
    def trial(key, weak):
        graph = chain(1.0)
        weights = graph.weights.at[jax.random.randint(key, (), 0, 150)].set(weak)
        return {"R": jaxnet.resistance_distance(graph.with_weights(weights), pairs=(0, 150))}

    for replicates in (2, 3):
        with pytest.warns(jaxnet.FailedReplicatesWarning, match="a cut is too weak"):
            found = jaxnet.sweep(trial, {"weak": [0.5, 1e-20]}, replicates=replicates, out=tmp_path)
    assert_close(found["R"].values[0], [151] * 3, 1e-6)
    assert found["failed"].values[1].all()


def test_no_query_on_a_large_graph_forms_the_matrix_and_none_on_a_small_one_calls_the_host():
    def program(size):
        graph = jaxnet.Graph.from_edges(np.arange(size - 1), np.arange(1, size), num_nodes=size)
        functions = [
            *QUERIES.values(),
            jaxnet.kirchhoff_index,
            partial(jaxnet.potentials, currents=np.ones(size)),
            partial(jaxnet.edge_effects, pairs=(FEW, FEW[::-1])),
        ]
        return str(jax.make_jaxpr(lambda graph: [f(graph) for f in functions])(graph))

    assert "50001,50001" not in program(50_001)
    assert "callback" not in program(152)


@given(st.integers(0, 10**6), st.integers(1, 60), st.floats(0.5, 6), st.sampled_from([1, 1e60]))
def test_the_diagonal_from_the_factors(seed, size, degree, leak):
    """A strong leak makes entries of the factors underflow."""
    rng = np.random.default_rng(seed)
    links = np.triu((rng.random((size + 1,) * 2) < degree / size) * rng.lognormal(0, 2), 1)
    links[:size, size] = leak * rng.lognormal(0, 1, size)
    links += links.T
    system = factored.Factored(scipy.sparse.csr_array(links), np.arange(size + 1) < size, True)
    expected = np.linalg.inv((np.diag(links.sum(axis=1)) - links)[:size, :size])
    assert_close(system.diagonal, np.append(np.diag(expected), 0), 1e-9)


@pytest.mark.parametrize(
    ("make", "is_small"),
    [
        (lambda: nx.grid_2d_graph(60, 60), True),
        (lambda: nx.barabasi_albert_graph(4000, 1, seed=0), True),
        (lambda: nx.barabasi_albert_graph(4000, 5, seed=0), False),
        (lambda: nx.complete_bipartite_graph(3, 4000), True),
    ],
)
def test_fill_is_foreseen(make, is_small, monkeypatch):
    monkeypatch.setattr(fill, "SMALL_CORE", 100)
    assert fill.has_small_factor(nx.to_scipy_sparse_array(make(), dtype=bool)) == is_small
