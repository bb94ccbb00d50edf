"""Derivatives where naive code fails. The contract test covers the ordinary case."""

from functools import cache

import exact
import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import KITE, dense, random_matrix

import jaxnet

pytestmark = pytest.mark.unoptimized

SIZE = 8
AWKWARD = [
    dense(nx.complete_graph(SIZE)),
    dense(nx.cycle_graph(SIZE)),
    dense(nx.star_graph(SIZE - 1)),
    dense(nx.disjoint_union_all([nx.complete_graph(4), nx.path_graph(3), nx.empty_graph(1)])),
]
CHAINED = np.roll(np.eye(SIZE), 1, axis=1) + random_matrix(0, SIZE, 2, directed=True)
PAIRS = {
    "katz": (
        lambda a: jaxnet.katz_similarity(a, fraction=0.7),
        lambda a: references.katz(a, 0.7 / references.radius(a)),
    ),
    "erdos": (lambda a: jaxnet.erdos_numbers(a, tol=1e-11), references.erdos),
    "resistance": (jaxnet.resistance_distance, references.resistance),
    "first passage": (jaxnet.mean_first_passage_time, references.first_passage),
}


def finite_sum(values, xp=jnp):
    return xp.sqrt(1 + xp.where(xp.isinf(values), 0, values)).sum()


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.usefixtures("float64")
def test_dense_gradients_with_repeated_eigenvalues_and_absent_edges(name):
    measure, reference = PAIRS[name]
    takes_directed = name in ("katz", "first passage")
    gradient = jax.jit(jax.grad(lambda a: finite_sum(measure(a))))
    rng, step = np.random.default_rng(0), 1e-5
    for matrix in [*AWKWARD, CHAINED] if takes_directed else AWKWARD:
        # Only upwards, so that absent edges get their one-sided derivative.
        direction = rng.random(matrix.shape) * np.isfinite(references.first_passage(matrix))
        direction = direction if takes_directed else direction + direction.T
        at = [finite_sum(reference(matrix + k * step * direction), np) for k in range(3)]
        found = gradient(matrix)
        assert np.isfinite(found).all()
        np.testing.assert_allclose(
            (found * direction).sum(), (4 * at[1] - 3 * at[0] - at[2]) / (2 * step), rtol=1e-5
        )
        if not takes_directed:
            np.testing.assert_allclose(found, found.T, atol=1e-12)
    if name != "katz":
        np.testing.assert_array_equal(gradient(np.zeros((SIZE, SIZE))), 0)


@pytest.mark.usefixtures("float64")
def test_erdos_derivatives_match_the_unrolled_loop():
    graph = jaxnet.as_graph(KITE)

    def unrolled(weights):
        matrix = jnp.zeros((4, 4)).at[graph.senders, graph.receivers].set(weights)
        matrix = matrix + matrix.T

        def step(_, row):
            return (matrix.sum(1) / (matrix**2 / (1 + matrix * row)).sum(1)).at[0].set(0)

        return jax.lax.fori_loop(0, 600, step, jnp.ones(4))

    def implicit(weights):
        return jaxnet.erdos_numbers(graph.with_weights(weights), rows=0, tol=1e-12)

    found = jax.jit(jax.jacrev(jax.jacrev(implicit)))(graph.weights)
    np.testing.assert_allclose(found, jax.jit(jax.hessian(unrolled))(graph.weights), 1e-7, 1e-9)
    np.testing.assert_allclose(
        jax.jacfwd(implicit)(graph.weights), jax.jacfwd(unrolled)(graph.weights), 1e-8
    )


@pytest.mark.usefixtures("float64")
def test_katz_rows_of_a_directed_graph_by_weights_and_alpha():
    matrix = random_matrix(3, 90, 3, directed=True)
    graph, alpha = jaxnet.as_graph(matrix), 0.8 / references.radius(matrix)
    mix = np.random.default_rng(0).normal(size=90)

    def loss(weights, alpha):
        return jaxnet.katz_similarity(graph.with_weights(weights), alpha=alpha, rows=7) @ mix

    by_weights, by_alpha = jax.jit(jax.grad(loss, (0, 1)))(graph.weights, alpha)
    similarity = references.katz(matrix, alpha)
    expected = np.outer(similarity[7], similarity @ mix)
    np.testing.assert_allclose(by_weights, alpha * expected[graph.senders, graph.receivers], 1e-8)
    np.testing.assert_allclose(by_alpha, (expected * matrix).sum(), 1e-8)


