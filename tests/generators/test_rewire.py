import itertools
from collections import Counter
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import random_matrix
from scipy.sparse.csgraph import connected_components
from scipy.stats import chisquare, ttest_ind

import jaxnet
from jaxnet.generators.rewiring import rewire as module

pytestmark = pytest.mark.unoptimized
KEYS = jax.random.split(jax.random.key(0), 3000)
SIZE, CAPACITY = 7, 20


@pytest.fixture(params=["in turn", "in rounds"], scope="module")
def method(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "MOST_NODES", 0 if request.param == "in rounds" else 2048)
        jax.clear_caches()
        yield request.param
    jax.clear_caches()


@partial(jax.jit, static_argnames="connected")
def copies(graph, swaps=10.0, *, connected=False):
    draw = partial(jaxnet.rewire, graph=graph, swaps_per_edge=swaps, connected=connected)
    return jax.vmap(draw)(KEYS).to_dense()


def matrix_of(edges, directed):
    matrix = np.zeros((SIZE, SIZE), int)
    matrix[tuple(np.transpose(edges))] = 1
    return matrix if directed else matrix + matrix.T


def within_reach(matrix, directed, keep=lambda _: True):
    """Every graph that swaps lead to, by a plain search."""
    found, left = {matrix.tobytes()}, [matrix]
    while left:
        for (a, b), (c, d) in itertools.permutations(np.argwhere(now := left.pop()), 2):
            if len({a, d}) == len({c, b}) == 2 and not now[a, d] and not now[c, b]:
                change = np.zeros_like(now)
                change[[a, c, a, c], [b, d, d, b]] = -1, -1, 1, 1
                then = now + (change if directed else change + change.T)
                if then.tobytes() not in found and keep(then):
                    found.add(then.tobytes())
                    left.append(then)
    return found


def assert_uniform(drawn, possible):
    counts = Counter(matrix.tobytes() for matrix in np.asarray(drawn).astype(int))
    assert set(counts) == possible
    assert chisquare(list(counts.values())).pvalue > 1e-3


def as_arcs(matrix):
    return jaxnet.Graph.from_dense(matrix, directed=True, capacity=CAPACITY)


@pytest.mark.parametrize(
    ("edges", "directed", "count"),
    [
        ([(0, 1), (0, 2), (0, 3), (1, 2), (1, 4), (2, 5), (4, 5)], False, 27),
        ([(0, 1), (2, 3), (4, 5)], False, 15),
        ([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)], False, 70),
        ([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)], True, 44),
        ([(0, 3), (0, 4), (1, 4), (1, 5), (2, 5), (2, 6)], True, 15),
    ],
)
@pytest.mark.usefixtures("method")
def test_all_graphs_are_equally_likely(edges, directed, count):
    matrix = matrix_of(edges, directed)
    possible = within_reach(matrix, directed)
    assert len(possible) == count
    assert_uniform(copies(as_arcs(matrix), 30.0), possible)


@pytest.mark.parametrize(
    ("edges", "directed"),
    [
        ([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)], False),
        ([(0, 1), (1, 2), (1, 3), (3, 4), (4, 5), (4, 6)], False),
        ([(0, 1), (1, 2), (2, 3), (3, 4), (5, 6)], False),
        ([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (0, 2)], True),
        ([(0, 1), (2, 1), (2, 3), (3, 4), (5, 4)], True),
    ],
)
@pytest.mark.slow
def test_connected_copies_are_equally_likely(edges, directed):
    matrix = matrix_of(edges, directed)
    parts = connected_components(matrix)[1]
    possible = within_reach(matrix, directed, lambda x: (connected_components(x)[1] == parts).all())
    assert_uniform(copies(as_arcs(matrix), 25.0, connected=True), possible)


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
@pytest.mark.usefixtures("method")
def test_what_is_kept(seed, directed, connected):
    matrix = random_matrix(seed, 20, 1 + seed % 5, spread=1, loops=True, directed=directed)
    exists = np.arange(20) != seed % 25
    graph = jaxnet.Graph.from_dense(matrix, directed=True, capacity=400, node_mask=exists)
    copy = jaxnet.rewire(jax.random.key(seed), graph, connected=connected)
    before, after = np.asarray(graph.to_dense()), np.asarray(copy.to_dense())
    assert copy.node_mask.tolist() == exists.tolist()
    for kept in (
        np.diag,
        lambda a: np.sort(a, None),
        *(partial(np.count_nonzero, axis=k) for k in (0, 1)),
    ):
        np.testing.assert_array_equal(kept(after), kept(before))
    if (before == before.T).all():
        np.testing.assert_array_equal(after, after.T)
    else:
        np.testing.assert_allclose(after.sum(1), before.sum(1), 1e-5)
    if connected:
        np.testing.assert_array_equal(*(connected_components(a)[1] for a in (before, after)))


