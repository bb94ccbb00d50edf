from dataclasses import replace

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from references import KITE, matrices, on_padded

import jaxnet
from jaxnet import Graph

pytestmark = pytest.mark.unoptimized


def test_from_edges_keeps_the_order_and_adds_no_slots_unless_asked():
    graph = Graph.from_edges([2, 0, 1], [1, 1, 1], num_nodes=3)
    assert (graph.senders.tolist(), graph.receivers.tolist()) == ([2, 0, 1], [1, 1, 1])
    assert graph.weights.dtype == np.float32
    roomy = Graph.from_edges([2, 0, 1], [1, 1, 1], num_nodes=3, capacity=5)
    assert roomy.senders.tolist() == [2, 0, 1, 3, 3]
    assert roomy.edge_mask.tolist() == [True, True, True, False, False]


def test_repeats_add_up_and_a_loop_counts_once():
    graph = Graph.from_edges([0, 1, 1], [1, 0, 1], [1, 2, 5], num_nodes=2, capacity=4)
    assert graph.to_dense().tolist() == graph.to_scipy().toarray().tolist() == [[0, 3], [3, 5]]
    assert jaxnet.degrees(graph, weighted=True).tolist() == [3, 8]
    assert graph.without_self_loops().to_scipy().toarray().tolist() == [[0, 3], [3, 0]]
    assert graph.with_weights([1, 1, 1, np.nan]).to_dense().tolist() == [[0, 2], [2, 1]]


def test_a_graph_does_not_change_with_the_arrays_that_it_was_made_from():
    weights, mask = np.ones(64, np.float32), np.ones(2, bool)
    graph = Graph.from_edges([0] * 64, [1] * 64, weights, num_nodes=2, node_mask=mask)
    weights[:], mask[:] = 7, False
    assert graph.to_scipy()[0, 1] == 64


@given(matrices(directed=True) | matrices())
def test_round_trips(matrix):
    for source in (matrix, scipy.sparse.coo_matrix(matrix), scipy.sparse.csc_array(matrix)):
        graph = jaxnet.as_graph(source)
        assert graph.directed == (matrix != matrix.T).any()
        np.testing.assert_array_equal(graph.to_scipy().toarray(), matrix)
    np.testing.assert_array_equal(jaxnet.as_graph(graph.to_networkx()).to_scipy().toarray(), matrix)


@given(matrices(directed=True))
def test_reverse_and_to_undirected(matrix):
    turned = on_padded(lambda graph: graph.reverse().to_dense(), matrix, directed=True)
    larger = on_padded(lambda graph: graph.to_undirected().to_dense(), matrix, directed=True)
    np.testing.assert_array_equal(turned, matrix.T)
    np.testing.assert_array_equal(larger, np.maximum(matrix, matrix.T))


def test_networkx_order_weights_and_parallel_edges():
    source = nx.MultiDiGraph([("z", "a", {"weight": 2}), ("z", "a", {}), ("a", "m", {})])
    np.testing.assert_array_equal(
        jaxnet.as_graph(source).to_scipy().toarray(), nx.to_numpy_array(source)
    )


def test_small_integers_do_not_wrap_when_they_add_up():
    repeated = scipy.sparse.coo_array((np.uint8([200, 200]), ([0, 0], [1, 1])), shape=(2, 2))
    assert jaxnet.as_graph(repeated).weights.tolist() == [400]


def test_asymmetry_from_rounding_counts_as_symmetric():
    rounded = KITE.astype(np.float32) * (1 + np.tri(4, dtype=np.float32) * 2e-7)
    assert not jaxnet.as_graph(rounded).directed
    assert not jaxnet.as_graph(scipy.sparse.csr_array(rounded)).directed
    assert jaxnet.as_graph(KITE + np.eye(4, k=3) * 1e-20).directed


def test_traced_from_dense():
    @jax.jit
    def round_trips(matrix):
        options = [{}, {"capacity": 8}, {"directed": False}, {"directed": False, "capacity": 4}]
        return jnp.stack([Graph.from_dense(matrix, **option).to_dense() for option in options])

    np.testing.assert_array_equal(round_trips(KITE), [KITE] * 4)
    one_more_arc = round_trips(KITE + np.eye(4, k=3))
    np.testing.assert_array_equal(one_more_arc[0], KITE + np.eye(4, k=3))
    assert np.isnan(one_more_arc[1:]).all()


def test_stack_mixes_sizes_and_directions():
    arc = np.array([[0, 2], [0, 0]])
    batch = jaxnet.stack([KITE + np.eye(4), arc])
    assert batch.directed
    np.testing.assert_array_equal(batch.to_dense(), [KITE + np.eye(4), np.pad(arc, (0, 2))])
    assert jaxnet.degrees(batch).tolist() == [[3, 3, 4, 2], [1, 0, 0, 0]]
    with pytest.raises(ValueError, match="graph 1 of the batch: weights"):
        jaxnet.degrees(batch.with_weights(batch.weights.at[1, 0].set(-1)))


