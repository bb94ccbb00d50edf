"""Block means without the inverse, and scans over α, on graphs large enough to take them."""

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
from jaxnet.proximity import katz_shortcuts
from jaxnet.proximity.discount import discounts
from jaxnet.proximity.katz_shortcuts import Discount, quick_means, shared_rows

SIZE, ROWS = 100, [0, 1, 50, 99]
FRACTIONS = np.array([0, 1e-4, 0.05, 0.3, 0.6, 0.9, 0.99], np.float32)
LABELS = np.arange(SIZE) // 34
# The nodes of block 3 are far apart on a path, so their closed walks outweigh the others by far.
WITH_FAR_BLOCK = np.where(np.isin(np.arange(SIZE), [0, 9]), 3, LABELS)
HARD = {
    "path": references.dense(nx.path_graph(SIZE)),
    "bipartite": references.dense(nx.bipartite.random_graph(40, 60, 0.2, 0)),
    "two cliques": references.dense(
        nx.disjoint_union(nx.complete_graph(51), nx.complete_graph(49))
    ),
    "uneven": references.random_matrix(0, SIZE, 3, spread=3, loops=True),
}


def graph_of(matrix, directed=False):
    return jaxnet.Graph.from_dense(matrix, directed=directed, capacity=2500)


def similarities(matrix):
    return np.array([references.katz(matrix, x / references.radius(matrix)) for x in FRACTIONS])


def expected_means(matrix, labels):
    members, apart = np.eye(4)[labels], 1 - np.eye(SIZE)
    with np.errstate(invalid="ignore"):
        return members.T @ (similarities(matrix) * apart) @ members / (members.T @ apart @ members)


def means(graph, labels, fraction):
    return jaxnet.mean_proximity(
        jaxnet.katz_similarity, graph, labels, num_blocks=4, fraction=fraction
    )


def assert_means(found, expected, rtol):
    np.testing.assert_allclose(found, expected, rtol, 1e-36)


@jax.jit
def shortcuts(graph):
    """By moments, by elimination, and rows: each with its own verdicts, and nothing behind it."""
    arcs = Arcs.of(graph)
    discount, problem = Discount(*discounts(arcs, jnp.array(FRACTIONS), True)[:2]), (arcs, LABELS)
    few = jax.tree.map(lambda x: x[::2], discount)
    rows = shared_rows((arcs, jnp.array(ROWS)), discount)
    return quick_means(3, problem, discount), quick_means(3, problem, few), rows


def assert_right_where_accepted(matrix):
    exact = expected_means(matrix, LABELS)[:, :3, :3]
    exacts = (exact, exact[::2], similarities(matrix)[:, ROWS])
    results = shortcuts(graph_of(matrix))
    for (found, accepted), expected in zip(results, exacts, strict=True):
        assert_means(found[accepted], expected[np.asarray(accepted)], 1e-4)
    return [bool(accepted.all()) for _, accepted in results]


def test_the_shortcuts_settle_a_random_graph_alone():
    assert (
        assert_right_where_accepted(references.random_matrix(0, SIZE, 20, spread=0)) == [True] * 3
    )


@settings(max_examples=15)
@given(
    st.integers(0, 10**6), st.sampled_from([1, 3, 20]), st.sampled_from([0, 1, 3]), st.booleans()
)
def test_what_a_shortcut_accepts_is_accurate(seed, degree, spread, loops):
    assert_right_where_accepted(
        references.random_matrix(seed, SIZE, degree, spread=spread, loops=loops)
    )


@pytest.mark.parametrize("name", HARD)
def test_means_are_right_where_the_shortcuts_give_up(name):
    graph = graph_of(HARD[name])
    for labels in (LABELS, WITH_FAR_BLOCK):
        expected = expected_means(HARD[name], labels)
        assert_means(means(graph, labels, FRACTIONS), expected, 2e-4)
        assert_means([means(graph, labels, x) for x in FRACTIONS], expected, 2e-4)


