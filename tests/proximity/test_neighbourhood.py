import networkx as nx
import numpy as np
import pytest
from references import random_matrix

import jaxnet

pytestmark = pytest.mark.unoptimized


def counted(graph, pairs):
    return ((i, j, len(nx.common_neighbors(graph, i, j))) for i, j in pairs)


@pytest.mark.parametrize("size", [30, 400])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (jaxnet.common_neighbors, counted),
        (jaxnet.jaccard_similarity, nx.jaccard_coefficient),
        (jaxnet.adamic_adar, nx.adamic_adar_index),
        (jaxnet.resource_allocation, nx.resource_allocation_index),
    ],
)
def test_against_networkx(ours, theirs, size):
    """The larger graph goes by lists. There are loops, a hub, repeats and a masked node."""
    matrix = random_matrix(size, 30, 6, loops=True)
    matrix[0, 5::2] = matrix[5::2, 0] = 2
    low, high = np.nonzero(np.triu(matrix))
    ends, exists = (np.r_[low, high[::3]], np.r_[high, low[::3]]), np.arange(size) != 7
    graph = jaxnet.Graph.from_edges(*ends, num_nodes=size, capacity=300, node_mask=exists)
    simple = graph.without_self_loops().to_networkx()
    simple.add_node(7)
    i, j = np.nonzero(~np.eye(30, dtype=bool))
    expected = [value for *_, value in theirs(simple, np.c_[i, j].tolist())]
    np.testing.assert_allclose(ours(graph, pairs=(i, j)), expected, 1e-6)
    np.testing.assert_allclose(ours(graph, rows=np.r_[:30, 0])[i, j], expected, 1e-6)


def test_hubs_cost_no_more_than_their_edges():
    """Two hubs share all leaves. A table of their lists for every pair would have 10¹⁰ entries."""
    leaves = np.arange(2, 100_002)
    ends = np.repeat([0, 1], leaves.size), np.tile(leaves, 2)
    graph = jaxnet.Graph.from_edges(*ends, num_nodes=leaves.size + 2)
    scores = jaxnet.adamic_adar(graph, pairs=(np.r_[0, leaves], np.r_[1, 0 * leaves]))
    np.testing.assert_allclose(scores, np.r_[leaves.size / np.log(2), 0 * leaves], 1e-6)
