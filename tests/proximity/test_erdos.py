from functools import partial

import exact
import jax
import networkx as nx
import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from references import KARATE, KITE, assert_close, dense, matrices, on_padded, padded, random_matrix

import jaxnet
from jaxnet import erdos_numbers, solve_erdos_numbers

BAR = 6e-3


def test_known_values():
    kite, karate = (
        on_padded(erdos_numbers, KITE, tol=1e-7),
        on_padded(erdos_numbers, KARATE, tol=1e-7),
    )
    assert_close(
        kite[[0, 3]], [[0, 0.700892, 2.56809, 2.81809], [2.575532, 2.143675, 0.334807, 0]], 3e-6
    )
    assert_close(
        karate[[0, 33, 11, 16], [33, 0, 0, 26]], [6.143497, 6.081345, 7.342868, 24.067145], 1e-6
    )
    assert_close(on_padded(erdos_numbers, dense(nx.complete_graph(26))), 5 - 5 * np.eye(26), BAR)
    star = on_padded(erdos_numbers, dense(nx.star_graph(10)))
    assert_close(star[[0, 1, 1], [1, 0, 2]], [1, 4, 5], BAR)


@given(matrices())
def test_small_graphs(matrix):
    assert_close(on_padded(erdos_numbers, matrix), references.erdos(matrix), BAR)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_log_normal_weights_in_any_unit(unit):
    for spread in (0, 1, 2, 3):
        matrix = random_matrix(spread, 300, 4, spread=spread)
        found = erdos_numbers(jaxnet.Graph.from_dense(unit * matrix, capacity=1000))
        assert_close(
            np.asarray(found, float)[-3:] * unit, references.erdos(matrix, [297, 298, 299]), BAR
        )


def test_graphs_that_float32_cannot_settle():
    tree = dense(nx.random_labeled_tree(300, seed=1)) * random_matrix(0, 300, 300, spread=2.5)
    for matrix in (dense(nx.path_graph(300)), dense(nx.barbell_graph(20, 260)), tree):
        found = erdos_numbers(jaxnet.Graph.from_dense(matrix, capacity=1000), rows=[0, 150])
        assert found.dtype == np.float32
        assert_close(found, references.erdos(matrix, [0, 150]), BAR)


def test_a_hub_does_not_drown_the_residual_in_rounding():
    leaves = 200_000
    star = jaxnet.Graph.from_edges([0] * leaves, np.arange(leaves) + 1, num_nodes=leaves + 1)
    to_hub = (np.sqrt(1 + 8 * leaves) - 1) / 2
    assert_close(erdos_numbers(star, rows=1)[:3], [to_hub, 0, to_hub + 1], BAR)


def test_without_acceleration_it_is_the_papers_iteration_step_for_step():
    solution = solve_erdos_numbers(padded(KARATE), accelerate=False)
    assert (solution.converged, solution.num_steps) == (True, 64)
    assert solution.value[16, 26] == pytest.approx(24.02709, rel=1e-6)
    expected = 1 - np.eye(4)
    for steps in range(1, 6):
        expected = references.erdos_step(KITE / 100, expected)
        solution = solve_erdos_numbers(padded(KITE / 100), accelerate=False, max_steps=steps)
        assert_close(solution.value[:4, :4], expected, 1e-6)


def test_too_few_steps():
    with pytest.raises(jaxnet.ConvergenceError, match=r"after 2 steps.*raise max_steps"):
        erdos_numbers(padded(KARATE), max_steps=2)
    solution = solve_erdos_numbers(padded(KARATE), max_steps=2)
    assert (solution.converged, solution.num_steps) == (False, 2)
    assert solution.residual > 0.005
    assert solve_erdos_numbers(padded(KARATE)).num_steps < 20


def test_weights_as_far_apart_as_float32_holds():
    with pytest.raises(ValueError, match="span more than float32"):
        erdos_numbers(padded([[0, 1e-30, 0], [1e-30, 0, 1e30], [0, 1e30, 0]]))
    matrix = np.array([[0, 1e-12, 0], [1e-12, 0, 1e12], [0, 1e12, 0]])
    assert_close(on_padded(erdos_numbers, matrix), exact.evaluate(exact.erdos_numbers, matrix), BAR)


def test_two_triangles_and_a_weak_link():
    matrix = dense(nx.barbell_graph(3, 0))
    matrix[2, 3] = matrix[3, 2] = 1e-9
    assert_close(on_padded(erdos_numbers, matrix)[0, 3:], 3.0000004e9, 1e-6)
    with pytest.raises(jaxnet.ConvergenceError, match="raise max_steps"):
        erdos_numbers(padded(matrix), max_steps=50)


