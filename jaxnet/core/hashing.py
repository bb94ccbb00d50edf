"""Scattering pairs of integers over 32 bits."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Integer, UInt

GOLDEN = np.uint32(2654435761)
"""2³² over the golden ratio, whose multiples scatter evenly."""


def hash_pairs(
    first: Integer[Array, "..."], second: Integer[Array, "..."], salt: UInt[Array, ""]
) -> UInt[Array, "..."]:
    """Pairs that collide under one `salt` are no likelier to do so under another."""
    mixed = (first.astype(jnp.uint32) + salt) * GOLDEN
    mixed = (mixed ^ mixed >> 15 ^ second.astype(jnp.uint32)) * GOLDEN
    mixed = (mixed ^ mixed >> 13) * GOLDEN
    return mixed ^ mixed >> 16
