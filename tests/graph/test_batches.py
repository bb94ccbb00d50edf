import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import jaxnet
from jaxnet import Graph

pytestmark = pytest.mark.unoptimized

MATRICES = np.triu(np.random.default_rng(0).integers(0, 3, (6, 4, 4))).astype(np.float32)
MATRICES = MATRICES + MATRICES.mT
BATCH = jaxnet.stack(MATRICES)
ARRAYS = [np.arange(6) % 2 == 0, jnp.arange(6) > 3, jnp.array([[0, 1], [5, 5]]), jnp.array(1)]


@pytest.fixture(autouse=True)
def _strict():
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield


def test_minibatches_of_a_fixed_size_share_a_compilation():
    traces = []

    @jax.jit
    def degrees(batch):
        traces.append(batch)
        return jaxnet.degrees(batch)

    for sizes in [(2, 3), (5, 4)]:
        batch = jaxnet.stack(map(nx.star_graph, sizes), num_nodes=7, capacity=8)
        assert degrees(batch).tolist() == [[n] + [1] * n + [0] * (6 - n) for n in sizes]
        assert batch.node_mask.sum(axis=1).tolist() == [n + 1 for n in sizes]
    assert len(traces) == 1
    with pytest.raises(ValueError, match="graph 1 has 5 nodes but num_nodes=4"):
        jaxnet.stack([nx.path_graph(2), nx.path_graph(5)], num_nodes=4)


@pytest.mark.parametrize(
    "index",
    [2, -1, np.int8(3), np.s_[1:5:2], np.s_[::-1], [4, -6, 4], [], None, ..., *ARRAYS],
    ids=repr,
)
def test_a_batch_is_indexed_like_an_array(index):
    expected = MATRICES[np.asarray(index) if isinstance(index, jax.Array) else index]
    np.testing.assert_array_equal(BATCH[index].to_dense(), expected, strict=True)


def test_length_iteration_and_several_axes():
    assert len(BATCH) == 6
    np.testing.assert_array_equal([member.to_scipy().toarray() for member in BATCH], MATRICES)
    table, expected = jaxnet.stack([BATCH[:3], BATCH[3:]]), MATRICES.reshape(2, 3, 4, 4)
    assert [len(row) for row in table] == [3, 3]
    np.testing.assert_array_equal(table[:, 1].to_dense(), expected[:, 1])
    np.testing.assert_array_equal(table[..., 1].to_dense(), expected[:, 1])
    pick = jax.jit(lambda i, j: table[i, j].to_dense())
    np.testing.assert_array_equal(pick(1, -1), expected[1, -1])
    assert np.isnan(pick(0, 3)).all()


@pytest.mark.parametrize("index", [6, -7, [0, 6], jnp.array(6), np.ones(5, bool), (0, 0), 1.0, "a"])
def test_a_bad_concrete_index_raises(index):
    with pytest.raises(IndexError):
        BATCH[index]
    with pytest.raises(IndexError):
        jax.jit(lambda batch: batch[index])(BATCH)


def test_a_traced_index_out_of_range_is_refused():
    def strengths(index, batch=BATCH):
        return jaxnet.degrees(batch[index], weighted=True)

    indices = jnp.array([0, -6, 5, 6, -7, 2**31 - 1])
    for found in (jax.jit(strengths)(indices), jax.vmap(strengths)(indices)):
        np.testing.assert_array_equal(found[:3], MATRICES[[0, 0, 5]].sum(axis=2))
        assert np.isnan(found[3:]).all()
    with jax.enable_x64(True):
        for dtype in (np.int64, np.uint64):
            assert np.isnan(jax.jit(lambda k: BATCH[k].weights)(dtype(2**32 + 1))).all()
    found = jax.jit(strengths)(jnp.array([1, 2]), jaxnet.stack(np.zeros((2, 3, 3))))
    np.testing.assert_array_equal(found, [[0] * 3, [np.nan] * 3])
    slopes = jax.jit(jax.grad(lambda w, k: BATCH.with_weights(w)[k].weights.sum()))(
        BATCH.weights, 2
    )
    assert slopes.mean(axis=1).tolist() == [0, 0, 1, 0, 0, 0]


