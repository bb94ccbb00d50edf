"""Checks that apply to derivatives only. A derivative rule cannot return one, so it gives NaN."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import Check, enforce


def refused_unless(check: Check, values: Float[Array, "..."]) -> Float[Array, "..."]:
    """Enforce the check, by a factor of NaN: unlike a sum, that is linear and can be transposed."""
    return values * jnp.where(enforce([check]), 1, jnp.nan).astype(values.dtype)


@jax.custom_jvp
def differentiable_if(check: Check, values: Float[Array, "..."]) -> Float[Array, "..."]:
    """`values`, whose derivatives alone are subject to the check."""
    return values


@differentiable_if.defjvp
def _differentiable_if_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    return differentiable_if(*primals), refused_unless(primals[0], tangents[1])
