"""One random draw of an SIR epidemic, from which the course of every source's follows.

Each node draws how long it stays infectious, and each arc how long it takes to transmit. Without
the arcs that are slower than their sender's recovery, infection times are shortest-path lengths.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import take
from jaxnet.core.precision import or_float64
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    normalized_whole,
    without_loops,
)
from jaxnet.graph.neighbours import NeighbourTable
from jaxnet.solvers.shortest_paths import shortest_paths

LONGEST_WAIT = 23
"""No standard exponential variable that is made from 32 bits is larger."""


class Contagion(NamedTuple):
    """A graph and its rates. Delays are in the unit 1/`speed`, so no weight is too large."""

    incoming: Arcs
    speed: Float[Array, ""]
    recovery_rate: Float[Array, ""]

    @classmethod
    def of(
        cls, adjacency: Adjacency, infection_rate: Array, recovery_rate: Array
    ) -> tuple["Contagion", list[Check]]:
        adjacency, infection_rate, recovery_rate = _without_derivatives(
            (adjacency, infection_rate, recovery_rate)
        )
        scaled, unit, none_lost = normalized_whole(without_loops(adjacency))
        speed, limits = infection_rate * unit, jnp.finfo(unit.dtype)
        weakest = jnp.where(scaled.weights > 0, scaled.weights, 1).min()
        checks = [
            none_lost,
            check_times(
                (weakest * limits.max > LONGEST_WAIT * adjacency.num_nodes)
                & (speed < jnp.inf)
                & ((speed > 0) == (infection_rate > 0)),
                unit.dtype,
            ),
        ]
        return cls(scaled.transposed().sorted_arcs(), speed, recovery_rate), checks

    def infectious_periods(self, key: Array) -> Float[Array, " nodes"]:
        return self._recovery_clocks(key) / self.recovery_rate

    def arrivals(
        self, key: Array, table: NeighbourTable, sources: Int[Array, " sources"]
    ) -> Float[Array, "nodes sources"]:
        """When each node is infected, in the unit 1/`speed`. `table` lists the incoming arcs."""
        nodes = jnp.arange(self.incoming.num_nodes, dtype=jnp.int32)
        is_source = (nodes[:, None] == sources[None, :]) & self.incoming.node_mask[:, None]
        start = jnp.where(is_source, 0, jnp.inf).astype(self.speed.dtype)
        # If both rates are 0 this is NaN, and rightly no delay is below it.
        deadlines = self._recovery_clocks(key) * (self.speed / self.recovery_rate)

        def delay(senders: Array, receivers: Array, weights: Array) -> Array:
            delays = _exponential(key, senders, receivers, weights.dtype) / weights
            return jnp.where(delays < take(deadlines, senders), delays, jnp.inf)

        return shortest_paths(table, delay, start)

    def _recovery_clocks(self, key: Array) -> Float[Array, " nodes"]:
        """A node draws as its own loop would, which no arc does."""
        nodes = jnp.arange(self.incoming.num_nodes, dtype=jnp.int32)
        return _exponential(key, nodes, nodes, self.speed.dtype)


def check_times(passed: Array, dtype: Any) -> Check:
    return require(
        passed,
        f"the times are past the range of {dtype}; rescale the rates, narrow the range of the "
        f"weights{or_float64(dtype)}",
    )


def _exponential(key: Array, senders: Array, receivers: Array, dtype: Any) -> Array:
    """A standard exponential variable per pair of nodes, whatever else is in the graph.

    Unlike `jax.random.exponential` it is never 0, which would make a harmonic mean 0.
    """

    def bits_of(sender: Array, receiver: Array) -> Array:
        pair = jax.random.fold_in(jax.random.fold_in(key, receiver), sender)
        return jax.random.bits(pair, dtype=jnp.uint32)

    bits = jax.vmap(bits_of)(senders.ravel(), receivers.ravel()).reshape(senders.shape)
    below, above = ((part.astype(dtype) + 0.5) * 2.0**-32 for part in (bits, ~bits))
    return -jnp.where(below < 0.5, jnp.log1p(-below), jnp.log(above))


@jax.custom_jvp
def _without_derivatives(values: Any) -> Any:
    return values


@_without_derivatives.defjvp
def _refuse_derivatives(primals: Any, tangents: Any) -> Any:
    raise ValueError(
        "an epidemic has no derivative, since a change of a rate or a weight can cut a chain of "
        "infection; pass them through jax.lax.stop_gradient, or compare runs that share a key"
    )
