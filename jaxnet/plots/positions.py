"""Places for the nodes, whose distances on paper follow those in the network.

Each component starts from pivot MDS, and then minimises a sparse stress: the errors in each node's
distances to its neighbours and to some pivots. In a small network every node is a pivot.
"""

from typing import Any

import numpy as np
from jaxtyping import Complex, Float, Int

PAIRS_PER_STEP = 1_200_000
FEWEST_PIVOTS = 40
MOST_STEPS = 200
MOST_PAIRS_IN_ALL = 80_000_000
MOST_PATHS_OF_TWO = 20_000_000
GAP = 1.0
ASPECT = 1.25


def find_positions(matrix: Any) -> Float[np.ndarray, "nodes 2"]:
    """For a SciPy adjacency matrix, whose directions and weights do not count."""
    import scipy.sparse

    links = scipy.sparse.triu(matrix + matrix.T, 1) > 0
    lengths = _lengths(scipy.sparse.csr_array(links + links.T, dtype=np.float64))
    _, components = scipy.sparse.csgraph.connected_components(lengths, directed=False)
    sizes = np.bincount(components)
    order = np.lexsort((components, -sizes[components]))
    lengths, num_nodes = lengths[order][:, order], order.size
    num_pivots = max(FEWEST_PIVOTS, PAIRS_PER_STEP // num_nodes)
    num_steps = min(MOST_STEPS, MOST_PAIRS_IN_ALL // (num_nodes * min(num_nodes, num_pivots)))
    shapes, known, start = [], {}, 0
    for size in sorted(sizes.tolist(), reverse=True):
        if size <= 2:
            shapes.append(np.arange(size, dtype=complex))
        else:
            part = lengths[start : start + size, start : start + size]
            # Small components come in few forms, and often by the thousand.
            form = part.indptr.tobytes(), part.indices.tobytes()
            if form not in known:
                known[form] = _lay_out(part, num_pivots, min(num_steps, 3 * size))
            shapes.append(known[form])
        start += size
    points = _packed(shapes)[np.argsort(order)]
    return np.stack([points.real, points.imag], axis=1)


def _lengths(links: Any) -> Any:
    """An edge is longer the more neighbours its ends do not share, which parts the clusters."""
    import scipy.sparse

    degrees, (senders, receivers) = links.sum(axis=1), links.nonzero()
    unshared = degrees[senders] + degrees[receivers]
    if 0 < (degrees**2).sum() <= MOST_PATHS_OF_TWO:
        unshared -= 2 * (links @ links).sorted_indices()[senders, receivers]
    return scipy.sparse.csr_array((unshared**0.4, (senders, receivers)), links.shape)


def _lay_out(lengths: Any, num_pivots: int, num_steps: int) -> Complex[np.ndarray, " nodes"]:
    """One component, lying on its long side, with more room for each node the larger it is."""
    import scipy.sparse

    size, random = lengths.shape[0], np.random.default_rng(0)
    pivots = random.permutation(size)[:num_pivots]
    distances = scipy.sparse.csgraph.dijkstra(lengths, indices=pivots).T
    # Nodes with the same neighbours would otherwise never part.
    points = _scaling(distances, pivots) + 0.1 * random.normal(size=(size, 2)) @ [1, 1j]
    points = _relaxed(points.astype(np.complex64), lengths, pivots, distances, num_steps)
    points = points - points.mean()
    points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    width = (size - 1) ** 0.5 * min(size, 400) ** 0.16
    return np.asarray(points * (width / np.ptp(points.real)))


def _scaling(
    distances: Float[np.ndarray, "nodes pivots"], pivots: Int[np.ndarray, " pivots"]
) -> Complex[np.ndarray, " nodes"]:
    """Classical scaling, which a few pivots determine well enough for a start."""
    distances, pivots = distances[:, :FEWEST_PIVOTS], pivots[:FEWEST_PIVOTS]
    centred = distances**2 - (distances**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    axes = vectors[:, -2:] * np.sign(vectors[0, -2:] + 1e-9)
    points = centred @ axes / np.maximum(values[-2:], 1e-6 * values[-1]) ** 0.25 @ [1j, 1]
    return np.asarray(points * (distances.mean() / abs(points[:, None] - points[pivots]).mean()))


def _relaxed(
    points: Complex[np.ndarray, " nodes"],
    lengths: Any,
    pivots: Int[np.ndarray, " pivots"],
    distances: Float[np.ndarray, "nodes pivots"],
    num_steps: int,
) -> Complex[np.ndarray, " nodes"]:
    """Each node moves to the mean of the places where its neighbours and the pivots want it."""
    size, edges = len(points), lengths.tocoo()
    # A pivot stands in for the nodes around it, but for fewer of them from close by.
    ranks = distances.argsort(axis=0).argsort(axis=0)
    weights = np.clip(ranks / 4, 1, size / pivots.size) / np.where(ranks, distances, np.inf) ** 2
    weights, wanted = weights.astype(np.float32, "C"), distances.astype(np.float32, "C")
    totals = weights.sum(axis=1) + np.bincount(edges.row, edges.data**-2.0, size)

    def pulls(offsets: Any, wanted: Any, weights: Any) -> Any:
        return offsets * (weights * (wanted / (abs(offsets) + 1e-6) - 1))

    velocity = np.zeros_like(points)
    for _ in range(num_steps):
        near = pulls(points[edges.row] - points[edges.col], edges.data, edges.data**-2.0)
        far = pulls(points[:, None] - points[pivots], wanted, weights).sum(axis=1)
        near = np.add.reduceat(near, lengths.indptr[:-1])
        velocity = 0.6 * velocity + ((near + far) / totals).astype(points.dtype)
        points = points + velocity
    return points.astype(complex)


def _packed(shapes: list[Complex[np.ndarray, " nodes"]]) -> Complex[np.ndarray, " nodes"]:
    """In columns from the top left, in the order given."""
    boxes = np.array([[np.ptp(shape.real), np.ptp(shape.imag)] for shape in shapes]) + GAP
    room = max(boxes[:, 1].max(), (boxes.prod(axis=1).sum() / ASPECT) ** 0.5)
    placed, left, right, depth = [], 0.0, 0.0, 0.0
    for shape, (width, height) in zip(shapes, boxes.tolist(), strict=True):
        if depth + height > room:
            left, depth = right, 0.0
        placed.append(shape + complex(left - shape.real.min(), -depth - shape.imag.max()))
        right, depth = max(right, left + width), depth + height
    return np.concatenate(placed)
