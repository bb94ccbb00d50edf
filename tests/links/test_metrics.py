import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

import jaxnet

pytestmark = pytest.mark.unoptimized
SCORES = st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0, np.inf])


def metrics(linked, unlinked):
    both = linked, unlinked
    return jaxnet.auc(*both), jaxnet.hits_at(*both, 3), jaxnet.mean_reciprocal_rank(*both)


compiled = jax.jit(metrics)


@given(st.lists(SCORES, min_size=1, max_size=6), st.lists(SCORES, min_size=1, max_size=8))
def test_ties_count_as_if_broken_at_random(linked, unlinked):
    others = np.array(unlinked)
    ranks = [np.arange((others > x).sum(), (others >= x).sum() + 1) + 1 for x in linked]
    expected = (
        mannwhitneyu(linked, unlinked).statistic / len(linked) / len(unlinked),
        np.mean([np.mean(x <= 3) for x in ranks]),
        np.mean([np.mean(1 / x) for x in ranks]),
    )
    padded = [np.array(x + [np.nan] * (8 - len(x))) for x in (linked, unlinked)]
    np.testing.assert_allclose([metrics(*padded), compiled(*padded)], [expected] * 2, 1e-6)


def test_leading_axes_broadcast_and_float64_keeps_its_order():
    linked = np.array([[1 + 1e-12], [1e-300]])
    assert jaxnet.auc(linked, [1.0, 0.0]).tolist() == [1, 0.5]


@pytest.mark.parametrize("scores", [[np.nan, 1], [np.nan, np.nan]])
def test_a_missing_score_is_refused(scores):
    with pytest.raises(ValueError, match="a score is NaN"):
        jaxnet.auc(scores, [1])
    assert np.isnan(compiled(np.ones(2), np.array(scores))).all()


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_dtype_is_kept(dtype):
    scores = np.ones(2, dtype), np.zeros(3, dtype)
    assert {x.dtype for x in (*metrics(*scores), *compiled(*scores))} == {np.dtype(dtype)}
