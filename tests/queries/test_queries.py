"""How queries are put. That they agree with the whole matrix is part of the contract."""

import io
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jaxnet
from jaxnet.core import blocks
from jaxnet.queries import matrix as driver
from jaxnet.queries.entries import _with_fewest_rows

pytestmark = pytest.mark.unoptimized
CHAIN = np.eye(4, k=1)
HOPS = np.array([[j - i if j >= i else np.inf for j in range(4)] for i in range(4)])


@pytest.fixture(scope="module")
def network():
    return jaxnet.read_graph(io.StringIO("from,to\nAnn,Bo\nBo,7\n7,Di\n"), directed=True)


@pytest.mark.parametrize(
    "rows", [None, 2, [], [[0, 3], [-1, 1]], slice(1, None), np.array([1, 0, 1, 0], bool)], ids=str
)
def test_shapes_are_those_of_indexing(rows):
    some = HOPS if rows is None else HOPS[rows]
    for columns in (1, [], [[3], [2]]):
        found = jaxnet.hop_distances(CHAIN, rows=rows, columns=columns)
        np.testing.assert_array_equal(found, some[..., columns].astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "pairs", [(0, 3), ([], []), (1, [0, 2, 3]), ([[0], [1]], [2, -1])], ids=str
)
def test_pairs_broadcast(pairs):
    found = jaxnet.hop_distances(CHAIN, pairs=pairs)
    np.testing.assert_array_equal(found, HOPS[pairs].astype(np.float32), strict=True)


def test_labels_work_wherever_nodes_are_named(network):
    hops, key = jaxnet.hop_distances, jax.random.key(0)
    assert hops(network, rows="Ann", columns=["7", "Di"]).tolist() == [2, 3]
    ends = pd.DataFrame({"a": ["Bo", "Ann"], "b": pd.Categorical(["Di", "Bo"])})
    assert hops(network, pairs=(ends.a, ends.b)).tolist() == [2, 1]
    assert hops(network.to_networkx(), rows=np.array(["Bo"])).tolist() == [HOPS[1].tolist()]
    assert jaxnet.nearest(hops, network, 1, rows=["7"]).rows.tolist() == [2]
    guidance = jaxnet.search_guidance(network, "hops", ["Di"])
    assert jaxnet.search(key, network, guidance, ["Bo"], ["Di"]).hops.tolist() == [2]
    epidemic = jaxnet.simulate_sir(key, network, infection_rate=1, recovery_rate=0, sources="7")
    assert np.isfinite(epidemic.infected_at).tolist() == [False, False, True, True]
    groups = pd.Series({"Di": 1, "7": 1, "Ann": 0, "Bo": 0})
    assert jaxnet.mean_proximity(hops, network, groups, num_blocks=2)[0, 1] == 2


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"rows": "ann"}, "no node is called 'ann'; the nearest are 'Ann'"),
        ({"rows": ["Ann", 7]}, "all labels, which are strings, or all node indices, but one is 7"),
        ({"columns": pd.Series(["Ann", None])}, "all labels"),
        ({"columns": [4]}, "column 4 is out of range"),
        ({"columns": [0.5]}, "not float64"),
        ({"pairs": [(0, 1), (2, 3)]}, r"must be a tuple \(i, j\)"),
        ({"pairs": ([0, 1], [1, 2, 3])}, r"shapes \(2,\) and \(3,\)"),
        ({"pairs": (slice(2), [0, 1])}, "must list their nodes"),
        ({"pairs": (0, 1), "rows": 0}, "not both"),
    ],
)
def test_a_bad_query_names_its_cause(network, query, message):
    with pytest.raises(ValueError, match=message):
        jaxnet.hop_distances(network, **query)


def test_numeric_ids_are_never_taken_for_indices():
    edges = pd.DataFrame({"from": [2, 0], "to": [0, 1]})
    network, hops = jaxnet.as_network(edges, directed=True), jaxnet.hop_distances
    with pytest.raises(ValueError, match=r"astype\(str\) for labels"):
        hops(network, pairs=(edges["from"], edges["to"]))
    assert hops(network, pairs=tuple(edges[end].astype(str) for end in edges)).tolist() == [1, 1]
    assert hops(network.graph, rows=edges["from"], columns=2).tolist() == [0, 2]
    ranks = jaxnet.pagerank(network, personalization={1: 1})
    assert network.label(ranks).to_dict() == {"2": 0, "0": 0, "1": 1}


