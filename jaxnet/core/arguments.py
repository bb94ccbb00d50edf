"""From what users pass to numbers, sizes and keys, or to an error that names the argument."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnet.core.checks import Check, enforce, require
from jaxnet.core.precision import default_float, is_float, or_float64
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient

MAX_INDEX = 2**31 - 2


def as_floats(values: Any, name: str, dtype: Any = None) -> Any:
    """`values` in the float type that JAX computes them in; concrete ones stay on the host."""
    _, array = on_host_if_possible(values)
    if array.dtype.kind not in "biuf" and not is_float(array):
        raise ValueError(f"{name} must be real numbers, not {array.dtype}")
    if dtype is None:
        dtype = jax.dtypes.canonicalize_dtype(array.dtype) if is_float(array) else default_float()
    if array.dtype == dtype or is_traced(array):
        return array.astype(dtype, copy=False)
    size, limits = np.abs(array.astype(np.float64, copy=False)), jnp.finfo(dtype)
    lost = (size > float(limits.max)) & (size < np.inf) | (size > 0) & (size < float(limits.tiny))
    remedy = f"{limits.dtype} cannot hold the value {{value}} in {name}; rescale" + or_float64(
        limits.dtype
    )
    enforce([require(~lost, remedy, value=array)])
    return array.astype(dtype)


def as_number(value: Any, name: str, dtype: Any = None) -> Any:
    number = as_floats(value, name, dtype)
    if number.ndim:
        raise ValueError(
            f"{name} must be one number, but has shape {number.shape}; for several, use jax.vmap"
        )
    return number


def as_numbers(values: Any, name: str, dtype: Any) -> Any:
    """One number, or a vector of them that will add a leading axis to the result."""
    numbers = as_floats(values, name, dtype)
    if numbers.ndim > 1:
        raise ValueError(f"{name} must be a number or a vector, but has shape {numbers.shape}")
    return numbers


def as_count(value: Any, name: str, minimum: int = 0) -> int:
    """A size, which fixes array shapes and so has to be a concrete integer."""
    if is_traced(value):
        raise ValueError(f"{name} fixes array shapes, so it cannot be traced; make it static")
    if np.ndim(value) or np.asarray(value).dtype.kind not in "iu":
        raise ValueError(f"{name} must be an integer, not {value!r}")
    value = np.asarray(value).item()
    if not minimum <= value <= MAX_INDEX:
        raise ValueError(f"{name} must be between {minimum} and {MAX_INDEX}, not {value}")
    return int(value)


def as_key(key: Any) -> Array:
    """One typed key, from either kind that `jax.random` makes."""
    if getattr(key, "dtype", None) == np.uint32 and key.ndim:
        key = jax.random.wrap_key_data(key)
    if not (isinstance(key, Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key)):
        raise ValueError(
            f"the first argument must be a key from jax.random.key(seed), not {type(key).__name__}"
        )
    if key.ndim:
        raise ValueError(f"expected one key, not shape {key.shape}; for several, use jax.vmap")
    return key


def as_rate(value: Any, name: str, dtype: Any) -> tuple[Any, Check]:
    """One finite number that is not negative."""
    rate = as_number(value, name, dtype)
    known = without_gradient(rate)
    message = f"{name} must be finite and at least 0, but is {{value}}"
    # -0.0 passes the check, but dividing by it would give -inf.
    return abs(rate), require((known >= 0) & (known < np.inf), message, value=known)
