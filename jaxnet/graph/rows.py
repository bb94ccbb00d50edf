"""Requested rows of any shape, as the vector of nodes that a solver takes."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Int, Shaped


class Rows(NamedTuple):
    nodes: Int[Array, " rows"]
    """If no row is wanted this still holds one, so that every array has a size."""
    shape: tuple[int, ...]

    @classmethod
    def of(cls, rows: Int[Array, "..."] | None, num_nodes: int) -> "Rows":
        """None stands for all rows."""
        rows = jnp.arange(num_nodes, dtype=jnp.int32) if rows is None else rows
        return cls(rows.ravel() if rows.size else jnp.zeros(1, jnp.int32), rows.shape)

    def arrange(self, values: Shaped[Array, "... rows columns"]) -> Shaped[Array, "... columns"]:
        """The solver's rows in the shape that was asked for."""
        *leading, _, width = values.shape
        return values[..., : math.prod(self.shape), :].reshape(*leading, *self.shape, width)


def one_hot(nodes: Int[Array, " rows"], num_nodes: int, dtype: Any) -> Shaped[Array, "rows nodes"]:
    """These rows of the identity matrix."""
    return (nodes[:, None] == jnp.arange(num_nodes, dtype=jnp.int32)[None, :]).astype(dtype)
