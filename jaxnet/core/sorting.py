"""Sorts that are several times faster than XLA's own on a CPU."""

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Float, Int

from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import IN_BOUNDS, read, take, write
from jaxnet.core.precision import wide_types


def stable_order(keys: Int[Array, " arcs"]) -> Int[Array, " arcs"]:
    """A stable `argsort`. XLA sorts one array of packed keys five times faster than two arrays."""
    bits = keys.size.bit_length()
    with wide_types():
        packed = keys.astype(jnp.int64) << bits | jnp.arange(keys.size, dtype=jnp.int64)
        order: Array = lax.sort(packed, is_stable=False) & (2**bits - 1)
        return order.astype(jnp.int32)


def sort_columns(values: Float[Array, "nodes columns"]) -> Float[Array, "nodes columns"]:
    """A bitonic network, which on a CPU is ten times faster than `lax.sort` for many columns."""
    rows = jnp.arange(len(values), dtype=jnp.int32)
    masks = [
        mask
        for level in range(1, (len(values) - 1).bit_length() + 1)
        for mask in (2**level - 1, *(2**bit for bit in reversed(range(level - 1))))
    ]

    def exchange(values: Array, mask: Array) -> tuple[Array, None]:
        partners = jnp.where(rows ^ mask < rows.size, rows ^ mask, rows)
        others, is_lower = take(values, partners), (rows < partners)[:, None]
        return jnp.where(is_lower, jnp.minimum(values, others), jnp.maximum(values, others)), None

    return lax.scan(exchange, values, jnp.array(masks, jnp.int32))[0]


def order_by_counting(keys: Int[Array, " arcs"], num_keys: int) -> Int[Array, " arcs"]:
    """`stable_order` for keys below `num_keys`, which on a CPU takes one pass."""

    def place_each(keys: Array) -> Array:
        def place(at: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            # What a step reads is written by the next, or XLA would copy the arrays in each.
            free, order, slot = state
            free, order = write(free, read(keys, at), slot + 1), write(order, slot, at)
            return free, order, read(free, read(keys, at + 1))

        counts = jnp.zeros(num_keys, jnp.int32).at[keys].add(1, **IN_BOUNDS)
        free = jnp.cumsum(counts, dtype=jnp.int32) - counts
        start = free, jnp.zeros(keys.size, jnp.int32), free[keys[0]]
        order: Array = lax.fori_loop(jnp.int32(0), jnp.int32(keys.size), place, start)[1]
        return order

    ways = (sequential_vmap(place_each), stable_order)
    order: Array = tuned(lambda tuning: tuning.vectorize, lambda at_once: ways[at_once](keys))
    return order
