"""Small worlds and geometric graphs."""

from collections import Counter
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2_contingency, ttest_ind

import jaxnet

pytestmark = pytest.mark.unoptimized
KEYS = jax.random.split(jax.random.key(0), 4000)


def statistics(matrices):
    degrees = matrices.sum(axis=1)
    return degrees.var(axis=1), (matrices @ matrices * matrices).sum((1, 2)), degrees[:, 0]


def assert_alike(ours, theirs):
    theirs = np.array([nx.to_numpy_array(graph, sorted(graph)) for graph in theirs])
    for pair in zip(statistics(np.asarray(ours.to_dense())), statistics(theirs), strict=True):
        assert ttest_ind(*pair).pvalue > 1e-3


@pytest.mark.parametrize("probability", [0.05, 0.4, 1.0])
def test_small_worlds_match_networkx(probability):
    ours = jax.vmap(lambda key: jaxnet.watts_strogatz(key, 40, 6, probability))(KEYS[:400])
    assert (np.count_nonzero(ours.to_dense(), (1, 2)) == 240).all()
    assert_alike(ours, (nx.watts_strogatz_graph(40, 6, probability, seed) for seed in range(400)))


@pytest.mark.parametrize(("size", "degree"), [(5, 2), (6, 4)])
def test_crowded_small_worlds_have_the_distribution_of_networkx(size, degree):
    ours = jax.vmap(lambda key: jaxnet.watts_strogatz(key, size, degree, 0.7))(KEYS).to_dense()
    theirs = [nx.to_numpy_array(nx.watts_strogatz_graph(size, degree, 0.7, k)) for k in range(4000)]
    counts = [Counter(x.tobytes() for x in np.asarray(drawn, int)) for drawn in (ours, theirs)]
    table = [[each[graph] for graph in counts[0] | counts[1]] for each in counts]
    assert chi2_contingency(table).pvalue > 1e-3


def test_a_nearly_complete_small_world():
    def draw(key):
        return jaxnet.watts_strogatz(key, 20, 16, 0.5)

    theirs = (nx.watts_strogatz_graph(20, 16, 0.5, seed) for seed in range(400))
    assert_alike(jax.vmap(draw)(KEYS[:400]), theirs)
    assert np.count_nonzero(jaxnet.watts_strogatz(KEYS[0], 200, 198, 0.5).to_dense()) == 200 * 198


def test_the_ring_and_the_complete_graph():
    for degree, probability in ((4, 0), (8, 1)):
        np.testing.assert_array_equal(
            jaxnet.watts_strogatz(KEYS[0], 9, degree, probability).to_dense(),
            nx.to_numpy_array(nx.watts_strogatz_graph(9, degree, 0)),
        )


@pytest.mark.parametrize(("size", "dimensions"), [(1, 2), (200, 1), (200, 2), (200, 3), (90, 6)])
def test_a_geometric_graph_links_exactly_the_close_points(size, dimensions):
    radii = np.float32([0, 0.003, 0.05, 0.125, 0.2, 0.34, 0.5, 0.9, 3])
    draw = partial(jaxnet.random_geometric, KEYS[0], size, dimensions=dimensions)
    distances = pdist(jax.random.uniform(KEYS[0], (size, dimensions), "float32"))
    for radius, matrix in zip(radii, jax.vmap(draw)(radii).to_dense(), strict=True):
        np.testing.assert_array_equal(matrix, squareform(distances <= radius))


def test_geometric_graphs_match_networkx_and_fit_their_capacity():
    ours = jax.vmap(lambda key: jaxnet.random_geometric(key, 60, 0.15))(KEYS)
    assert ours.capacity < 400
    assert (ours.senders >= 0).all()
    assert_alike(ours[:300], (nx.random_geometric_graph(60, 0.15, seed=k) for k in range(300)))


GENERATORS = {
    "small world": lambda key, x, **options: jaxnet.watts_strogatz(key, 50, 4, x, **options),
    "geometric": lambda key, x, **options: jaxnet.random_geometric(key, 50, x, **options),
}


@pytest.mark.parametrize("draw", GENERATORS.values(), ids=GENERATORS)
def test_one_key_gives_one_graph(draw):
    alone = draw(KEYS[1], 0.2)
    batch = jax.jit(jax.vmap(partial(draw, capacity=500)))(KEYS[:3], jnp.array([0.1, 0.2, -1]))
    count = int(alone.edge_mask.sum())
    np.testing.assert_array_equal(batch.receivers[1, :count], alone.receivers[:count])
    np.testing.assert_array_equal(batch[1].to_dense(), alone.to_dense())
    assert np.isnan(batch.weights[2]).all()
    with pytest.raises(ValueError, match=r"(not|but is) -1"):
        draw(KEYS[0], -1)
    with pytest.raises(ValueError, match=f"{count} edges but capacity=9"):
        draw(KEYS[1], 0.2, capacity=9)


def test_an_odd_degree_is_refused():
    with pytest.raises(ValueError, match="degree must be even"):
        jaxnet.watts_strogatz(KEYS[0], 10, 3, 0.1)
