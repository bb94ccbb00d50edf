import numpy as np
import pytest

from jaxnet.graph.arc_sorting import merge_repeats


@pytest.mark.parametrize("num_nodes", [5, 2**28, 2**31 - 2])
def test_repeats_merge_in_order_at_any_number_of_nodes(num_nodes):
    ends = np.random.default_rng(0).choice([0, 1, num_nodes // 2, num_nodes - 1], (2, 40))
    pairs, counts = np.unique(ends, axis=1, return_counts=True)
    merged = np.array(merge_repeats(*ends.astype(np.int32), np.ones(40, np.int32), num_nodes))
    np.testing.assert_array_equal(merged[:, : counts.size], [*pairs, counts])
    assert ([num_nodes, num_nodes, 0] == merged[:, counts.size :].T).all()
