"""How often the neighbours of a node are linked to each other."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix, reweighted, strengths, without_loops
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import unweighted
from jaxnet.graph.measure import Input
from jaxnet.graph.overlap import sum_over_common

DENSE_SHARE = 64
"""With a slot for one in so many pairs, a product of matrices is quicker than the lists."""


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
    adjacency = without_loops(lax.stop_gradient(adjacency))
    links: Adjacency
    if (
        isinstance(adjacency, Arcs)
        and DENSE_SHARE * adjacency.weights.size < adjacency.num_nodes**2
    ):
        links = unweighted(adjacency)
        links = links if links.symmetric else links.symmetrized()[0].sorted_arcs()
        # An edge is looked at from one end, and counts for both.
        counts = (links.weights > 0) & (links.senders < links.receivers)
        ones = jnp.ones(links.num_nodes, links.weights.dtype)
        closed = links.weights * sum_over_common(links, *links.ends, ones, wanted=counts)
        halves = replace(links, weights=closed, symmetric=False)
        closed = strengths(halves) + strengths(halves.transposed())
    else:
        links, _ = Matrix(jnp.sign(adjacency.dense()), symmetric=False).symmetrized()
        closed = (matmul(links.weights, links.weights) * links.weights).sum(axis=1)
    possible = strengths(links) ** 2 - strengths(reweighted(links, links.weights**2))
    return divide(closed, possible), []
