import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxnet.core.ragged import fold_ragged


@jax.jit
def items(lengths):
    def keep(state, lists, ranks, is_real):
        found, count = state
        places = jnp.where(is_real, count + jnp.cumsum(is_real) - 1, len(found))
        return found.at[places].set(jnp.stack([lists, ranks], 1)), count + is_real.sum()

    return fold_ragged(keep, (jnp.zeros((400, 2), int), 0), lengths, 4)


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, 4, 5, 8, 19]), min_size=20, max_size=20))
def test_every_item_comes_once_and_in_order(lengths):
    found, count = items(np.array(lengths))
    expected = [[at, rank] for at, length in enumerate(lengths) for rank in range(length)]
    assert np.asarray(found)[:count].tolist() == expected
