"""Degree centrality."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    is_directed,
    strengths,
    without_loops,
)
from jaxnet.graph.arc_sorting import first_of_repeats
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.queries.declaration import (
    Measure,
    declare,
)


def degree_centrality(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """A node's number of links, divided by n - 1. Weights are ignored, and a loop counts once.

    On a directed graph, incoming and outgoing arcs both count. A graph is directed if its weights
    are not symmetric, however it is stored.

    >>> degree_centrality([[0, 2, 3], [2, 0, 0], [3, 0, 0]]).tolist()
    [1.0, 0.5, 0.5]
    """
    return Input(graph).evaluate(_degree_centrality)


def _degree_centrality(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    exists, (senders, receivers) = adjacency.node_mask, adjacency.ends
    counted = (adjacency.weights > 0) & ((senders <= receivers) | (not adjacency.symmetric))
    if isinstance(adjacency, Arcs):
        counted = first_of_repeats(senders, receivers, counted)
    links = replace(adjacency, weights=counted.astype(adjacency.weights.dtype), symmetric=False)
    incoming = strengths(without_loops(links).transposed())
    count = strengths(links) + jnp.where(adjacency.symmetric | is_directed(adjacency), incoming, 0)
    others = exists.sum(dtype=count.dtype) - 1
    return jnp.where(others > 0, count / others, exists.astype(count.dtype)), []


declare(Measure("degree", degree_centrality, ignores_weights=True))
