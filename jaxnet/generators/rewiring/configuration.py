"""A random simple graph with given degrees."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jaxtyping import Bool, Int

from jaxnet.core.arguments import as_count, as_floats, as_key
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import read, take, write
from jaxnet.core.sorting import stable_order
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.generators.capacity import all_pairs, check_capacity, simple_graph
from jaxnet.generators.rewiring.rewire import rewire
from jaxnet.graph.container import Graph

NO_SUCH_GRAPH = (
    "no simple graph has these degrees: the largest need more partners than the others can give"
)


def configuration_model(
    key: Array, degrees: Any, *, swaps_per_edge: Any = 20, capacity: int | None = None
) -> Graph:
    """A simple undirected graph with exactly these degrees, all such graphs being equally likely.

    It builds one by the method of Havel and Hakimi, and hands that to `rewire`. Degrees that no
    simple graph has are refused.

    Args:
        key: A JAX random key.
        degrees: A whole number for each node. They may be traced.
        swaps_per_edge: As for `rewire`. The first graph is far from random, so it takes more.
        capacity: Slots for edges. By default as many as there are edges, or all pairs for traced
            degrees, which past 1024 nodes need it given.

    >>> import jaxnet
    >>> jaxnet.degrees(configuration_model(jax.random.key(0), [3, 2, 2, 1, 0])).tolist()
    [3.0, 2.0, 2.0, 1.0, 0.0]
    """
    key = as_key(key)
    xp, degrees = on_host_if_possible(without_gradient(as_floats(degrees, "degrees")))
    if degrees.ndim != 1 or not degrees.size:
        raise ValueError(f"degrees must list a number for each node, not shape {degrees.shape}")
    is_possible = (degrees >= 0) & (degrees < degrees.size) & (degrees == xp.floor(degrees))
    message = f"a degree must be a whole number from 0 to {degrees.size - 1}, not {{degree:g}}"
    valid = enforce([require(is_possible, message, degree=degrees)])
    degrees = xp.where(valid, degrees, 0).astype(np.int32)
    # Halves are added up, since a traced sum has only 32 bits.
    odd = (degrees % 2).sum()
    needed = (degrees // 2).sum() + odd // 2
    if capacity is None:
        capacity = all_pairs(degrees.size, "traced degrees") if xp is jnp else max(needed, 1)
    capacity = as_count(capacity, "capacity", minimum=1)
    is_even = require(odd % 2 == 0, "the degrees must have an even sum, since an edge has two ends")
    valid &= enforce([is_even, check_capacity(needed, capacity)])
    if is_traced(degrees):
        graph, exists = _havel_hakimi(degrees, capacity)
    else:
        with jax.ensure_compile_time_eval():  # Once, and not for every replicate of a sweep.
            graph, exists = _havel_hakimi(degrees, capacity)
    valid &= enforce([require(exists, NO_SUCH_GRAPH)])
    return rewire(key, spoil(graph, valid), swaps_per_edge=swaps_per_edge)


@partial(jax.jit, static_argnums=1)
def _havel_hakimi(degrees: Int[Array, " nodes"], capacity: int) -> tuple[Graph, Bool[Array, ""]]:
    build = partial(_link_in_turn, capacity=capacity)
    senders, receivers = tuned(
        lambda tuning: tuning.vectorize,
        lambda at_once: (build if at_once else sequential_vmap(build))(degrees),
    )
    met = jnp.zeros_like(degrees).at[senders].add(1).at[receivers].add(1)
    return simple_graph(senders, receivers, degrees.size), (met == degrees).all()


def _link_in_turn(degrees: Int[Array, " nodes"], *, capacity: int) -> tuple[Array, Array]:
    """The node with the fewest open ends links to those with the most, one edge in each step.

    Nodes stay sorted by open ends: one that loses an end trades places with the last of its equals.
    """
    size = degrees.size
    nodes = stable_order(size - degrees)
    at_least = lax.cumsum(jnp.zeros(size + 1, jnp.int32).at[degrees].add(1), reverse=True)

    def look(state: Any) -> Any:
        """The next edge: the places of its ends, and the place to which its receiver moves."""
        (nodes, open_ends, at_least, *_), slot, own, partner = state
        is_done = partner == 0
        own = jnp.where(is_done, jnp.minimum(own, at_least[1]) - 1, own)
        partner = jnp.where(is_done, read(open_ends, own), partner) - 1
        ends = read(open_ends, partner)
        last = jnp.minimum(read(at_least, ends), own) - 1
        is_possible = (slot < capacity) & (partner >= 0) & (partner < own) & (ends > 0)
        found = ends, last, *(read(nodes, place) for place in (own, partner, last))
        return is_possible, own, partner, found

    def link(slot: Array, partner: Array, found: Any, arrays: Any) -> Any:
        nodes, open_ends, at_least, senders, receivers = arrays
        ends, last, sender, receiver, displaced = found
        return (
            write(write(nodes, partner, displaced), last, receiver),
            write(open_ends, last, ends - 1),
            write(at_least, ends, last),
            write(senders, slot, sender),
            write(receivers, slot, receiver),
        )

    def step(state: Any) -> Any:
        (arrays, slot, *_), _ = state
        is_possible, own, partner, found = look(state[0])
        # A branch puts all reads before the writes, or XLA may copy the arrays in each step.
        arrays = lax.cond(is_possible, partial(link, slot, partner, found), lambda x: x, arrays)
        return (arrays, slot + 1, own, partner), is_possible

    unused = jnp.full(capacity, size, jnp.int32)
    arrays = nodes, take(degrees, nodes), at_least, unused, unused
    start = (arrays, jnp.int32(0), jnp.int32(size), jnp.int32(0)), jnp.bool_(True)
    ((*_, senders, receivers), *_), _ = lax.while_loop(lambda state: state[1], step, start)
    return senders, receivers
