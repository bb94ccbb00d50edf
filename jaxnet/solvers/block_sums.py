"""Sums of (I - B)⁻¹ over blocks of nodes, without its diagonal, for a symmetric non-negative B.

Neither method forms the inverse. Both subtract the closed walks, so both say if that was accurate.
"""

from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.indexing import take
from jaxnet.core.precision import epsilon, matmul, wide_types, widened
from jaxnet.core.segments import segment_sum
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.neighbours import (
    NeighbourTable,
    product_term,
    solve_in_blocks,
    width_for_products,
    with_table,
)
from jaxnet.graph.rows import one_hot
from jaxnet.solvers.linear import negligible
from jaxnet.solvers.m_matrix import symmetric_inverse
from jaxnet.solvers.series import sum_for_each

PARTS, VECTOR = 4, 16
MOST_CLOSED = 30
"""The closed walks may outweigh the others in a block by this factor."""
BOUND = 2000
"""On the relative error of a scan, in roundings. In float32 that is 2.4e-4."""
MOST_STEPS, MOST_DOUBLINGS = 256, 48


def sums_by_elimination(
    weights: Float[Array, "n n"], labels: Int[Array, " n"], has_pairs: Bool[Array, " blocks"]
) -> tuple[Float[Array, "blocks blocks"], Bool[Array, ""]]:
    """The inverse is Σ VᵀPV over the parts, where P is a pivot's inverse, and V = [earlier, I, 0].

    That takes two thirds of its work. `has_pairs` marks the blocks whose own sum matters.
    """
    edges = [round(len(weights) * k / PARTS / VECTOR) * VECTOR for k in range(PARTS)]
    parts = [slice(*ends) for ends in pairwise([*edges, len(weights)])]
    members = [one_hot(labels[part], has_pairs.size, weights.dtype) for part in parts]
    # Above the diagonal is what is left to eliminate. Below it, the rows of V take shape.
    tiles = {(i, j): weights[parts[i], parts[j]] for i in range(PARTS) for j in range(i, PARTS)}
    earlier, returns = ([jnp.zeros_like(x) for x in members], [0 * x[:, 0] for x in members])
    sums = jnp.zeros((has_pairs.size,) * 2, weights.dtype)
    for k in range(PARTS):
        pivot = symmetric_inverse(tiles[k, k])
        for j in range(k):
            returns[j] += (tiles[k, j] * matmul(pivot, tiles[k, j])).sum(axis=0)
        # The pivot's own diagonal is left out, so that its 1 drowns nothing.
        arrivals, own = earlier[k] + members[k], jnp.diagonal(pivot)[:, None] * earlier[k]
        visits = matmul(jnp.where(jnp.eye(len(pivot), dtype=bool), 0, pivot), arrivals) + own
        sums += matmul(jnp.vstack([arrivals, own]).T, jnp.vstack([visits, members[k]]))
        for i in range(k + 1, PARTS):
            tiles[i, k] = matmul(tiles[k, i].T, pivot)
            earlier[i] += matmul(tiles[i, k], arrivals)
            for j in [*range(k), *range(i, PARTS)]:
                tiles[i, j] += matmul(tiles[i, k], tiles[k, j])
    closed = matmul(jnp.vstack(members).T, jnp.concatenate(returns))
    sums = (sums + sums.T) / 2 - jnp.diag(closed)
    return sums, _is_accurate(sums, closed, has_pairs)


def _is_accurate(sums: Array, closed: Array, has_pairs: Bool[Array, " blocks"]) -> Array:
    """Nothing cancelled, and no sum is so small that its terms may have underflowed."""
    limits = jnp.finfo(sums.dtype)
    in_range = (sums == 0) | (abs(sums) > limits.tiny / limits.eps**2)
    kept = closed <= MOST_CLOSED * jnp.diagonal(sums, axis1=-2, axis2=-1)
    ignored = jnp.broadcast_to(~has_pairs, kept.shape)
    return jnp.logical_and(in_range.all(axis=(-2, -1)), (kept | ignored).all(axis=-1))


