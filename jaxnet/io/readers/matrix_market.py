"""Matrix Market. SciPy reads the numbers, once they are known to be well formed."""

import io
import re
from dataclasses import replace
from itertools import islice

from jaxnet.io.readers.listing import (
    FileError,
    Listing,
    Options,
    line_at,
    shown,
)
from jaxnet.io.readers.matrices import check_shape, dense_listing, sparse_listing

_BANNER = re.compile(r"\s*%+ ?MatrixMarket[ \t]+matrix[ \t]+(\w+)[ \t]+(\w+)[ \t]+(\S+).*", re.I)
_DATA_LINE = re.compile(r"(?m)^[ \t]*+[^%\s].*")


def read_matrix_market(text: str, options: Options) -> Listing:
    import scipy.io

    if not (banner := _BANNER.match(text)):
        raise FileError("expected a banner like '%%MatrixMarket matrix coordinate real general'", 1)
    storage, field, symmetry = (word.lower() for word in banner.groups())
    if field == "complex" or symmetry not in ("general", "symmetric"):
        raise FileError(f"a {shown(field + ' ' + symmetry)} matrix is no adjacency matrix", 1)
    is_sparse, sizes = storage == "coordinate", _DATA_LINE.search(text)
    if not sizes or not re.fullmatch(rf"(?:\s*\b\d{{1,18}}\b){{{2 + is_sparse}}}\s*", sizes[0]):
        raise FileError("expected the matrix's sizes", line_at(text, (sizes or banner).end()))
    size_line, (*shape,) = line_at(text, sizes.start()), map(int, sizes[0].split())
    check_shape(tuple(shape[:2]), size_line)
    # SciPy allocates what the header declares, so that must fit in the file.
    if (shape[2] if is_sparse else shape[0] ** 2 // 2) > len(text):
        raise FileError("it declares more entries than it holds; it may be cut off", size_line)
    body = text[sizes.start() :].rstrip() + "\n"
    num_cells = (2 if is_sparse else 0) + (field != "pattern")
    number = r"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?+\d++)?+|nan|inf)"
    # SciPy stops at the first character that it does not expect, and so would read 1,5 as 1.
    entry = rf"(?i)\n(?![ \t]*+(?:(?:{number}(?:[ \t]++|(?=\n))){{{num_cells}}})?+(?:\n|\Z))(.*)"
    if odd := re.search(entry, body):
        line = size_line + line_at(body, odd.start())
        raise FileError(f"expected {num_cells} numbers, but found {shown(odd[1])}", line)
    # Called general, the entries come as listed, without their mirror images.
    kind = f"{field if field == 'pattern' else 'real'} {'general' if is_sparse else symmetry}"
    header = f"%%MatrixMarket matrix {storage} {kind}\n" + "%\n" * (size_line - 2)
    try:
        matrix = scipy.io.mmread(io.BytesIO((header + body).encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        place = re.match(r"Line (\d+): (.*)", str(error))
        last_line = size_line + body.count("\n") - 1
        raise FileError(*(place[2], int(place[1])) if place else (str(error), last_line)) from None

    def line_of(entry: int) -> int:
        return line_at(text, next(islice(_DATA_LINE.finditer(text), entry + 1, None)).start())

    if is_sparse:
        triangle = symmetry == "symmetric"
        listing = sparse_listing(
            shape[0], matrix.row, matrix.col, matrix.data, options, line_of, triangle
        )
    else:
        listing = dense_listing(matrix, options)
    return replace(listing, labels=[str(number + 1) for number in range(shape[0])])
