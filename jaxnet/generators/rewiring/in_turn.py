"""One swap after another, with a table of all pairs. On a CPU that suits a small graph."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Float

from jaxnet.core.indexing import read, write
from jaxnet.graph.simple import Edges

MOST_NODES = 2048
"""Past this the table leaves the cache."""
DRAWN_AT_ONCE = 1024


def swap_in_turn(key: Array, edges: Edges, swaps_per_edge: Float[Array, ""], size: int) -> Edges:
    """Members of a `vmap` go in turn too, since XLA compiles only a loop of scalars whole."""
    swapped: Edges = sequential_vmap(partial(_swap, size=size))(key, edges, swaps_per_edge)
    return swapped


def _swap(key: Array, edges: Edges, swaps_per_edge: Array, *, size: int) -> Edges:
    def cell(tail: Array, head: Array) -> Array:
        row, column = edges.ordered(tail, head)
        return row * size + column

    def attempt(chosen: Array, step: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        ends, taken = state
        here, there = read(chosen, 2 * step), read(chosen, 2 * step + 1)
        a, b, c, d = (read(ends, place) for place in (here ^ 1, here, there ^ 1, there))

        def swap(ends: Array, taken: Array) -> tuple[Array, Array]:
            for pair, value in (((a, b), False), ((c, d), False), ((a, d), True), ((c, b), True)):
                taken = write(taken, cell(*pair), value)
            return write(write(ends, here, d), there, b), taken

        # With `where`, or with the branches the other way round, XLA copies the table each step.
        is_free = ~(read(taken, cell(a, d)) | read(taken, cell(c, b)))
        after: tuple[Array, Array] = lax.cond(is_free, swap, lambda *same: same, ends, taken)
        return after

    def attempt_many(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        bits = jax.random.bits(jax.random.fold_in(key, number), (2 * DRAWN_AT_ONCE,), jnp.uint32)
        chosen = (bits % (2 * edges.count).astype(jnp.uint32)).astype(jnp.int32)
        chosen |= (~edges.undirected).astype(jnp.int32)  # Arcs exchange only their heads.
        steps = jnp.minimum(total - number.astype(total.dtype) * DRAWN_AT_ONCE, DRAWN_AT_ONCE)
        step = partial(attempt, chosen)
        after: tuple[Array, Array] = lax.fori_loop(
            jnp.int32(0), steps.astype(jnp.int32), step, state
        )
        return after

    total = jnp.ceil(swaps_per_edge * edges.count.astype(swaps_per_edge.dtype))
    # Loops count as taken.
    taken = jnp.zeros(size * size, bool).at[:: size + 1].set(True)
    taken = taken.at[jnp.where(edges.in_use, cell(edges.tails, edges.heads), 0)].set(True)
    ends = jnp.stack([edges.tails, edges.heads], axis=1).ravel()
    times = jnp.ceil(total / DRAWN_AT_ONCE).astype(jnp.int32)
    ends, _ = lax.fori_loop(jnp.int32(0), times, attempt_many, (ends, taken))
    return edges._replace(tails=ends[::2], heads=ends[1::2])