def test_katz_by_fraction():
    def row_sum(fraction):
        return jaxnet.katz_similarity(AWKWARD[0], fraction=fraction)[0].sum()

    # On a regular graph a row sums to 1/(1 - fraction).
    np.testing.assert_allclose(jax.grad(row_sum)(0.5), 4, rtol=1e-5)
    with pytest.raises(ValueError, match=r"below 1.* but is 1\.5"):
        jax.grad(row_sum)(1.5)


@pytest.mark.parametrize("name", ["erdos", "katz", "resistance"])
def test_float32_defaults_are_within_two_percent(name):
    matrix = random_matrix(5, 100, 4)
    graph = jaxnet.as_graph(matrix)
    measure, reference = PAIRS[name]
    if name == "erdos":
        measure = lambda graph: jaxnet.erdos_numbers(graph, rows=[0, 1])  # noqa: E731
        reference = lambda matrix: references.erdos(matrix, [0, 1])  # noqa: E731
    found = jax.grad(lambda weights: finite_sum(measure(graph.with_weights(weights))))(
        graph.weights
    )

    def difference(i, j, step=1e-4):
        change = np.zeros_like(matrix)
        change[i, j] = change[j, i] = step * matrix[i, j]
        up, down = (finite_sum(reference(matrix + sign * change), np) for sign in (1, -1))
        return (up - down) / (2 * change[i, j])

    sample = np.r_[0:8, 8 : graph.capacity : 6]
    expected = [difference(graph.senders[k], graph.receivers[k]) for k in sample]
    assert np.linalg.norm(found[sample] - np.array(expected)) <= 0.02 * np.linalg.norm(expected)


def test_an_unfinished_iteration_has_no_gradient():
    graph = jaxnet.as_graph(nx.path_graph(12))

    @jax.jit
    @jax.value_and_grad
    def loss(weights, max_steps):
        solution = jaxnet.solve_erdos_numbers(
            graph.with_weights(weights), rows=0, max_steps=max_steps
        )
        return solution.value[5]

    finished = loss(graph.weights, 1000)[1]
    for max_steps in range(1, 60):
        value, gradient = loss(graph.weights, max_steps)
        assert np.isfinite(value)
        assert np.isnan(gradient).all() or np.allclose(gradient, finished, atol=1e-5)
    assert np.isnan(loss(graph.weights, 2)[1]).all()


def test_the_radius_of_a_long_directed_cycle_in_a_batch():
    weights = np.random.default_rng(0).uniform(0.9, 1.1, (2, 300))
    nodes = np.arange(300)
    ring = jaxnet.Graph.from_edges(nodes, np.roll(nodes, 1), num_nodes=300, directed=True)
    found = jax.vmap(jax.grad(lambda w: jaxnet.spectral_radius(ring.with_weights(w))))(weights)
    geometric_mean = np.exp(np.log(weights).mean(axis=1, keepdims=True))
    np.testing.assert_allclose(found, geometric_mean / (300 * weights), rtol=1e-4)


def test_an_edge_of_weight_zero_can_come_back():
    graph = jaxnet.Graph.from_edges([0, 1, 1], [1, 2, 3], [1, 1, 0], num_nodes=4)
    time = jax.grad(lambda w: jaxnet.mean_first_passage_time(graph.with_weights(w))[0, 2])
    assert time(graph.weights)[2] == pytest.approx(2)
    arcs = jaxnet.Graph.from_edges([0, 1, 2], [1, 2, 2], [1, 0, 0], num_nodes=3, directed=True)
    total = jax.grad(lambda w: arcs.with_weights(w).to_undirected().weights.sum())
    assert total(arcs.weights).tolist() == [1, 1, 1]


def weak_path(weak):
    nodes = np.arange(19)
    return jaxnet.Graph.from_edges(nodes, nodes + 1, np.where(nodes == 9, weak, 1), num_nodes=20)


def test_resistance_does_not_feel_a_weak_link_further_down_a_path():
    graph = weak_path(1)

    def resistance(weights):
        return jaxnet.resistance_distance(graph.with_weights(weights))[0, 5]

    # Only some members of the batch are handed over.
    batch = np.stack([weak_path(weak).weights for weak in (1e-6, 1, 1e-3, 1e-15)])
    expected = np.tile([-1] * 5 + [0] * 14, (4, 1))
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(resistance)))(batch), expected, atol=1e-5)


