"""What a user would write without jaxnet. Nothing here imports JAX."""

import networkx as nx
import numpy as np
import scipy.sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import eigsh


def _study_means(sums, sizes):
    """Own, other, mid and high from the sums over pairs of blocks, diagonal entries left out."""
    plain, pairs = sums[..., 2:, 2:], np.outer(sizes, sizes) - np.diag(sizes)
    own, own_pairs = np.einsum("...ii", plain), np.trace(pairs[2:, 2:])
    other = (plain.sum(axis=(-2, -1)) - own) / (pairs[2:, 2:].sum() - own_pairs)
    mid, high = (sums[..., 2:, b].sum(axis=-1) / pairs[2:, b].sum() for b in (1, 0))
    return [own / own_pairs, other, mid, high]


def numpy_katz(matrix, sizes, fraction):
    similarity = np.linalg.inv(
        np.eye(len(matrix)) - fraction / np.linalg.eigvalsh(matrix)[-1] * matrix
    )
    np.fill_diagonal(similarity, 0)
    members = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    return _study_means(members.T @ similarity @ members, sizes)


def networkx_study(sizes, probabilities, fraction, seed):
    graph = nx.stochastic_block_model(sizes, probabilities.tolist(), seed=seed)
    return numpy_katz(nx.to_numpy_array(graph, nodelist=range(sum(sizes))), sizes, fraction)


def scipy_katz(senders, receivers, sizes, fraction):
    """Sparse λ₁, Cholesky and a triangular inverse in float32. σ itself is never formed."""
    size = sum(sizes)
    ends = np.concatenate([senders, receivers]), np.concatenate([receivers, senders])
    links = scipy.sparse.coo_array((np.ones(ends[0].size, np.float32), ends), (size, size))
    start = np.ones(size, np.float32)
    (radius,) = eigsh(links, 1, which="LA", v0=start, ncv=12, tol=1e-4, return_eigenvectors=False)
    system = np.eye(size, dtype=np.float32, order="F")
    system[np.maximum(senders, receivers), np.minimum(senders, receivers)] = -fraction / radius
    factor, _ = lapack.spotrf(system, lower=True, overwrite_a=True, clean=False)
    inverse, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    members = np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
    projected = inverse @ members
    diagonal = np.einsum("ij,ij->j", inverse, inverse) @ members
    return _study_means(projected.T @ projected - np.diag(diagonal), sizes)


def scipy_katz_scan(senders, receivers, sizes, fractions):
    """All fractions from one float32 `eigh`, by divide and conquer."""
    matrix = np.zeros((sum(sizes),) * 2, np.float32, order="F")
    matrix[np.maximum(senders, receivers), np.minimum(senders, receivers)] = 1
    values, vectors, _ = lapack.ssyevd(matrix, lower=True, overwrite_a=True)
    members = np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
    projected, squares = vectors.T @ members, (vectors * vectors).T @ members
    modes = projected[:, :, None] * projected[:, None, :] - squares[:, None] * np.eye(len(sizes))
    discounted = np.outer(fractions, values / values[-1])
    return _study_means(np.tensordot(discounted / (1 - discounted), modes, 1), sizes)


def scipy_study(method, sizes, probabilities, fraction, seed):
    """Edges are drawn by geometric skips through each rectangle of two blocks."""
    rng, sizes = np.random.default_rng(seed), np.array(sizes)
    low, high = np.nonzero(np.triu(probabilities))
    chance, cells = probabilities[low, high], sizes[low] * sizes[high]
    draws = (cells * chance + 7 * np.sqrt(cells * chance) + 12).astype(int)
    group = np.repeat(np.arange(draws.size), draws)
    skips = (np.log(rng.random(group.size)) / np.log1p(-chance)[group]).astype(int) + 1
    covered = np.cumsum(skips)
    position = covered - 1 - np.r_[0, covered][np.cumsum(draws) - draws][group]
    inside = position < cells[group]
    group, first = group[inside], np.cumsum(sizes) - sizes
    row, column = np.divmod(position[inside], sizes[high][group])
    senders, receivers = first[low][group] + row, first[high][group] + column
    return method(senders[senders < receivers], receivers[senders < receivers], sizes, fraction)


def paper_erdos(links, targets=None, tol=0.005):
    """The paper's iteration on a connected, unweighted graph, as sparse float32 products."""
    targets = np.arange(links.shape[0]) if targets is None else targets
    degree, at_target = links.sum(axis=1)[:, None], (targets, np.arange(len(targets)))
    current = np.ones((links.shape[0], len(targets)), np.float32)
    current[at_target] = 0
    scratch = np.empty_like(current)
    while True:
        np.reciprocal(np.add(current, 1, out=scratch), out=scratch)
        updated = links @ scratch
        np.divide(degree, updated, out=updated)
        updated[at_target] = 0
        # From this start the iteration only rises.
        if np.subtract(updated, current, out=scratch).max() <= tol:
            return updated.T
        current = updated


def mean_erdos(links):
    return paper_erdos(links).mean()


def lapack_resistance(edges):
    """A float32 Cholesky inverse, with the last node of a connected, unweighted graph grounded."""
    size, senders, receivers = edges
    system = np.zeros((size, size), np.float32, order="F")
    system[np.maximum(senders, receivers), np.minimum(senders, receivers)] = -1
    np.fill_diagonal(system, np.bincount(np.concatenate([senders, receivers]), minlength=size))
    system[-1, -1] += 1
    factor, _ = lapack.spotrf(system, lower=True, overwrite_a=True, clean=False)
    lower, _ = lapack.spotri(factor, lower=True, overwrite_c=True)
    own = lower.diagonal().copy()
    lower *= -2
    lower += own[:, None]
    resistance = lower + lower.T
    np.fill_diagonal(resistance, 0)
    return resistance


def mean_resistance(edges):
    return lapack_resistance(edges).mean()