def test_a_series_of_booleans_goes_by_its_labels(network):
    mask = pd.Series({"Di": True, "7": False, "Bo": True, "Ann": False})
    assert jaxnet.hop_distances(network, rows="Ann", columns=mask).tolist() == [1, 3]
    assert network.subgraph(mask).labels == ("Bo", "Di")
    assert network.label(np.array([5, 6]), rows=0, columns=mask).to_dict() == {"Bo": 5, "Di": 6}
    assert network.subgraph(mask.reset_index(drop=True)).labels == ("Ann", "7")
    with pytest.raises(ValueError, match="index of the mask may be node indices or the labels"):
        jaxnet.hop_distances(nx.path_graph([1, 0]), rows=pd.Series([True, False]))


def test_means_leave_out_the_padding_of_a_batch():
    batch = jaxnet.stack([nx.path_graph(3), nx.path_graph(4)])
    means = jaxnet.mean_proximity(jaxnet.hop_distances, batch, [0, 0, 1, 1], num_blocks=2)
    np.testing.assert_array_equal(means, [[[1, 1.5], [1.5, np.nan]], [[1, 2], [2, 1]]])


def test_large_values_are_right_or_refused():
    clique, groups = 1 - np.eye(86, dtype=np.float32), np.zeros(86, int)
    expected = np.exp(85.0) / 86
    means = jaxnet.mean_proximity(jaxnet.communicability, clique, groups, num_blocks=1)
    np.testing.assert_allclose(means, expected, 1e-4)
    np.testing.assert_allclose(jaxnet.block_means(3e38 * clique, groups, num_blocks=1), 3e38, 1e-5)
    with pytest.raises(ValueError, match="overflows; pass log=True"):
        jaxnet.nearest(jaxnet.katz_similarity, 10 * np.eye(50, k=1), 3, alpha=1, rows=0)


def test_every_query_can_be_labelled(network):
    hops = jaxnet.hop_distances
    block, pairs = {"rows": ["Bo", "Ann"], "columns": ["Di"]}, {"pairs": (["Ann"], ["7"])}
    assert network.label(hops(network, **block), **block).to_dict() == {"Di": {"Bo": 2, "Ann": 3}}
    assert network.label(hops(network, **pairs), **pairs).to_dict() == {("Ann", "7"): 2}
    table = network.label(jaxnet.nearest(hops, network, 2, rows=["7", "Bo"]))
    assert table.to_numpy().tolist() == [["7", 1, "Di", 1], ["Bo", 1, "7", 1], ["Bo", 2, "Di", 2]]


def test_other_mistakes(network):
    with pytest.raises(ValueError, match="this graph has no labels"):
        jaxnet.hop_distances(network.graph, rows="Ann")
    with pytest.raises(ValueError, match=r"measures of pairs.*not pagerank"):
        jaxnet.nearest(jaxnet.pagerank, network, 2)
    with pytest.raises(TypeError, match="takes damping, not dampening"):
        jaxnet.nearest(jaxnet.personalized_pagerank, network, 2, dampening=0.5)
    with pytest.raises(ValueError, match="k must be between 1"):
        jaxnet.nearest(jaxnet.hop_distances, network, 0)
    means = partial(jaxnet.mean_proximity, jaxnet.hop_distances, network, num_blocks=2)
    with pytest.raises(ValueError, match="one is 2"):
        means([0, 1, 2, 0])
    with pytest.raises(ValueError, match="for each of 4 nodes"):
        means([0, 1])
    with pytest.raises(ValueError, match="only 1 of 4 nodes"):
        means({"Ann": 0})


def test_a_traced_node_out_of_range_spoils_its_member():
    ask = jax.vmap(lambda j: jaxnet.hop_distances(CHAIN, pairs=(0, j)))
    np.testing.assert_array_equal(ask(jnp.array([2, 4])), [2, np.nan])


def test_pairs_across_components_keep_the_derivative_by_an_absent_edge():
    graph = jaxnet.Graph.from_edges([0, 1, 3], [1, 2, 4], [1, 0, 1], num_nodes=5, directed=True)
    katz = partial(jaxnet.katz_similarity, alpha=0.5, pairs=([0, 3], 2))
    slopes = jax.jacfwd(lambda weights: katz(graph.with_weights(weights)))(graph.weights)
    assert slopes.tolist() == [[0, 0.25, 0], [0, 0, 0]]
    assert katz(graph, log=True).tolist() == [-np.inf, -np.inf]


