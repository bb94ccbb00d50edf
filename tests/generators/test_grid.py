import itertools
import math

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxnet import grid_graph


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5), st.sampled_from([4, 8]))
def test_against_a_loop_over_cells(seed, height, width, neighbors):
    raster = np.random.default_rng(seed).choice([0, np.nan, 0.5, 1, 3], (height, width))
    cells, expected = list(np.ndindex(height, width)), np.zeros((raster.size,) * 2)
    for (u, here), (v, there) in itertools.permutations(enumerate(cells), 2):
        length = math.dist(here, there)
        if length < (1.5 if neighbors == 8 else 1.1) and raster[here] > 0 and raster[there] > 0:
            expected[u, v] = (raster[here] + raster[there]) / 2 / length
    graph = grid_graph(raster, neighbors=neighbors)
    np.testing.assert_allclose(graph.to_scipy().toarray(), expected, 1e-6)
    np.testing.assert_array_equal(graph.node_mask, raster.ravel() > 0)


def test_gradients_batches_and_masked_arrays():
    def total(raster):
        return grid_graph(raster).to_dense().sum()

    rasters = np.array([[[1, 2], [np.nan, 4]], [[1, -1], [5, 5]]], np.float32)
    gradients = jax.jit(jax.vmap(jax.grad(total)))(rasters)
    assert gradients[0].tolist() == [[1, 2], [0, 1]]
    assert np.isnan(gradients[1]).all()
    assert np.isnan(jax.jit(total)(rasters[1]))
    batch = grid_graph(np.ma.masked_equal([[[1, -9999, 3]], [[1, 2, 3]]], -9999))
    assert batch.edge_mask.tolist() == [[False, False], [True, True]]


@pytest.mark.parametrize(
    ("raster", "neighbors", "message"),
    [
        ([[1, -9999]], 4, "without data by NaN"),
        ([[1, np.inf]], 4, "must be finite"),
        ([1, 2], 4, "rows and columns"),
        ([[1, 2]], 6, "4 or 8"),
    ],
)
def test_bad_input(raster, neighbors, message):
    with pytest.raises(ValueError, match=message):
        grid_graph(raster, neighbors=neighbors)