@pytest.mark.unoptimized
def test_stalled_rows_between_settled_ones_are_finished_in_blocks(monkeypatch):
    """Six rows stall, and four go into a block. No other test compiles for this capacity."""
    monkeypatch.setattr("jaxnet.proximity.erdos_newton.BLOCK_ENTRIES", 4 * 2 * 19)
    matrix = np.kron(dense(nx.barbell_graph(3, 0)), np.eye(2))
    matrix[5, 7] = matrix[7, 5] = 1e-9
    found = jax.jit(erdos_numbers)(jaxnet.Graph.from_dense(matrix, capacity=19))
    for side in (np.s_[::2, ::2], np.s_[1::2, 1::2]):
        assert_close(found[side], exact.evaluate(exact.erdos_numbers, matrix[side]), BAR)


def test_two_clusters_of_a_gaussian_kernel():
    points = np.random.default_rng(0).normal(0, 0.5, (34, 2))
    side = np.arange(34) < 17
    for strongest in (5e-7, 1e-25):
        matrix = np.exp(-((points[:, None] - points) ** 2).sum(axis=2)) * (1 - np.eye(34))
        across = side[:, None] != side
        matrix[across] *= strongest / matrix[across].max()
        expected = exact.evaluate(partial(exact.erdos_row, target=0), matrix)
        assert_close(on_padded(erdos_numbers, matrix)[0], expected, BAR)


@given(st.integers(0, 10**6), st.integers(2, 9), st.sampled_from([0, 1]))
def test_very_uneven_weights(seed, size, extra_degree):
    """With and without cycles, and beside another component."""
    extra = random_matrix(seed + 1, size, extra_degree, spread=8)
    matrix = np.maximum(references.random_tree(seed, size, 8), extra)
    found = on_padded(erdos_numbers, np.kron(np.eye(2), matrix))[-1, size:]
    assert_close(found, exact.evaluate(partial(exact.erdos_row, target=size - 1), matrix), BAR)


def test_a_tree_with_log_normal_weights():
    tree = references.random_tree(0, 300, 4)
    found = erdos_numbers(jaxnet.Graph.from_dense(tree, capacity=1000), rows=[0, 150])
    assert_close(found, references.erdos(tree, [0, 150]), BAR)


@pytest.mark.slow
def test_an_uneven_tree_that_is_too_large_for_a_matrix():
    """A plain step is the judge."""
    size = 5000
    ends = np.array(nx.random_labeled_tree(size, seed=0).edges).T
    weights = np.random.default_rng(0).lognormal(0, 4, size - 1)
    with jax.enable_x64(True):
        graph = jaxnet.Graph.from_edges(*ends, weights, num_nodes=size)
        found = np.asarray(erdos_numbers(graph, rows=0, tol=1e-12))
    senders, receivers, weights = *np.hstack([ends, ends[::-1]]), np.tile(weights, 2)
    total, squares = (np.bincount(senders, weights**power) for power in (1, 2))
    iterated = total / np.bincount(senders, weights / (found[receivers] + 1 / weights))
    assert (abs(iterated - found) <= 1e-3 * total / squares + 1e-15 * found)[1:].all()


@pytest.mark.slow
def test_a_batch_in_which_some_members_need_newtons_steps():
    matrices = np.stack([references.weak_cuts(weak)["cliques"] for weak in (1e-9, 1, 1e-15)])
    expected = [exact.evaluate(exact.erdos_numbers, matrix) for matrix in matrices]
    assert_close(jax.jit(jax.vmap(erdos_numbers))(matrices), expected, BAR)
    solution = solve_erdos_numbers(matrices)
    assert solution.converged.all()
    assert_close(solution.value, expected, BAR)
    assert_close(jax.jit(lambda: erdos_numbers(matrices[0]))(), expected[0], BAR)


@pytest.mark.unoptimized
def test_only_symmetric_graphs():
    one_way = KITE + np.eye(4, k=3) * 1e-9
    with pytest.raises(ValueError, match="to_undirected"):
        erdos_numbers(padded(one_way, directed=True))
    assert_close(on_padded(erdos_numbers, KITE, directed=True), references.erdos(KITE), BAR)
    results = jax.vmap(erdos_numbers)(np.stack([KITE, one_way]))
    assert_close(results[0], references.erdos(KITE), BAR)
    assert np.isnan(results[1]).all()


@pytest.mark.parametrize("options", [{"tol": -1}, {"tol": np.nan}, {"max_steps": 0}])
def test_bad_parameters_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        erdos_numbers(KITE, **options)