def test_masked_nodes_do_not_leave():
    graph = Graph.from_dense(KITE, node_mask=np.array([True, False, True, True]))
    assert sorted(graph.to_networkx().edges) == [(0, 2), (2, 3)]
    assert list(graph.to_networkx()) == [0, 2, 3]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph.from_edges([0], [3], num_nodes=3), r"\(0, 3\).*out of range"),
        (lambda: Graph.from_edges([-1], [0], num_nodes=3), "out of range"),
        (lambda: Graph.from_edges([2**32], [0], num_nodes=3), "out of range"),
        (lambda: Graph.from_edges([0.5], [1], num_nodes=3), "must be integers"),
        (lambda: Graph.from_edges([0], [1, 2], num_nodes=3), "one length"),
        (lambda: Graph.from_edges([0], [1], [np.inf], num_nodes=3), "one is inf"),
        (lambda: Graph.from_edges([0], [1], [np.nan], num_nodes=3), "one is nan"),
        (lambda: Graph.from_edges([0], [1], [1e-50], num_nodes=3), "float32 cannot hold"),
        (lambda: Graph.from_edges([0], [1], [1e50], num_nodes=3), "float32 cannot hold"),
        (lambda: Graph.from_edges([0], [1], ["x"], num_nodes=3), "real numbers"),
        (lambda: Graph.from_edges([0, 1], [1, 2], num_nodes=3, capacity=1), "2 edges but"),
        (lambda: Graph.from_edges([], [], num_nodes=0), "num_nodes must be between 1"),
        (lambda: Graph.from_dense([[0, 1], [0, 0]], directed=False), "not symmetric"),
        (lambda: Graph.from_dense(KITE).with_weights([1]), "one weight per slot"),
        (lambda: jaxnet.as_graph(1j * KITE), "real numbers"),
        (lambda: jaxnet.as_graph(scipy.sparse.eye_array(2, 3)), "square"),
        (lambda: jaxnet.as_graph("karate.gml"), "read_graph"),
        (lambda: jaxnet.degrees([Graph.from_dense(KITE)]), "jaxnet.stack"),
        (lambda: jaxnet.degrees([nx.path_graph(2), nx.path_graph(2)]), "jaxnet.stack"),
        (lambda: jaxnet.degrees((scipy.sparse.eye_array(2),)), "jaxnet.stack"),
        (lambda: jaxnet.stack([]), "at least one"),
        (lambda: jaxnet.stack({"kite": KITE}), r"\.values\(\)"),
        (lambda: jaxnet.as_graph([("a", "b"), ("b", "c"), ("c", "a")]), "list of edges"),
        (lambda: jaxnet.as_graph(nx.Graph()), "no nodes"),
        (lambda: jaxnet.as_graph(nx.path_graph(3), weight="value"), "no edge has"),
        (lambda: jaxnet.as_graph(KITE, weight="value"), "only NetworkX"),
        (lambda: jaxnet.hop_distances(KITE, rows="Valjean"), r"network\.index"),
        (lambda: jax.jit(Graph.to_networkx)(Graph.from_dense(KITE)), "trial of a sweep"),
        (lambda: jaxnet.stack([KITE]).to_scipy(), "not a batch"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("mask", [np.arange(4), np.ones(3, bool), np.ones((2, 4), bool), 1])
def test_a_bad_node_mask_is_refused_however_it_got_in(mask):
    kite = Graph.from_dense(KITE)
    for attempt in (
        lambda: Graph.from_dense(KITE, node_mask=mask),
        lambda: kite.with_node_mask(mask),
        lambda: jaxnet.pagerank(replace(kite, node_mask=mask)),
        lambda: jax.jit(jaxnet.pagerank)(replace(kite, node_mask=mask)),
        lambda: replace(kite, node_mask=mask).to_dense(),
        lambda: jaxnet.stack([replace(kite, node_mask=mask), np.eye(5)]),
    ):
        with pytest.raises(ValueError, match="one boolean for each of 4 nodes"):
            attempt()


@pytest.mark.parametrize(
    "fields",
    [
        {"weights": np.ones(4, int)},
        {"weights": np.ones(1)},
        {"weights": [1.0] * 4},
        {"senders": np.zeros(4)},
    ],
)
def test_fields_that_were_replaced_are_checked(fields):
    with pytest.raises(ValueError, match=r"Graph\.from_edges"):
        jaxnet.degrees(replace(Graph.from_dense(KITE), **fields))


def test_masking_a_node_is_removing_it():
    source = nx.krackhardt_kite_graph()
    graph, keep = jaxnet.as_graph(source), ~np.eye(10, dtype=bool)
    scores = jax.vmap(lambda mask: jaxnet.betweenness_centrality(graph.with_node_mask(mask)))(keep)
    for node in source:
        expected = nx.betweenness_centrality(nx.restricted_view(source, [node], []))
        np.testing.assert_allclose(scores[node][keep[node]], list(expected.values()), atol=1e-6)


def test_a_mask_does_not_bring_padding_to_life():
    batch = jaxnet.stack([KITE, np.ones((2, 2))]).with_node_mask([False, True, True, True])
    assert batch.node_mask.sum(axis=1).tolist() == [3, 1]


@pytest.mark.parametrize("weight", ["weight", "value", None])
def test_any_attribute_can_hold_the_weights(weight):
    source = nx.Graph([(0, 1, {"weight": 2, "value": 5}), (1, 2, {"weight": 3})])
    np.testing.assert_array_equal(
        jaxnet.as_graph(source, weight=weight).to_dense(), nx.to_numpy_array(source, weight=weight)
    )


def test_a_table_whose_columns_are_not_its_rows_is_refused():
    table = pytest.importorskip("pandas").DataFrame(KITE, list("abcd"), list("abcd"))
    numbered = table.set_axis([1, 2, 3, 4]).set_axis(["1", "2", "3", "4"], axis=1)
    for aligned in (table, numbered, numbered.reset_index(drop=True)):
        np.testing.assert_array_equal(jaxnet.as_graph(aligned).to_dense(), KITE)
    for shuffled in (
        table[list("bacd")],
        table.set_axis(list("defg"), axis=1),
        numbered.set_axis([2.0, 1.0, 3.0, 4.0], axis=1),
        table.reset_index(drop=True).set_axis([1, 0, 2, 3], axis=1),
    ):
        with pytest.raises(ValueError, match="reindex"):
            jaxnet.degrees(shuffled)
