"""Inverses of M-matrices, in which only non-negative numbers are multiplied and added.

The smallest entries are thus as accurate as the largest, and the work is matrix products.
"""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.hardware import tuned
from jaxnet.core.precision import matmul

SCALAR_SIZE = 80
"""Up to this size a matrix is eliminated one pivot at a time."""
SCALAR_PART = 48
"""The same for a part of a larger matrix, whose run counts for more than its compilation."""
DENSE_LIMIT = 4096
"""Up to this many nodes, elimination takes over from an iteration that is slow."""
HEADROOM = 2.0**36
"""The factor that entries are held at, since XLA flushes the terms of the smallest ones to zero."""


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def sum_of_powers(weights: Float[Array, "n n"], symmetric: bool) -> Float[Array, "n n"]:
    """(I - B)⁻¹ = I + B + B² + ..., for a non-negative B of spectral radius below 1."""

    def invert(unit: Array | float) -> Array:
        return _invert(weights * unit, unit, symmetric) * (1 / unit)

    if symmetric:
        return invert(HEADROOM)
    # Only on a directed graph can the entries be so large that the headroom overflows.
    units = jnp.array([HEADROOM, 1], weights.dtype)
    inverse: Array = lax.while_loop(
        lambda state: ~jnp.isfinite(state[1]).all() & (state[0] < units.size),
        lambda state: (state[0] + 1, invert(units[state[0]])),
        (jnp.int32(0), jnp.full_like(weights, jnp.nan)),
    )[1]
    return inverse


@sum_of_powers.defjvp
def _sum_of_powers_jvp(
    symmetric: bool, primals: tuple[Array], tangents: tuple[Array]
) -> tuple[Array, Array]:
    inverse = sum_of_powers(primals[0], symmetric)
    return inverse, matmul(matmul(inverse, tangents[0]), inverse)


def symmetric_inverse(weights: Float[Array, "n n"], used: Any = None) -> Float[Array, "n n"]:
    """(I - B)⁻¹ by the same steps, for any B that makes it positive definite. Accurate in norm.

    If B is 0 past its first `used` rows, as in a padded graph, the result may be 0 there too.
    """
    if len(weights) <= SCALAR_SIZE:
        return gauss_jordan(weights, None, num_pivots=used)
    return _invert(weights, 1, True)


@jax.custom_jvp
def grounded_inverse(
    weights: Float[Array, "*batch n n"], leak: Float[Array, "*batch n"]
) -> Float[Array, "*batch n n"]:
    """The inverse of the Laplacian of `weights` plus diag(`leak`), with no subtraction at all.

    Each pivot is the sum of what is left in its row (Grassmann, Taksar and Heyman, 1985).
    """
    return gauss_jordan(weights, leak)


