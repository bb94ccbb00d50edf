"""Means over blocks of nodes, from a measure's rows."""

from collections.abc import Callable
from functools import partial

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.lockstep import fall_back
from jaxnet.core.segments import segment_sum
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.rows import one_hot
from jaxnet.queries.matrix import PairMatrix

LARGE_UNIT = 2.0**40


def sum_along(values: Array, axis: int, labels: Int[Array, " nodes"], num_blocks: int) -> Array:
    """Sums by scattering: in a product, one infinite entry would make other blocks NaN."""
    # Labels out of range are refused, but if they are traced this still runs.
    labels = jnp.clip(labels.astype(jnp.int32), 0, num_blocks - 1)
    return jnp.moveaxis(segment_sum(jnp.moveaxis(values, axis, 0), labels, num_blocks), 0, axis)


def average(add_up: Callable[[Array], Array], values: Array, counts: Array) -> Array:
    """`add_up(values)` over the `counts`, or over 1 for none. Finite values have a finite mean."""
    sums = add_up(values)
    counts, fits = jnp.broadcast_to(jnp.maximum(counts, 1), sums.shape), jnp.isfinite(sums)

    def in_a_larger_unit() -> Array:
        return jnp.where(fits, sums / counts, add_up(values / LARGE_UNIT) / counts * LARGE_UNIT)

    return fall_back(~fits.all(), in_a_larger_unit, lambda: sums / counts)


def nan_without(counts: Array, means: Array) -> Array:
    return jnp.where(jnp.broadcast_to(counts > 0, means.shape), means, jnp.nan)


def count_members(
    adjacency: Adjacency, labels: Int[Array, " nodes"], num_blocks: int
) -> tuple[Float[Array, "blocks 1"], Float[Array, "blocks blocks"]]:
    """The existing nodes of block a, and how many others each of them has in block b."""
    dtype = adjacency.weights.dtype
    sizes = sum_along(adjacency.node_mask.astype(dtype), 0, labels, num_blocks)
    return sizes[:, None], sizes[None, :] - jnp.eye(num_blocks, dtype=dtype)


def means(matrix: PairMatrix, labels: Int[Array, " nodes"], *, num_blocks: int) -> Array:
    sizes, num_others = count_members(matrix.adjacency, labels, num_blocks)
    if matrix.measure.means is None:
        found = means_of_rows(matrix, labels, num_blocks)
    else:
        arguments = (matrix.adjacency, labels, num_blocks, *matrix.arrays)
        found, checks = matrix.measure.means(*arguments, **matrix.static)
        matrix.checks += checks
    return nan_without(sizes * num_others, found)


def means_of_rows(
    matrix: PairMatrix, labels: Int[Array, " nodes"], num_blocks: int
) -> Float[Array, "... blocks blocks"]:
    """Each row's mean over each block, and then the means of those. The mean of none is 0."""
    exists = matrix.adjacency.node_mask
    add_up = partial(sum_along, labels=labels, num_blocks=num_blocks)
    sizes, num_others = count_members(matrix.adjacency, labels, num_blocks)

    def row_means(nodes: Array, block: Array) -> Array:
        counted = ~one_hot(nodes, labels.size, bool) & exists[nodes][:, None] & exists[None, :]
        block = jnp.where(jnp.broadcast_to(counted, block.shape), block, 0)
        return average(partial(add_up, axis=-1), block, num_others[labels[nodes]])

    return average(partial(add_up, axis=-2), matrix.reduce_rows(row_means, None), sizes)
