from functools import partial
from itertools import combinations

import jax
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import KARATE, KITE, assert_close, padded, published, random_matrix
from scipy.sparse.csgraph import connected_components

import jaxnet

pytestmark = pytest.mark.unoptimized
KEY = jax.random.key(0)


def pair_sum(matrix):
    """Σ R over the connected pairs, and their number."""
    labels = connected_components(matrix)[1]
    inverse = np.linalg.pinv(np.diag(matrix.sum(axis=1)) - matrix, 1e-12, hermitian=True)
    sizes = np.bincount(labels)[labels]
    return sizes @ np.diag(inverse), sizes.sum()


def effect(matrix, i, j, change):
    changed = matrix.copy()
    changed[i, j] = changed[j, i] = matrix[i, j] + change
    (before, pairs_before), (after, pairs_after) = pair_sum(matrix), pair_sum(changed)
    return after - before if pairs_after == pairs_before else (pairs_before - pairs_after) * np.inf


def test_the_index_agrees_with_networkx():
    expected = nx.effective_graph_resistance(nx.Graph(KARATE))
    assert_close(jaxnet.kirchhoff_index(KARATE), expected, 1e-5)
    assert_close(jaxnet.kirchhoff_index(padded(KITE)), pair_sum(KITE)[0], 1e-5)
    assert jaxnet.kirchhoff_index(np.kron(np.eye(2), KITE)) == np.inf


@given(st.integers(0, 10**6), st.integers(2, 12), st.floats(1, 4))
def test_effects_agree_with_recomputing(seed, size, degree):
    matrix, rng = random_matrix(seed, size, degree, loops=True), np.random.default_rng(seed)
    i, j = rng.integers(size, size=(2, 30))
    changes = np.choose(rng.integers(3, size=30), [-matrix[i, j], -matrix[i, j] / 2, 0.75])
    expected = list(map(partial(effect, matrix), i, j, changes))
    found = jaxnet.edge_effects(padded(matrix), (i, j), changes)
    np.testing.assert_allclose(found, expected, 1e-5, atol=1e-9)


def test_effects_on_a_large_graph(graph):
    matrix = graph.to_scipy().toarray().astype(float)
    i, j = np.array([[0, 145, 0, 4, 0, 5], [100, 146, 147, 4, 1, 150]])
    changes = np.array([2, -matrix[145, 146], 1, 1, -matrix[0, 1], 1])
    expected = [*map(partial(effect, matrix), i[:-1], j[:-1], changes[:-1]), 0]
    np.testing.assert_allclose(jaxnet.edge_effects(graph, (i, j), changes), expected, 1e-5, 1e-9)


def test_a_near_bridge_is_no_bridge():
    ring = nx.to_numpy_array(nx.cycle_graph(6))
    ring[0, 5] = ring[5, 0] = 2.0**-20
    assert_close(jaxnet.edge_effects(ring, (2, 3), -1), effect(ring, 2, 3, -1), 1e-5)


def test_a_small_effect_is_the_gradient():
    graph = jaxnet.as_graph(KITE)
    gradient = jax.grad(lambda x: jaxnet.kirchhoff_index(graph.with_weights(x)))(graph.weights)
    effects = partial(jaxnet.edge_effects, graph, (graph.senders, graph.receivers))
    assert_close(jax.grad(lambda x: effects(x).sum())(0 * graph.weights), gradient, 1e-4)


@pytest.mark.parametrize("listed", [False, True])
def test_best_edges_are_those_of_trying_all(listed):
    matrix = random_matrix(3, 9, 3) + nx.to_numpy_array(nx.path_graph(9))
    candidates = [pair for pair in combinations(range(9), 2) if not matrix[pair]][:: 1 + listed]
    pairs = (
        tuple(zip(*candidates, *[(j, i) for i, j in candidates], strict=True)) if listed else None
    )
    found = jaxnet.best_new_edges(padded(matrix), 4, weight=0.5, pairs=pairs)
    for pair in np.transpose(found).tolist():
        best = min(candidates, key=lambda pair: effect(matrix, *pair, 0.5))
        assert tuple(sorted(pair)) == best
        matrix[best] = matrix[best[::-1]] = 0.5
        candidates.remove(best)


