import networkx as nx
import numpy as np
import pytest
from references import random_matrix

import jaxnet

pytestmark = pytest.mark.unoptimized


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("size", [30, 600])
def test_against_networkx(size, directed):
    """The larger graphs go by their lists of neighbours. One node is a hub, and one is masked."""
    for seed in range(3):
        matrix = np.zeros((size, size))
        matrix[:30, :30] = random_matrix(seed, 30, 9, spread=1, loops=True, directed=directed)
        matrix[0, 5::2] = matrix[5::2, 0] = 2
        graph = jaxnet.Graph.from_dense(matrix, capacity=1000, node_mask=np.arange(size) != 7)
        expected = nx.clustering(graph.to_networkx())
        expected = [expected.get(node, 0) for node in range(size)]
        np.testing.assert_allclose(jaxnet.clustering(graph), expected, 1e-6)


def test_a_hub_costs_only_its_edges():
    size = 200_001
    rim = np.arange(1, size)
    wheel = jaxnet.Graph.from_edges([*rim, *rim], [*0 * rim, *np.roll(rim, 1)], num_nodes=size)
    np.testing.assert_allclose(
        jaxnet.clustering(wheel), [2 / (size - 2), *[2 / 3] * (size - 1)], 1e-6
    )
