"""An adjacency matrix saved as delimited text, with or without names along its sides."""

from dataclasses import replace

import numpy as np

from jaxnet.io.readers.listing import (
    BIPARTITE,
    FileError,
    Listing,
    Options,
    counted,
    numbered,
    option,
    shown,
)
from jaxnet.io.readers.matrices import entries_of, matrix_listing
from jaxnet.io.readers.tables.cells import distinct, is_empty
from jaxnet.io.readers.tables.columns import is_header, named_ends, paired_ends
from jaxnet.io.readers.tables.delimited import HEAD_ROWS, Row, Table
from jaxnet.io.readers.tables.layout import Layout
from jaxnet.io.readers.tables.numerals import is_number, parse_weights

# Edge lists with this many numbers in a row have a header.
WIDE = 6


def is_adjacency_table(layout: Layout, options: Options) -> bool:
    """Whether it is plainly a matrix. A table that may be one or an edge list is refused."""
    if options.source or (layout.header and named_ends(layout.header.cells)):
        return False
    rows = _from_top(layout)
    top, *body = (row.cells for row in rows)
    entries = [cell for cells in body[:10] for cell in cells[1:] if cell]
    if len(body) < 2 or 3 * sum(map(is_number, entries)) <= 2 * len(entries):
        return False
    if _has_names_on_two_sides(top, [cells[0] for cells in body]):
        return True
    if layout.header and paired_ends(top) and (is_header(top, options) or not options.bipartite):
        # Nodes too may be called i and j.
        return len(body) == len(top) > 3 and _signs_of_adjacency(body, len(top))[0]
    if not all(is_number(cell) for cells in body for cell in cells[1:2] if cell):
        return False
    width = max(map(len, body))
    is_counting = top in ([str(first + i) for i in range(width)] for first in (0, 1))
    grid = body if layout.header or (is_counting and len(body) == width) else [top, *body]
    # R and pandas number the rows of an edge list under an empty corner.
    counters = (numbered(len(body), first) for first in (0, 1))
    is_indexed = width == 3 < len(body) and [cells[0] for cells in body] in counters
    may_be_matrix = width >= WIDE or not (top[0] or (is_indexed and len(set(entries)) > 2))
    if options.bipartite and width > 2:
        values = [cell for row in grid for cell in [*row, *[""] * width][1:width]]
        zeros = [not cell.strip("0.,e+") for cell in values]
        # No list of edges has many that end at node 0 and many of weight 0.
        if set(values) <= {"", "0", "1", "0.0", "1.0"} and any(zeros[1 :: width - 1]):
            return True
        if width > 3 and 4 * sum(zeros) >= len(zeros) and any(zeros[:: width - 1]):
            return True
        may_be_matrix |= any(zeros[1 :: width - 1]) or (width > 3 and not layout.header)
    elif width == len(grid) + 1:  # The first column may hold names.
        may_be_matrix |= any(_signs_of_adjacency([row[1:] for row in grid], width - 1))
    # Of a large matrix only the first rows are at hand.
    elif len(grid) == width or HEAD_ROWS <= len(rows) <= width:
        is_hollow, is_mirrored, is_binary = _signs_of_adjacency(grid, width)
        if width > 3 and (is_hollow or is_mirrored):
            return True
        may_be_matrix |= is_hollow or is_mirrored or is_binary
        may_be_matrix |= width > 3 and all(is_number(row[0]) for row in grid)
    if layout.header and len(body) > 2 and width > 2:  # People and the events that they attended.
        may_be_matrix |= set(entries) == {"0", "1"} and not any(is_number(row[0]) for row in body)
    if may_be_matrix:
        raise FileError(
            "this may be an adjacency matrix or a list of edges; pass "
            f"{option('format', 'matrix')} or {option('format', 'edges')}"
            + f", and for two kinds of node {BIPARTITE}"
            * (not options.bipartite),
            rows[0].line,
        )
    return False


