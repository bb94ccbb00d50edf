"""The paper's iteration for Erdős numbers as a compiled loop, in place and vectorised."""

import numba
import numpy as np

LANES = 64


@numba.njit(fastmath=True, error_model="numpy", cache=True)
def _all_targets(starts, neighbours, tol):
    """Gauss–Seidel over the nodes from E = √n, with the innermost loops over `LANES` targets."""
    size, one = starts.size - 1, np.float32(1)
    result = np.empty((size, size + LANES), np.float32)
    numbers, pulls = np.empty((size, LANES), np.float32), np.empty((size, LANES), np.float32)
    total, change = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for first in range(0, size, LANES):
        numbers[:], pulls[:], change[:] = np.sqrt(size), 1 / (np.sqrt(size) + 1), np.inf
        while change.max() > tol:
            change[:] = 0
            for node in range(size):
                total[:] = 0
                for arc in range(starts[node], starts[node + 1]):
                    neighbour = neighbours[arc]
                    for lane in range(LANES):
                        total[lane] += pulls[neighbour, lane]
                degree, own_lane = np.float32(starts[node + 1] - starts[node]), node - first
                for lane in range(LANES):
                    updated = np.float32(0) if lane == own_lane else degree / total[lane]
                    change[lane] = max(change[lane], abs(updated - numbers[node, lane]))
                    numbers[node, lane], pulls[node, lane] = updated, one / (updated + one)
            change[size - first :] = 0  # The last lanes may have no target.
        for node in range(size):
            for lane in range(LANES):
                result[node, first + lane] = numbers[node, lane]
    return result[:, :size].T


def paper_erdos(links, tol=0.005):
    """For a connected, unweighted graph. Unsigned indices spare Numba a test of their sign."""
    starts, neighbours = (part.astype(np.uint32) for part in (links.indptr, links.indices))
    return _all_targets(starts, neighbours, np.float32(tol))


def mean_erdos(links):
    return paper_erdos(links).mean()
