"""Sorts that are several times faster than XLA's own on a CPU."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.indexing import take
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
