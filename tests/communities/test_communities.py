import json
import math
import re

import igraph
import jax
import networkx as nx
import numpy as np
import pytest
from references import published

import jaxnet
from jaxnet.communities import tiers
from jaxnet.core import blocks
from jaxnet.graph.measure import Input
from jaxnet.queries import matrix as driver

pytestmark = pytest.mark.unoptimized
SIZE = 72


def nested(inner=1.0):
    """Twelve cliques of five, in three families of four; then a triangle and isolated nodes."""
    family, clique = np.arange(60) // 20, np.arange(60) // 5
    matrix = np.where(clique[:, None] == clique, inner, 0.02 * (family[:, None] == family))
    matrix[[0, 20, 40], [21, 41, 1]] = matrix[[21, 41, 1], [0, 20, 40]] = 0.01
    matrix = np.pad(matrix, (0, SIZE - 60))
    matrix[60:63, 60:63] = 1
    return matrix


def as_slots(matrix, **options):
    return jaxnet.Graph.from_dense(matrix, capacity=1024, **options)


@pytest.mark.parametrize("unit", [1, 1e-25, 1e25])
def test_tiers_follow_the_weights_up_to_the_components(unit):
    graph, rest = as_slots(unit * nested()), np.r_[0, 0, 0, 1:10]
    for tier, size in {0: 5, 1: 20, 2: 60, 9: 60}.items():
        expected = np.r_[np.arange(60) // size, 60 // size + rest]
        assert jaxnet.erdos_communities(graph, tier=tier).tolist() == expected.tolist()


def test_masked_nodes_come_last_and_a_batch_is_its_members():
    masked = as_slots(nested(), node_mask=np.arange(SIZE) != 2)
    labels = jaxnet.erdos_communities(masked)
    assert labels[:6].tolist() == [0, 0, 22, 0, 0, 1]
    assert jaxnet.erdos_communities(jaxnet.stack([masked] * 2)).tolist() == [labels.tolist()] * 2


@pytest.mark.slow
def test_a_sweep_gives_the_same_and_sees_refusals():
    def trial(key, graph, scale):
        scaled = graph.with_weights(scale * graph.weights)
        return {"labels": jaxnet.erdos_communities(scaled, tier=1)}

    graph = as_slots(nested())
    with pytest.warns(jaxnet.FailedReplicatesWarning, match="1 of 2"):
        results = jaxnet.sweep(trial, {"scale": [1.0, -1.0]}, data=[graph])
    np.testing.assert_array_equal(
        results["labels"][0, 0, 0], jaxnet.erdos_communities(graph, tier=1)
    )


def test_importance_adds_up_over_blocks_and_parts(monkeypatch):
    monkeypatch.setattr(driver, "SMALL", 0)
    monkeypatch.setattr(blocks, "MOST_ROWS", 16)
    club = nx.Graph(nx.karate_club_graph().edges)
    names, given = np.arange(34, dtype=np.int32) % 3, Input(club)
    parts = np.minimum(np.arange(40), 34).reshape(2, 20)
    sums = sum(tiers._importance_between(given, names, part) for part in parts)
    members = np.eye(3)[names]
    expected = members.T @ np.asarray(jaxnet.importance(club)).T @ members
    np.testing.assert_allclose(sums[:9] / sums[:9].sum(), expected.ravel() / expected.sum(), 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("mixing", "least"), [(0.3, 0.99), (0.6, 0.95), (0.7, 0.7), (0.8, 0.25)])
def test_planted_groups_are_found_and_faint_ones_do_not_collapse(mixing, least):
    options = {"mean_degree": 20, "max_degree": 50, "degree_exponent": 2, "size_exponent": 1}
    graph, groups = jaxnet.lfr_benchmark(
        jax.random.key(0), 1000, mixing=mixing, min_size=10, max_size=50, **options
    )
    labels, network = np.asarray(jaxnet.erdos_communities(graph)), graph.to_networkx()
    assert igraph.compare_communities(labels.tolist(), groups.tolist(), "nmi") > least
    assert np.bincount(labels).max() < 200
    for label in range(labels.max() + 1):
        assert nx.is_connected(network.subgraph(np.flatnonzero(labels == label).tolist()))


@pytest.mark.slow
def test_the_example_of_the_authors():
    example = jaxnet.read_graph(published("gens_example.txt"))
    assert [jaxnet.erdos_communities(example, tier=t).max() + 1 for t in range(3)] == [16, 4, 1]


def test_no_array_has_an_entry_for_every_pair():
    size = 50_001
    graph = jaxnet.Graph.from_edges(np.arange(size - 1), np.arange(1, size), num_nodes=size)
    program = str(jax.make_jaxpr(lambda x: jaxnet.erdos_communities(x, tier=1))(graph))
    shapes = {*re.findall(r"[a-z\d](\[[\d,]*\])", program)}
    assert 64 * size < max(math.prod(json.loads(shape)) for shape in shapes) < size**2 / 8


def test_a_directed_graph_is_refused():
    with pytest.raises(ValueError, match="erdos_communities needs an undirected graph"):
        jaxnet.erdos_communities([[0, 1], [0, 0]])


def test_stars_in_a_chain_do_not_collapse():
    stars = nx.disjoint_union_all([nx.star_graph(11)] * 6)
    nx.add_path(stars, range(0, SIZE, 12))
    labels = jaxnet.erdos_communities(as_slots(nx.to_numpy_array(stars)))
    assert labels.tolist() == (np.arange(SIZE) // 12).tolist()


@pytest.mark.parametrize(
    "network", [nx.path_graph(SIZE), nx.cycle_graph(SIZE), nx.barabasi_albert_graph(SIZE, 2, 1)]
)
def test_ties_and_hubs_do_not_chain_all_nodes(network):
    labels = np.asarray(jaxnet.erdos_communities(as_slots(nx.to_numpy_array(network))))
    assert nx.community.modularity(network, nx.utils.groups(dict(enumerate(labels))).values()) > 0.3


@pytest.mark.parametrize("network", [nx.star_graph(40), nx.complete_graph(41), nx.wheel_graph(6)])
def test_a_network_without_parts_stays_whole(network):
    matrix = np.pad(nx.to_numpy_array(network), (0, SIZE - len(network)))
    assert not jaxnet.erdos_communities(as_slots(matrix))[: len(network)].any()


def test_refused_numbers_give_no_labels():
    given = Input(as_slots(nested()))
    names = np.arange(SIZE, dtype=np.int32)
    step = jax.jit(lambda sums: given.evaluate(tiers._next_tier, names, sums, is_first=False)[1])
    assert (step(np.full(2048, np.nan, np.float32)) == -1).all()