def test_spare_places_and_refused_members():
    batch = np.stack([CHAIN, -CHAIN])
    nodes, values = jax.jit(lambda a: jaxnet.nearest(jaxnet.hop_distances, a, 5, rows=1))(batch)
    assert nodes.tolist() == [[2, 3, -1, -1, -1], [-1] * 5]
    np.testing.assert_array_equal(values, [[1, 2, np.inf, np.inf, np.inf], [np.nan] * 5])


@pytest.mark.parametrize("rows", [None, [0]])
def test_katz_ranks_where_it_underflows(rows):
    order = np.append(0, 1 + np.random.default_rng(0).permutation(89))
    path = jaxnet.Graph.from_edges(order[:-1], order[1:], num_nodes=91)
    found = jaxnet.nearest(jaxnet.katz_similarity, path, 90, alpha=1e-5, rows=rows)
    assert found.nodes[0].tolist() == [*order[1:], -1]
    np.testing.assert_allclose(found.values[0, [0, 2, 50, 89]], [1e-5, 1e-15, 0, 0], 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "name"),
    [(jaxnet.katz_similarity, "fraction"), (jaxnet.personalized_pagerank, "damping")],
)
def test_a_vector_of_values_leads_every_query_after_the_batch(measure, name, monkeypatch):
    monkeypatch.setattr(driver, "SMALL", 0)
    monkeypatch.setattr(blocks, "MOST_ROWS", 16)
    graphs = [nx.gnp_random_graph(83, 0.1, seed, directed=True) for seed in (0, 1)]
    batch, values, groups = jaxnet.stack(graphs), [0.2, 0.5, 0.8], np.arange(83) % 2
    whole = np.stack([measure(batch, **{name: value}) for value in values], axis=1)
    function, nodes = partial(measure, **{name: values}), np.arange(40)
    check = partial(np.testing.assert_allclose, rtol=1e-5, strict=True)
    check(function(batch), whole)
    check(function(batch, rows=nodes, columns=[[5, 1]]), whole[:, :, nodes][..., [[5, 1]]])
    check(function(batch, pairs=(nodes, nodes + 9)), whole[..., nodes, nodes + 9])
    means = jaxnet.mean_proximity(function, batch, groups, num_blocks=2)
    check(means, np.asarray(jaxnet.block_means(whole, groups, num_blocks=2)))
    check(
        jaxnet.nearest(function, batch, 1).values[..., 0], (whole * ~np.eye(83, dtype=bool)).max(-1)
    )


@pytest.mark.slow
def test_a_failure_in_any_block_is_reported(monkeypatch):
    """Only the rows of the last component overflow."""
    monkeypatch.setattr(driver, "SMALL", 0)
    monkeypatch.setattr(blocks, "MOST_ROWS", 16)
    nodes = np.arange(50)
    graph = jaxnet.Graph.from_edges(nodes[::2], nodes[1::2], [1] * 24 + [200], num_nodes=50)
    assert np.isfinite(jaxnet.communicability(graph, pairs=(nodes[:48], nodes[:48]))).all()
    for ask in (
        partial(jaxnet.communicability, pairs=(nodes, nodes)),
        lambda graph: jaxnet.nearest(jaxnet.communicability, graph, 1).values,
    ):
        with pytest.raises(ValueError, match="overflows"):
            ask(graph)

        def trial(key, scale, ask=ask):
            return {"any": (ask(graph.with_weights(scale * graph.weights)) > 0).any()}

        with pytest.warns(jaxnet.FailedReplicatesWarning, match="overflows"):
            results = jaxnet.sweep(trial, {"scale": [0.1, 1.0]}, progress=False)
        assert results["failed"].values.ravel().tolist() == [False, True]


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1), st.booleans())
def test_turning_pairs_keeps_them_and_never_adds_rows(pairs, symmetric):
    rows, columns = np.transpose(pairs)
    matrix = np.arange(81).reshape(9, 9)
    matrix = np.maximum(matrix, matrix.T) if symmetric else matrix
    first, second, transposed = _with_fewest_rows(rows, columns, symmetric, True)
    assert ((matrix.T if transposed else matrix)[first, second] == matrix[rows, columns]).all()
    assert len({*first}) <= min(len({*rows}), len({*columns}))


def test_any_measure_guides_a_search(network):
    guidance = jaxnet.search_guidance(network, "pagerank", [[3]], damping=0.5)
    np.testing.assert_allclose(guidance, [[[1 / 15, 1 / 7, 1 / 3, 1]]], 1e-6)
