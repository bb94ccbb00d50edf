"""The diagonal of an inverse from its sparse factors, after Takahashi, Fagan and Chin (1973).

The inverse Z is needed only where the factors have entries. Those of a column follow from the ones
among its later nodes, which its parent in the elimination tree already has.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from jaxtyping import Float, Int


def inverse_diagonal(factor: Any) -> Float[np.ndarray, " n"]:
    """For a `SuperLU` that swapped no rows.

    It uses both triangles. Taking one for the transpose of the other would round differently from
    the factor's own solves, and resistances are small differences between the two.
    """
    lower, upper = factor.L, factor.U.T.tocsc()
    pattern = _closed(lower, upper)
    starts, rows, counts = pattern.indptr, pattern.indices, np.diff(pattern.indptr)
    lower, upper = _on_pattern(lower, pattern), _on_pattern(upper, pattern)
    parents, size = _parents(pattern), counts.size

    # Consecutive columns with the same later nodes form one dense block.
    joins_next = (parents[:-1] == np.arange(1, size)) & (counts[:-1] == counts[1:] + 1)
    firsts = np.flatnonzero(np.append(True, ~joins_next))
    ends = np.append(firsts[1:], size)
    children = defaultdict(list)
    above = np.searchsorted(firsts, parents[ends - 1], side="right") - 1
    for block, parent in zip(np.column_stack([firsts, ends]).tolist(), above.tolist(), strict=True):
        children[firsts[parent] if parent >= 0 else None].append(block)

    diagonal = np.empty(size)
    waiting = [(block, rows[:0], np.empty((0, 0))) for block in children[None]]
    while waiting:
        (first, end), known, inverse = waiting.pop()
        nodes, entries = rows[starts[first] : starts[first + 1]], slice(starts[first], starts[end])
        places = known.searchsorted(nodes[end - first :])
        inverse = _widen(
            inverse[places[:, None], places], lower[entries], upper[entries], nodes.size
        )
        diagonal[first:end] = inverse.diagonal()[: end - first]
        waiting += [(block, nodes, inverse) for block in children.pop(first, ())]
    return np.asarray(diagonal[factor.perm_c])


def _widen(later: np.ndarray, lower: np.ndarray, upper: np.ndarray, size: int) -> np.ndarray:
    """Z on a block and its later nodes, from Z on those and the block's columns of L and Uᵀ."""
    width, inverse = size - len(later), np.empty((size, size))
    if width == 1:
        down, across, pivot = lower[1:, None], upper[None, 1:] / upper[0], 1 / upper[:1, None]
    else:
        is_entry = ~np.tri(width, size, -1, bool)
        columns, rows = np.zeros((2, width, size))
        columns[is_entry], rows[is_entry] = lower, upper
        forward, backward = (np.linalg.inv(part[:, :width]) for part in (columns, rows))
        down, across = (forward @ columns[:, width:]).T, backward @ rows[:, width:]
        pivot = backward @ forward.T
    inverse[width:, width:] = later
    inverse[width:, :width] = below = later @ -down
    inverse[:width, width:] = -across @ later
    inverse[:width, :width] = pivot - across @ below
    return inverse


def _parents(pattern: Any) -> Int[np.ndarray, " n"]:
    """The first entry below the diagonal of each column, or -1."""
    seconds = pattern.indices.take(pattern.indptr[:-1] + 1, mode="clip")
    return np.asarray(np.where(np.diff(pattern.indptr) > 1, seconds, -1))


def _closed(lower: Any, upper: Any) -> Any:
    """The factors' entries, with those that underflowed: a parent has all those of its children."""
    from scipy.sparse import csc_array, tril

    pattern, count = csc_array(lower.astype(bool) + upper.astype(bool)), 0
    while pattern.nnz > count:
        pattern.sort_indices()
        parents, count = _parents(pattern), pattern.nnz
        (nodes,) = np.nonzero(parents >= 0)
        to_parent = csc_array((np.ones(nodes.size, bool), (nodes, parents[nodes])), pattern.shape)
        pattern = pattern + tril(pattern @ to_parent, format="csc")
    pattern.sort_indices()
    return pattern


def _on_pattern(triangle: Any, pattern: Any) -> Float[np.ndarray, " entries"]:
    triangle.sort_indices()
    if np.array_equal(triangle.indptr, pattern.indptr) and triangle.data.all():
        return np.asarray(triangle.data)
    return np.asarray(triangle[pattern.T.nonzero()[::-1]]).ravel()
