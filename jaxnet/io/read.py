"""Open a network file of any common format."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from jaxnet.core.notices import warn
from jaxnet.io.assemble import assemble, check_options
from jaxnet.io.network import Network
from jaxnet.io.readers.excel import sheet_as_text
from jaxnet.io.readers.formats import format_by_content, format_by_name
from jaxnet.io.readers.gdf import read_gdf
from jaxnet.io.readers.gml import read_gml
from jaxnet.io.readers.listing import FileError, Listing, Options, option, shown
from jaxnet.io.readers.matlab import read_matlab
from jaxnet.io.readers.matrix_market import read_matrix_market
from jaxnet.io.readers.metis import is_metis, read_metis
from jaxnet.io.readers.neighbor_lists import read_adjacency_list, read_sif
from jaxnet.io.readers.numpy_files import read_numpy
from jaxnet.io.readers.pajek import read_pajek
from jaxnet.io.readers.sides import find_sides
from jaxnet.io.readers.tables.edge_list import read_table
from jaxnet.io.readers.ucinet import read_dl
from jaxnet.io.readers.unpack import Content, as_text, read_open, unpack
from jaxnet.io.readers.xml_graphs import read_gexf, read_graphml

_BINARY_READERS = {"mat": read_matlab, "npy": read_numpy, "npz": read_numpy}
_XML_READERS = {"graphml": read_graphml, "gexf": read_gexf}
_TEXT_READERS: dict[str, Callable[[str, Options], Listing]] = {
    "adjlist": read_adjacency_list,
    "sif": read_sif,
    "metis": read_metis,
    "gml": read_gml,
    "gdf": read_gdf,
    "pajek": read_pajek,
    "dl": read_dl,
    "mtx": read_matrix_market,
}
_FORMATS_WITH_PARTS = ("sif", "pajek", "dl", "mat", "npz")
_FORMATS_WITHOUT_ATTRIBUTES = ("sif", "pajek", "metis")


def read_graph(
    path: str | os.PathLike[str] | IO[Any],
    *,
    directed: bool | None = None,
    weight: str | None = None,
    unweighted: bool = False,
    count_repeats: bool = False,
    bipartite: bool = False,
    part: str | None = None,
    format: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    encoding: str | None = None,
) -> Network:
    """Read a network from a table, a matrix or the file of another program, packed or not.

    Whatever is merged, left out or assumed is told in a `UserWarning`, and kept as `notice`.
    A malformed or ambiguous file raises a `ValueError` with the line, the cause and the remedy.

    Args:
        path: The path of the file, or a file that is open for reading text or bytes.
        directed: By default as the file declares, and undirected if it does not say.
        weight: The attribute or column (a name, or a number from 1) that holds the weights.
        unweighted: Ignore the weights.
        count_repeats: In an unweighted file, weigh an edge by how often it is listed.
        bipartite: Sources and targets, or a matrix's rows and columns, are different nodes.
        part: The relation, matrix, sheet or zipped file to read, by name or number from 1.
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
    table_options = (header, source, target, delimiter, decimal, comments)
    options = Options(weight, unweighted, format, *table_options, encoding, bipartite, part)
    check_options(options)
    name = _name_of(path)
    try:
        content = _load(path, name, options)
        format, listing = _read_listing(content)
        listing.notes[:0] = content.notes
        network = assemble(listing, format, directed, count_repeats)
    except ValueError as error:
        place = f", line {error.line}" if isinstance(error, FileError) and error.line else ""
        raise ValueError(f"{name}{place}: {error}") from None
    if network.notice:
        warn(f"{name}: {network.notice}")
    return network


def located(path: str | os.PathLike[str]) -> Path:
    """The file that `read_graph` opens. `Path.expanduser` would refuse a name like ~old.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _name_of(file: str | os.PathLike[str] | IO[Any]) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    if not hasattr(file, "read"):
        raise TypeError(f"expected a path or an open file, not {type(file).__name__}")
    name = getattr(file, "name", None)
    return os.fspath(name) if name and isinstance(name, str | os.PathLike) else "the open file"


def _load(file: str | os.PathLike[str] | IO[Any], name: str, options: Options) -> Content:
    data = located(file).read_bytes() if isinstance(file, str | os.PathLike) else read_open(file)
    if isinstance(data, str):
        data, options = data.encode(), replace(options, encoding="utf-8")
    content = unpack(name, data, options)
    return sheet_as_text(content) if content.is_workbook else content


def _read_listing(content: Content) -> tuple[str, Listing]:
    """By the option, else by the content, else by the name. Only the rest are tables."""
    data, options = content.data, content.options
    format, by_name = options.format, None
    if not (format or content.is_workbook):
        format = format_by_content(data, options.encoding)
        if not (format or options.source):
            format = by_name = format_by_name(content.name, data, options.encoding)
    if options.part is not None and format not in _FORMATS_WITH_PARTS:
        raise FileError(f"it holds one network, and no part {shown(options.part)}")
    if options.weight is not None and format in _FORMATS_WITHOUT_ATTRIBUTES:
        raise FileError(f"the edges of {format} have no attribute {shown(options.weight)}")
    try:
        format, listing = _read_as(format, content)
    except FileError as error:
        if by_name in (None, *_BINARY_READERS):
            raise
        remedy = f"if it is not {by_name} as its name says, pass e.g. {option('format', 'edges')}"
        raise FileError(f"{error}; {remedy}", error.line) from None
    if options.bipartite and "side" not in listing.attributes:
        listing = find_sides(listing)
    return format, listing


def _read_as(format: str | None, content: Content) -> tuple[str, Listing]:
    data, options = content.data, replace(content.options, format=format)
    if format in _BINARY_READERS:
        return format, _BINARY_READERS[format](data, options, content.packed_size)
    if format in _XML_READERS:
        # XML declares its own encoding.
        document = as_text(data, options.encoding) if options.encoding else data
        return format, _XML_READERS[format](document, options)
    text = as_text(data, options.encoding)
    if not (format or content.is_workbook or options.weight) and is_metis(text, options):
        format = "metis"
        content.notes.append("read it as METIS, with which all its counts agree")
    if format in _TEXT_READERS:
        return format, _TEXT_READERS[format](text, options)
    return read_table(text, options)
