"""How fast a random walk mixes. It only steers methods that check their own results."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.hashing import GOLDEN
from jaxnet.core.lockstep import batch_max
from jaxnet.graph.adjacency import Adjacency, strengths, times
from jaxnet.graph.labelling import sum_by_label

SLOWEST = 0.95
"""Past this estimate of the second eigenvalue, a graph is taken for a long or a flat one."""
STEPS = 10
PROBES = 256


class Mixing(NamedTuple):
    """The extreme eigenvalues of the walk, besides its 1, as estimated from within."""

    lowest: Float[Array, ""]
    highest: Float[Array, ""]


def estimate_mixing(
    links: Adjacency, labels: Int[Array, " nodes"], *, wanted: Bool[Array, ""]
) -> Mixing:
    """Lanczos steps, if `wanted`, on the heaviest of the components that these `labels` mark."""
    strength = strengths(links)
    volume = sum_by_label(strength, labels)
    strength = jnp.where(labels == labels[lax.argmax(volume, 0, np.int32)], strength, 0)
    scale, stationary = jnp.sqrt(divide(1, strength)), jnp.sqrt(divide(strength, volume.max()))
    shifts = jnp.arange(1, PROBES + 1, dtype=strength.dtype) / PROBES
    signs = jnp.array([[-1], [1]], strength.dtype)

    def unit(vector: Array) -> tuple[Array, Array]:
        vector = vector - stationary * (stationary * vector).sum()
        length = jnp.sqrt((vector * vector).sum())
        return divide(vector, length), length

    def advance(_: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        vector, previous, coupling, pivots = state
        image = scale * times(links, scale * vector) - coupling * previous
        along = (image * vector).sum()
        # A negative pivot marks a Ritz value beyond the shift, and NaN keeps that mark.
        pivots = shifts[None, :] - signs * along - coupling**2 / pivots
        following, coupling = unit(image - along * vector)
        return following, vector, coupling, jnp.where(pivots > 0, pivots, jnp.nan)

    # Squares scatter the nodes over the range of the hash.
    nodes = jnp.arange(1, links.num_nodes + 1, dtype=jnp.uint32)
    noise = (nodes * nodes * GOLDEN).astype(jnp.int32).astype(scale.dtype) / 2.0**31
    start, _ = unit(jnp.where(strength > 0, noise, 0))
    state = (start, 0 * start, 0 * start[0], jnp.ones((2, PROBES), start.dtype))
    steps = STEPS * batch_max(wanted).astype(jnp.int32)
    pivots = lax.fori_loop(jnp.int32(0), steps, advance, state)[3]
    below, above = jnp.isnan(pivots).mean(axis=1, dtype=start.dtype)
    return Mixing(-below, above)
