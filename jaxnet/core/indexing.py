"""Gathers and scatters without bounds checks, for indices that are known to be valid."""

from typing import Any

from jax import Array
from jaxtyping import Int, Shaped

IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def take(values: Shaped[Array, "nodes *rest"], nodes: Int[Array, "..."]) -> Array:
    return values.at[nodes].get(**IN_BOUNDS)
