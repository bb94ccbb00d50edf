import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxnet.graph.arc_sorting import first_of_repeats, merge_repeats


@pytest.mark.parametrize("num_nodes", [5, 2**28, 2**31 - 2])
def test_repeats_merge_in_order_at_any_number_of_nodes(num_nodes):
    ends = np.random.default_rng(0).choice([0, 1, num_nodes // 2, num_nodes - 1], (2, 40))
    pairs, counts = np.unique(ends, axis=1, return_counts=True)
    merged = np.array(merge_repeats(*ends.astype(np.int32), np.ones(40, np.int32), num_nodes))
    np.testing.assert_array_equal(merged[:, : counts.size], [*pairs, counts])
    assert ([num_nodes, num_nodes, 0] == merged[:, counts.size :].T).all()


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 40, 2**31 - 2]))
def test_hashing_marks_the_first_present_arc_of_each_pair(seed, num_nodes):
    rng = np.random.default_rng(seed)
    ends = rng.choice(rng.integers(0, num_nodes, 30), (2, 500)).astype(np.int32)
    present = rng.random(500) < 0.8
    firsts = np.flatnonzero(present)[np.unique(ends[:, present], axis=1, return_index=True)[1]]
    marked = jax.jit(first_of_repeats)(*ends, present)
    np.testing.assert_array_equal(np.flatnonzero(marked), np.sort(firsts))
