"""Derivatives of a fixed point by the implicit function theorem, with no Jacobian in memory."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.checks import Check, ConvergenceError, require
from jaxnet.core.precision import wide_types, widened
from jaxnet.solvers import fixed_point, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.refusal import refused_unless
from jaxnet.solvers.updates import Update

MAX_STEPS = 200_000
WORST_ERROR = 2e-3
UNSETTLED = "the iteration for a derivative did not converge; narrow the weights' range"

Linearized = tuple[Float[Array, "..."], Bool[Array, "..."]]
"""The solution of a linear system, and which of its parts converged."""


class Equation(NamedTuple):
    """An equation `change(problem, x) = 0`. Only `change` has to be differentiable."""

    change: Callable[[Any, Array], Array]
    """G(x) - x, for a pytree `problem` that holds every traced value."""
    solve: Callable[[Any], Solution]
    solve_linearized: Callable[[Any, Array, Array, bool], Linearized]
    """`(problem, x, b, transposed)` gives (I - G'(x))⁻¹ b."""
    no_derivative: str = "an iteration that did not converge has no derivative"
    """Why a solution that has not `converged` is refused its derivative."""


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def solve_implicitly(equation: Equation, problem: Any) -> Solution:
    """`equation.solve(problem)`, with derivatives of every order in both modes."""
    return equation.solve(problem)


@solve_implicitly.defjvp
def _differentiate(equation: Equation, primals: Any, tangents: Any) -> tuple[Solution, Solution]:
    (problem,), (problem_dot,) = primals, tangents
    solution = solve_implicitly(equation, problem)
    point = solution.value
    found = require(solution.converged.all(), equation.no_derivative, ConvergenceError)
    _, push = jax.jvp(lambda varied: equation.change(varied, point), (problem,), (problem_dot,))

    def linearized(direction: Array) -> Array:
        return -jax.jvp(partial(equation.change, problem), (point,), (direction,))[1]  # type: ignore[no-any-return]

    def solver(transposed: bool) -> Callable[[Any, Array], Array]:
        frozen = lax.stop_gradient((problem, point))

        def solve(_: Any, rhs: Array) -> Array:
            # Without a point there is nothing to solve.
            rhs = jnp.where(found.passed, rhs, 0)
            values, converged = equation.solve_linearized(*frozen, rhs, transposed)
            settled = require(converged.all(), UNSETTLED, ConvergenceError)
            return refused_unless(settled, refused_unless(found, values))

        return solve

    value_dot = lax.custom_linear_solve(linearized, push, solver(False), solver(True))
    no_tangent = np.zeros(solution.converged.shape, jax.dtypes.float0)
    return solution, Solution(value_dot, no_tangent, no_tangent, jnp.zeros_like(solution.residual))  # type: ignore[arg-type]


def already_solved(value: Array, converged: Array) -> Solution:
    """For an `Equation` whose solution was found beforehand, and only needs its derivatives."""
    return Solution(value, converged, jnp.int32(0), jnp.zeros((), value.dtype))


def tight_tolerance(dtype: Any) -> float:
    """For steps in float64 whose residual is no proof: it leaves room for slow convergence."""
    return 1e-9 if dtype == jnp.float32 else 1e-12


def by_iteration(
    change: Callable[[Any, Array], Array],
    update: Callable[[Any], Update] = lambda _: updates.plain,
) -> Callable[[Any, Array, Array, bool], Linearized]:
    """A `solve_linearized` for any `change` whose own steps converge. Its error is one in norm."""

    def solve_linearized(problem: Any, point: Array, rhs: Array, transposed: bool) -> Linearized:
        with wide_types():
            problem, point, source = widened((problem, point, rhs))

            def evaluate(column: Array) -> Step:
                values = column.reshape(point.shape)
                if transposed:
                    (moved,) = jax.vjp(partial(change, problem), point)[1](values)
                else:
                    _, moved = jax.jvp(partial(change, problem), (point,), (values,))
                step = (source + moved).reshape(-1, 1)
                return Step(step, jnp.where(step == 0, 0, abs(step) / abs(column).max()))

            tol = tight_tolerance(rhs.dtype)
            values, converged, *_ = fixed_point.solve(
                evaluate, source.reshape(-1, 1), update(problem), tol=tol, max_steps=MAX_STEPS
            )
            # A slow mode also stops the steps by outgrowing what feeds it.
            resolved = tol * abs(values).max() <= WORST_ERROR * abs(source).max()
            return values.reshape(point.shape).astype(rhs.dtype), converged & resolved

    return solve_linearized


def check_converged(solution: Solution, measure: str, cause: str) -> Check:
    return require(
        solution.converged.all(),
        f"{measure} did not converge in {{steps:,}} steps: {cause}",
        ConvergenceError,
        steps=solution.num_steps.max(),
    )
