"""Reference values, slow implementations and awkward graphs."""

import math
import re
from fractions import Fraction
from functools import partial

import jax
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import KARATE, assert_close, dense, matrices, on_padded, random_matrix
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components

import jaxnet

erdos_centrality = partial(jaxnet.erdos_centrality, tol=1e-6)
importance_centrality = partial(jaxnet.importance_centrality, tol=1e-6)
UNDIRECTED = [
    "erdos_centrality",
    "importance_centrality",
    "random_walk_centrality",
    "non_backtracking_centrality",
    "current_flow_betweenness",
]
SPARSE = [
    "degree_centrality",
    "pagerank",
    "katz_centrality",
    "eigenvector_centrality",
    "non_backtracking_centrality",
    "erdos_centrality",
    "betweenness_centrality",
]
CYCLE, PATH = partial(nx.cycle_graph, create_using=nx.DiGraph), nx.path_graph


def limit_of_iterating(matrix, start):
    """(M + I)ᵏ·start for k = 2⁴⁰, by squaring in integers of 400 bits."""
    scale = 2**400
    power = np.vectorize(lambda x: int(Fraction(x) * scale), [object])(matrix + np.eye(len(matrix)))
    for _ in range(40):
        power = power @ power
        power = power >> max(int(abs(power).max()).bit_length() - 900, 0)
    vector = power @ start.astype(int).astype(object)
    return (vector / abs(vector).max()).astype(float)


def unit(vector):
    return vector / np.linalg.norm(vector)


def components(matrix):
    _, labels = connected_components(matrix > 0)
    return [np.flatnonzero(labels == label) for label in set(labels) if sum(labels == label) > 1]


def importance(matrix):
    numbers = references.erdos(matrix)
    return np.divide(1, numbers, where=numbers > 0, out=np.zeros_like(numbers))


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (erdos_centrality, [8.024283, 0.136187, 8.593594]),
        (importance_centrality, [0.061799, 0.015300, 0.064768]),
        (jaxnet.random_walk_centrality, [0.071203, 0.005951, 0.080468]),
        (jaxnet.non_backtracking_centrality, [0.313712, 0.059272, 0.318524]),
    ],
)
def test_karate(measure, expected):
    np.testing.assert_allclose(on_padded(measure, KARATE)[[0, 11, 33]], expected, 2e-6, 6e-7)


@given(matrices())
def test_erdos_centrality(matrix):
    expected = (importance(matrix) * (matrix > 0)).sum(axis=1)
    assert_close(on_padded(erdos_centrality, matrix), expected, 1e-5)


@pytest.mark.slow
def test_erdos_centrality_in_several_blocks():
    graph = jaxnet.barabasi_albert(jax.random.key(0), 601, 2)
    expected = (jaxnet.importance(graph, tol=1e-4) * graph.to_dense()).sum(axis=1)
    assert_close(jaxnet.erdos_centrality(graph, tol=1e-4), expected, 2e-4)
    with pytest.raises(jaxnet.ConvergenceError, match="after 2 steps"):
        jaxnet.erdos_centrality(graph, max_steps=2)


@given(matrices())
def test_importance_centrality(matrix):
    expected, psi = np.zeros(len(matrix)), importance(matrix)
    for nodes in components(matrix):
        block = psi[np.ix_(nodes, nodes)]
        system = np.eye(len(nodes)) - block / block.sum(axis=0) + 1
        expected[nodes] = np.linalg.solve(system, np.ones(len(nodes))) * len(nodes)
    assert_close(on_padded(importance_centrality, matrix), expected / (expected.sum() or 1), 2e-5)


@given(matrices())
def test_random_walk_centrality(matrix):
    expected = np.zeros(len(matrix))
    for nodes in components(matrix):
        part = matrix[np.ix_(nodes, nodes)]
        waits = part.sum(axis=1) / part.sum() @ references.first_passage(part)
        expected[nodes] = part.sum() / matrix.sum() / waits
    assert_close(on_padded(jaxnet.random_walk_centrality, matrix), expected, 1e-5)


def check_non_backtracking(matrix):
    links, size = (matrix > 0).astype(float), len(matrix)
    _, labels = connected_components(links)
    if np.bincount(labels, links.sum(axis=1) - 2).max() < 0:
        with pytest.raises(ValueError, match="without a cycle"):
            on_padded(jaxnet.non_backtracking_centrality, matrix)
        return
    eye = np.eye(size)
    operator = np.block([[links, eye - np.diag(links.sum(axis=1))], [eye, 0 * eye]])
    expected = unit(limit_of_iterating(operator, np.arange(2 * size) < size)[:size])
    actual = on_padded(jaxnet.non_backtracking_centrality, matrix)
    np.testing.assert_allclose(actual, expected, 1e-5, 1e-8)


