"""Every random function treats its key alike."""

import jax
import numpy as np
import pytest
from references import KITE

import jaxnet

pytestmark = pytest.mark.unoptimized
LFR = {"mean_degree": 4, "max_degree": 6, "mixing": 0.2, "degree_exponent": 2, "size_exponent": 1}
RANDOM = {
    "erdos_renyi": lambda key: jaxnet.erdos_renyi(key, 8, 0.5),
    "block model": lambda key: jaxnet.stochastic_block_model(key, [8], [[0.5]]),
    "barabasi_albert": lambda key: jaxnet.barabasi_albert(key, 8, 2),
    "lfr": lambda key: jaxnet.lfr_benchmark(key, 40, min_size=10, max_size=20, **LFR),
    "sir": lambda key: jaxnet.simulate_sir(key, KITE, recovery_rate=1),
    "search": lambda key: jaxnet.search(key, KITE, np.zeros(4), [0], [3]),
}


@pytest.mark.parametrize("name", RANDOM)
def test_a_seed_or_many_keys_are_refused(name):
    with pytest.raises(ValueError, match=r"jax\.random\.key\(seed\), not int"):
        RANDOM[name](0)
    with pytest.raises(ValueError, match="expected one key"):
        RANDOM[name](jax.random.split(jax.random.key(0), 3))


@pytest.mark.slow
@pytest.mark.parametrize("name", RANDOM)
def test_both_kinds_of_key_give_one_draw(name):
    draws = (RANDOM[name](make(5)) for make in (jax.random.key, jax.random.PRNGKey))
    jax.tree.map(np.testing.assert_array_equal, *draws)
