"""Open a network file of any common format."""

import os
import re
from pathlib import Path

import numpy as np

from jaxnet.graph.container import Graph
from jaxnet.io.network import Network
from jaxnet.io.readers.formats import FORMATS, find_format
from jaxnet.io.readers.gml import read_gml
from jaxnet.io.readers.listing import FileError, Listing, Options
from jaxnet.io.readers.matrix_market import read_matrix_market
from jaxnet.io.readers.merge import merge_edges
from jaxnet.io.readers.numpy_files import read_numpy
from jaxnet.io.readers.pajek import read_pajek
from jaxnet.io.readers.tables.edge_list import read_table
from jaxnet.io.readers.unpack import as_text, read_bytes
from jaxnet.io.readers.xml_graphs import read_gexf, read_graphml


def read_graph(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    weight: str | None = None,
    unweighted: bool = False,
    count_repeats: bool = False,
    format: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read an edge list, GML, GraphML, GEXF, Pajek or a matrix, gzipped or not.

    A malformed or ambiguous file raises a `ValueError` with the line, the cause and the remedy.

    Args:
        directed: By default as the file declares, and undirected if it does not say.
        weight: The attribute or column (a name, or a number from 1) that holds the weights.
        unweighted: Ignore the weights.
        count_repeats: In an unweighted file, weigh an edge by how often it is listed.
        format: One of `FORMATS`, if the content and the file's name do not tell.
        header: Whether the first row of a table names its columns.
        source: The column of a table in which edges start, by name or number.
        target: The column in which they end.
        delimiter: The character between cells: " " is any run of blanks, and "tab" a tab.
        decimal: The decimal mark in a table, "." or ",".
        comments: The characters that start a comment line in a table; "" for none.
        encoding: The encoding of the text, if it is not UTF-8.
    """
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    options = Options(
        weight, unweighted, format, header, source, target, delimiter, decimal, comments, encoding
    )
    _check_options(options)
    try:
        format, listing = _read_listing(located(path), options)
        if not listing.labels:
            raise FileError("there are no nodes in it")
        merged = merge_edges(listing, directed, count_repeats)
        graph = Graph.from_edges(
            *merged.edges, num_nodes=len(listing.labels), directed=merged.directed
        )
    except ValueError as error:
        place = f", line {error.line}" if isinstance(error, FileError) and error.line else ""
        raise ValueError(f"{os.fspath(path)}{place}: {error}") from None
    return Network(
        graph,
        tuple(listing.labels),
        listing.attributes,
        format,
        merged.weighted,
        merged.num_repeats,
        num_loops=int(np.count_nonzero(merged.edges.senders == merged.edges.receivers)),
        notice="; ".join(listing.notes + merged.notes),
    )


def located(path: str | os.PathLike[str]) -> Path:
    """The file that `read_graph` opens. `Path.expanduser` would refuse a name like ~old.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _check_options(options: Options) -> None:
    if options.format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {options.format!r}")
    if options.weight is not None and options.unweighted:
        raise ValueError("pass either weight (--weight) or unweighted (--unweighted), not both")
    if (options.source is None) != (options.target is None):
        raise ValueError("pass both source (--source) and target (--target), or neither")
    if options.delimiter is not None and not re.fullmatch(r'[^"\r\n]', options.delimiter):
        raise ValueError(f"delimiter must be one character or 'tab', not {options.delimiter!r}")
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {options.decimal!r}")
    try:
        "a".encode(options.encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no text encoding called {options.encoding!r}") from None


def _read_listing(path: Path, options: Options) -> tuple[str, Listing]:
    data = read_bytes(path)
    format = options.format or find_format(path, data, options.encoding)
    if format in ("npy", "npz"):
        return format, read_numpy(data, options)
    if format in ("graphml", "gexf"):
        # XML declares its own encoding.
        document = as_text(data, options.encoding) if options.encoding else data
        return format, (read_gexf if format == "gexf" else read_graphml)(document, options)
    text = as_text(data, options.encoding)
    del data
    if format in ("edges", "matrix"):
        return read_table(text, options)
    reader = {"gml": read_gml, "pajek": read_pajek, "mtx": read_matrix_market}[format]
    return format, reader(text, options)
