"""The nodes and edges of the graphs of NetworkX, igraph and jaxnet."""

from typing import Any

import numpy as np

from jaxnet.graph.attributes import find_name
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import numbered_edges
from jaxnet.graph.naming import as_label
from jaxnet.io.readers.listing import FileError, Listing, Options, numbered, shown
from jaxnet.io.readers.records import edge_weights, node_attributes, unique_labels


def list_networkx(graph: Any, options: Options) -> Listing:
    """The nodes are their own labels, whatever attributes they have."""
    nodes: dict[str, Any] = {}
    for node in graph:
        if (twin := nodes.setdefault(as_label(node), node)) is not node:
            raise FileError(
                f"labels are text, in which the nodes {twin!r} and {node!r} read the same; "
                "rename one with networkx.relabel_nodes"
            )
    senders, receivers, edges = numbered_edges(graph)
    attributes = node_attributes(list(graph.nodes.values()))
    listing = Listing(list(nodes), senders, receivers, None, graph.is_directed(), attributes)
    return _with_weights(listing, edges, options)


def list_igraph(graph: Any, options: Options) -> Listing:
    senders, receivers = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
    attributes = {name: tuple(graph.vs[name]) for name in graph.vs.attributes()}
    labels = numbered(graph.vcount(), 0)
    listing = Listing(labels, senders, receivers, None, graph.is_directed(), attributes)
    # igraph knows a vertex by its name, and has its label from a file or for a picture.
    if name := find_name(attributes, ("name", "label")):
        given = [None if value is None else as_label(value) for value in attributes.pop(name)]
        listing.labels = unique_labels(given, labels, listing.notes)
    names = graph.es.attributes()
    rows = zip(*(graph.es[name] for name in names), strict=True)
    return _with_weights(listing, [dict(zip(names, row, strict=True)) for row in rows], options)


def list_graph(
    graph: Graph, labels: list[str], attributes: dict[str, tuple[Any, ...]], options: Options
) -> Listing:
    if options.weight is not None:
        raise FileError(f"these edges have no attribute {shown(options.weight)}, only weights")
    entries = graph.to_scipy().tocoo()
    keep = (entries.row <= entries.col) | graph.directed
    weights = None if options.unweighted else entries.data[keep].astype(np.float64)
    listing = Listing(labels, entries.row[keep], entries.col[keep], weights, graph.directed)
    listing.attributes = attributes
    return listing


def _with_weights(listing: Listing, edges: list[dict[Any, Any]], options: Options) -> Listing:
    if options.unweighted or not listing.senders.size:
        return listing
    try:
        listing.weights = edge_weights(edges, options.weight, listing.notes, lambda at: at + 1)
    except FileError as error:
        if not error.line:
            raise
        ends = (listing.labels[end[error.line - 1]] for end in (listing.senders, listing.receivers))
        raise FileError(f"the edge ({shown(*ends)}): {error}") from None
    return listing
