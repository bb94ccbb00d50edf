"""Telling concrete values, which can be checked at once, from traced ones."""

from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

OWN_CALLBACK = "jaxnet_own_callback"
"""The scope of a callback whose result depends on nothing but its arguments and jaxnet's source."""


def is_traced(value: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))


def will_be_traced(tree: Any) -> bool:
    """Inside `jit` even a constant is traced as soon as it is put on the device."""
    return is_traced((tree, jax.device_put(0)))


def without_gradient(value: Any) -> Any:
    """Under plain `grad` this makes a traced array concrete, so that it can be checked."""
    return lax.stop_gradient(value) if is_traced(value) else value


def on_host_if_possible(*arrays: Any) -> tuple[Any, ...]:
    """`numpy` and NumPy arrays if all are concrete, else `jax.numpy` and JAX arrays.

    On the host a check costs no compilation, and raises even while a caller is being traced.
    """
    module: ModuleType = jnp if is_traced(arrays) else np
    return (module, *(module.asarray(array) for array in arrays))
