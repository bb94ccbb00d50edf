import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxnet.statistics.significance import significance

INF, NAN = np.inf, np.nan


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_parts_give_the_moments_of_the_whole(seed, step):
    values = 1e4 + np.random.default_rng(seed).normal(size=(31, 3))
    values[3 + seed % 20, 0] = NAN
    found = significance(values[0], (values[at : at + step] for at in range(1, 31, step)))
    np.testing.assert_allclose(found.mean, np.nanmean(values[1:], 0), 1e-12)
    np.testing.assert_allclose(found.std, np.nanstd(values[1:], 0, ddof=1), 1e-6)
    assert found.copies.tolist() == [29, 30, 30]


@pytest.mark.parametrize(
    ("observed", "null", "expected"),
    [
        (9, [1, 2, 3], (2, 1, 7, 0.5)),
        (-1, [1, 2, NAN, 3], (2, 1, -3, 0.5)),
        (1, [1, 1, 1], (1, 0, NAN, 1)),
        (1, [1 + 2e-7, 1 + 4e-7, 1 + 2e-7], (1, 0, NAN, 1)),
        (2, [1, 1, 1], (1, 0, INF, 0.5)),
        (0, [1, 1, 1], (1, 0, -INF, 0.5)),
        (INF, [1, 2, 3], (2, 1, INF, 0.5)),
        (0, [1, INF, 3], (INF, NAN, NAN, 0.5)),
        (INF, [INF, INF, INF], (INF, NAN, NAN, 1)),
        (0, [-INF, INF, 3], (NAN, NAN, NAN, 1)),
        (NAN, [1, 2, 3], (2, 1, NAN, NAN)),
        (1, [NAN, NAN], (NAN, NAN, NAN, NAN)),
    ],
)
def test_constant_and_infinite_values(observed, null, expected):
    found = significance(np.float32(observed), [np.float32(null)])
    np.testing.assert_allclose(found[:4], expected, 1e-6)


@pytest.mark.usefixtures("float64")
def test_the_rounding_of_a_long_sum_is_no_deviation():
    observed = np.arange(1, 198) / 197
    found = significance(observed, [np.tile(observed, (5000, 1))])
    np.testing.assert_array_equal(found.mean, observed)
    assert np.isnan(found.z).all()
