import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxnet.solvers.handover import unless_redone

pytestmark = pytest.mark.unoptimized


@pytest.mark.parametrize("on_gpu", [False, True])
@pytest.mark.parametrize("hard", [[], [17], [0, 3, 4, 18, 19], range(20)])
def test_under_vmap_the_careful_method_runs_only_for_the_members_that_need_it(
    on_gpu, hard, request
):
    if on_gpu:
        request.getfixturevalue("gpu_tuning")
    seen, values = set(), jnp.arange(20.0)

    def note(value):
        seen.add(int(value))
        return value

    def careful(value):
        return (
            jax.pure_callback(note, value, jax.lax.stop_gradient(value), vmap_method="sequential")
            * value
        )

    def either(needed, value):
        return unless_redone(needed, -value, careful, value)

    needed = np.isin(np.arange(20), hard)
    found = jax.jit(jax.vmap(either))(needed, values)
    np.testing.assert_array_equal(found, np.where(needed, values**2, -values))
    slopes = jax.grad(lambda x: jax.vmap(either)(needed, x).sum())(values)
    np.testing.assert_array_equal(slopes, np.where(needed, values, -1))
    assert seen == set(hard)