@given(
    st.builds(
        random_matrix,
        st.integers(0, 999),
        st.integers(1, 9),
        st.integers(1, 4),
        loops=st.booleans(),
    )
)
def test_non_backtracking_centrality(matrix):
    check_non_backtracking(matrix)


@pytest.mark.parametrize(
    "parts",
    [
        [nx.cycle_graph(4), nx.lollipop_graph(3, 2), PATH(2)],
        [nx.complete_graph(4), nx.complete_bipartite_graph(3, 3)],
    ],
    ids=["single cycles", "equal eigenvalues"],
)
def test_non_backtracking_ties(parts):
    check_non_backtracking(block_diag(*map(dense, parts)))


def check_eigenvector(matrix, directed):
    expected = unit(limit_of_iterating(matrix.T, np.ones(len(matrix))))
    actual = on_padded(jaxnet.eigenvector_centrality, matrix, directed)
    np.testing.assert_allclose(actual, expected, 1e-5, 1e-8)


@pytest.mark.parametrize("directed", [False, True])
@given(seed=st.integers(0, 10**6), degree=st.sampled_from([1, 1.5, 3]), spread=st.integers(0, 1))
def test_eigenvector_centrality_is_the_limit(directed, seed, degree, spread):
    matrix = random_matrix(seed, 1 + seed % 12, degree, spread=spread, directed=directed)
    check_eigenvector(matrix, directed)


def test_eigenvector_centrality_of_cycles_that_feed_each_other():
    matrix = block_diag(*(dense(CYCLE(size)) for size in (2, 3, 4)), np.zeros((3, 3)))
    for sender, receiver, weight in [(0, 2, 1), (1, 9, 2), (9, 5, 1), (5, 10, 3), (0, 11, 1)]:
        matrix[sender, receiver] = weight
    check_eigenvector(matrix, True)


def test_eigenvector_centrality_of_paths():
    assert_close(
        on_padded(jaxnet.eigenvector_centrality, dense(PATH(3))), [0.5, 0.5**0.5, 0.5], 1e-6
    )
    wave = unit(np.sin(np.pi * np.arange(1, 1001) / 1001))
    assert_close(jaxnet.eigenvector_centrality(PATH(1000)), wave, 1e-5)
    assert_close(jax.jit(jaxnet.eigenvector_centrality)(dense(PATH(1000))), wave, 1e-5)


@pytest.mark.parametrize("directed", [False, True])
@given(data=st.data())
def test_pagerank_at_damping_one_is_the_limit(directed, data):
    matrix = data.draw(
        matrices(directed).filter(lambda m: m.max() <= 100 * m[m > 0].min(initial=1))
    )
    strength = matrix.sum(axis=1, keepdims=True)
    steps = np.where(strength > 0, matrix / np.where(strength > 0, strength, 1), 1 / len(matrix))
    lazy = (steps + np.eye(len(matrix))) / 2
    for _ in range(60):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    actual = on_padded(jaxnet.pagerank, matrix, directed, damping=1)
    np.testing.assert_allclose(actual, lazy.mean(axis=0), 1e-5, 1e-9)


def test_pagerank_with_a_traced_damping():
    matrix = dense(nx.complete_bipartite_graph(2, 5))
    ranks = jax.jit(jax.vmap(lambda a, d: jaxnet.pagerank(a, damping=d), (None, 0)))(
        matrix, np.array([0, 1, 1.01, -0.1, np.nan])
    )
    assert_close(ranks[:2], [np.full(7, 1 / 7), matrix.sum(axis=1) / matrix.sum()], 1e-6)
    assert np.isnan(ranks[2:]).all()


def test_pagerank_ignores_a_larger_neighbour_in_the_batch():
    batch = jaxnet.stack([KARATE, dense(nx.cycle_graph(68))])
    ranks = jaxnet.pagerank(batch)[0]
    assert_close(ranks, np.pad(on_padded(jaxnet.pagerank, KARATE), (0, 34)), 1e-6)


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize(
    "measure", [jaxnet.eigenvector_centrality, partial(jaxnet.pagerank, damping=1)]
)
def test_derivatives_of_directed_limits(measure):
    matrix = random_matrix(1, 9, 3, directed=True)
    direction = np.random.default_rng(0).random((9, 9)) * matrix.any(axis=1, keepdims=True)
    loss = jax.jit(jax.value_and_grad(lambda a: measure(a) @ np.arange(9.0)))
    values = [loss(matrix + step * direction)[0] for step in (0, 1e-5, 2e-5)]
    expected = np.dot([-1.5, 2, -0.5], values) / 1e-5
    assert_close((loss(matrix)[1] * direction).sum(), expected, 1e-5)
    # Where two parts tie, the smallest change can make either take all.
    assert np.isnan(loss(block_diag(*[dense(CYCLE(3))] * 3))[1]).any()


