"""From a table, a graph or a matrix in memory to a `Network`."""

import os
import sys
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from jaxnet.core.notices import warn
from jaxnet.graph.container import Graph
from jaxnet.graph.slots import used_slots
from jaxnet.io.assemble import assemble, check_options
from jaxnet.io.network import Network
from jaxnet.io.readers.graph_objects import list_graph, list_igraph, list_networkx
from jaxnet.io.readers.listing import FileError, Listing, Options, numbered
from jaxnet.io.readers.matrices import entries_of, matrix_listing
from jaxnet.io.readers.sides import find_sides
from jaxnet.io.readers.tables.frames import read_frame


def as_network(
    x: Any,
    *,
    directed: bool | None = None,
    weight: Hashable = None,
    unweighted: bool = False,
    count_repeats: bool = False,
    bipartite: bool = False,
    format: str | None = None,
    source: Hashable = None,
    target: Hashable = None,
) -> Network:
    """A network from a pandas table, NetworkX or igraph, by the rules of `read_graph`.

    Whatever is merged, left out or assumed is told in a `UserWarning`, and kept as `notice`.
    Faulty or ambiguous input raises a `ValueError` with the row or edge, the cause and the remedy.

    Args:
        x: A table of edges, a labelled adjacency table, or a graph of NetworkX or igraph. The
            nodes of a `Graph` or a dense or SciPy matrix are called "0", "1", and so on. Without
            options, a `Network` is returned as it is.
        directed: By default as a graph declares. A table of edges is undirected, and a matrix
            is so if it is symmetric.
        weight: The column or the attribute of the edges that holds the weights.
        unweighted: Ignore the weights.
        count_repeats: Without weights, weigh an edge by how often it is listed.
        bipartite: Sources and targets, or a matrix's rows and columns, are different nodes.
        format: "edges" or "matrix", for a table that may be either.
        source: The column of a table in which edges start.
        target: The column in which they end.

    >>> import pandas
    >>> as_network(pandas.DataFrame({"from": ["Ann", "Bo"], "to": ["Bo", "Cy"]})).labels
    ('Ann', 'Bo', 'Cy')
    """
    is_table = _is_from("pandas", x, "DataFrame", "Series")
    if not is_table and any(value is not None for value in (format, source, target)):
        raise ValueError("format, source and target apply only to a table of pandas")
    if format not in (None, "edges", "matrix"):
        raise ValueError(f"format must be 'edges' or 'matrix', not {format!r}")
    # Columns and attributes may have any name, so these stay as they are until they are found.
    names: dict[str, Any] = {"weight": weight, "source": source, "target": target}
    options = Options(unweighted=unweighted, format=format, bipartite=bipartite, **names)
    check_options(options)
    if isinstance(x, Graph):
        x = _with_numbered_nodes(x)
    has_options = directed is not None or weight is not None or unweighted or bipartite
    if isinstance(x, Network) and not has_options:
        return x
    try:
        format, listing = read_frame(x, options) if is_table else _read_object(x, options)
        if bipartite and "side" not in listing.attributes:
            listing = find_sides(listing)
        network = assemble(listing, format, directed, count_repeats)
    except FileError as error:
        raise ValueError(str(error)) from None
    if isinstance(x, Network):
        network = replace(network, graph=network.graph.with_node_mask(x.graph.node_mask))
    if network.notice:
        warn(network.notice)
    return network


def _is_from(module: str, x: Any, *classes: str) -> bool:
    """A library that was never imported cannot have made `x`."""
    library = sys.modules.get(module)
    return library is not None and isinstance(x, tuple(getattr(library, name) for name in classes))


def _read_object(x: Any, options: Options) -> tuple[str, Listing]:
    if options.weight is not None:
        options = replace(options, weight=str(options.weight))
    if isinstance(x, Network):
        return x.format, list_graph(x.graph, list(x.labels), x.attributes, options)
    if _is_from("networkx", x, "Graph"):
        return "networkx", list_networkx(x, options)
    if _is_from("igraph", x, "Graph"):
        return "igraph", list_igraph(x, options)
    if not _is_from("scipy.sparse", x, "sparray", "spmatrix"):
        if not (isinstance(x, list | tuple) or hasattr(x, "__array__")):
            is_path = isinstance(x, str | os.PathLike)
            raise ValueError(
                f"cannot make a network of a {type(x).__name__}; "
                + ("open a file with jaxnet.read_graph" if is_path else _ACCEPTED)
            )
        x = np.asarray(x)
        if x.dtype.kind in "UO":
            raise ValueError(f"a matrix must hold numbers; {_ACCEPTED}")
    return "matrix", matrix_listing(entries_of(x, options), options)


_ACCEPTED = "pass edges as a pandas.DataFrame, or a graph of NetworkX or igraph, or a matrix"


def _with_numbered_nodes(graph: Graph) -> Network:
    """The graph keeps its slots, so that values for its edges still fit."""
    if graph.senders.ndim != 1:
        raise ValueError("a network is one graph, not a batch")
    used = used_slots(graph)
    return Network(
        graph,
        tuple(numbered(graph.num_nodes, 0)),
        attributes={},
        format="graph",
        weighted=bool((np.asarray(graph.weights)[used] != 1).any()),
        num_repeats=0,
        num_loops=int(np.asarray(graph.senders == graph.receivers)[used].sum()),
        notice="",
    )
