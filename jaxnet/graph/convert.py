"""From whatever users hold to a `Graph`."""

import sys
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Int

from jaxnet.core.arguments import as_floats
from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.notices import warn
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.attributes import WEIGHT_NAMES, find_name
from jaxnet.graph.container import Graph
from jaxnet.graph.labelled import LabelledGraph, with_node_labels
from jaxnet.graph.slots import pad_end, to_device
from jaxnet.graph.square import as_square_matrix, table_labels

GraphLike: TypeAlias = Any
"""A `Graph`, an adjacency matrix (dense or SciPy), a NetworkX graph, or what `read_graph` gives."""


def as_graph(source: GraphLike, *, weight: Hashable = "weight") -> Graph:
    """Convert a dense or SciPy matrix, a NetworkX graph or the result of `read_graph`.

    A NetworkX graph keeps its node order, and parallel edges add up. Its weights are the attribute
    that `weight` names, or 1 where that is missing or `weight` is None. By default it is found as
    in a file: "weight" or else "value", in any letter case, with a warning unless it is "weight".
    A concrete matrix is undirected if it is symmetric up to rounding.

    >>> as_graph([[0, 1], [0, 0]]).directed
    True
    """
    if weight != "weight":
        if not _is_networkx(source):
            raise ValueError("weight= names an attribute of edges, which only NetworkX graphs have")
        return _from_networkx(source, weight)
    converted = graph_or_matrix(source)
    return converted if isinstance(converted, Graph) else Graph.from_dense(converted)


def graph_or_matrix(source: GraphLike, *, round_up: bool = False) -> Any:
    """Like `as_graph`, but a dense matrix stays one.

    With `round_up`, converted graphs of similar size get one capacity, and so one compilation.
    """
    if isinstance(source, Graph):
        return with_node_labels(source, None) if isinstance(source, LabelledGraph) else source
    if _holds_graph(source):
        return source.graph
    if _is_networkx(source):
        graph = _from_networkx(source, "weight")
    elif _is_scipy(source):
        graph = _from_scipy(source)
    elif isinstance(source, list | tuple) and any(map(_is_graph_object, source)):
        # NumPy would take the node numbers of NetworkX graphs for the rows of a matrix.
        raise ValueError("expected one graph, not a list; make a batch with jaxnet.stack")
    elif isinstance(source, list | tuple) or hasattr(source, "__array__"):
        return as_square_matrix(source)
    else:
        raise ValueError(
            f"cannot use a {type(source).__name__} as a graph; pass a Graph, an adjacency matrix "
            "or a NetworkX graph, or make one with jaxnet.read_graph or jaxnet.as_network"
        )
    return _with_round_capacity(graph) if round_up else graph


def node_labels(source: GraphLike) -> Sequence[Hashable] | None:
    """What `source` calls its nodes, in the order of their numbers, if it has names for them."""
    if _is_networkx(source):
        return list(source)
    if _holds_graph(source) or isinstance(source, LabelledGraph):
        return getattr(source, "labels", None)
    return table_labels(source)


def _holds_graph(source: Any) -> bool:
    return isinstance(getattr(source, "graph", None), Graph)


def _is_networkx(source: Any) -> bool:
    """A library that was never imported cannot have made `source`."""
    return "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph)


def _is_scipy(source: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source)


def _is_graph_object(item: Any) -> bool:
    return isinstance(item, Graph) or _holds_graph(item) or _is_networkx(item) or _is_scipy(item)


def as_roomy_graph(source: GraphLike) -> Graph:
    """A `Graph` as it is, and anything else with a capacity that similar graphs share."""
    converted = graph_or_matrix(source, round_up=True)
    if isinstance(converted, Graph):
        return converted
    return _with_round_capacity(Graph.from_dense(converted))


def round_capacity(num_nodes: int, num_edges: int) -> int:
    """Sweeps of format 1 know the graphs of `data=` by a digest that covers this capacity."""
    return 1 << max(num_edges, 2 * num_nodes).bit_length()


def _with_round_capacity(graph: Graph) -> Graph:
    capacity = round_capacity(graph.num_nodes, graph.capacity)
    return to_device(padded(graph, graph.num_nodes, capacity))


def padded(graph: Graph, num_nodes: int, capacity: int) -> Graph:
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


def numbered_edges(
    source: Any,
) -> tuple[Int[np.ndarray, " edges"], Int[np.ndarray, " edges"], list[dict[Hashable, Any]]]:
    """The ends of a NetworkX graph's edges, numbered in its node order, and their attributes."""
    index = {node: position for position, node in enumerate(source)}
    # `source.edges` has no cheap length, which `list` would ask for.
    edges = list(iter(source.edges(data=True)))
    return (
        np.array([index[sender] for sender, _, _ in edges], int),
        np.array([index[receiver] for _, receiver, _ in edges], int),
        [data for _, _, data in edges],
    )


def _from_networkx(source: Any, weight: Hashable) -> Graph:
    if not len(source):
        raise ValueError("the NetworkX graph has no nodes")
    senders, receivers, edges = numbered_edges(source)
    if weight not in ("weight", None) and edges and not any(weight in data for data in edges):
        raise ValueError(f"no edge has the attribute {weight!r}")
    build = partial(
        Graph.from_edges, senders, receivers, num_nodes=len(source), directed=source.is_directed()
    )
    names = _weight_names(edges) if weight == "weight" else []
    if names in ([], ["weight"]):
        return build(np.array([data.get(weight, 1) for data in edges]))
    shown = " and ".join(map(repr, names))
    remedy = "jaxnet.as_graph(G, weight=NAME) picks an attribute, and weight=None none"
    try:
        graph = build(np.array([_weight_under(names, data) for data in edges]))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the edges' {shown} cannot be weights: {error}; {remedy}") from None
    warn(f"took the edges' {shown} as their weights; {remedy}")
    return graph


def _weight_names(edges: list[dict[Hashable, Any]]) -> list[str]:
    """Every spelling of the attribute in which a file would have its weights, the best first."""
    names = [name for name in dict.fromkeys(chain.from_iterable(edges)) if isinstance(name, str)]
    best = find_name(names, WEIGHT_NAMES)
    if best is None:
        return []
    return [best, *(name for name in names if name != best and name.lower() == best.lower())]


def _weight_under(names: list[str], data: dict[Hashable, Any]) -> float:
    """As in a file, a weight may be text, and is 1 if it is blank."""
    value = next((data[name] for name in names if name in data), None)
    return 1.0 if value in (None, "") else float(value)


def _from_scipy(source: Any) -> Graph:
    import scipy.sparse

    if source.ndim != 2 or source.shape[0] != source.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, but has shape {source.shape}")
    entries = source.tocoo()
    # Repeats add up in float64, since small integers would wrap and float32 would drift.
    weights = as_floats(entries.data, "the weights")
    matrix = scipy.sparse.csr_array((weights.astype(np.float64), entries.coords), source.shape)
    matrix = matrix.astype(weights.dtype)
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
