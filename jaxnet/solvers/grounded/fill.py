"""Whether a sparse matrix has a factor of modest size, judged before any time is spent on it."""

from typing import Any

import numpy as np

SMALL_CORE = 5000
"""A dense block of this size is factored in seconds."""
ENTRIES_PER_ARC = 4
"""For the densest block of a larger factor. A square grid needs about one."""
MOST_DEGREE = 64


def has_small_factor(pattern: Any) -> bool:
    """`pattern` is a symmetric boolean `csr_array` without a diagonal."""
    largest = max(SMALL_CORE, np.sqrt(ENTRIES_PER_ARC * pattern.nnz))
    return bool(
        pattern.shape[0] <= largest
        or _widest_level(pattern) ** 2 <= ENTRIES_PER_ARC * pattern.nnz
        or _peels_down_to(pattern, largest)
    )


def _widest_level(pattern: Any) -> int:
    """The nodes at one distance from a start cut the graph in two. On a flat one they are few."""
    from scipy.sparse.csgraph import connected_components, dijkstra

    _, labels = connected_components(pattern, connection="strong")
    _, starts = np.unique(labels, return_index=True)
    hops = dijkstra(pattern, indices=starts, unweighted=True, min_only=True).astype(np.int64)
    return int(np.unique(hops * starts.size + labels, return_counts=True)[1].max())


def _peels_down_to(pattern: Any, size: float) -> bool:
    """Eliminate unlinked nodes of low degree, round by round, and see how dense a core is left."""
    from scipy.sparse import eye_array

    generator, most_arcs = np.random.default_rng(0), 4 * pattern.nnz + SMALL_CORE**2 // 16
    while pattern.shape[0] > size:
        degrees = np.diff(pattern.indptr)
        if pattern.nnz > most_arcs or degrees.min() > MOST_DEGREE:
            return False
        turns, linked = degrees + generator.random(degrees.size), degrees > 0
        rivals = np.full(degrees.size, np.inf)
        rivals[linked] = np.minimum.reduceat(turns[pattern.indices], pattern.indptr[:-1][linked])
        gone = (turns < rivals) & (degrees <= min(np.median(degrees), MOST_DEGREE))
        kept = pattern[~gone]
        through = kept[:, gone]
        joined = kept[:, ~gone] + through @ through.T
        pattern = joined > eye_array(joined.shape[0], dtype=bool)
    return True