@grounded_inverse.defjvp
def _grounded_inverse_jvp(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    inverse = grounded_inverse(*primals)
    links = jnp.where(_index(inverse, -2) == _index(inverse, -1), 0, tangents[0])
    outflow = links.sum(axis=-1) + tangents[1]
    return inverse, matmul(inverse, matmul(links, inverse) - outflow[..., None] * inverse)


def _invert(weights: Array, unit: Any, symmetric: bool, scalar_size: int = SCALAR_SIZE) -> Array:
    def run(by_cholesky: bool) -> Array:
        if by_cholesky:
            return _by_cholesky(weights, unit)
        if len(weights) <= scalar_size:
            return gauss_jordan(weights, None, unit)
        return _by_halves(weights, unit, symmetric)

    return tuned(lambda tuning: symmetric and len(weights) <= tuning.cholesky_size, run)


def _by_cholesky(weights: Array, unit: Any) -> Array:
    """It swaps no rows, so the factor has the signs of I - B, and only its pivots subtract."""
    scaled_identity = unit * jnp.eye(len(weights), dtype=weights.dtype)
    factor = lax.linalg.cholesky(scaled_identity - weights, symmetrize_input=False)
    half = lax.linalg.triangular_solve(factor, scaled_identity, left_side=True, lower=True)
    return matmul(half.T, half)


def _by_halves(weights: Array, unit: Any, symmetric: bool) -> Array:
    """Block inversion by the Schur complement: 4n³/3 operations if symmetric, else 2n³.

    The two halves take turns as the pivot in one loop, so each level is compiled only once.
    """
    size = len(weights)

    def product(left: Array, right: Array) -> Any:
        return matmul(left, right) * (1 / unit)

    def eliminate(blocks: tuple[Any, ...], _: None) -> tuple[tuple[Any, ...], None]:
        first, out, back, second = blocks
        pivot = _invert(first, unit, symmetric, SCALAR_PART)
        enter = product(out.T if symmetric else back, pivot)
        leave = None if symmetric else product(pivot, out)
        return (second + product(enter, out), enter, leave, pivot), None

    even = jnp.pad(weights, (0, size % 2))
    (first, out), (back, second) = (jnp.split(rows, 2, axis=1) for rows in jnp.split(even, 2))
    blocks: tuple[Any, ...] = (first, out, None if symmetric else back, second)
    first, out, back, second = tuned(
        lambda tuning: tuning.unrolls,
        lambda unroll: lax.scan(eliminate, blocks, length=2, unroll=unroll)[0],
    )
    return jnp.block([[first, out], [out.T if symmetric else back, second]])[:size, :size]


def gauss_jordan(
    weights: Array, leak: Array | None, unit: Any = 1, num_pivots: Any = None
) -> Array:
    """Eliminate block after block in a loop. Without a `leak`, the pivots are those of I - B.

    The number 1 is written as `unit`, in the weights and in the result.
    """
    size = weights.shape[-1]
    if size == 1:
        pivot = unit - weights if leak is None else leak[..., None]
        return jnp.divide(unit * unit, pivot)
    target = 1 if size <= SCALAR_SIZE else 32 if size <= 1024 else 256
    steps = math.ceil(size / target)
    block = math.ceil(size / steps)
    across, down = weights.ndim - 1, weights.ndim - 2

    def product(left: Array, right: Array) -> Any:
        return (left * right if block == 1 else matmul(left, right)) * (1 / unit)

    cut = partial(lax.dynamic_slice_in_dim, slice_size=block, allow_negative_indices=False)

    def with_cross(step: Array, matrix: Array) -> tuple[Array, Array, Array]:
        """Cut out before a step, its rows and columns let XLA update the matrix in place."""
        return matrix, cut(matrix, step * block, axis=down), cut(matrix, step * block, axis=across)

    def eliminate(step: Array, matrix: Array, rows: Array, columns: Array) -> Array:
        start = step * block
        paste = partial(lax.dynamic_update_slice_in_dim, start_index=start)
        onward = jnp.where(_index(rows, -1) >= start + block, rows, 0).sum(axis=-1)
        pivot = gauss_jordan(cut(rows, start, axis=across), None if leak is None else onward, unit)
        if block == 1:
            # The same update as one vectorised pass, which pasting into the matrix would prevent.
            rows = jnp.where(_index(rows, -1) == start, pivot, product(pivot, rows))
            columns = jnp.where(_index(columns, -2) == start, unit, columns)
            cross = (_index(matrix, -1) == start) | (_index(matrix, -2) == start)
            return jnp.add(jnp.where(cross, 0, matrix), product(columns, rows))
        rows = product(pivot, rows)
        matrix = paste(matrix + product(columns, rows), rows, axis=down)
        return paste(matrix, paste(product(columns, pivot), pivot, axis=down), axis=across)

    unchanged, spare = [(0, 0)] * down, (0, steps * block - size)
    matrix = jnp.pad(weights, [*unchanged, spare, spare])
    if leak is not None:
        # As a last column, the leak is passed on by the same update as every other weight.
        column = jnp.pad(leak, [*unchanged, spare], constant_values=1)[..., None]
        matrix = jnp.concatenate([matrix, column], axis=-1)
    last = jnp.int32(steps) if num_pivots is None else num_pivots
    inverse: Array = lax.fori_loop(
        jnp.int32(0),
        last,
        lambda step, state: with_cross(step + 1, eliminate(step, *state)),
        with_cross(jnp.int32(0), matrix),
    )[0]
    return inverse[..., :size, :size]


def _index(like: Array, axis: int) -> Array:
    return lax.broadcasted_iota(jnp.int32, like.shape, like.ndim + axis)
