"""Degrees, components and reachability."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check, spoil
from jaxnet.graph.adjacency import Adjacency, strengths
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph
from jaxnet.graph.labelling import (
    leads_to,
    numbered,
    strong_labels,
    sum_by_label,
    together,
    weak_labels,
)
from jaxnet.graph.measure import Input


def degrees(graph: GraphLike, *, weighted: bool = False) -> Float[Array, "*batch nodes"]:
    """The number of nodes that each node points to, or with `weighted` the total weight.

    Counts are floats too, so that a refused graph shows as NaN in their mean.
    A self-loop counts once. For incoming arcs use `graph.reverse()`.

    >>> degrees([[0, 2, 3], [2, 0, 0], [3, 0, 0]]).tolist()
    [2.0, 1.0, 1.0]
    """
    return Input(graph).evaluate(_degrees, weighted=weighted)


def connected_components(graph: GraphLike, *, strong: bool = False) -> Int[Array, "*batch nodes"]:
    """A label per node: 0, 1, 2, ... in the order of each component's first node.

    Directions are ignored unless `strong`. Every masked node gets a label of its own, after those
    of the nodes that exist.

    >>> connected_components([[0, 0, 1], [0, 0, 0], [1, 0, 0]]).tolist()
    [0, 1, 0]
    """
    return Input(graph).evaluate(_components, strong=strong)


def largest_component(graph: GraphLike, *, strong: bool = False) -> Graph:
    """The graph with every node outside its largest component masked; ties go to the first.

    >>> largest_component([[0, 0, 1], [0, 0, 0], [1, 0, 0]]).node_mask.tolist()
    [True, False, True]
    """
    converted = as_graph(graph)
    inside = Input(converted).evaluate(_in_largest_component, strong=strong)
    return spoil(replace(converted, node_mask=inside == 1), inside[..., 0] >= 0)


def reachable(graph: GraphLike) -> Bool[Array, "*batch nodes nodes"]:
    """Entry [i, j] says whether a path leads from i to j. A node reaches itself unless masked.

    >>> reachable([[0, 1], [0, 0]]).tolist()
    [[True, True], [False, True]]
    """
    given = Input(graph)
    mask = 1 / given.dtype.itemsize
    given.require_memory(3 * mask, results=mask, remedy="use connected_components instead")
    return given.evaluate(_reachable)


def _degrees(adjacency: Adjacency, *, weighted: bool) -> tuple[Array, list[Check]]:
    if weighted:
        return strengths(adjacency), []
    arcs = adjacency.sorted_arcs()
    return arcs.sum_by_sender((arcs.weights > 0).astype(jnp.int32)).astype(arcs.weights.dtype), []


def _components(adjacency: Adjacency, *, strong: bool) -> tuple[Array, list[Check]]:
    labels = strong_labels(adjacency) if strong else weak_labels(adjacency)
    return numbered(labels, adjacency.node_mask), []


def _in_largest_component(adjacency: Adjacency, *, strong: bool) -> tuple[Array, list[Check]]:
    """Ones and zeros, since booleans could not show that the graph was refused."""
    labels = strong_labels(adjacency) if strong else weak_labels(adjacency)
    sizes = sum_by_label(adjacency.node_mask.astype(jnp.int32), labels)
    return ((labels == labels[sizes.argmax()]) & adjacency.node_mask).astype(jnp.int32), []


def _reachable(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    labels = strong_labels(adjacency)
    connected = together(labels) & adjacency.node_mask[:, None]
    return connected if adjacency.symmetric else leads_to(adjacency.transposed(), connected), []
