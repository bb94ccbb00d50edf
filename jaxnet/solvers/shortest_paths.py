"""Lengths of shortest paths from many sources at once, by the method of Bellman and Ford."""

from collections.abc import Callable
from functools import partial, reduce

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import while_any
from jaxnet.graph.neighbours import NeighbourTable

Length = Callable[[Array, Array, Array], Array]
"""`length(sender, receiver, weight)` of arcs: not negative, and infinite at weight 0."""


def shortest_paths(
    incoming: NeighbourTable, length: Length, start: Float[Array, "nodes columns"]
) -> Float[Array, "nodes columns"]:
    """The least of `start[i]` plus the length of a path from i, for each node and column.

    It passes over the arcs at most as often as the shortest paths have hops.
    """
    size = incoming.rows_per_step

    def cut(step: Array, *parts: Array) -> list[Array]:
        return [lax.dynamic_slice_in_dim(part, step * size, size, -1) for part in parts]

    def measure_rows(step: Int[Array, ""], lengths: Array) -> Array:
        owners, neighbours, weights = cut(
            step, incoming.owners, incoming.neighbours, incoming.weights
        )
        rows = length(neighbours, jnp.broadcast_to(owners, neighbours.shape), weights)
        return lax.dynamic_update_slice_in_dim(lengths, rows, step * size, 1)

    def relax_rows(step: Int[Array, ""], best: Array) -> Array:
        # Later rows see what earlier ones have found, which saves a quarter of the passes.
        owners, neighbours, rows = cut(step, incoming.owners, incoming.neighbours, lengths)
        offers = [
            take(best, ends) + row[:, None] for ends, row in zip(neighbours, rows, strict=True)
        ]
        return best.at[owners].min(reduce(jnp.minimum, offers), **IN_BOUNDS)

    over_rows = partial(lax.fori_loop, jnp.int32(0), incoming.num_steps)
    lengths = over_rows(measure_rows, incoming.weights)

    def relax(state: tuple[Array, Array]) -> tuple[Array, Array]:
        best = over_rows(relax_rows, state[0])
        return best, (best < state[0]).any()

    return while_any(lambda state: state[1], relax, (start, jnp.bool_(True)))[0]
