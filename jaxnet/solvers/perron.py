"""The spectral radius of a non-negative matrix, and its derivatives."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    astype,
    keep_arcs,
    normalized,
    reweighted,
    times,
)
from jaxnet.solvers import fixed_point
from jaxnet.solvers.balancing import DENSE_LIMIT, POWER_STEPS, directed_bounds
from jaxnet.solvers.fixed_point import Solution, Sweep
from jaxnet.solvers.implicit import Equation, solve_implicitly, value_or_nan
from jaxnet.solvers.lanczos import symmetric_bounds
from jaxnet.solvers.m_matrix import gauss_jordan

PROVEN = 1e-6
"""A radius is reported only if it is proven to this relative error. It is nearly always better."""
FLOAT32_TOL = 3e-8
FLOAT64_TOL = 1e-13
SHIFT = 1e-11
VECTOR_TOL = 1e-10
VECTOR_STEPS = 200_000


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
        scaled, unit = _widened(adjacency)
        lower, upper = _bounds(scaled, FLOAT32_TOL if dtype == jnp.float32 else FLOAT64_TOL)
        return Radius((lower * unit).astype(dtype), (upper * unit).astype(dtype))


@leading_eigenvalue.defjvp
def _leading_eigenvalue_jvp(primals: Any, tangents: Any) -> tuple[Radius, Radius]:
    """dλ = uᵀ dA v / uᵀv, with the left and right eigenvectors u and v."""
    (adjacency,), (adjacency_dot,) = primals, tangents
    radius = leading_eigenvalue(adjacency)
    scale = jnp.where(radius.value > 0, radius.value, 1)
    scaled = reweighted(adjacency, adjacency.weights / scale)
    found = _eigenvectors(lax.stop_gradient(adjacency))
    right, left = solve_implicitly(_EIGENVECTORS, (scaled, found)).value.T
    pairs = adjacency.at_senders(left) * adjacency.at_receivers(right) / (left * right).sum()
    slope = (jnp.where(radius.value > 0, pairs, 0) * adjacency_dot.weights).sum()
    return radius, Radius(slope, jnp.zeros_like(slope))


def _widened(adjacency: Adjacency) -> tuple[Adjacency, Array]:
    return normalized(astype(adjacency, jnp.float64))


def _bounds(adjacency: Adjacency, tol: float) -> tuple[Array, Array]:
    if adjacency.symmetric:
        return symmetric_bounds(adjacency, tol)
    if not isinstance(adjacency, Matrix):
        return directed_bounds(adjacency, tol)
    # Under `vmap` both branches run, so the one that is not needed gets a graph without edges.
    symmetric = (adjacency.weights == adjacency.weights.T).all()
    bounds: tuple[Array, Array] = lax.cond(
        symmetric,
        lambda: symmetric_bounds(keep_arcs(adjacency, symmetric), tol),
        lambda: directed_bounds(keep_arcs(adjacency, ~symmetric), tol),
    )
    return bounds


def _both_products(adjacency: Adjacency, vectors: Float[Array, "nodes sides"]) -> Array:
    """A times the first column, and Aᵀ times the second, if there is one."""
    sides = zip((adjacency, adjacency.transposed()), vectors.T, strict=False)
    return jnp.stack([times(matrix, vector) for matrix, vector in sides], axis=1)


def _solve_damped(scaled: Adjacency, change: Any, start: Array, max_steps: int) -> Solution:
    """Drive `change(x)` to zero, for a right and a left vector of a matrix of radius 1."""

    def sweep(vectors: Array) -> Sweep:
        step, residual = change(vectors)
        return Sweep(step / 2, residual[None, :])

    update: fixed_point.Update = fixed_point.plain
    if scaled.symmetric:
        update = fixed_point.conjugate(jnp.ones(scaled.num_nodes))
    return fixed_point.solve(
        sweep, start, update, tol=VECTOR_TOL, max_steps=max_steps, together=True
    )


def _eigenvectors(adjacency: Adjacency) -> Float[Array, "nodes 2"]:
    """The right and left eigenvectors that iterating A + λI leads to from all ones."""
    with wide_types():
        scaled, _ = _widened(adjacency)
        radius, _ = _bounds(scaled, FLOAT64_TOL)
        scaled = reweighted(scaled, scaled.weights / jnp.where(radius > 0, radius, 1))

        def overlap(vectors: Array) -> Array:
            return (vectors[:, 0] * vectors[:, -1]).sum()

        def change(vectors: Array) -> tuple[Array, Array]:
            step = jnp.where(radius > 0, _both_products(scaled, vectors) - vectors, 0)
            # An error in one vector matters where the other is large.
            size = abs(step * vectors[:, ::-1]).sum(axis=0) / abs(overlap(vectors))
            return step, size

        ones = jnp.ones((adjacency.num_nodes, 1 if adjacency.symmetric else 2), jnp.float64)
        start = ones
        if not adjacency.symmetric and adjacency.num_nodes <= DENSE_LIMIT:
            tried = _solve_damped(scaled, change, ones, POWER_STEPS)
            start = lax.cond(
                tried.converged.all(), lambda: tried.value, lambda: _by_inverse(scaled)
            )
        vectors = value_or_nan(_solve_damped(scaled, change, start, VECTOR_STEPS))
        vectors = (vectors / jnp.sqrt(overlap(vectors))).astype(adjacency.weights.dtype)
        return jnp.broadcast_to(vectors, (adjacency.num_nodes, 2))


def _by_inverse(scaled: Adjacency) -> Float[Array, "nodes 2"]:
    """Two steps of inverse iteration, with a shift just above the radius of 1."""
    inverse = gauss_jordan(scaled.dense() / (1 + SHIFT), None) * SHIFT
    once = jnp.stack([inverse.sum(axis=1), inverse.sum(axis=0)], axis=1)
    return _both_products(Matrix(inverse, symmetric=False), once)


def _deflated_change(scaled: Adjacency, found: Array, vectors: Array, level: float) -> Array:
    """A·x - x, plus a term that pins the length of x, which the eigenvalue problem leaves free."""
    lengths = (found[:, ::-1] * vectors).sum(axis=0)
    return _both_products(scaled, vectors) - vectors + found * (level - lengths)[None, :]


def _already_solved(problem: tuple[Adjacency, Array]) -> Solution:
    found = problem[1]
    return Solution(found, jnp.bool_(True), jnp.int32(0), jnp.zeros((), found.dtype))


def _solve_deflated(problem: Any, _: Array, rhs: Array, transposed: bool) -> Array:
    """Needed from the second derivative on. Transposing swaps the roles of the two columns."""
    flip = partial(jnp.flip, axis=1) if transposed else lambda x: x
    with wide_types():
        scaled, found = problem
        scaled = astype(scaled, jnp.float64)
        found, target = found.astype(jnp.float64), flip(rhs).astype(jnp.float64)
        scale = jnp.maximum(abs(target).max(axis=0), jnp.finfo(jnp.float64).tiny)

        def change(vectors: Array) -> tuple[Array, Array]:
            step = target + _deflated_change(scaled, found, vectors, 0)
            return step, abs(step).max(axis=0) / scale

        solution = _solve_damped(scaled, change, target, VECTOR_STEPS)
        return flip(value_or_nan(solution)).astype(rhs.dtype)


_EIGENVECTORS = Equation(
    lambda problem, vectors: _deflated_change(problem[0], problem[1], vectors, 1),
    _already_solved,
    _solve_deflated,
)