def test_resistance_across_and_beside_a_barrier_in_a_grid():
    matrix = dense(nx.grid_2d_graph(20, 20))
    left = np.arange(400) < 200
    graph = jaxnet.as_graph(np.where(left[:, None] == left, 1, 1e-8) * matrix)
    pairs = (np.array([0, 0, 210]), np.array([399, 150, 390]))
    found = jax.jacrev(lambda w: jaxnet.resistance_distance(graph.with_weights(w))[pairs])(
        graph.weights
    )
    # Grounded at the sink, so that the rounding of float64 stays far below each voltage.
    weights = np.asarray(graph.to_dense(), float)
    for gradient, source, sink in zip(found, *pairs, strict=True):
        laplacian = np.diag(weights.sum(axis=1) + np.eye(400)[sink]) - weights
        potentials = np.linalg.solve(laplacian, np.eye(400)[source])
        expected = -((potentials[graph.senders] - potentials[graph.receivers]) ** 2)
        for edges in (graph.weights > 0, graph.weights == 1):
            error = np.linalg.norm((gradient - expected)[edges])
            assert error <= 1e-4 * np.linalg.norm(expected[edges])


@pytest.mark.slow
def test_second_derivatives_near_a_weak_link():
    graph = weak_path(1e-9)

    def squared(weights):
        return jaxnet.resistance_distance(graph.with_weights(weights))[0, 5] ** 2

    on_path = np.arange(19) < 5
    expected = 2 * np.outer(on_path, on_path) + 20 * np.diag(on_path)
    for outer in (jax.jacfwd, jax.jacrev):
        found = jax.jit(outer(jax.grad(squared)))(graph.weights)
        np.testing.assert_allclose(found, expected, atol=1e-4)


@cache
def pulled_back(name, directed):
    ends = np.nonzero(1 - np.eye(SIZE) if directed else np.triu(np.ones((SIZE, SIZE)), 1))
    graph = jaxnet.Graph.from_edges(*ends, num_nodes=SIZE, directed=directed)
    return ends, jax.jit(
        jax.grad(lambda w, i, j: getattr(jaxnet, name)(graph.with_weights(w))[i, j])
    )


@pytest.mark.parametrize(
    ("name", "directed"),
    [
        ("resistance_distance", False),
        ("mean_first_passage_time", False),
        pytest.param("mean_first_passage_time", True, marks=pytest.mark.slow),
    ],
)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 4, 6]))
def test_float32_gradients_at_any_spread_of_the_weights(name, directed, seed, spread):
    tree = references.random_tree(seed, SIZE, spread)
    matrix = np.maximum(tree, random_matrix(seed + 1, SIZE, 1, spread=spread, directed=directed))
    pair = tuple(np.random.default_rng(seed).choice(SIZE, 2, replace=False))
    ends, gradient = pulled_back(name, directed)
    present = np.flatnonzero(matrix[ends])
    ways = [np.outer(np.eye(SIZE)[ends[0][k]], np.eye(SIZE)[ends[1][k]]) for k in present]
    ways = ways if directed else [way + way.T for way in ways]
    value, slopes = exact.linearize(getattr(exact, name), matrix, ways)
    found = np.asarray(gradient(matrix[ends].astype(np.float32), *pair))[present]
    references.assert_gradients(found, slopes[:, *pair], matrix[ends][present], value[pair])


REFUSED = {
    "by the damping at 1": lambda x: jaxnet.pagerank(KITE, damping=x)[0],
    "eigenvalue is shared": lambda x: jaxnet.eigenvector_centrality(
        x * np.kron(np.eye(2), 1 - np.eye(2))
    )[0],
    "too close": lambda x: jaxnet.spectral_radius(x * references.weak_cuts(1e-12)["tied rings"]),
    "did not converge has no derivative": lambda x: jaxnet.solve_erdos_numbers(
        x * KITE, max_steps=1
    ).value[0, 1],
    "iteration for a derivative": lambda x: jaxnet.eigenvector_centrality(
        x * references.weak_cuts(1e-7)["tied rings"]
    )[0],
    "even float64": lambda x: jaxnet.mean_first_passage_time(
        x * references.weak_cuts(1e-16)["cliques"]
    )[0, 1],
}


@pytest.mark.parametrize(
    "cause", [pytest.param(x, marks=[pytest.mark.slow] * ("damping" not in x)) for x in REFUSED]
)
def test_a_refused_derivative_fails_its_replicate_in_a_sweep(cause):
    def trial(key, x):
        return {"rises": jax.grad(REFUSED[cause])(x) > 0}

    with pytest.warns(Warning, match=cause):
        results = jaxnet.sweep(trial, {"x": [1.0]})
    assert np.isnan(results["rises"]).all()
