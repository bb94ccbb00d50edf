"""Components and reachability on an `Adjacency`, by spreading labels along arcs."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Int

from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import while_any
from jaxnet.core.segments import segment_sum, segment_take
from jaxnet.graph.adjacency import Adjacency, keep_arcs
from jaxnet.graph.neighbours import NeighbourTable, solve_in_blocks


def weak_labels(adjacency: Adjacency) -> Int[Array, " nodes"]:
    """The smallest node of each node's component, in a number of rounds that grows like log n."""
    adjacency = lax.stop_gradient(adjacency)

    def hook_and_shortcut(parents: Array) -> Array:
        grandparents = take(parents, parents)
        nearest = _smallest_successor(adjacency, grandparents)
        if not adjacency.symmetric:
            nearest = jnp.minimum(
                nearest, _smallest_successor(adjacency.transposed(), grandparents)
            )
        return nearest.at[parents].min(nearest, **IN_BOUNDS)

    return until_unchanged(hook_and_shortcut, jnp.arange(adjacency.num_nodes, dtype=jnp.int32))


def strong_labels(adjacency: Adjacency) -> Int[Array, " nodes"]:
    """The smallest node of each node's strongly connected component.

    Nodes of one component have the same ancestors and descendants. So cut every arc whose ends
    differ in their first ancestor or first descendant, until only components are left.
    """
    if adjacency.symmetric:
        return weak_labels(adjacency)
    adjacency = lax.stop_gradient(adjacency)
    nodes = jnp.arange(adjacency.num_nodes, dtype=jnp.int32)

    def refine(labels: Int[Array, "2 nodes"]) -> Array:
        uncut = joins_equal(adjacency, labels[0]) & joins_equal(adjacency, labels[1])
        forwards = keep_arcs(adjacency, uncut)

        def spread(firsts: Array) -> Array:
            graphs = (forwards, forwards.transposed())
            return jnp.stack(
                [_smallest_successor(g, take(x, x)) for g, x in zip(graphs, firsts, strict=True)]
            )

        return until_unchanged(spread, jnp.stack([nodes, nodes]))

    labels: Array = lax.while_loop(
        lambda labels: (labels[0] != labels[1]).any() | (labels[0, 0] < 0),
        refine,
        jnp.full((2, nodes.size), -1, jnp.int32),
    )
    return labels[0]


def joins_equal(adjacency: Adjacency, labels: Int[Array, " nodes"]) -> Bool[Array, "..."]:
    """For each arc, whether its two ends have the same label."""
    return adjacency.at_senders(labels) == adjacency.at_receivers(labels)


def together(labels: Int[Array, " nodes"]) -> Bool[Array, "nodes nodes"]:
    """For each two nodes, whether they have the same label."""
    return labels[:, None] == labels[None, :]


def sum_by_label(values: Array, labels: Int[Array, " nodes"]) -> Array:
    """For each node, the sum of `values` over the nodes that share its label."""
    return segment_take(segment_sum(values, labels, len(values)), labels)


def is_closed(adjacency: Adjacency, labels: Int[Array, " nodes"]) -> Bool[Array, " nodes"]:
    """For each node, whether no arc leaves the nodes that share its label."""
    leaves = (adjacency.weights > 0) & ~joins_equal(adjacency, labels)
    return sum_by_label(adjacency.sum_by_sender(leaves.astype(jnp.int32)), labels) == 0


def is_first(labels: Int[Array, " nodes"]) -> Bool[Array, " nodes"]:
    """Marks one node of each component."""
    return labels == jnp.arange(labels.size, dtype=jnp.int32)


def numbered(labels: Int[Array, " nodes"], exists: Bool[Array, " nodes"]) -> Int[Array, " nodes"]:
    """0, 1, 2, ... in the order of the groups' first nodes, and then those of the masked nodes."""
    count = jnp.cumsum(exists & is_first(labels), dtype=jnp.int32)
    numbers = jnp.where(exists, count, count[-1] + jnp.cumsum(~exists, dtype=jnp.int32)) - 1
    return take(numbers, labels)


def leads_to(
    adjacency: Adjacency, goals: Bool[Array, "nodes nodes"], *, avoid_diagonal: bool = False
) -> Bool[Array, "nodes nodes"]:
    """Entry [k, i] says whether a walk from i can get to some node that `goals[k]` marks.

    With `avoid_diagonal` that walk may not touch node k.
    """
    nodes = jnp.arange(adjacency.num_nodes, dtype=jnp.int32)

    def spread(table: NeighbourTable, block: tuple[Array, Array]) -> Array:
        marked, barriers = block
        allowed = (nodes[:, None] != barriers[None, :]) | np.bool_(not avoid_diagonal)

        def step(marked: Array) -> Array:
            arrivals = table.sum(lambda _, other, weight: jnp.where(other, weight, 0), marked)
            return marked | (arrivals > 0) & allowed

        return until_unchanged(step, marked & allowed)

    return solve_in_blocks(spread, lax.stop_gradient(adjacency).sorted_arcs(), (goals, nodes))


def _smallest_successor(adjacency: Adjacency, labels: Int[Array, " nodes"]) -> Array:
    """The smallest label among each node and those that it points to."""
    seen = jnp.where(adjacency.weights > 0, adjacency.at_receivers(labels), adjacency.num_nodes)
    return adjacency.min_by_sender(seen, labels)


def until_unchanged(step: Callable[[Array], Array], start: Array) -> Array:
    """Repeat a monotone `step` on labels or masks until it has no effect."""

    def advance(state: tuple[Array, Array]) -> tuple[Array, Array]:
        updated = step(state[0])
        return updated, (updated != state[0]).any()

    return while_any(lambda state: state[1], advance, (start, jnp.bool_(True)))[0]
