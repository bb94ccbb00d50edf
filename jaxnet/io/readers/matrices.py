"""From an adjacency matrix, in whichever format it came, to its edges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxnet.io.readers.listing import (
    FileError,
    Indices,
    Listing,
    Options,
    check_node_count,
    check_strengths,
    shown,
)


def dense_listing(matrix: Any, options: Options) -> Listing:
    check_shape(matrix.shape)
    senders, receivers = np.nonzero(matrix)
    return sparse_listing(len(matrix), senders, receivers, matrix[senders, receivers], options)


def check_shape(shape: tuple[int, ...], line: int | None = None) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise FileError(f"an adjacency matrix must be square, but this has shape {shape}", line)
    check_node_count(shape[0], line)


def sparse_listing(
    num_nodes: int,
    senders: Indices,
    receivers: Indices,
    entries: Any,
    options: Options,
    line_of: Callable[[int], int | None] = lambda _: None,
    is_triangle: bool = False,
) -> Listing:
    """A matrix is directed unless it is symmetric, and its zeros are no edges."""
    if entries.dtype.kind not in "biuf":
        raise FileError(f"the entries must be real numbers, not {entries.dtype}")
    if options.weight is not None:
        raise FileError(f"a matrix has no attribute {shown(options.weight)}, only its entries")
    weights = entries.astype(np.float64)
    if options.unweighted:
        weights = np.where(np.isnan(weights), weights, weights != 0)
    check_strengths(weights, line_of)
    labels = [str(number) for number in range(num_nodes)]

    def select(keep: Any, directed: bool) -> Listing:
        return Listing(labels, senders[keep], receivers[keep], weights[keep], directed)

    listing = select(weights > 0, directed=not is_triangle)
    if is_triangle or not listing.is_symmetric():
        return listing
    return select((weights > 0) & (senders <= receivers), directed=False)
