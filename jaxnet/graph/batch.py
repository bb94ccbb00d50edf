"""From many graphs to one batch."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import jax

from jaxnet.core.arguments import as_count
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.alignment import convert_all
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, padded
from jaxnet.graph.slots import to_device
from jaxnet.graph.validity import check_fields


def stack(
    graphs: Iterable[GraphLike], *, num_nodes: int | None = None, capacity: int | None = None
) -> Graph:
    """One batch from graphs of any sizes, padded with masked nodes and unused slots.

    Measures take the batch as it is, or under `jax.vmap`. It stores arcs if any member does.
    Labelled graphs that have the same nodes in another order are numbered like the first of them,
    with a warning. With a fixed `num_nodes` and `capacity`, minibatches share one compilation.

    >>> stack([[[1]], [[0, 1], [1, 0]]]).node_mask.tolist()
    [[True, False], [True, True]]
    """
    if isinstance(graphs, Mapping):
        raise ValueError("a batch has no labels; pass stack the dictionary's .values()")
    members = convert_all(graphs)
    for member in members:
        check_fields(member)
    if not members:
        raise ValueError("stack needs at least one graph")
    if any(member.directed for member in members):
        members = [member if member.directed else _with_both_arcs(member) for member in members]
    sizes = [member.num_nodes for member in members]
    num_nodes = max(sizes) if num_nodes is None else as_count(num_nodes, "num_nodes", minimum=1)
    if num_nodes < max(sizes):
        raise ValueError(
            f"graph {sizes.index(max(sizes))} has {max(sizes)} nodes but num_nodes={num_nodes}; "
            "pass a larger num_nodes"
        )
    needed = max(member.capacity for member in members)
    capacity = needed if capacity is None else as_count(capacity, "capacity", minimum=needed)

    def stack_leaves(*leaves: Any) -> Any:
        xp, *arrays = on_host_if_possible(*leaves)
        return xp.stack(arrays)

    alike = [padded(member, num_nodes, capacity) for member in members]
    return to_device(jax.tree.map(stack_leaves, *alike))


def _with_both_arcs(graph: Graph) -> Graph:
    xp, senders, receivers, weights = on_host_if_possible(
        graph.senders, graph.receivers, graph.weights
    )
    is_loop = senders == receivers
    return replace(
        graph,
        senders=xp.concatenate([senders, xp.where(is_loop, graph.num_nodes, receivers)], -1),
        receivers=xp.concatenate([receivers, xp.where(is_loop, graph.num_nodes, senders)], -1),
        weights=xp.concatenate([weights, xp.where(is_loop, 0, weights)], -1),
        directed=True,
    )
