"""Sums over segments that keep their digits, however many terms they have.

A scatter adds its terms one by one, so in float32 a million of 0.1 come out 1% too large. These
sums run in float64. JAX cannot transpose such a step twice unless the user has enabled 64-bit
types, so it is a primitive here, with a gather as its transpose: derivatives of every order, in
both modes, are then sums of the same accuracy.
"""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Int, Shaped

from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import fall_back
from jaxnet.core.precision import wide_types

SHORT = 512
"""So many terms add up in float32 to about 1e-5 at worst."""


def segment_sum(
    values: Shaped[Array, "terms *rest"], segments: Int[Array, " terms"], num_segments: int
) -> Shaped[Array, "segments *rest"]:
    """The sum of the values in each segment. Every one of `segments` must be in range."""
    if _adds_up_well(values.dtype, segments.size):
        return _scatter(values, segments, num_segments)
    return _bind(values, segments, num_segments=num_segments, gather=False, batch_ndim=0)


def segment_take(
    values: Shaped[Array, "segments *rest"], segments: Int[Array, " terms"]
) -> Shaped[Array, "terms *rest"]:
    """`take`, for values that are differentiated: its gradient is a `segment_sum`."""
    if _adds_up_well(values.dtype, segments.size):
        return take(values, segments)
    return _bind(values, segments, num_segments=len(values), gather=True, batch_ndim=0)


def sum_into_matrix(
    values: Shaped[Array, " terms"],
    rows: Int[Array, " terms"],
    columns: Int[Array, " terms"],
    size: int,
) -> Shaped[Array, "size size"]:
    """The sum of the values in each cell, with no float64 array of the matrix's size."""

    def merged() -> Array:
        # The last term of each cell takes the sum of them all, and the others become 0.
        terms = jnp.arange(values.size, dtype=jnp.int32)
        last = jnp.zeros((size, size), jnp.int32).at[rows, columns].max(terms, **IN_BOUNDS)
        return segment_sum(values, last.at[rows, columns].get(**IN_BOUNDS), values.size)

    if not _adds_up_well(values.dtype, values.size):
        longest_row = _scatter(jnp.ones(rows.shape, jnp.int32), rows, size).max()
        is_long = jnp.logical_not(_adds_up_well(values.dtype, longest_row))
        values = fall_back(is_long, merged, lambda: values)
    return jnp.zeros((size, size), values.dtype).at[rows, columns].add(values, **IN_BOUNDS)


def _adds_up_well(dtype: Any, num_terms: int | Array) -> bool | Array:
    is_narrow = jnp.issubdtype(dtype, jnp.floating) and dtype != jnp.float64
    return not is_narrow or (dtype == jnp.float32 and num_terms <= SHORT)


def _scatter(values: Array, segments: Array, num_segments: int) -> Array:
    zeros = jnp.zeros((num_segments, *values.shape[1:]), values.dtype)
    return zeros.at[segments].add(values, **IN_BOUNDS)


def _bind(values: Array, segments: Array, **parameters: Any) -> Array:
    result: Array = _SEGMENTS.bind(values, segments, **parameters)
    return result


def _compute(
    values: Array, segments: Array, *, num_segments: int, gather: bool, batch_ndim: int
) -> Array:
    if batch_ndim:
        member = partial(
            _compute, num_segments=num_segments, gather=gather, batch_ndim=batch_ndim - 1
        )
        return jax.vmap(member)(values, segments)
    if gather:
        return take(values, segments)
    dtype = values.dtype
    if values.ndim > 1 and dtype == jnp.float32 and 4 * num_segments <= SHORT:
        # Sums over short runs come first, since widening a whole matrix would double the time.
        runs = jnp.arange(segments.size, dtype=jnp.int32) // SHORT
        num_parts = math.ceil(segments.size / SHORT) * num_segments
        values = _scatter(values, runs * num_segments + segments.astype(jnp.int32), num_parts)
        segments = jnp.arange(num_parts, dtype=jnp.int32) % num_segments
    with wide_types():
        return _scatter(values.astype(jnp.float64), segments, num_segments).astype(dtype)


def _result_type(
    values: Any, segments: Any, *, num_segments: int, gather: bool, batch_ndim: int
) -> Any:
    shape = list(values.shape)
    shape[batch_ndim] = segments.shape[-1] if gather else num_segments
    return values.update(shape=tuple(shape), weak_type=False)


def _transpose(cotangent: Any, _: Any, segments: Array, *, gather: bool, **parameters: Any) -> Any:
    if isinstance(cotangent, ad.Zero):
        return None, None
    return _bind(cotangent, segments, gather=not gather, **parameters), None


def _batch(arrays: Any, axes: Any, *, batch_ndim: int, **parameters: Any) -> tuple[Array, int]:
    pairs = list(zip(arrays, axes, strict=True))
    size = next(array.shape[axis] for array, axis in pairs if axis is not None)
    values, segments = (batching.bdim_at_front(array, axis, size) for array, axis in pairs)
    return _bind(values, segments, batch_ndim=batch_ndim + 1, **parameters), 0


_SEGMENTS = Primitive("jaxnet_segments")
_SEGMENTS.def_impl(_compute)
_SEGMENTS.def_abstract_eval(_result_type)
ad.defjvp(_SEGMENTS, lambda tangent, _, segments, **rest: _bind(tangent, segments, **rest), None)
ad.primitive_transposes[_SEGMENTS] = _transpose
batching.primitive_batchers[_SEGMENTS] = _batch
mlir.register_lowering(_SEGMENTS, mlir.lower_fun(_compute, multiple_results=False))
