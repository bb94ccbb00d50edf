"""Estimates of the cancellation in a derivative: the ratio of its largest term to its value."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.checks import require
from jaxnet.core.precision import epsilon
from jaxnet.graph.adjacency import Adjacency, strengths
from jaxnet.solvers.refusal import differentiable_if

MOST_CANCELLATION = 4e3
"""Beyond this, float32 hands a derivative over."""
WORST_ROUNDING = 1e-3


def at_weak_nodes(links: Adjacency, *, leaves_only: bool) -> Float[Array, ""]:
    """A node's weights cancel in its shares w/W. At a leaf, nothing is left of their derivative."""
    links = lax.stop_gradient(links)
    strength, degree = strengths(links), links.sum_by_sender((links.weights > 0).astype(jnp.int32))
    counted = degree == 1 if leaves_only else degree > 0
    return strength.max() / jnp.where(counted, strength, jnp.inf).min()


def differentiable_in_float64(
    cancellation: Float[Array, ""], values: Float[Array, "..."]
) -> Float[Array, "..."]:
    """`values`, whose derivatives are refused if the `cancellation` is too much for float64."""
    message = "even float64 cannot resolve the derivative; narrow the weights' range"
    resolved = require(cancellation * epsilon(np.float64) <= WORST_ROUNDING, message)
    return differentiable_if(resolved, values)
