"""Edge lists, with or without a header and weights."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np

from jaxnet.io.readers.listing import (
    BIPARTITE,
    FileError,
    Listing,
    Options,
    numbered,
    option,
    shown,
)
from jaxnet.io.readers.sides import separate_sides
from jaxnet.io.readers.tables.adjacency_table import is_adjacency_table, read_adjacency_table
from jaxnet.io.readers.tables.cells import distinct, is_empty
from jaxnet.io.readers.tables.columns import (
    Columns,
    are_numbered_names,
    named_ends,
    paired_ends,
    speaks_of_nodes,
)
from jaxnet.io.readers.tables.delimited import Table
from jaxnet.io.readers.tables.dialects import (
    apply_comments,
    konect_kind,
    read_directions,
    with_biogrid_columns,
    with_tuples_quoted,
    without_dictionaries,
)
from jaxnet.io.readers.tables.ends import check_first_columns
from jaxnet.io.readers.tables.layout import Layout, find_layout
from jaxnet.io.readers.tables.numerals import is_number
from jaxnet.io.readers.tables.weights import find_weights


def read_table(text: str, options: Options) -> tuple[str, Listing]:
    """The format of delimited text, "edges" or "matrix", and what it lists."""
    plain, plain_options, notes = without_dictionaries(text, options)
    plain, plain_options = with_tuples_quoted(plain, plain_options)
    layout = find_layout(plain, plain_options)
    layout.notes += notes
    is_open = not (options.format or konect_kind(layout))
    if options.format == "matrix" or (is_open and is_adjacency_table(layout, plain_options)):
        return "matrix", read_adjacency_table(layout, options)
    listing = read_edges(layout, plain_options)
    if options.header is None and layout.header is None and _starts_with_header(layout, listing):
        return read_table(text, replace(options, header=True))
    apply_comments(layout, listing)
    if konect_kind(layout) == "bip" and not options.bipartite:
        listing.notes.append("read the two columns as different nodes, as the file declares")
    elif not options.bipartite:
        return "edges", listing
    return "edges", separate_sides(listing)


def read_edges(layout: Layout, options: Options) -> Listing:
    table, notes = layout.table, layout.notes
    names = layout.header.cells if layout.header else []
    if (known := with_biogrid_columns(names, options)).source != options.source:
        notes.append(f"took {shown(known.source, known.target)} as the ends of the edges")
    options, cells = known, table.cells(len(names) or None)
    columns = Columns(names or numbered(cells.shape[1], 1), from_header=bool(names))
    source, target = columns.ends(options)
    if source == target:
        raise FileError("the source and the target must be different columns")
    ends, labels = table.distinct_ends(cells, source, target)
    if len(whole := _without_decimal_zero(labels)) > len(set(whole)):
        notes.append("read ids such as 1 and 1.0 as one node")
        renumbered, labels = distinct(np.array(whole, object))
        ends = renumbered[ends]
    listing = Listing(labels, ends[:, 0], ends[:, 1], None, None, notes=notes)
    _check_ends(listing, table, (names[source], names[target]) if names else None)
    spare = [i for i in range(cells.shape[1]) if i not in (source, target)]
    spare = [i for i in spare if not is_empty(cells[:, i]).all()]
    if not (names or konect_kind(layout)):
        _check_not_ragged(table)
    if not (options.source or options.bipartite or konect_kind(layout) or named_ends(names)):
        weight = columns.weights(options)
        is_paired = paired_ends(names) is not None
        if (source, target) == (0, 1) and 2 in spare and weight != 2 and not is_paired:
            check_first_columns(cells, table.head[0].line)
        if names and not (is_paired and source + target == 1 and speaks_of_nodes(names[0])):
            notes.append(
                f"took the columns {shown(names[source], names[target])} as the ends of the edges"
                + f"; if each numbers its own nodes, pass {BIPARTITE}" * (not is_paired)
            )
    _note_lookalikes(labels, notes)
    if (kind := columns.find("type", "direction")) in spare:
        listing.directed = read_directions(cells[:, kind], table)
        spare = [i for i in spare if i != kind or listing.directed is None]
    if not options.unweighted:
        column, listing.weights = find_weights(cells, columns, spare, layout, options)
        if unused := [columns.names[i] for i in spare if i != column]:
            notes.append(f"left out the column{'s' * (len(unused) > 1)} {shown(*unused)}")
    return listing


def _without_decimal_zero(labels: list[str]) -> list[str]:
    """pandas writes a column of whole numbers as 1.0 once it has had a gap."""
    if "." not in "".join(labels):
        return []
    whole = [label.removesuffix(".0") for label in labels]
    return whole if "".join(whole).isdecimal() else []


def _check_ends(listing: Listing, table: Table, names: tuple[str, str] | None) -> None:
    labels, senders, receivers = listing.labels, listing.senders, listing.receivers

    def first_line(label: str) -> int:
        node = labels.index(label)
        return table.line_of(int(np.argmax((senders == node) | (receivers == node))))

    if '"' in table.text:
        for label in (label for label in labels if "\n" in label and table.delimiter in label):
            raise FileError("a quote opens here and closes only in a later row", first_line(label))
    if "" in labels:
        raise FileError(
            "an edge needs two nodes, but this row lacks one; the file may be cut off, or need "
            f"another {option('delimiter', 'D')} or {option('format', 'adjlist')}",
            first_line(""),
        )
    # Among numbered nodes, the column numbers 0 and 1 are an ordinary edge.
    if names and names[0] in labels and names[1] in labels and not all(map(is_number, labels)):
        again = (senders == labels.index(names[0])) & (receivers == labels.index(names[1]))
        if again.any():
            raise FileError(
                "the header comes again here; delete it, or pass header=False (--no-header)",
                table.line_of(int(np.argmax(again))),
            )


def _note_lookalikes(labels: list[str], notes: list[str]) -> None:
    """Names that differ only in letter case, width or a last dot may be slips in typing."""
    if "".join(labels).isdecimal():
        return
    seen: dict[str, str] = {}
    for label in labels:
        twin = seen.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if twin is not label:
            notes.append(f"kept apart names that look alike, such as {shown(twin, label)}")
            return


def _check_not_ragged(table: Table) -> None:
    """Only the weight is optional. Longer rows of uneven length list neighbours, or split names."""
    widest = max(table.head, key=lambda row: len(row.cells))
    if len(widest.cells) > 3 and any(len(row.cells) < len(widest.cells) for row in table.head):
        raise FileError(
            f"this row has {len(widest.cells)} cells and others fewer; to list neighbours pass "
            f"{option('format', 'adjlist')}, or else quote names that hold {table.delimiter!r}, "
            "or add a header",
            widest.line,
        )


def _starts_with_header(layout: Layout, listing: Listing) -> bool:
    """Judge a first row that looks like any other by whether its nodes come again."""
    (line, first), num_below = layout.table.head[0], listing.senders.size - 1
    # In a short list an edge could have such numbers by chance, unless they are a square's sides.
    is_telling = num_below >= 10 or (num_below > 1 and len(first) == 3 and first[0] == first[1])
    is_sizes = is_telling and first[0].isdecimal() and first[-1] == str(num_below)
    if is_sizes and float(first[0]) >= len(listing.labels) - 2:
        raise FileError(
            f"{shown(*first)} may be an edge or the numbers of nodes and edges; if it is an edge "
            "pass header=False (--no-header), and otherwise delete it",
            line,
        )
    if _may_be_column_numbers(layout.table):
        raise FileError(
            f"{shown(*first)} may be an edge or the numbers that pandas gives to columns; "
            "pass header=True (--header) or header=False (--no-header)",
            line,
        )
    if not num_below or any(map(is_number, first)):
        return False
    uses = np.bincount(listing.senders, minlength=len(listing.labels))
    uses += np.bincount(listing.receivers, minlength=len(listing.labels))
    is_alone = (uses[listing.senders] == 1) & (uses[listing.receivers] == 1)
    if not is_alone[0]:
        return False
    stem = first[0][:-1]
    # Genes are named like BRCA1 and BRCA2.
    is_symbol = stem.isupper() and len(stem) > 2 and not speaks_of_nodes(stem)
    if (
        not is_symbol
        and are_numbered_names(*first[:2])
        and not any(
            label.startswith(stem) if stem else len(label) == 1 and label.isalpha()
            for label in listing.labels[2:]
        )
    ):
        return True
    if is_alone.sum() == 1 and min(len(first[0]), len(first[1])) > 1:
        raise FileError(
            f"{shown(*first)} may be a header or an edge, since no other row has these names; "
            "pass header=True (--header) or header=False (--no-header), or put # before a title",
            line,
        )
    listing.notes.append(f"read line {line} as an edge; header=True (--header) makes it a header")
    return False


def _may_be_column_numbers(table: Table) -> bool:
    """As an edge, 0 1 2 would be the only one without a decimal point, or the only repeat."""
    top, *below = (row.cells for row in table.head)
    is_regular = len(below) >= 3 and all(len(cells) == 3 for cells in below)
    if top != numbered(3, 0) or table.delimiter == " " or not is_regular:
        return False
    pairs = {(source, target) for source, target, _ in below}
    is_only_repeat = ("0", "1") in pairs and len(pairs) == len(below)
    return is_only_repeat or not any(weight.isdecimal() for *_, weight in below)
