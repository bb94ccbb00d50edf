from collections import Counter

import jax
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import random_matrix
from scipy.stats import chisquare

import jaxnet

pytestmark = pytest.mark.unoptimized
KEY = jax.random.key(0)
CLUB = jaxnet.as_graph(nx.karate_club_graph())
traced_split = jax.jit(lambda key, graph, share: jaxnet.split_edges(key, graph, share=share))


def listed(pairs, size):
    return [(i, j) for i, j in zip(*(x.tolist() for x in pairs), strict=True) if i < size]


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0.125, 0.25, 0.5]))
def test_a_split_parts_the_edges(seed, directed, share):
    matrix = random_matrix(seed, 20, 6, loops=True, directed=directed)
    exists = np.arange(20) != seed % 25
    graph = jaxnet.Graph.from_dense(matrix, directed=True, capacity=400, node_mask=exists)
    split, matrix = traced_split(jax.random.key(seed), graph, share), np.array(graph.to_dense())
    linked, unlinked = listed(split.linked, 20), listed(split.unlinked, 20)
    num_edges = np.count_nonzero(matrix - np.diag(np.diag(matrix))) / (1 if directed else 2)
    assert len({*linked}) == len({*unlinked}) == len(unlinked) == round(share * num_edges)
    assert all(i != j and exists[[i, j]].all() and not matrix[i, j] for i, j in unlinked)
    for i, j in linked:
        assert i != j
        assert matrix[i, j]
        matrix[i, j] = 0
        matrix[j, i] *= directed
    np.testing.assert_array_equal(split.graph.to_dense(), matrix)
    # No slot keeps a trace of a hidden edge.
    assert split.graph.edge_mask.sum() == np.count_nonzero(matrix)


def test_all_edges_and_all_other_pairs_are_equally_likely():
    splits = jax.vmap(lambda key: jaxnet.split_edges(key, CLUB))(jax.random.split(KEY, 1500))
    for pairs, count in ((splits.linked, 78), (splits.unlinked, 561 - 78)):
        counts = Counter(listed([x.ravel() for x in pairs], 34))
        assert len(counts) == count
        assert chisquare(list(counts.values())).pvalue > 1e-3


def test_spare_places_change_no_result():
    roomy = jaxnet.Graph.from_dense(CLUB.to_dense(), capacity=200)

    def judge(graph):
        rest, linked, unlinked = jaxnet.split_edges(KEY, graph)
        scores = [jaxnet.link_scores(jaxnet.adamic_adar, rest, x) for x in (linked, unlinked)]
        metrics = (
            jaxnet.auc(*scores),
            jaxnet.hits_at(*scores, 2),
            jaxnet.mean_reciprocal_rank(*scores),
        )
        return linked[0], metrics

    (ends, expected), (padded, found) = judge(CLUB), jax.jit(judge)(roomy)
    assert padded.tolist() == ends.tolist() + [34] * 12
    np.testing.assert_allclose(found, expected, 1e-6)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (CLUB, {"share": 1.5}, r"share must be in \(0, 1\], not 1.5"),
        (CLUB, {"share": 0.001}, "not 0 of 78"),
        (CLUB, {"count": 79}, "not 79 of 78"),
        (nx.complete_graph(6), {}, "fewer unlinked pairs"),
    ],
)
def test_impossible_splits(graph, options, message):
    with pytest.raises(ValueError, match=message):
        jaxnet.split_edges(KEY, graph, **options)


def test_every_unlinked_pair_can_be_wanted():
    first, second = np.triu_indices(200, 1)
    is_edge = np.arange(first.size) % 11 > 0
    graph = jaxnet.Graph.from_edges(first[is_edge], second[is_edge], num_nodes=200)
    unlinked = jaxnet.split_edges(KEY, graph, count=(~is_edge).sum()).unlinked
    assert sorted(listed(unlinked, 200)) == listed((first[~is_edge], second[~is_edge]), 200)
