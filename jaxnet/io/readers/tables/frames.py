"""A table of pandas, which holds edges or an adjacency matrix."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from jaxnet.graph.naming import as_label
from jaxnet.io.readers.listing import (
    BIPARTITE,
    FileError,
    Listing,
    Options,
    counted,
    numbered,
    shown,
)
from jaxnet.io.readers.matrices import check_shape, entries_of, matrix_listing
from jaxnet.io.readers.sides import separate_sides
from jaxnet.io.readers.tables.adjacency_table import columns_of_rows, is_adjacency_table
from jaxnet.io.readers.tables.columns import Columns, is_node_table, named_ends, paired_ends
from jaxnet.io.readers.tables.dialects import with_biogrid_columns
from jaxnet.io.readers.tables.edge_list import read_edges
from jaxnet.io.readers.tables.frame_cells import (
    FIRST_LINE,
    FrameTable,
    as_texts,
    column_names,
    frame_layout,
    is_counting,
)
from jaxnet.io.readers.tables.layout import Layout

_AMBIGUOUS = "this may be an adjacency matrix or a list of edges; pass format='matrix' or 'edges'"
# Some remedies for a file are options that have no meaning for a table in memory.
_REMEDIES = {
    r"the file may be cut off.*": (
        "drop such rows with dropna, or if a node has a name like NA, read the file with "
        "keep_default_na=False"
    ),
    r" \(--[^()]*\)": "",
    r"pass header=False.*": "rename the columns",
    r"pass decimal=.*": "convert the column with pandas.to_numeric",
    r"quote names that hold ',', or (.*), or format='adjlist'.*": r"\1",
}


def read_frame(frame: Any, options: Options) -> tuple[str, Listing]:
    """The format of a DataFrame or a Series, "edges" or "matrix", and what it lists."""
    if frame.ndim == 1:
        frame = frame.to_frame("weight" if frame.name is None else frame.name)
    if frame.empty:
        raise FileError("there are no edges in this table")
    try:
        if not options.format and options.source is None and _has_same_sides(frame):
            options = replace(options, format="matrix")
        if options.format == "matrix" or (not options.format and _is_matrix(frame, options)):
            return "matrix", _read_matrix(frame, options)
        return "edges", _read_edges(_with_ends_as_columns(frame, options), options)
    except FileError as error:
        cause = str(error)
        for remedy, instead in _REMEDIES.items():
            cause = re.sub(remedy, instead, cause)
        if (row := (error.line or 0) - FIRST_LINE) >= 0:
            cause = f"row {frame.index[row : row + 1].tolist()[0]!r}: {cause}"
        raise FileError(cause) from None


def _has_same_sides(frame: Any) -> bool:
    """Whether the rows have the names of the columns. Any table may have 0, 1, 2 on both sides."""
    if frame.shape[0] != frame.shape[1] or is_counting(frame.columns):
        return False
    are_same = set(as_texts(frame.index)) == set(as_texts(frame.columns))
    if are_same and is_counting(frame.index) and len(frame) <= 3:
        raise FileError(_AMBIGUOUS)  # By way of a file, the default column numbers became text.
    return are_same


def _has_row_names(frame: Any) -> bool:
    """The integers that filtering and sorting leave in an index name nothing."""
    is_pivoted = frame.columns.name is not None
    return is_pivoted or frame.index.inferred_type in ("string", "categorical", "mixed-integer")


def _names_ends(names: list[str]) -> bool:
    return bool(named_ends(names) or paired_ends(names))


def _is_matrix(frame: Any, options: Options) -> bool:
    if options.source is not None or options.weight is not None:
        return False
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if is_numeric and not _names_ends([*map(str, frame.index.names), *column_names(frame)]):
        if _has_row_names(frame):
            shares_names = not set(as_texts(frame.index)).isdisjoint(column_names(frame))
            if options.bipartite or shares_names or frame.columns.name is not None:
                return True
            raise FileError(f"{_AMBIGUOUS}, and for two kinds of node {BIPARTITE}")
        are_ids = frame.columns.dtype.kind in "iu" and not is_counting(frame.columns)
        if are_ids and not is_counting(frame.index):
            raise FileError(_AMBIGUOUS)
        # Measures take a square table for a matrix, whereas two columns of a file are edges.
        if frame.shape == (2, 2) and is_counting(frame.columns):
            square = frame.to_numpy(float, na_value=0)
            if not square.diagonal().any() or square.max() <= 1:
                raise FileError(_AMBIGUOUS)
    if is_numeric and any(dtype.kind == "b" for dtype in frame.dtypes):
        frame = frame.astype(float)
    try:
        return is_adjacency_table(frame_layout(frame), options)
    except FileError as error:
        raise FileError(str(error)) from None


def _read_matrix(frame: Any, options: Options) -> Listing:
    table, frame = FrameTable(frame), frame.infer_objects()
    frame, sides, names = _without_names(frame, options)
    check_shape(frame.shape, options)
    if len(set(names)) < len(names):
        raise FileError("two columns have the same name")
    if "" in sides:
        raise FileError("this row has no name", table.line_of(sides.index("")))
    try:
        matrix = frame.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise FileError(f"an adjacency matrix must hold numbers: {error}") from None
    order = columns_of_rows(sides, sides if options.bipartite else names, table)
    if not options.bipartite and order != sorted(order):
        matrix = matrix[:, order]
    notes = [] if options.format else ["read the table as an adjacency matrix"]
    if (is_missing := np.isnan(matrix)).any():
        notes.append(f"took {counted(int(is_missing.sum()), 'empty cell')} as 0")
        matrix = np.where(is_missing, 0, matrix)
    entries = entries_of(matrix, options)._replace(row_labels=sides, column_labels=names)
    listing = matrix_listing(entries, options, lambda entry: table.line_of(entries.rows[entry]))
    return replace(listing, notes=notes)


def _without_names(frame: Any, options: Options) -> tuple[Any, list[str], list[str]]:
    """The entries of a matrix, and the names of its rows and of its columns."""
    (height, width), is_numbered = frame.shape, is_counting(frame.columns)
    names = numbered(width, 0) if is_numbered else column_names(frame)
    if options.bipartite:
        has_column_of_names = frame.dtypes.iloc[0].kind not in "biuf" or not names[0]
    else:
        has_column_of_names = width == height + 1
    sides = as_texts(frame.index).tolist()
    if has_column_of_names and not _has_row_names(frame):
        sides, frame = as_texts(frame.iloc[:, 0]).tolist(), frame.iloc[:, 1:]
        names = names[:-1] if is_numbered else names[1:]
    elif is_counting(frame.index) and not options.bipartite and set(sides) != set(names):
        sides = names
    if is_numbered and not options.bipartite and set(sides) != set(names):
        names = sides
    return frame, sides, names


def _with_ends_as_columns(frame: Any, options: Options) -> Any:
    """`groupby` and `set_index` move the ends of the edges into the index."""
    levels, names = list(frame.index.names), column_names(frame)
    if options.source is not None:
        are_in_index = options.source in levels or options.target in levels
    else:
        are_pairs = len(levels) > 1 and (None not in levels or len(names) < 2)
        are_named = _names_ends([*map(str, levels), *names])
        are_in_index = (are_pairs or are_named) and not _names_ends(names)
    return frame.reset_index(allow_duplicates=True) if are_in_index else frame


def _read_edges(frame: Any, options: Options) -> Listing:
    names = column_names(frame)
    if is_node_table(names) and options.source is None and not options.format:
        raise FileError("this is a table of nodes; pass that of the edges")
    options = replace(
        options,
        source=_column_name(frame, options.source),
        target=_column_name(frame, options.target),
        weight=_column_name(frame, options.weight),
    )
    ends = Columns(names, from_header=True).ends(with_biogrid_columns(names, options))
    layout = frame_layout(frame, ends)
    for end in ends:
        _check_ids(frame.iloc[:, end], layout)
    listing = read_edges(layout, options)
    heads = [names[end] for end in ends]
    if layout.header and not _names_ends(heads) and set(heads) <= set(listing.labels):
        listing.notes.append(
            f"the names of the columns, {shown(*heads)}, are nodes too; if they were the first "
            "edge of a file, read it with header=None"
        )
    return separate_sides(listing) if options.bipartite else listing


def _column_name(frame: Any, wanted: Any) -> str | None:
    """A column's own name comes first, even if it is a number. The rest is as in a file."""
    own = frame.columns.tolist()
    if wanted is None or wanted not in own:
        return None if wanted is None else str(wanted)
    return column_names(frame)[own.index(wanted)] or str(own.index(wanted) + 1)


def _check_ids(ids: Any, layout: Layout) -> None:
    if ids.dtype.kind == "f":
        digits = np.finfo(getattr(ids.dtype, "numpy_dtype", ids.dtype)).nmant + 1
        if (is_rounded := abs(ids.to_numpy(float, na_value=0)) >= 2**digits).any():
            raise FileError(
                "this id is a float that is too large to have kept all its digits; "
                "read the column with dtype=str",
                layout.table.line_of(is_rounded.argmax()),
            )
    elif ids.dtype == object and str in (kinds := set(map(type, ids.tolist()))) and len(kinds) > 1:
        others = {as_label(value) for value in ids.tolist() if not isinstance(value, str)}
        if others and not others.isdisjoint(id_ for id_ in ids.dropna() if isinstance(id_, str)):
            note = "read ids such as 1 and '1' as one node"
            layout.notes += [note] * (note not in layout.notes)