def test_best_edges_in_a_batch_whose_candidates_run_out():
    batch = np.stack([nx.to_numpy_array(x) for x in (nx.path_graph(3), nx.empty_graph(3))])
    found = jax.jit(jax.vmap(partial(jaxnet.best_new_edges, k=2)))(batch)
    assert np.array(found).tolist() == [[[0, -1], [-1, -1]], [[2, -1], [-1, -1]]]


@pytest.mark.slow
def test_ten_edges_lower_the_index_of_the_european_roads_by_40_percent():
    roads = jaxnet.read_graph(published("out.subelj_euroroad_euroroad")).graph
    roads = jaxnet.largest_component(roads)
    better = np.array(roads.to_dense())
    i, j = jaxnet.best_new_edges(roads, 10)
    better[i, j] = better[j, i] = 1
    before = pair_sum(np.array(roads.to_dense(), float))[0]
    assert round(1 - pair_sum(better.astype(float))[0] / before, 3) >= 0.4


def test_potentials_obey_kirchhoffs_law_across_a_weak_cut():
    matrix = np.kron(np.eye(2), KITE)
    matrix[3, 4] = matrix[4, 3] = 1e-7
    currents = np.array([1, 0, -1, 0, 0, 2, 0, -2])
    found = np.asarray(jaxnet.potentials(matrix, currents), float)
    np.testing.assert_allclose(matrix.sum(axis=1) * found - matrix @ found, currents, atol=1e-5)
    assert abs(found.mean()) < 1e-6
    by_currents = jax.jacrev(partial(jaxnet.potentials, KITE))(np.ones(4, np.float32))
    np.testing.assert_allclose(by_currents, jaxnet.laplacian_pinv(KITE), atol=1e-6)


def test_currents_by_label():
    network = nx.Graph([("a", "b"), ("b", "c")])
    np.testing.assert_allclose(jaxnet.potentials(network, {"c": 1, "a": -1}), [-1, 0, 1], atol=1e-7)


def test_the_embedding_has_its_stated_error():
    dimensions, expected = 50, np.asarray(jaxnet.resistance_distance(3e-9 * KARATE))
    embed = partial(jaxnet.resistance_embedding, graph=3e-9 * KARATE, dimensions=dimensions)
    points = np.asarray(jax.vmap(embed)(jax.random.split(KEY, 200)))
    i, j = np.triu_indices(34, 1)
    ratios = ((points[:, i] - points[:, j]) ** 2).sum(axis=-1) / expected[i, j]
    spread = np.sqrt(2 / dimensions)
    assert abs(ratios.mean(axis=0) - 1).max() < 4.5 * spread / np.sqrt(200)
    assert 0.7 * spread < np.median(ratios.std(axis=0)) < spread


def test_the_embedding_depends_on_neither_the_slots_nor_the_method(graph):
    embed = partial(jaxnet.resistance_embedding, KEY, dimensions=3)
    np.testing.assert_allclose(embed(graph), embed(graph.to_dense()), atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jaxnet.potentials(KITE, [1, -1]), "a row for each of 4 nodes"),
        (lambda: jaxnet.potentials(KITE, [1, -1, 0, np.nan]), "must be finite"),
        (lambda: jaxnet.potentials(np.triu(KITE), np.zeros(4)), "needs an undirected graph"),
        (lambda: jaxnet.edge_effects(KITE, (0, 1), -2.5), "would make a weight negative"),
        (lambda: jaxnet.edge_effects(KITE, (0, [1, 2]), [1, 2, 3]), "one per pair"),
        (lambda: jaxnet.edge_effects(KITE, (0, 1), np.inf), "must be finite"),
        (lambda: jaxnet.best_new_edges(np.eye(3), 2), "largest_component"),
        (lambda: jaxnet.best_new_edges(KITE, 1, weight=0), "above 0"),
        (lambda: jaxnet.resistance_embedding(KEY, KITE, dimensions=0), "dimensions must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
