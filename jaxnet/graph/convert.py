"""From whatever users hold to a `Graph`, and from many graphs to one batch."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import jax
import numpy as np

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.container import Graph, as_square_matrix, pad_end, to_device

GraphLike: TypeAlias = Any
"""A `Graph`, an adjacency matrix (dense or SciPy), a NetworkX graph, or what `read_graph` gives."""


def as_graph(source: GraphLike) -> Graph:
    """Convert a dense or SciPy matrix, a NetworkX graph or the result of `read_graph`.

    A NetworkX graph keeps its node order and its `weight` attribute, and parallel edges add up.
    A concrete matrix is undirected if it is symmetric up to rounding.

    >>> as_graph([[0, 1], [0, 0]]).directed
    True
    """
    converted = graph_or_matrix(source)
    return converted if isinstance(converted, Graph) else Graph.from_dense(converted)


def graph_or_matrix(source: GraphLike, *, round_up: bool = False) -> Any:
    """Like `as_graph`, but a dense matrix stays one.

    With `round_up`, converted graphs of similar size get one capacity, and so one compilation.
    """
    if isinstance(source, Graph):
        return source
    if isinstance(getattr(source, "graph", None), Graph):
        return source.graph
    # A library that was never imported cannot have made `source`.
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        graph = _from_networkx(source)
    elif "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        graph = _from_scipy(source)
    elif isinstance(source, list | tuple) and any(isinstance(item, Graph) for item in source):
        raise ValueError("expected one graph, not a list; make a batch with jaxnet.stack")
    elif isinstance(source, list | tuple) or hasattr(source, "__array__"):
        return as_square_matrix(source)
    else:
        raise ValueError(
            f"cannot use a {type(source).__name__} as a graph; pass a Graph, an adjacency matrix "
            "or a NetworkX graph, or open a file with jaxnet.read_graph"
        )
    return _with_round_capacity(graph) if round_up else graph


def as_roomy_graph(source: GraphLike) -> Graph:
    """A `Graph` as it is, and anything else with a capacity that similar graphs share."""
    converted = graph_or_matrix(source, round_up=True)
    if isinstance(converted, Graph):
        return converted
    return _with_round_capacity(Graph.from_dense(converted))


def round_capacity(num_nodes: int, num_edges: int) -> int:
    """Stored sweeps know the graphs of `data=` by a digest that covers this capacity."""
    return 1 << max(num_edges, 2 * num_nodes).bit_length()


def _with_round_capacity(graph: Graph) -> Graph:
    capacity = round_capacity(graph.num_nodes, graph.capacity)
    return to_device(_padded(graph, graph.num_nodes, capacity))


def stack(graphs: Iterable[GraphLike], *, capacity: int | None = None) -> Graph:
    """One batch from graphs of any sizes, padded with masked nodes and unused slots.

    Measures take the batch as it is, or under `jax.vmap`. It is directed if any member is.

    >>> stack([np.ones((2, 2)), np.ones((3, 3))]).node_mask.tolist()
    [[True, True, False], [True, True, True]]
    """
    members = [as_graph(graph) for graph in graphs]
    if not members:
        raise ValueError("stack needs at least one graph")
    if any(member.directed for member in members):
        members = [member if member.directed else _with_both_arcs(member) for member in members]
    num_nodes = max(member.num_nodes for member in members)
    needed = max(member.capacity for member in members)
    capacity = needed if capacity is None else as_count(capacity, "capacity", minimum=needed)

    def stack_leaves(*leaves: Any) -> Any:
        xp, *arrays = on_host_if_possible(*leaves)
        return xp.stack(arrays)

    padded = [_padded(member, num_nodes, capacity) for member in members]
    return to_device(jax.tree.map(stack_leaves, *padded))


def _padded(graph: Graph, num_nodes: int, capacity: int) -> Graph:
    def pad_ends(ends: Any) -> Any:
        xp, ends = on_host_if_possible(ends)
        # Unused slots move to the new last index, and indices out of range stay so.
        moved = xp.where(ends >= graph.num_nodes, ends + (num_nodes - graph.num_nodes), ends)
        return pad_end(moved, capacity - graph.capacity, num_nodes)

    return Graph(
        pad_ends(graph.senders),
        pad_ends(graph.receivers),
        pad_end(graph.weights, capacity - graph.capacity, 0),
        pad_end(graph.node_mask, num_nodes - graph.num_nodes, False),
        num_nodes,
        graph.directed,
    )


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


def _from_networkx(source: Any) -> Graph:
    index = {node: position for position, node in enumerate(source)}
    edges = list(source.edges(data="weight", default=1))
    return Graph.from_edges(
        np.array([index[sender] for sender, _, _ in edges], int),
        np.array([index[receiver] for _, receiver, _ in edges], int),
        np.array([weight for _, _, weight in edges]),
        num_nodes=len(index),
        directed=source.is_directed(),
    )


def _from_scipy(source: Any) -> Graph:
    import scipy.sparse

    if source.ndim != 2 or source.shape[0] != source.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, but has shape {source.shape}")
    entries = source.tocoo()
    # Convert before repeats are added, since small integers would wrap.
    weights = as_floats(entries.data, "the weights")
    matrix = scipy.sparse.csr_array((weights, entries.coords), shape=source.shape)
    entries = matrix.tocoo()
    senders, receivers, weights = entries.row, entries.col, entries.data
    mirrored = matrix[receivers, senders] if entries.nnz else weights
    directed = not nearly_equal(weights, mirrored).all()
    if not directed:
        keep = senders <= receivers
        senders, receivers = senders[keep], receivers[keep]
        weights = weights[keep] + (mirrored[keep] - weights[keep]) / 2
    return Graph.from_edges(
        senders, receivers, weights, num_nodes=source.shape[0], directed=directed
    )
