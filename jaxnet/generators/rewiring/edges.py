"""The edges that swaps work on."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Int


class Edges(NamedTuple):
    """A simple graph in the first `count` slots. The other slots hold any valid nodes."""

    tails: Int[Array, " slots"]
    heads: Int[Array, " slots"]
    count: Int[Array, ""]  # type: ignore[assignment]
    undirected: Bool[Array, ""]

    @property
    def in_use(self) -> Bool[Array, " slots"]:
        return jnp.arange(self.tails.size, dtype=jnp.int32) < self.count

    def ordered(self, tail: Array, head: Array) -> tuple[Array, Array]:
        """The one way to write this edge."""
        turn = self.undirected & (head < tail)
        return jnp.where(turn, head, tail), jnp.where(turn, tail, head)