def sums_by_moments(
    arcs: Arcs,
    labels: Int[Array, " n"],
    has_pairs: Bool[Array, " blocks"],
    discounts: Float[Array, " discounts"],
    radius: Float[Array, ""],
) -> tuple[Float[Array, "discounts blocks blocks"], Bool[Array, " discounts"]]:
    """The sums for r·B, with each of the `discounts` r up to 1. B has this spectral `radius`."""
    arcs, dtype, count = arcs.sorted_arcs(), discounts.dtype, has_pairs.size
    tol = BOUND * epsilon(dtype)

    def all_walks(table: NeighbourTable) -> tuple[Array, Array]:
        with wide_types():
            wide, members = table.astype(jnp.float64), one_hot(labels, count, jnp.float64)
            values, settled, _ = sum_for_each(
                lambda terms: wide.sum(product_term, terms),
                wide.sum(product_term, members),
                *widened((discounts, radius)),
                tol=tol / MOST_CLOSED,
                max_steps=MOST_STEPS,
                negligible=negligible(dtype),
                observe=jax.vmap(partial(matmul, members.T)),
            )
            return values.astype(dtype) * discounts[:, None, None], settled

    walks, settled = with_table(all_walks, arcs)
    own = jnp.diagonal(walks, axis1=1, axis2=2)
    sizes = segment_sum(jnp.ones(labels.shape, dtype), labels, count)
    # The largest discount that is still in the running sets the number of steps.
    hardest = lax.argmax(jnp.where(settled, discounts, -1), 0, np.int32)
    allowed = jnp.where(settled.any() & has_pairs, tol / 2 * own[hardest] / sizes, jnp.inf)

    def closed_walks(table: NeighbourTable, nodes: Array) -> tuple[Array, Array]:
        starts, limits = one_hot(nodes, labels.size, dtype).T, take(allowed, take(labels, nodes))
        return _closed_walks(table, starts, discounts, radius, discounts[hardest], limits)

    nodes = jnp.arange(labels.size, dtype=jnp.int32)
    per_node = solve_in_blocks(closed_walks, arcs, nodes, width=width_for_products(arcs))
    closed, doubt = (segment_sum(x, labels, count).T for x in per_node)
    sums = walks - closed[:, :, None] * jnp.eye(count, dtype=dtype)[None]
    is_sure = (doubt <= tol * (own - closed)) | ~has_pairs[None, :]
    return sums, settled & is_sure.all(axis=1) & _is_accurate(sums, closed, has_pairs)


def _closed_walks(
    table: NeighbourTable,
    starts: Float[Array, "nodes columns"],
    discounts: Float[Array, " discounts"],
    radius: Float[Array, ""],
    hardest: Float[Array, ""],
    allowed: Float[Array, " columns"],
) -> tuple[Float[Array, "discounts columns"], Float[Array, "discounts columns"]]:
    """The diagonal of Σ (rB)ᵐ from m = 1, and a bound on its error.

    With x = Bᵏe, the moments x·x and x·Bx count the closed walks of 2k and 2k + 1 steps. The rest
    of the series is a convex function of the eigenvalue, so it lies between its value at their
    mean and its chord over the spectrum. The chord is by far the nearer.
    """

    def rest(ratios: Array, step: Array, moments: Array) -> tuple[Array, Array]:
        even, odd = moments[step, 0][None, :], moments[step, 1][None, :]
        last = ratios ** (2 * step).astype(ratios.dtype) * even
        limit, mean = ratios * radius, ratios * odd / jnp.where(even > 0, even, 1)
        doubt = abs(limit**2 - mean**2) / (1 - mean)
        return last * (1 + mean) / (1 - limit**2), last * doubt / (1 - limit**2)

    def advance(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        step, walks, moments = state
        longer = table.sum(product_term, walks)
        # XLA sums a plain square ten times more slowly than a product.
        both = jnp.stack([(walks * x).sum(axis=0) for x in (abs(walks), longer)])
        return step + 1, longer, moments.at[step + 1].set(both)

    def going_on(state: tuple[Array, Array, Array]) -> Array:
        step, _, moments = state
        in_doubt = (rest(hardest, step, moments)[1][0] > allowed).any()
        return (step < 1) | in_doubt & (step < MOST_DOUBLINGS - 1)

    zeros = jnp.zeros((MOST_DOUBLINGS, 2, allowed.size), allowed.dtype)
    step, _, moments = lax.while_loop(going_on, advance, (jnp.int32(-1), starts, zeros))
    lengths = jnp.arange(2 * MOST_DOUBLINGS, dtype=jnp.int32)[None, :]
    factors = discounts[:, None] ** lengths.astype(discounts.dtype)
    factors = jnp.where((lengths > 0) & (lengths < 2 * step), factors, 0)
    chord, doubt = rest(discounts[:, None], step, moments)
    return matmul(factors, moments.reshape(lengths.size, -1)) + chord, doubt