@pytest.mark.usefixtures("method")
def test_a_draw_goes_by_the_network_and_not_by_its_slots():
    club = jaxnet.as_graph(nx.karate_club_graph())
    expected = jaxnet.rewire(KEYS[1], club).to_dense()
    assert (expected != club.to_dense()).sum() > 100
    ends = np.r_[club.receivers, club.receivers, 0], np.r_[club.senders, club.senders, 9]
    weights = np.r_[club.weights, club.weights, 0] / 2
    in_halves = jaxnet.Graph.from_edges(*ends, weights, num_nodes=34, capacity=600)
    draw = jax.jit(jax.vmap(partial(jaxnet.rewire, graph=in_halves)))
    np.testing.assert_array_equal(
        draw(KEYS[:2], swaps_per_edge=jnp.array([1, 10]))[1].to_dense(), expected
    )
    np.testing.assert_array_equal(
        jax.jit(jaxnet.rewire)(KEYS[1], club.to_dense()).to_dense(), expected
    )
    unchanged = jaxnet.rewire(KEYS[1], club, swaps_per_edge=0)
    np.testing.assert_array_equal(unchanged.to_dense(), club.to_dense())


@pytest.mark.usefixtures("method")
def test_two_hubs_get_linked_as_often_as_they_should():
    """Of two stars' 40 leaves, C(40, 2) · C(38, 19) ways link the hubs, and C(40, 20) do not."""
    stars = jaxnet.Graph.from_edges(np.arange(40) % 2, np.arange(2, 42), num_nodes=42)
    linked = 780 * 35345263800
    share = linked / (linked + 137846528820)
    assert abs(copies(stars)[:, 0, 1].mean() - share) < 0.005


def test_bad_input_and_gradients():
    club = jaxnet.as_graph(nx.karate_club_graph())
    with pytest.raises(ValueError, match="swaps_per_edge must be between 0 and 10,000, not inf"):
        jaxnet.rewire(KEYS[0], club, swaps_per_edge=np.inf)
    assert not jaxnet.rewire(KEYS[0], np.zeros((3, 3))).edge_mask.any()

    def total(weights, swaps):
        copy = jaxnet.rewire(KEYS[0], club.with_weights(weights), swaps_per_edge=swaps)
        return (copy.weights**2).sum()

    slopes = jax.vmap(jax.grad(total), (None, 0))(club.weights, jnp.array([1, np.inf]))
    np.testing.assert_allclose(slopes[0], 2 * club.weights)
    assert np.isnan(slopes[1]).all()


@pytest.mark.parametrize("connected", [False, True])
def test_exports_for_cuda(connected):
    def draw(key, degrees):
        graph = jaxnet.configuration_model(key, degrees)
        return jaxnet.rewire(key, graph, connected=connected).senders

    exported = jax.export.export(jax.jit(jax.vmap(draw)), platforms=["cuda"])
    assert "custom_call" not in exported(KEYS[:2], np.ones((2, 30))).mlir_module()


def test_the_configuration_model_meets_the_degrees_or_refuses():
    sequences = np.array(list(itertools.product(range(6), repeat=5)))
    draw = partial(jaxnet.configuration_model, KEYS[0], swaps_per_edge=1)
    degrees = np.asarray(jax.jit(jax.vmap(lambda x: jaxnet.degrees(draw(x))))(sequences))
    possible = np.array([nx.is_graphical(sequence) for sequence in sequences.tolist()])
    np.testing.assert_array_equal(degrees, np.where(possible[:, None], sequences, np.nan))


@pytest.mark.parametrize(
    ("degrees", "options", "message"),
    [
        ([3, 3, 1, 1], {}, "no simple graph has these degrees"),
        ([1, 1, 1], {}, "even sum"),
        ([1, 1.5, 1], {}, "whole number from 0 to 2, not 1.5"),
        ([2, 2], {}, "from 0 to 1, not 2"),
        ([[1, 1]], {}, "a number for each node"),
        ([2, 2, 2], {"capacity": 2}, "3 edges but capacity=2"),
    ],
)
def test_impossible_degrees(degrees, options, message):
    with pytest.raises(ValueError, match=message):
        jaxnet.configuration_model(KEYS[0], degrees, **options)


def test_the_configuration_model_is_uniform():
    edges = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 4), (2, 5), (4, 5)]
    matrix = matrix_of(edges, directed=False)
    drawn = jax.vmap(partial(jaxnet.configuration_model, degrees=matrix.sum(1)))(KEYS)
    assert_uniform(drawn.to_dense(), within_reach(matrix, directed=False))


def test_the_configuration_model_matches_networkx():
    """Its simple draws are uniform too."""
    degrees = [6, 5, 4, 4] + [3] * 4 + [2] * 10 + [1] * 11
    draws = (nx.configuration_model(degrees, seed=seed) for seed in itertools.count())
    simple = (x for x in draws if not nx.number_of_selfloops(x) and len(nx.Graph(x).edges) == 31)
    theirs = np.array([nx.to_numpy_array(x) for x in itertools.islice(simple, 400)])
    ours = jax.vmap(partial(jaxnet.configuration_model, degrees=degrees))(KEYS[:400]).to_dense()
    for statistic in (lambda a: a @ degrees @ degrees, lambda a: (a @ a * a).sum((1, 2))):
        assert ttest_ind(statistic(np.asarray(ours)), statistic(theirs)).pvalue > 1e-3