def test_betweenness_where_path_counts_pass_float32():
    assert_close(
        jaxnet.betweenness_centrality(nx.grid_2d_graph(50, 50), normalized=False).max(),
        90107.70,
        1e-6,
    )
    layers = nx.DiGraph(
        (2 * k + a, 2 * k + 2 + b) for k in range(139) for a in (0, 1) for b in (0, 1)
    )
    layer = np.array(list(layers)) // 2
    actual = jaxnet.betweenness_centrality(layers, normalized=False)
    assert_close(actual, 2 * layer * (139 - layer), 1e-6)


def test_current_flow_on_a_tree_with_uneven_weights():
    """All current takes the one path, whatever the weights."""
    tree = nx.random_labeled_tree(150, seed=0)
    weights = np.triu(dense(tree) * 10 ** np.random.default_rng(0).uniform(-4, 4, (150, 150)))
    graph = jaxnet.Graph.from_dense(weights + weights.T, capacity=1500)
    expected = nx.betweenness_centrality(tree)
    np.testing.assert_allclose(
        jaxnet.current_flow_betweenness(graph), [expected[node] for node in tree], 1e-5, 1e-8
    )


def test_current_flow_refuses_what_it_cannot_resolve():
    with pytest.raises(ValueError, match="narrow the weights"):
        on_padded(jaxnet.current_flow_betweenness, [[0, 1e-15, 0], [1e-15, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize("name", sorted({*UNDIRECTED, *SPARSE}))
def test_small_components_and_units(name):
    measure, matrix = getattr(jaxnet, name), block_diag(KARATE[:30, :30], dense(PATH(2)), 0)
    scores = on_padded(measure, matrix)
    assert scores[30] < scores[0]
    for factor in (1e-25, 1e25):
        scale = factor if name == "erdos_centrality" else 1
        np.testing.assert_allclose(on_padded(measure, matrix * factor) / scale, scores, 0.01, 1e-9)


@pytest.mark.parametrize("name", UNDIRECTED)
def test_directed_graphs_are_refused(name):
    with pytest.raises(ValueError, match=f"{name} needs an undirected"):
        getattr(jaxnet, name)(np.triu(np.ones((4, 4))))


@pytest.mark.parametrize("name", SPARSE)
def test_no_square_array_is_formed(name):
    graph = jaxnet.as_graph(nx.circular_ladder_graph(1500))
    program = jax.jit(getattr(jaxnet, name)).lower(graph).as_text()
    shapes = set(re.findall(r"tensor<([\dx]+)x\w+>", program))
    assert max(math.prod(map(int, shape.split("x"))) for shape in shapes) < 3000**2 / 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jaxnet.pagerank(KARATE, damping=1.2), "between 0 and 1"),
        (lambda: jaxnet.pagerank(KARATE, damping=0.99999), "too close to 1"),
        (lambda: jaxnet.pagerank(KARATE, damping=[[0.5]]), "a number or a vector"),
        (lambda: jaxnet.katz_centrality(KARATE, fraction=1), "below 1"),
        (lambda: jaxnet.katz_centrality(KARATE, alpha=0.2), "below 1/λ₁ = 0.14868"),
        (lambda: jaxnet.katz_centrality(KARATE, alpha=0.1, fraction=0.1), "only one"),
        (lambda: on_padded(jaxnet.katz_centrality, [[0]], fraction=0.5), "without edges"),
    ],
)
def test_bad_parameters(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("directed", [False, True])
def test_the_smallest_entries_of_an_eigenvector(directed):
    matrix = dense(nx.lollipop_graph(10, 50))
    expected = np.ones(60)
    for _ in range(2000):
        expected = matrix @ expected + expected
        expected /= np.linalg.norm(expected)
    assert expected[-1] < 1e-45
    graph = jaxnet.Graph.from_dense(matrix, directed=directed)
    assert_close(jaxnet.eigenvector_centrality(graph), expected, 1e-8)


@pytest.mark.usefixtures("float64")
def test_the_smallest_non_backtracking_scores():
    """Along a tail, each score is the one before over the eigenvalue, which here is 8."""
    scores = jaxnet.non_backtracking_centrality(dense(nx.lollipop_graph(10, 50)))
    assert_close(scores[9:-1] / scores[10:], np.full(50, 8.0), 1e-8)


@pytest.mark.slow
def test_undamped_pagerank_between_two_deep_wells():
    """Each step across the ridge is too rare to show in a residual."""
    slopes = np.where(np.arange(70) < 30, 1.0, 3.0)
    graph = jaxnet.Graph.from_dense(np.diag(slopes, 1) + np.diag(4 - slopes, -1), directed=True)
    with pytest.raises(jaxnet.ConvergenceError, match="mixes too slowly"):
        jaxnet.pagerank(graph, damping=1)


def test_no_current_passes_a_leaf():
    novel = nx.les_miserables_graph()
    scores = np.asarray(jaxnet.current_flow_betweenness(novel))
    assert (scores == 0).tolist() == [degree == 1 for _, degree in novel.degree]
