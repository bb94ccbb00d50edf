"""Floating-point types, and products that keep all their digits."""

from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def matmul(left: Array, right: Array) -> Array:
    """A product of matrices, or of equal stacks of them, at full precision.

    By default a GPU keeps about three digits. Unlike `jnp.matmul`, this names no result type,
    which `vmap` would narrow if the product was made under `wide_types`.
    """
    stack = tuple(range(left.ndim - 2))
    axes = (((left.ndim - 1,), (left.ndim - 2,)), (stack, stack))
    return lax.dot_general(left, right, axes, precision=lax.Precision.HIGHEST)


def wide_types() -> AbstractContextManager[Any]:
    """Allow 64-bit types in a block of code, whatever the user's setting.

    JAX cannot differentiate such a block, so it belongs under a custom derivative rule, and only
    narrow types may leave it. Functions that JAX traces again later, such as `argmax`, `frexp` and
    those with a custom derivative, must not be called in it.
    """
    context: AbstractContextManager[Any] = jax.enable_x64(True)
    return context


def default_float() -> np.dtype[Any]:
    return np.dtype(jax.dtypes.canonicalize_dtype(np.float64))


def epsilon(dtype: Any) -> float:
    return float(jnp.finfo(dtype).eps)


def widened(tree: Any) -> Any:
    """Every float in float64. Needs `wide_types`."""
    return jax.tree.map(lambda x: x.astype(jnp.float64) if x.dtype.kind == "f" else x, tree)


def packed(values: Array) -> Array:
    """Float64 as pairs of words, in which it can leave `wide_types` or go to the host."""
    return lax.bitcast_convert_type(values, jnp.uint32)


def unpacked(words: Array) -> Array:
    """Needs `wide_types`."""
    return lax.bitcast_convert_type(words, jnp.float64)


def or_float64(dtype: Any) -> str:
    """The end of a remedy, for those who do not compute in float64 yet."""
    advice = ", or compute in float64, with jax.config.update('jax_enable_x64', True)"
    return "" if dtype == np.float64 else advice


def is_float(value: Any) -> bool:
    return bool(jnp.issubdtype(value.dtype, jnp.floating))