def read_adjacency_table(layout: Layout, options: Options) -> Listing:
    top, *below = _from_top(layout)
    table = replace(layout.table, first_line=top.line)
    height = sum(1 for _ in table.rows())
    width = max(len(row.cells) for row in (top, *below))
    has_names = options.header
    if has_names is None and options.bipartite:
        has_names = not (top.cells[0] and all(is_number(c) for c in top.cells[1:] if c))
    elif has_names is None:
        is_entries = len(top.cells) == width and all(map(is_number, top.cells))
        has_names = not top.cells[0] or height > width or (height == width and not is_entries)
    if has_names and below:
        table, height = replace(table, first_line=below[0].line), height - 1
    if options.bipartite:
        has_sides = _has_row_names(top, below, has_names, width)
    else:
        has_sides = width > height or not top.cells[0]
    num_columns = width - has_sides
    names = top.cells[-num_columns:] if has_names else numbered(num_columns, 0)
    if len(names) != num_columns or not (
        options.bipartite or (num_columns == height and (has_names or top.cells[0]))
    ):
        raise FileError(
            f"an adjacency matrix must be square, but this has {counted(height, 'row')} of "
            f"{counted(num_columns, 'value')}; if rows and columns are different nodes pass "
            f"{BIPARTITE}, and for a list of edges {option('format', 'edges')}",
            top.line,
        )
    if len(set(names)) < len(names):
        raise FileError("two columns have the same name", top.line)
    cells = table.cells(width)
    entries = cells[:, int(has_sides) :].ravel()
    filled, values = np.flatnonzero(~is_empty(entries)), np.zeros(entries.size)
    values[filled] = parse_weights(
        entries[filled],
        options.decimal,
        table.delimiter,
        lambda entry: table.line_of(filled[entry] // num_columns),
    )
    matrix = values.reshape(height, num_columns)
    sides = numbered(height, 0) if options.bipartite else names
    if has_sides:
        codes, sides = distinct(cells[:, 0])
        sides = [sides[code] for code in codes]
        is_square = has_names and not options.bipartite
        order = columns_of_rows(sides, names if is_square else sides, table)
        matrix = matrix[:, order] if is_square else matrix
    notes = layout.notes + ([] if options.format else ["read the table as an adjacency matrix"])
    if num_empty := entries.size - filled.size:
        notes.append(f"took {counted(num_empty, 'empty cell')} as 0")
    labelled = entries_of(matrix, options)._replace(row_labels=sides, column_labels=names)
    return replace(matrix_listing(labelled, options), notes=notes)


def _has_row_names(top: Row, below: list[Row], has_names: bool, width: int) -> bool:
    """In a rectangular matrix, whose shape cannot tell."""
    firsts = [row.cells[0] for row in below]
    if not all(map(is_number, filter(None, firsts))):
        return True
    if has_names and (not top.cells[0] or len(top.cells) < width):
        return True
    if has_names and len(set(firsts)) == len(firsts) > 2:
        raise FileError(
            f"the column {shown(top.cells[0])} may hold the names of the rows or weights; for "
            "names empty its heading, and for weights put a column of names before it",
            top.line,
        )
    return False


def _signs_of_adjacency(grid: list[list[str]], width: int) -> tuple[bool, bool, bool]:
    """Whether the diagonal is zero, whether it is symmetric, and whether all is 0 or 1."""
    if width < 3 or any(len(row) != width for row in grid):
        return False, False, False
    corner = [row[: len(grid)] for row in grid]
    return (
        not any(row[i].strip("0.,e+") for i, row in enumerate(corner)),
        corner == [list(column) for column in zip(*corner, strict=True)],
        {cell for row in grid for cell in row} <= {"0", "1", "0.0", "1.0"},
    )


def _has_names_on_two_sides(top: list[str], sides: list[str]) -> bool:
    shared = {name.lower() for name in top} & {name.lower() for name in sides}
    # A short edge list can have a few of its first row's cells down its side by chance.
    needed = 2 if not top[0] else 4 if any(map(is_number, top)) else min(3, len(top) - 1)
    return len(top) > 2 and len(shared) >= needed and 2 * len(shared) > len(sides)


def columns_of_rows(sides: list[str], names: list[str], table: Table) -> list[int]:
    """For the name beside each row, the position of the column that has it."""
    spell = str if set(sides) == set(names) else str.lower
    unused = {spell(name): position for position, name in enumerate(names)}
    order = []
    for row, side in enumerate(sides):
        if spell(side) not in unused:
            raise FileError(f"the row {shown(side)} has no column of its own", table.line_of(row))
        order.append(unused.pop(spell(side)))
    return order


def _from_top(layout: Layout) -> list[Row]:
    header, rows = layout.header, layout.table.head
    return [header, *rows] if header and header.line else rows