def test_a_single_graph_is_no_sequence():
    graph = BATCH[0]
    for use in (len, iter, lambda x: x[0], jaxnet.stack):
        with pytest.raises(TypeError, match="single Graph"):
            use(graph)
    assert all([graph, BATCH, BATCH[:0]])
    assert not np.iterable(graph)
    assert np.asarray(graph).shape == ()
    assert np.array([graph, graph]).tolist() == pd.Series([graph, graph]).tolist() == [graph] * 2
    table = pd.DataFrame({"graph": graph, "x": [1, 2]})
    assert table["graph"].tolist() == [graph] * 2
    assert "Graph" in repr(table)
    with pytest.raises(ValueError, match="list or a stack"):
        jaxnet.sweep(lambda key, graph: {}, data=graph)


def test_a_batch_is_not_taken_for_numbers_or_for_one_graph():
    for convert in (jnp.asarray, lambda x: np.asarray(x, float)):
        with pytest.raises((TypeError, ValueError)):
            convert(BATCH)
    with pytest.raises(ValueError, match="not a list"):
        jaxnet.degrees([BATCH, BATCH])
    assert pd.Series([BATCH, BATCH]).tolist() == [BATCH, BATCH]
    restacked = jaxnet.stack(BATCH, num_nodes=5).to_dense()
    np.testing.assert_array_equal(restacked, np.pad(MATRICES, [(0, 0), (0, 1), (0, 1)]))


def test_from_edges_broadcasts_leading_axes():
    receivers, weights = np.array([[1, 2], [2, 0]]), np.arange(1.0, 7).reshape(3, 1, 2)
    masks = np.array([[True, True, True], [True, False, True]])

    def build(receivers, weights, masks):
        return Graph.from_edges(
            [0, 1], receivers, weights, num_nodes=3, capacity=4, node_mask=masks
        )

    expected = np.zeros((3, 2, 3, 3))
    expected[:, 0, [0, 1], [1, 2]], expected[:, 1, 0, 2] = weights[:, 0], weights[:, 0, 0]
    for make in (build, jax.jit(build), jax.vmap(build, (None, 0, None))):
        batch = make(receivers, weights, masks)
        np.testing.assert_array_equal(batch.to_dense(), expected + expected.mT)
    with pytest.raises(ValueError, match=r"do not broadcast.*receivers \(2, 2\), weights \(3, 2\)"):
        build(receivers, weights[:, 0], masks)
    with pytest.raises(ValueError, match="one length"):
        build(receivers, weights[..., :1], masks)


@pytest.mark.parametrize(
    ("receivers", "weights", "cause"),
    [([1, 3], [1, 1], "out of range"), ([1, 2], [1, -1], "non-negative"), ([1, 0], [2, 2], "way")],
)
def test_from_edges_refuses_member_by_member(receivers, weights, cause):
    def build(receivers, weights):
        return Graph.from_edges([0, 1], receivers, weights, num_nodes=3).to_dense()

    both = np.array([[1, 0], receivers]), np.array([[1.0, 2], weights])
    with pytest.raises(ValueError, match=f"graph 1 of the batch: .*{cause}"):
        build(*both)
    with pytest.raises(ValueError, match=f"graph 1 of the batch: .*{cause}"):
        jax.grad(lambda weights: build(both[0], weights).sum())(both[1])
    for traced in (jax.jit(build), jax.vmap(build)):
        good, bad = traced(*both)
        assert good.tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
        assert np.isnan(bad).all()


