"""Reading and rewriting the slots of a `Graph`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.segments import sum_into_matrix
from jaxnet.core.tracing import is_traced, on_host_if_possible
from jaxnet.graph.arc_sorting import weights_both_ways
from jaxnet.graph.validity import check_graph

if TYPE_CHECKING:
    from jaxnet.graph.container import Graph

Result = TypeVar("Result")


def used_slots(graph: Graph) -> Any:
    xp, senders, receivers, node_mask = on_host_if_possible(
        graph.senders, graph.receivers, graph.node_mask
    )
    in_use = senders < graph.num_nodes
    return (
        in_use
        & xp.take(node_mask, senders, mode="clip")
        & xp.take(node_mask, receivers, mode="clip")
    )


def dense_matrix(graph: Graph) -> Float[Array, "nodes nodes"]:
    used = used_slots(graph)
    weights = jnp.where(used, graph.weights, 0)
    # Unused slots are spread out, so that no row looks long. A refused graph gets here too.
    anywhere = jnp.arange(graph.capacity, dtype=jnp.int32)
    rows, columns = (
        jnp.where(used, ends.astype(jnp.int32), anywhere) % graph.num_nodes
        for ends in (graph.senders, graph.receivers)
    )
    if not graph.directed:
        weights = jnp.concatenate([weights, jnp.where(rows == columns, 0, weights)])
        rows, columns = jnp.concatenate([rows, columns]), jnp.concatenate([columns, rows])
    return sum_into_matrix(weights, rows, columns, graph.num_nodes)


def pad_end(array: Any, amount: int, value: Any) -> Any:
    """Lengthen the last axis."""
    xp, array = on_host_if_possible(array)
    return xp.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, amount)], constant_values=value)


def to_device(graph: Graph) -> Graph:
    """NumPy leaves as JAX arrays, which stay concrete even while a caller is being traced."""
    with jax.ensure_compile_time_eval():
        moved: Graph = jax.tree.map(lambda x: x if is_traced(x) else jax.device_put(x), graph)
    return moved


def with_spare_slot(graph: Graph) -> Graph:
    return replace(
        graph,
        senders=pad_end(graph.senders, 1, graph.num_nodes),
        receivers=pad_end(graph.receivers, 1, graph.num_nodes),
        weights=pad_end(graph.weights, 1, 0),
    )


def with_added(graph: Graph, added: Graph) -> Graph:
    """The k-th unused slot of each member takes the k-th edge of `added`, while there is one."""
    xp, free, is_new = on_host_if_possible(
        graph.senders == graph.num_nodes, added.senders != graph.num_nodes
    )
    needed, spare = is_new.sum(-1, dtype=np.int32), free.sum(-1, dtype=np.int32)
    message = "{needed} new edges do not fit into {spare} unused slots; pass a larger capacity"
    fits = require(
        needed <= spare, message + " when you make the graph", needed=needed, spare=spare
    )
    valid = enforce([*check_graph(graph), *check_graph(added), fits], graph.ndim)
    rank = xp.cumsum(free, -1, dtype=np.int32) - 1
    new_first = xp.argsort(~is_new, -1, stable=True)
    sources = xp.take_along_axis(new_first, xp.clip(rank, 0, added.capacity - 1), -1)
    taken = free & (rank < needed[..., None])

    def fill(old: Any, new: Any) -> Any:
        xp, old, new, places = on_host_if_possible(old, new, sources)
        return xp.where(taken, xp.take_along_axis(new, places, -1).astype(old.dtype), old)

    filled = replace(
        graph,
        senders=fill(graph.senders, added.senders),
        receivers=fill(graph.receivers, added.receivers),
        weights=fill(graph.weights, added.weights),
    )
    filled, graph, added = map(to_device, (filled, graph, added))
    if not is_traced(valid):
        return filled
    # Derivatives by the weights that found no slot have to be NaN too.
    refused: Graph = _mapped(spoil, graph.ndim)(filled, valid, (graph.weights, added.weights))
    return refused


def free_self_loops(graph: Graph) -> Graph:
    is_loop = graph.senders == graph.receivers
    return replace(
        graph,
        senders=jnp.where(is_loop, graph.num_nodes, graph.senders),
        receivers=jnp.where(is_loop, graph.num_nodes, graph.receivers),
        weights=jnp.where(is_loop, 0, graph.weights),
    )


def merge_directions(graph: Graph) -> Graph:
    weights = jnp.where(graph.senders < graph.num_nodes, graph.weights, 0)
    low, high, both = weights_both_ways(graph.senders, graph.receivers, weights, graph.num_nodes)
    # At weight 0 the sum has the one-sided derivative, which `max` would halve.
    larger = jnp.where((both > 0).any(axis=1) | (low == high), both.max(axis=1), both.sum(axis=1))
    return replace(graph, senders=low, receivers=high, weights=larger, directed=False)


def map_members(function: Callable[[Graph], Result], graph: Graph) -> Result:
    """Check a graph, and apply `function` to it or to every member if it is a batch."""
    valid = enforce(check_graph(graph), graph.ndim)
    result: Result = _mapped(jax.jit(function), graph.ndim)(graph)
    return spoil(result, valid)


def _mapped(function: Callable[..., Result], batch_ndim: int) -> Callable[..., Result]:
    for _ in range(batch_ndim):
        function = jax.vmap(function)
    return function
