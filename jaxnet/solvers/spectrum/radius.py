"""The spectral radius of a non-negative matrix, and its derivatives."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import ConvergenceError, require
from jaxnet.core.precision import wide_types, widened
from jaxnet.graph.adjacency import Adjacency, Matrix, by_symmetry, normalized, reweighted, times
from jaxnet.graph.labelling import strong_labels
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.m_matrix import DENSE_LIMIT, gauss_jordan
from jaxnet.solvers.refusal import refused_unless
from jaxnet.solvers.spectrum.balancing import POWER_STEPS, directed_bounds
from jaxnet.solvers.spectrum.dominant import power_iteration, with_derivatives
from jaxnet.solvers.spectrum.lanczos import symmetric_bounds
from jaxnet.solvers.spectrum.ties import disagreement, shake

PROVEN = 1e-6
"""A radius is reported only if it is proven to this relative error. It is nearly always better."""
FLOAT32_TOL = 3e-8
FLOAT64_TOL = 1e-13
SHIFT = 1e-11
VECTOR_TOL = 1e-10
VECTOR_STEPS = 200_000
LAZINESS = 0.5
"""The best for long cycles."""
AGREEMENT = 2e-3


class Radius(NamedTuple):
    value: Float[Array, ""]
    upper: Float[Array, ""]
    """A bound that holds even if the iteration did not converge. It has no derivative."""

    @property
    def converged(self) -> Array:
        return self.upper <= self.value * (1 + PROVEN)


@jax.custom_jvp
def leading_eigenvalue(adjacency: Adjacency) -> Radius:
    """λ₁, computed in float64, since Katz similarity multiplies its error by the walk length."""
    dtype = adjacency.weights.dtype
    with wide_types():
        scaled, unit = normalized(widened(adjacency))
        lower, upper = _bounds(scaled, FLOAT32_TOL if dtype == jnp.float32 else FLOAT64_TOL)
        return Radius((lower * unit).astype(dtype), (upper * unit).astype(dtype))


@leading_eigenvalue.defjvp
def _leading_eigenvalue_jvp(primals: Any, tangents: Any) -> tuple[Radius, Radius]:
    """dλ = uᵀ dA v / uᵀv, with the left and right eigenvectors u and v."""
    (adjacency,), (adjacency_dot,) = primals, tangents
    radius = leading_eigenvalue(adjacency)
    scaled = reweighted(adjacency, divide(adjacency.weights, radius.value))
    with wide_types():
        vectors, found = _eigenvectors(normalized(widened(lax.stop_gradient(adjacency)))[0])
        vectors = vectors.astype(adjacency.weights.dtype)
    varying = [
        with_derivatives(side, vectors[k], vectors[-1 - k], jnp.bool_(True), LAZINESS)
        for k, side in enumerate(_sides(scaled))
    ]
    right, left = varying[0], varying[-1]
    pairs = adjacency.at_senders(left) * adjacency.at_receivers(right) / (left * right).sum()
    slope = (jnp.where(radius.value > 0, pairs, 0) * adjacency_dot.weights).sum()
    message = (
        "the two largest eigenvalues are too close to resolve the derivative of λ₁; "
        "for Katz similarity or centrality, give alpha in place of fraction"
    )
    slope = refused_unless(require(found, message, ConvergenceError), slope)
    return radius, Radius(slope, jnp.zeros_like(slope))


def _eigenvectors(adjacency: Adjacency) -> tuple[Float[Array, "sides nodes"], Bool[Array, ""]]:
    """Right and left, as iterating A + λI from all ones gives them, and whether they are sure.

    They need λ₁ to `FLOAT64_TOL`, whatever the dtype of the weights.
    """
    radius, _ = _bounds(adjacency, FLOAT64_TOL)
    shakes = jnp.stack([shake(side) for side in _sides(adjacency)])
    scaled = reweighted(adjacency, divide(adjacency.weights, radius))

    def judge(change: Array, joined: Array) -> Step:
        vectors = joined.reshape(shakes.shape)
        # An error in one vector matters only where the other is large.
        errors = abs(change.reshape(shakes.shape) * vectors[::-1]).sum(axis=1)
        return Step(change, errors / abs((vectors[0] * vectors[-1]).sum()))

    def iterate(start: Array, max_steps: int) -> Solution:
        product, known = partial(_products, scaled), (jnp.sign(radius), scaled.symmetric)
        return power_iteration(product, start, judge, VECTOR_TOL, max_steps, *known, LAZINESS)

    def by_inverse(start: Array) -> Array:
        """Two steps of inverse iteration, with a shift just above the radius of 1."""
        inverse = gauss_jordan(scaled.dense() / (1 + SHIFT), None) * SHIFT
        step = partial(_products, Matrix(inverse, symmetric=False))
        return step(step(start))

    def settle(before: Array, factors: Array) -> tuple[Array, Any]:
        start = (before * factors).ravel()
        if not adjacency.symmetric and adjacency.num_nodes <= DENSE_LIMIT:
            tried = iterate(start, POWER_STEPS)
            start = lax.cond(tried.converged, lambda _: tried.value, by_inverse, start)
        joined, converged, *_ = iterate(start, VECTOR_STEPS)
        vectors = joined.reshape(shakes.shape)
        vectors = vectors / jnp.sqrt((vectors[0] * vectors[-1]).sum())
        return vectors, (vectors, converged)

    ones = jnp.ones_like(shakes)
    found, converged = lax.scan(settle, ones, jnp.stack([ones, shakes]))[1]
    first, again = found[:, 0] * found[:, -1]
    agree = (disagreement(first, again, strong_labels(adjacency)) <= AGREEMENT) | (radius == 0)
    return found[0], converged[0] & agree


def _sides(adjacency: Adjacency) -> list[Adjacency]:
    """A for the right eigenvector and, unless it is the same, Aᵀ for the left."""
    return [adjacency] if adjacency.symmetric else [adjacency, adjacency.transposed()]


def _products(adjacency: Adjacency, joined: Float[Array, " sides*nodes"]) -> Array:
    vectors = joined.reshape(-1, adjacency.num_nodes)
    return jnp.concatenate(list(map(times, _sides(adjacency), vectors)))


def _bounds(adjacency: Adjacency, tol: float) -> tuple[Array, Array]:
    return by_symmetry(
        adjacency, partial(symmetric_bounds, tol=tol), partial(directed_bounds, tol=tol)
    )
