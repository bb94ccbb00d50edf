"""A graph as a list in which each edge stands once, however it was stored."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.indexing import packed_places
from jaxnet.graph.adjacency import Arcs, is_directed
from jaxnet.graph.arc_sorting import merge_repeats
from jaxnet.graph.container import Graph


class Edges(NamedTuple):
    """A simple graph in the first `count` slots. The other slots hold any valid nodes."""

    tails: Int[Array, " slots"]
    heads: Int[Array, " slots"]
    count: Int[Array, ""]  # type: ignore[assignment]
    undirected: Bool[Array, ""]

    @property
    def in_use(self) -> Bool[Array, " slots"]:
        return jnp.arange(self.tails.size, dtype=jnp.int32) < self.count

    def ordered(self, tail: Array, head: Array) -> tuple[Array, Array]:
        """The one way to write this edge."""
        turn = self.undirected & (head < tail)
        return jnp.where(turn, head, tail), jnp.where(turn, tail, head)


def list_edges(arcs: Arcs, *, directed: bool) -> tuple[Edges, Float[Array, " slots"]]:
    """The sorted edges of a `Graph`, and their weights. Its self-loops follow the last edge."""
    capacity = arcs.weights.size // (1 if directed else 2)
    tails, heads, weights = (part[:capacity] for part in (*arcs.ends, arcs.weights))
    if not directed:
        tails, heads = jnp.minimum(tails, heads), jnp.maximum(tails, heads)
    tails, heads, weights = merge_repeats(tails, heads, weights, arcs.num_nodes)
    undirected, is_loop = ~is_directed(arcs), (weights > 0) & (tails == heads)
    # Symmetric arcs are an undirected graph, so one of each two stands for both.
    is_edge = (weights > 0) & jnp.where(undirected, tails < heads, tails != heads)
    count = is_edge.sum(dtype=jnp.int32)
    places = jnp.where(is_loop, count + packed_places(is_loop), packed_places(is_edge))
    tails, heads, weights = (jnp.zeros_like(x).at[places].set(x) for x in (tails, heads, weights))
    return Edges(tails.astype(jnp.int32), heads.astype(jnp.int32), count, undirected), weights


def graph_of(
    edges: Edges, weights: Float[Array, " slots"], node_mask: Array, *, directed: bool
) -> Graph:
    """The reverse of `list_edges`. Nothing is left of an edge of weight 0."""
    size, is_used = node_mask.size, weights > 0
    places = packed_places(is_used)
    unused = jnp.full_like(edges.tails, size)
    tails, heads = unused.at[places].set(edges.tails), unused.at[places].set(edges.heads)
    kept = jnp.zeros_like(weights).at[places].set(weights)
    if directed:
        places = is_used.sum(dtype=jnp.int32) + packed_places(
            is_used & edges.in_use & edges.undirected
        )
        tails, heads = tails.at[places].set(edges.heads), heads.at[places].set(edges.tails)
        kept = kept.at[places].set(weights)
    return Graph(tails, heads, kept, node_mask, size, directed)