@pytest.mark.parametrize("directed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_scan_of_rows_is_right_in_every_entry(directed):
    matrices = [
        HARD["path"],
        HARD["bipartite"],
        references.random_matrix(0, SIZE, 2, directed=directed),
    ]
    for matrix in matrices:
        found = jaxnet.katz_similarity(graph_of(matrix, directed), fraction=FRACTIONS, rows=ROWS)
        assert_close(found, similarities(matrix)[:, ROWS], 1e-4)


@pytest.mark.slow
def test_a_scan_of_logarithms_is_right_past_the_range_of_float64():
    for matrix in (HARD["path"], HARD["two cliques"]):
        options = {"graph": graph_of(matrix), "rows": ROWS, "log": True}
        found = jaxnet.katz_similarity(fraction=FRACTIONS[1:], **options)
        alone = [jaxnet.katz_similarity(fraction=x, **options) for x in FRACTIONS[1:]]
        np.testing.assert_allclose(found, alone, 1e-6, 1e-4)
    assert np.isneginf(found[:, 0, -1]).all()


@pytest.mark.slow
def test_vmap_over_fractions_graphs_or_both_and_a_refused_member():
    matrices = [references.random_matrix(0, SIZE, 20), HARD["bipartite"]]
    batch = jaxnet.stack(map(graph_of, matrices))
    expected = np.array([expected_means(matrix, WITH_FAR_BLOCK) for matrix in matrices])
    over_fractions = jax.vmap(means, (None, None, 0))
    found = jax.vmap(over_fractions, (0, None, None))(
        batch, WITH_FAR_BLOCK, np.append(FRACTIONS, np.float32(1.5))
    )
    assert_means(found[:, :-1], expected, 2e-4)
    assert np.isnan(found[:, -1]).all()
    paired = jax.vmap(means, (0, None, 0))(batch, WITH_FAR_BLOCK, FRACTIONS[3:5])
    assert_means(paired, expected[[0, 1], [3, 4]], 2e-4)


@pytest.mark.slow
def test_the_gradient_of_a_scan_is_that_of_the_whole_matrices():
    graph = graph_of(references.random_matrix(0, SIZE, 10))

    def by_shortcut(weights, fractions):
        return means(graph.with_weights(weights), WITH_FAR_BLOCK, fractions).sum()

    def by_matrices(weights, fractions):
        similarity = jaxnet.katz_similarity(graph.with_weights(weights), fraction=fractions)
        return jaxnet.block_means(similarity, WITH_FAR_BLOCK, num_blocks=4).sum()

    found, expected = (
        jax.grad(x, (0, 1))(graph.weights, FRACTIONS) for x in (by_shortcut, by_matrices)
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-3, 1e-5 * abs(theirs).max())


@pytest.mark.slow
@pytest.mark.usefixtures("float64")
def test_a_scan_keeps_small_terms_beside_huge_ones(monkeypatch):
    monkeypatch.setattr(katz_shortcuts, "GROUP_ENTRIES", 1)
    alphas = np.array([1e-3, 1e-2, 0.1, 1, 10, 100, 0.5, 0])
    found = jaxnet.katz_similarity(np.eye(90, k=1), alpha=alphas, rows=0)
    np.testing.assert_allclose(found, alphas[:, None] ** np.arange(90), 1e-12)


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("gap", [1e-3, 1e-7])
def test_the_geometric_tail_of_a_directed_series_near_the_limit(gap):
    """With four arcs from every node, a row sums to 1/(1 - 4α)."""
    senders, receivers = np.repeat(np.arange(SIZE), 4), np.random.default_rng(0).choice(SIZE, 400)
    graph = jaxnet.Graph.from_edges(senders, receivers, num_nodes=SIZE, directed=True)
    found = jaxnet.katz_similarity(graph, alpha=(1 - gap) / 4, rows=0)
    np.testing.assert_allclose(found.sum(), 1 / gap, 1e-7)


@pytest.mark.unoptimized
def test_no_values_and_no_graphs():
    assert means(graph_of(HARD["path"]), LABELS, np.zeros(0)).shape == (0, 4, 4)
    assert jaxnet.resistance_distance(np.zeros((0, 5, 5))).shape == (0, 5, 5)
