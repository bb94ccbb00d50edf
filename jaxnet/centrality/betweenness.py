"""Shortest-path betweenness, by Brandes' method for many sources at once."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, require
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import Adjacency, is_directed
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import breadth_first, unweighted
from jaxnet.graph.measure import Input
from jaxnet.graph.neighbours import NeighbourTable, product_term, sum_over_sources
from jaxnet.queries.declaration import (
    Measure,
    declare,
    steps_over_pairs,
)


def betweenness_centrality(
    graph: GraphLike, *, normalized: bool = True
) -> Float[Array, "*batch nodes"]:
    """The share of the shortest paths from s to t that pass a node, summed over all other s and t.

    Args:
        graph: Directed or not. Weights are ignored.
        normalized: Divide by the number of pairs of other nodes. Pairs are ordered if the graph
            is directed, which it is if its weights are not symmetric.

    >>> import networkx
    >>> betweenness_centrality(networkx.path_graph(4), normalized=False).tolist()
    [0.0, 2.0, 2.0, 0.0]

    Reference: U. Brandes, *A faster algorithm for betweenness centrality* (2001).
    """
    return Input(graph).evaluate(_betweenness, normalized=bool(normalized))


def betweenness_of_ordered_pairs(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """The sum over (s, t) and (t, s) alike, for a caller with its own rule of what is directed."""
    return Input(graph).evaluate(_over_ordered_pairs)


def per_pair(totals: Float[Array, " nodes"], adjacency: Adjacency) -> Float[Array, " nodes"]:
    """Sums over the ordered pairs of other nodes, as means."""
    size = adjacency.node_mask.sum(dtype=totals.dtype)
    return divide(totals, (size - 1) * (size - 2))


def _betweenness(adjacency: Adjacency, *, normalized: bool) -> tuple[Array, list[Check]]:
    totals, checks = _over_ordered_pairs(adjacency)
    if normalized:
        return per_pair(totals, adjacency), checks
    return jnp.where(is_directed(adjacency), totals, totals / 2), checks


def _over_ordered_pairs(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    outgoing = unweighted(adjacency)
    directions = (
        [outgoing] if adjacency.symmetric else [unweighted(adjacency.transposed()), outgoing]
    )
    totals = sum_over_sources(_dependencies, directions)
    message = "some pairs have more than 1e308 shortest paths, which cannot be counted"
    return totals, [require(jnp.isfinite(totals).all(), message)]


def _dependencies(
    tables: list[NeighbourTable], sources: Int[Array, " columns"], size: int
) -> Float[Array, " nodes"]:
    """How many shortest paths from these sources pass each node, each as a share of its pair's."""
    dtype = tables[0].weights.dtype
    # Path counts pass float32's range on a grid of 67 × 67.
    with wide_types():
        incoming, outgoing = (table.astype(jnp.float64) for table in (tables[0], tables[-1]))
        hops, paths = breadth_first(incoming, sources, size, count_paths=True)

        def retreat(state: tuple[Array, Array]) -> tuple[Array, Array]:
            level, onward = state
            farther = jnp.where(hops == level + 1, 1 / paths + onward, 0)
            return level - 1, jnp.where(hops == level, outgoing.sum(product_term, farther), onward)

        start = (batch_max(hops.max()) - 1, jnp.zeros_like(paths))
        _, onward = lax.while_loop(lambda state: state[0] > 0, retreat, start)
        totals: Array = (paths * onward).sum(axis=1).astype(dtype)
        return totals


declare(Measure("betweenness", betweenness_centrality, ignores_weights=True, cost=steps_over_pairs))
