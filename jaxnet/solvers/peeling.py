"""Eliminating nodes with few links, no two of them linked, which takes no dense algebra.

Most sparse networks have so many that the inverse of the rest takes a quarter of the work.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.blocks import map_blocks
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.sorting import stable_order
from jaxnet.graph.adjacency import Arcs

MOST_LINKS = 6
ROUNDS = 3
SPARE = 8
"""Further columns, since rows a power of two apart thrash the cache in a transposition."""
SMALLEST = 256
"""On fewer nodes, peeling saves too little to pay for its compilation."""


def _num_peeled(num_nodes: int) -> int:
    return num_nodes * 3 // 8


class Peeling(NamedTuple):
    """The random walk on a symmetric graph without loops, as it is seen on the nodes of a core."""

    core: Int[Array, " core"]
    weights: Float[Array, "core core"]
    """With detours through peeled nodes, so that each node keeps its strength."""
    landings: Int[Array, "links nodes"]
    shares: Float[Array, "links nodes"]
    """From each node, the walk is first seen at these places in the core, with these chances."""

    @staticmethod
    def choose(links: Arcs) -> tuple[Bool[Array, " nodes"], Bool[Array, ""]]:
        """The nodes to peel, those with the fewest links first, and whether there are enough."""
        size, present = links.num_nodes, links.weights > 0
        degrees = links.sum_by_sender(present.astype(jnp.int32))
        taken, never = -1, (MOST_LINKS + 1) * size
        turns = degrees * size + jnp.arange(size - 1, -1, -1, dtype=jnp.int32)

        def settle(_: Array, turns: Array) -> Array:
            """A node is taken if its turn comes before its neighbours', and then theirs is over."""
            others = jnp.where(present, links.at_receivers(turns), never)
            first = links.min_by_sender(others, jnp.full_like(turns, never))
            return jnp.where(first == taken, never, jnp.where(turns < first, taken, turns))

        turns = jnp.where(degrees <= MOST_LINKS, turns, never)
        free = lax.fori_loop(jnp.int32(0), jnp.int32(2 * ROUNDS - 1), settle, turns) == taken
        counts = jnp.cumsum(free, dtype=jnp.int32)
        return free & (counts <= _num_peeled(size)), counts[-1] >= _num_peeled(size)

    @classmethod
    def of(cls, links: Arcs, peeled: Bool[Array, " nodes"]) -> "Peeling":
        size = links.num_nodes - _num_peeled(links.num_nodes)
        nodes = jnp.arange(links.num_nodes, dtype=jnp.int32)
        places = jnp.where(peeled, size, jnp.cumsum(~peeled, dtype=jnp.int32) - 1)
        core = jnp.zeros(size, jnp.int32).at[places].set(nodes, mode="drop")

        is_exit = links.at_senders(peeled) & (links.weights > 0)
        order = stable_order(jnp.where(is_exit, links.senders, links.num_nodes))
        degrees = links.sum_by_sender(is_exit.astype(jnp.int32))[None, :]
        ranks = jnp.arange(MOST_LINKS, dtype=jnp.int32)[:, None]
        exits = jnp.take(order, jnp.cumsum(degrees, 1, jnp.int32) - degrees + ranks, mode="clip")
        exit_weights = jnp.where(ranks < degrees, take(links.weights, exits), 0)
        landings = jnp.where(
            peeled[None, :], take(places, take(links.receivers, exits)), places[None, :]
        )
        landings = jnp.minimum(landings, size - 1)
        shares = divide(exit_weights, exit_weights.sum(axis=0, keepdims=True))

        weights = jnp.zeros((size, size), shares.dtype)
        ends = (links.at_senders(places), links.at_receivers(places))
        weights = weights.at[ends].add(links.weights, mode="drop")
        detours = exit_weights[:, None] * shares[None, :]
        weights = weights.at[landings[:, None], landings[None, :]].add(detours, **IN_BOUNDS)
        return cls(core, weights, landings, jnp.where(~peeled[None, :] & (ranks == 0), 1, shares))

    def spread(self, matrix: Float[Array, "core core"]) -> Float[Array, "nodes nodes+spare"]:
        """For each two nodes, the mean of a symmetric matrix where their walks are first seen."""

        def mean_rows(rows: Array, table: tuple[Array, Array]) -> Array:
            pairs = zip(table[0].T, table[1].T, strict=True)
            terms = [shares[:, None] * take(rows, landings) for landings, shares in pairs]
            return sum(terms[1:], terms[0])

        table = (self.landings.T, self.shares.T)
        padded = jax.tree.map(lambda x: jnp.pad(x, [(0, SPARE), (0, 0)]), table)
        # Outside a loop, XLA would transpose anew for each term, which takes 15 times as long.
        return map_blocks(partial(mean_rows, mean_rows(matrix, padded).T), table, 64)
