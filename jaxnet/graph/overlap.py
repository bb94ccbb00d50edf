"""Sums over the neighbours that nodes have in common, in time that follows their lists."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import IN_BOUNDS, first_places, packed_places, take
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import wide_types
from jaxnet.core.ragged import Step, fold_ragged
from jaxnet.core.sorting import order_by_counting
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix

CROWDED = 64


def is_crowded(adjacency: Adjacency) -> bool:
    """Whether it has slots for so many pairs that a product of matrices beats the lists."""
    return (
        isinstance(adjacency, Matrix) or CROWDED * adjacency.weights.size >= adjacency.num_nodes**2
    )


class NeighbourLists(NamedTuple):
    """The sorted neighbours of each node, one list after another."""

    starts: Int[Array, " nodes"]
    degrees: Int[Array, " nodes"]
    owners: Int[Array, " arcs"]
    ends: Int[Array, " arcs"]

    @classmethod
    def of(cls, adjacency: Adjacency) -> "NeighbourLists":
        size, present = adjacency.num_nodes, adjacency.weights.ravel() > 0
        owners, ends = (nodes.ravel().astype(jnp.int32) for nodes in adjacency.ends)
        if isinstance(adjacency, Arcs):
            order = order_by_counting(ends, size)
            order = take(
                order, order_by_counting(take(jnp.where(present, owners, size), order), size + 1)
            )
            owners, ends, present = (take(part, order) for part in (owners, ends, present))
            present &= jnp.pad(
                (owners[1:] != owners[:-1]) | (ends[1:] != ends[:-1]), (1, 0), constant_values=True
            )
        degrees = jnp.zeros(size, jnp.int32).at[owners].add(present.astype(jnp.int32), **IN_BOUNDS)
        places = packed_places(present)
        owners, ends = (jnp.zeros_like(part).at[places].set(part) for part in (owners, ends))
        return cls(jnp.cumsum(degrees, dtype=jnp.int32) - degrees, degrees, owners, ends)

    @property
    def in_use(self) -> Bool[Array, " arcs"]:
        return jnp.arange(self.ends.size, dtype=jnp.int32) < self.starts[-1] + self.degrees[-1]

    def find(self, owners: Array, sought: Array) -> tuple[Int[Array, " k"], Bool[Array, " k"]]:
        """The place of each node in the list of its owner, and whether it is there at all."""
        starts, degrees = take(self.starts, owners), take(self.degrees, owners)
        last = jnp.maximum(starts + degrees - 1, 0)
        halvings = batch_max(32 - lax.clz(degrees.max()))

        def halve(stride: Array, found: Array) -> Array:
            probe = jnp.minimum(found + stride, last)
            return found + stride * (take(self.ends, probe) <= sought).astype(jnp.int32)

        state = (1 << halvings >> 1, starts)
        found = lax.while_loop(lambda x: x[0] > 0, lambda x: (x[0] >> 1, halve(*x)), state)[1]
        found = jnp.minimum(found, last)
        return found, (degrees > 0) & (take(self.ends, found) == sought)

    def sum_over_common(
        self,
        first: Int[Array, " pairs"],
        second: Int[Array, " pairs"],
        term: Callable[[Array, Array], Array],
        dtype: Any,
        wanted: Any = True,
    ) -> Float[Array, " pairs"]:
        """For each pair, the sum of `term` of a common neighbour's places in the two lists.

        Each node of the shorter list is sought in the longer, so a hub costs only a logarithm.
        """
        is_shorter = take(self.degrees, first) <= take(self.degrees, second)
        short, long = jnp.where(is_shorter, first, second), jnp.where(is_shorter, second, first)
        starts = take(self.starts, short)

        def add(sums: Array, pairs: Array, ranks: Array, is_real: Array) -> Array:
            own = jnp.where(is_real, take(starts, pairs) + ranks, 0)
            other, is_common = self.find(take(long, pairs), take(self.ends, own))
            terms = jnp.where(is_real & is_common, term(own, other), 0)
            return sums.at[pairs].add(terms.astype(sums.dtype), **IN_BOUNDS)

        return _add_up(add, first.shape, jnp.where(wanted, take(self.degrees, short), 0), dtype)

    def sum_over_two_steps(
        self, nodes: Int[Array, " rows"], values: Float[Array, " nodes"]
    ) -> Float[Array, "rows nodes"]:
        """Entry [r, j] adds up the `values` of the nodes between `nodes[r]` and j."""
        count, size = nodes.size, self.degrees.size
        rows = first_places(nodes, size)
        own_rows = jnp.where(self.in_use, take(rows, self.owners), count)

        def add(sums: Array, arcs: Array, ranks: Array, is_real: Array) -> Array:
            between = take(self.ends, arcs)
            ends = take(self.ends, jnp.where(is_real, take(self.starts, between) + ranks, 0))
            terms = take(values, between).astype(sums.dtype)
            return sums.at[jnp.where(is_real, take(own_rows, arcs), count), ends].add(terms)

        lengths = jnp.where(own_rows < count, take(self.degrees, self.ends), 0)
        return take(_add_up(add, (count, size), lengths, values.dtype), take(rows, nodes))


def _add_up(add: Step[Array], shape: tuple[int, ...], lengths: Array, dtype: Any) -> Array:
    """In float64, since two hubs may share a million neighbours."""

    def run(size: int) -> Array:
        with wide_types():
            return fold_ragged(add, jnp.zeros(shape, jnp.float64), lengths, size).astype(dtype)

    return tuned(lambda tuning: min(4 * max(lengths.size, 64), tuning.block_entries // 4), run)
