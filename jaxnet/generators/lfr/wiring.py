"""Random simple graphs with given degrees inside and between communities, on the host."""

import numpy as np
from jaxtyping import Bool, Int

Edges = Int[np.ndarray, "edges 2"]
PerNode = Int[np.ndarray, " nodes"]

SWAP_ROUNDS = 40
PAIRING_ROUNDS = 30


def is_graphical(degrees: PerNode) -> bool:
    """Whether a simple graph has these degrees, but for an odd sum (Erdős and Gallai)."""
    falling = np.sort(degrees)[::-1]
    k, sums = np.arange(1, falling.size + 1), np.cumsum([0, *falling.tolist()])
    large = np.maximum(np.searchsorted(-falling, -k, "right"), k)
    return bool((sums[1:] <= k * (large - 1) + sums[-1] - sums[large]).all())


def wire_communities(
    rng: np.random.Generator,
    sizes: Int[np.ndarray, " communities"],
    inside: PerNode,
    outside: PerNode,
) -> Edges:
    """Edges for nodes that are numbered community by community. Any that cannot be are left out."""
    communities = np.repeat(np.arange(sizes.size), sizes)
    inside, outside = inside.copy(), outside.copy()
    groups, surplus = [], 0
    for nodes in np.split(np.arange(communities.size), np.cumsum(sizes)[:-1]):
        # An odd sum of ends gains or loses one, whichever keeps the total on course.
        able = nodes[(outside[nodes] > 0) & (inside[nodes] < nodes.size - 1)]
        if inside[nodes].sum() % 2 and surplus > 0 and able.size:
            node = rng.choice(able)
            inside[node], outside[node], surplus = inside[node] + 1, outside[node] - 1, surplus - 1
        edges, unmet = _havel_hakimi(inside[nodes])
        groups.append(nodes[edges])
        if outside[nodes].any():
            outside[nodes] += unmet
            surplus += unmet.sum()
    within = _shuffle(rng, np.concatenate(groups), communities, across=False)
    between = _shuffle(rng, _pair_ends(rng, outside, communities), communities, across=True)
    edges = np.concatenate([within, between[_is_proper(between, communities)]])
    return np.column_stack(np.divmod(np.sort(_codes(edges, communities.size)), communities.size))


def _havel_hakimi(degrees: PerNode) -> tuple[Edges, PerNode]:
    """A graph with these degrees if there is one, and the ends that found no partner."""
    left, unmet = degrees.copy(), np.zeros_like(degrees)
    edges = [np.empty((0, 2), int)]
    while left.any():
        order = np.argsort(-left, kind="stable")
        node, others = order[0], order[1 : 1 + left[order[0]]]
        others = others[left[others] > 0]
        unmet[node], left[node] = left[node] - others.size, 0
        left[others] -= 1
        edges.append(np.column_stack([np.full_like(others, node), others]))
    return np.concatenate(edges), unmet


def _pair_ends(rng: np.random.Generator, degrees: PerNode, communities: PerNode) -> Edges:
    """Pair ends at random, and again those of repeated edges and of edges within a community."""
    ends = rng.permutation(np.repeat(np.arange(degrees.size), degrees))
    edges = ends[: ends.size // 2 * 2].reshape(-1, 2)
    for _ in range(PAIRING_ROUNDS):
        improper = ~_is_proper(edges, communities)
        if improper.sum() < 2:
            break
        edges[improper] = rng.permutation(edges[improper].ravel()).reshape(-1, 2)
    return edges


def _shuffle(
    rng: np.random.Generator, edges: Edges, communities: PerNode, *, across: bool
) -> Edges:
    """Pairs of edges swap ends wherever that gives two new edges of their kind. Degrees stay."""
    size, paired = communities.size, len(edges) // 2 * 2
    for _ in range(SWAP_ROUNDS):
        edges = rng.permuted(edges[rng.permutation(len(edges))], axis=1)
        if not across:
            edges = edges[np.argsort(communities[edges[:, 0]], kind="stable")]
        pairs = edges[:paired].reshape(-1, 2, 2)
        swapped = pairs.transpose(0, 2, 1).reshape(-1, 2)
        is_new = _is_first(_codes(np.concatenate([edges, swapped]), size))[len(edges) :]
        fits = (communities[swapped[:, 0]] != communities[swapped[:, 1]]) == across
        allowed = (is_new & fits & (swapped[:, 0] != swapped[:, 1])).reshape(-1, 2).all(axis=1)
        edges[:paired] = np.where(np.repeat(allowed, 2)[:, None], swapped, edges[:paired])
    return edges


def _is_proper(edges: Edges, communities: PerNode) -> Bool[np.ndarray, " edges"]:
    """Which edges join two communities and repeat no earlier edge."""
    proper = _is_first(_codes(edges, communities.size))
    proper &= communities[edges[:, 0]] != communities[edges[:, 1]]
    return proper


def _codes(edges: Edges, num_nodes: int) -> Int[np.ndarray, " edges"]:
    """One number per pair of nodes, whichever way round."""
    one, other = edges.astype(np.int64).T
    return np.minimum(one, other) * num_nodes + np.maximum(one, other)  # type: ignore[no-any-return]


def _is_first(codes: Int[np.ndarray, " edges"]) -> Bool[np.ndarray, " edges"]:
    first = np.zeros(codes.size, bool)
    first[np.unique(codes, return_index=True)[1]] = True
    return first
