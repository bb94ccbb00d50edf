"""The right and left leading eigenvectors together, as the derivatives of λ₁ need them.

Unlike the vector of `dominant`, each has to be accurate only where the other is large.
"""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    astype,
    reweighted,
    times,
)
from jaxnet.graph.labelling import strong_labels
from jaxnet.solvers import fixed_point, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.implicit import Equation, Linearized, already_solved, solve_implicitly
from jaxnet.solvers.m_matrix import DENSE_LIMIT, gauss_jordan
from jaxnet.solvers.spectrum.balancing import POWER_STEPS
from jaxnet.solvers.spectrum.ties import disagreement, shake

SHIFT = 1e-11
VECTOR_TOL = 1e-10
VECTOR_STEPS = 200_000
AGREEMENT = 2e-3


def _both_products(adjacency: Adjacency, vectors: Float[Array, "nodes sides"]) -> Array:
    """A times the first column, and Aᵀ times the second, if there is one."""
    sides = zip((adjacency, adjacency.transposed()), vectors.T, strict=False)
    return jnp.stack([times(matrix, vector) for matrix, vector in sides], axis=1)


def _solve_damped(scaled: Adjacency, change: Any, start: Array, max_steps: int) -> Solution:
    """Drive `change(x)` to zero, for a right and a left vector of a matrix of radius 1."""

    def evaluate(vectors: Array) -> Step:
        step, residual = change(vectors)
        return Step(step / 2, residual[None, :])

    update: updates.Update = updates.plain
    if scaled.symmetric:
        update = updates.conjugate(jnp.ones(scaled.num_nodes))
    return fixed_point.solve(
        evaluate, start, update, tol=VECTOR_TOL, max_steps=max_steps, together=True
    )


def find_vectors(
    adjacency: Adjacency, radius: Float[Array, ""]
) -> tuple[Float[Array, "nodes 2"], Bool[Array, ""]]:
    """Right and left, as iterating A + λI from all ones gives them, and whether they are sure.

    Needs `wide_types`.
    """
    scaled = reweighted(adjacency, adjacency.weights / jnp.where(radius > 0, radius, 1))

    def overlap(vectors: Array) -> Array:
        return (vectors[:, 0] * vectors[:, -1]).sum()

    def change(vectors: Array) -> tuple[Array, Array]:
        step = jnp.where(radius > 0, _both_products(scaled, vectors) - vectors, 0)
        # An error in one vector matters where the other is large.
        size = abs(step * vectors[:, ::-1]).sum(axis=0) / abs(overlap(vectors))
        return step, size

    def iterate(start: Array, factors: Array) -> tuple[Array, Any]:
        start = start * factors
        if not adjacency.symmetric and adjacency.num_nodes <= DENSE_LIMIT:
            tried = _solve_damped(scaled, change, start, POWER_STEPS)
            start = lax.cond(
                tried.converged.all(), lambda _: tried.value, partial(_by_inverse, scaled), start
            )
        solution = _solve_damped(scaled, change, start, VECTOR_STEPS)
        vectors = solution.value / jnp.sqrt(overlap(solution.value))
        return vectors, (vectors, solution.converged.all())

    sides = [adjacency] if adjacency.symmetric else [adjacency, adjacency.transposed()]
    shakes = jnp.stack([shake(side) for side in sides], axis=1)
    ones = jnp.ones_like(shakes)
    found, converged = lax.scan(iterate, ones, jnp.stack([ones, shakes]))[1]
    first, again = found[:, :, 0] * found[:, :, -1]
    agree = (disagreement(first, again, strong_labels(adjacency)) <= AGREEMENT) | (radius == 0)
    return jnp.broadcast_to(found[0], (adjacency.num_nodes, 2)), converged[0] & agree


def with_derivatives(scaled: Adjacency, found: Float[Array, "nodes 2"]) -> Float[Array, "nodes 2"]:
    """The vectors that were `found`, as a function of a matrix of radius 1."""
    return solve_implicitly(_EIGENVECTORS, (scaled, found)).value


def _by_inverse(scaled: Adjacency, start: Float[Array, "nodes 2"]) -> Float[Array, "nodes 2"]:
    """Two steps of inverse iteration, with a shift just above the radius of 1."""
    inverse = gauss_jordan(scaled.dense() / (1 + SHIFT), None) * SHIFT
    step = partial(_both_products, Matrix(inverse, symmetric=False))
    return step(step(start))


def _deflated_change(scaled: Adjacency, found: Array, vectors: Array, level: float) -> Array:
    """A·x - x, plus a term that pins the length of x, which the eigenvalue problem leaves free."""
    lengths = (found[:, ::-1] * vectors).sum(axis=0)
    return _both_products(scaled, vectors) - vectors + found * (level - lengths)[None, :]


def _solve_deflated(problem: Any, _: Array, rhs: Array, transposed: bool) -> Linearized:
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
        return flip(solution.value).astype(rhs.dtype), solution.converged


_EIGENVECTORS = Equation(
    lambda problem, vectors: _deflated_change(problem[0], problem[1], vectors, 1),
    lambda problem: already_solved(problem[1], jnp.bool_(True)),
    _solve_deflated,
)