def with_gaps():
    """Slots 0 and 3 are unused. Slot 1 has weight 0, and slot 2 is at a masked node."""
    ends = [4, 0, 2, 4, 1], [4, 1, 3, 4, 2]
    return Graph.from_edges(*ends, [9, 0, 1, 9, 2], num_nodes=4, node_mask=np.arange(4) < 3)


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_with_edges_fills_the_unused_slots_only(transform):
    add = transform(Graph.with_edges)
    graph = add(with_gaps(), np.array([0, 4, 1]), np.array([2, 4, 1]), np.array([3, 7, 5]))
    assert graph.senders.tolist() == [0, 0, 2, 1, 1]
    assert graph.receivers.tolist() == [2, 1, 3, 1, 2]
    assert graph.weights.tolist() == [3, 0, 1, 5, 2]
    assert add(with_gaps(), 2, 0).to_dense()[0].tolist() == [0, 0, 1, 0]
    assert add(with_gaps(), [], []).senders.tolist() == with_gaps().senders.tolist()
    half = with_gaps().with_weights(np.ones(5, np.float16))
    assert add(half, 0, 2, 0.5).weights.dtype == np.float16


def test_with_edges_on_batches_and_in_a_scan():
    roomy, nodes = jaxnet.stack(BATCH, capacity=14), np.arange(6) % 3
    expected = MATRICES.copy()
    expected[np.arange(6), nodes, 3] += 1
    expected[np.arange(6), 3, nodes] += 1
    for batch in (
        roomy.with_edges(nodes[:, None], 3),
        jax.jit(Graph.with_edges)(roomy, nodes[:, None], 3),
        jax.vmap(lambda graph, node: graph.with_edges(node, 3))(roomy, nodes),
    ):
        np.testing.assert_array_equal(batch.to_dense(), expected)
    empty = Graph.from_edges([], [], num_nodes=4, capacity=3, directed=True)
    path, _ = jax.lax.scan(
        lambda graph, k: (graph.with_edges(k, k + 1), None), empty, jnp.arange(3)
    )
    np.testing.assert_array_equal(path.to_dense(), np.eye(4, k=1))


def test_derivatives_by_new_edges():
    def resistance(old, new):
        graph = Graph.from_edges([0], [1], old, num_nodes=2, capacity=2).with_edges(1, 0, new)
        return jaxnet.resistance_distance(graph)[0, 1]

    gradient = jax.grad(resistance, (0, 1))
    for slopes in (gradient(jnp.ones(1), 3.0), jax.jit(gradient)(jnp.ones(1), 3.0)):
        np.testing.assert_allclose(np.hstack(slopes), -1 / 16, rtol=1e-5)


@pytest.mark.parametrize(
    ("senders", "receivers", "weight", "cause"),
    [
        ([0, 0, 0], [1, 2, 1], 1, "3 new edges do not fit into 2 unused slots"),
        ([0, 4, 4], [4, 4, 4], 1, "out of range"),
        ([-1, 4, 4], [1, 4, 4], 1, "out of range"),
        ([0, 4, 4], [1, 4, 4], -1, "non-negative"),
        ([0, 2, 4], [2, 0, 4], 1, "each way"),
    ],
)
def test_with_edges_refuses_member_by_member(senders, receivers, weight, cause):
    def strengths(weights, *ends):
        return jaxnet.degrees(with_gaps().with_edges(*ends, weights), weighted=True)

    edges = (
        np.array([[1.0] * 3, [weight] * 3]),
        *np.array([[[0, 4, 4], senders], [[2, 4, 4], receivers]]),
    )
    with pytest.raises(ValueError, match=f"graph 1 of the batch: .*{cause}"):
        strengths(*edges)
    np.testing.assert_array_equal(jax.jit(strengths)(*edges), [[1, 2, 3, 0], [np.nan] * 4])
    slopes = jax.jit(jax.grad(lambda *edges: strengths(*edges).sum()))(*edges)
    np.testing.assert_array_equal(slopes, [[2, 0, 0], [np.nan] * 3])


def test_refusals_fail_their_replicates_in_a_sweep():
    def trial(key, x):
        member = BATCH[x.astype(int)]
        return {"slots": member.edge_mask.sum()}

    with pytest.warns(Warning, match="out of range"):
        results = jaxnet.sweep(trial, {"x": [0.0, 6.0]})
    assert np.isnan(results["slots"]).values.ravel().tolist() == [False, True]
