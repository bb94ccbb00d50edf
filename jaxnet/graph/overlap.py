"""Sums over the neighbours that two nodes have in common, at the cost of the shorter list."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import wide_types
from jaxnet.core.ragged import fold_ragged
from jaxnet.graph.adjacency import Arcs


def sum_over_common(
    links: Arcs,
    first: Int[Array, " pairs"],
    second: Int[Array, " pairs"],
    values: Float[Array, " nodes"],
    wanted: Bool[Array, " pairs"],
) -> Float[Array, " pairs"]:
    """Σ A[i, z] · A[j, z] · values[z] for each `wanted` pair (i, j), with no derivative.

    `links` must come from `sorted_arcs`. Each neighbour of one node is sought among the other's.
    """
    links, values = lax.stop_gradient((links, values))
    present = links.weights > 0
    degrees = links.sum_by_sender(present.astype(jnp.int32))
    stops = jnp.cumsum(degrees, dtype=jnp.int32)
    starts = stops - degrees
    places = jnp.where(present, jnp.cumsum(present, dtype=jnp.int32) - 1, present.size)
    ends, weights = (jnp.zeros_like(x).at[places].set(x) for x in (links.receivers, links.weights))
    is_shorter = take(degrees, first) <= take(degrees, second)
    short, long = jnp.where(is_shorter, first, second), jnp.where(is_shorter, second, first)
    lengths = jnp.where(wanted, take(degrees, short), 0)
    halvings = batch_max(32 - lax.clz(degrees.max()))

    def add(sums: Array, pairs: Array, ranks: Array, is_real: Array) -> Array:
        own = jnp.where(is_real, take(starts, take(short, pairs)) + ranks, 0)
        sought, other = take(ends, own), take(long, pairs)
        last = jnp.maximum(take(stops, other) - 1, 0)

        def halve(step: Array, found: Array) -> Array:
            probe = jnp.minimum(found + (1 << halvings - 1 - step), last)
            return jnp.where(take(ends, probe) <= sought, probe, found)

        found = lax.fori_loop(jnp.int32(0), halvings, halve, jnp.minimum(take(starts, other), last))
        terms = take(weights, own) * take(weights, found) * take(values, sought)
        terms = jnp.where(is_real & (take(ends, found) == sought), terms, 0)
        return sums.at[pairs].add(terms.astype(sums.dtype), **IN_BOUNDS)

    def run(size: int) -> Array:
        with wide_types():
            zeros = jnp.zeros(first.size, jnp.float64)
            return fold_ragged(add, zeros, lengths, size).astype(values.dtype)

    return tuned(lambda tuning: min(4 * max(first.size, 64), tuning.block_entries // 4), run)
