import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxnet.core.footprint import MARGIN, estimate_bytes

VECTOR = np.ones(1000, np.float32)


def estimate(function):
    """In vectors."""
    return round(estimate_bytes(jax.jit(function).trace(VECTOR)) / MARGIN / VECTOR.nbytes)


def test_only_arrays_that_are_alive_together_add_up():
    assert estimate(lambda x: lax.sin(lax.sin(lax.sin(lax.sin(x))))) == 2
    assert estimate(lambda x: [lax.sin(x), lax.cos(x), lax.exp(x)]) == 3


def test_loops_and_the_gpus_branch_count():
    def step(_, x):
        return x + jnp.outer(x, x).sum(axis=0)

    def loop(x):
        return lax.fori_loop(0, 50, step, x)

    assert 1000 <= estimate(loop) <= 2020
    assert estimate(lambda x: lax.platform_dependent(x, cpu=lax.sin, default=loop)) >= 1000
    assert estimate(lambda x: lax.platform_dependent(x, cpu=loop, default=lax.sin)) <= 3
