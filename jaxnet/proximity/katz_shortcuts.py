"""Less work for Katz similarity: block means with no inverse, and many α from the same products."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.blocks import map_batch, map_blocks
from jaxnet.core.precision import epsilon, wide_types, widened
from jaxnet.graph.adjacency import Adjacency, Arcs, reweighted
from jaxnet.graph.neighbours import BLOCK, NeighbourTable, product_term, solve_in_blocks
from jaxnet.graph.rows import one_hot
from jaxnet.queries.matrix import SMALL
from jaxnet.queries.means import count_members
from jaxnet.solvers.block_sums import sums_by_elimination, sums_by_moments
from jaxnet.solvers.linear import negligible
from jaxnet.solvers.m_matrix import SCALAR_SIZE
from jaxnet.solvers.series import sum_for_each

FEWEST_VALUES = 6
"""Fewer values of α are as quick one by one."""
GROUP_ENTRIES = 2**23
"""Of the float64 sums for the values that share one sequence of products."""
MOST_BLOCKS = 64
STEPS_PER_VALUE = 16
"""Less than any one α takes on its own, so that giving up wastes little."""


class Discount(NamedTuple):
    alpha: Float[Array, "*values"]
    fraction: Float[Array, "*values"]


def is_scan(adjacency: Adjacency, discount: Discount) -> bool:
    return adjacency.num_nodes > SCALAR_SIZE and discount.alpha.size >= FEWEST_VALUES


def has_quick_means(adjacency: Adjacency, num_blocks: int) -> bool:
    return adjacency.symmetric and adjacency.num_nodes > SCALAR_SIZE and num_blocks <= MOST_BLOCKS


def _largest(discount: Discount) -> tuple[Array, Array, Array]:
    """The largest α, the shares of it that all have, and the spectral radius of αA there."""
    alpha = discount.alpha.max()
    return alpha, divide(discount.alpha, alpha), discount.fraction.max()


def shared_rows(
    problem: tuple[Adjacency, Int[Array, " rows"]], discount: Discount, *, log: bool = False
) -> tuple[Float[Array, "values rows nodes"], Bool[Array, " values"]]:
    adjacency, nodes = problem
    dtype, size = discount.alpha.dtype, adjacency.num_nodes

    def solve_block(discount: Discount, table: NeighbourTable, nodes: Array) -> tuple[Array, Array]:
        with wide_types():
            alpha, shares, radius = _largest(widened(discount))
            wide = replace(table, weights=alpha * widened(table.weights))
            counts, settled, _ = sum_for_each(
                lambda terms: wide.sum(product_term, terms),
                one_hot(nodes, size, jnp.float64).T,
                shares,
                radius,
                tol=8 * epsilon(dtype),
                max_steps=STEPS_PER_VALUE * shares.size,
                negligible=negligible(jnp.float64 if log else dtype),
            )
            if log:
                settled &= _none_underflowed(counts, shares * _least_positive(wide.weights))
                counts = jnp.log(counts)
            return counts.astype(dtype), jnp.repeat(settled[:, None], nodes.size, axis=1)

    def solve_group(discount: Discount) -> tuple[Array, Array]:
        counts, settled = solve_in_blocks(partial(solve_block, discount), incoming, nodes)
        return counts.transpose(2, 0, 1), settled.all(axis=0)

    incoming = adjacency.transposed().sorted_arcs()
    group = max(FEWEST_VALUES, GROUP_ENTRIES // (size * min(nodes.size, BLOCK)))
    return map_blocks(solve_group, discount, group)


def _least_positive(values: Array, axis: Any = None) -> Array:
    return jnp.where(values > 0, values, jnp.inf).min(axis)


def _none_underflowed(
    counts: Float[Array, "values nodes columns"], weakest: Float[Array, " values"]
) -> Bool[Array, " values"]:
    """Within these limits float64 holds one more step from any node, so a 0 means no walk."""
    return (_least_positive(counts, (1, 2)) > 1e-150) & (weakest > 1e-50) & (counts.max() < 1e30)


def quick_means(
    num_blocks: int, problem: tuple[Adjacency, Int[Array, " nodes"]], discount: Discount
) -> tuple[Float[Array, "values blocks blocks"], Bool[Array, " values"]]:
    adjacency, labels = problem
    sizes, num_others = count_members(adjacency, labels, num_blocks)
    # Masked nodes have no walks, so they add nothing to any block.
    labels, has_pairs = jnp.clip(labels.astype(jnp.int32), 0, num_blocks - 1), sizes[:, 0] > 1
    if isinstance(adjacency, Arcs) and (
        is_scan(adjacency, discount) or adjacency.num_nodes > SMALL
    ):
        alpha, shares, radius = _largest(discount)
        scaled = reweighted(adjacency, alpha * adjacency.weights)
        sums, accurate = sums_by_moments(scaled, labels, has_pairs, shares, radius)
    else:

        def eliminate(alpha: Array) -> tuple[Array, Array]:
            weights = reweighted(adjacency, alpha * adjacency.weights).dense()
            return sums_by_elimination(weights, labels, has_pairs)

        sums, accurate = map_batch(eliminate, discount.alpha)
    return sums / jnp.maximum(sizes * num_others, 1)[None], accurate
