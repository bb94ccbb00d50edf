"""Gathers and scatters without bounds checks, for indices that are known to be valid."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Int, Shaped

IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def take(values: Shaped[Array, "nodes *rest"], nodes: Int[Array, "..."]) -> Array:
    return values.at[nodes].get(**IN_BOUNDS)


def first_places(nodes: Int[Array, " rows"], num_nodes: int) -> Int[Array, " nodes"]:
    """Where each node first stands among `nodes`. For the others it is past the end."""
    places = jnp.arange(nodes.size, dtype=jnp.int32)
    return jnp.full(num_nodes, nodes.size, jnp.int32).at[nodes].min(places)


def packed_places(chosen: Bool[Array, " slots"]) -> Int[Array, " slots"]:
    """Where the chosen slots go if they close ranks. The others go past the end."""
    return jnp.where(chosen, jnp.cumsum(chosen, dtype=jnp.int32) - 1, chosen.size)


def read(values: Shaped[Array, " entries"], place: Int[Array, ""]) -> Shaped[Array, ""]:
    """One entry. On a CPU, a loop of only `read` and `write` compiles to a single function."""
    entry: Array = lax.dynamic_index_in_dim(values, place, 0, False, allow_negative_indices=False)
    return entry


def write(values: Shaped[Array, " entries"], place: Int[Array, ""], value: Any) -> Array:
    value = jnp.asarray(value, values.dtype)
    after: Array = lax.dynamic_update_index_in_dim(
        values, value, place, 0, allow_negative_indices=False
    )
    return after
