"""How often the neighbours of a node are linked to each other."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.core.indexing import take
from jaxnet.core.precision import matmul
from jaxnet.core.segments import segment_sum
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix, without_loops
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.graph.overlap import NeighbourLists, is_crowded


def clustering(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """The share of the pairs of a node's neighbours that are linked, or 0 if it has no such pair.

    Weights and self-loops are ignored. On a directed graph it is the share of all triangles that
    the node's arcs could be part of, whatever their directions, as in NetworkX.

    >>> import networkx
    >>> clustering(networkx.wheel_graph(6))[0].item()
    0.5

    Reference: G. Fagiolo, *Clustering in complex directed networks* (2007).
    """
    return Input(graph).evaluate(_clustering)


def _clustering(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """With S = (A + Aᵀ)/2, the closed walks S³[i, i] over the most that there could be."""
    links = without_loops(lax.stop_gradient(adjacency))
    if isinstance(links, Arcs) and not is_crowded(links):
        return _by_lists(*_both_ways(links)), []
    shares = Matrix(jnp.sign(links.dense()), symmetric=False).symmetrized()[0].weights
    closed = (matmul(shares, shares) * shares).sum(axis=1)
    return divide(closed, shares.sum(axis=1) ** 2 - (shares**2).sum(axis=1)), []


def _both_ways(links: Arcs) -> tuple[NeighbourLists, Float[Array, " arcs"]]:
    """The neighbours in either direction, and for each place in their lists its entry of S."""
    lists = arcs = NeighbourLists.of(links)
    if links.symmetric:
        return lists, lists.in_use.astype(links.weights.dtype)
    senders, receivers = jnp.append(*links.ends), jnp.append(*links.ends[::-1])
    lists = NeighbourLists.of(
        Arcs(senders, receivers, jnp.tile(links.weights, 2), links.node_mask, True)
    )
    is_mutual = arcs.find(lists.owners, lists.ends)[1] & arcs.find(lists.ends, lists.owners)[1]
    return lists, jnp.where(lists.in_use, jnp.where(is_mutual, 1, 0.5), 0).astype(
        links.weights.dtype
    )


def _by_lists(lists: NeighbourLists, shares: Float[Array, " arcs"]) -> Float[Array, " nodes"]:
    def total(values: Array, nodes: Array = lists.owners) -> Array:
        return segment_sum(values, nodes, lists.degrees.size)

    def both(own: Array, other: Array) -> Array:
        return take(shares, own) * take(shares, other)

    # An edge is looked at from one end, and counts for both.
    wanted = lists.owners < lists.ends
    closed = shares * lists.sum_over_common(lists.owners, lists.ends, both, shares.dtype, wanted)
    return divide(total(closed) + total(closed, lists.ends), total(shares) ** 2 - total(shares**2))
