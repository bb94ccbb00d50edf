"""Derivatives of a fixed point by the implicit function theorem, with no Jacobian in memory."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnet.core.checks import Check, ConvergenceError, require
from jaxnet.core.precision import wide_types, widened
from jaxnet.solvers import linear
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.refusal import refused_unless

MAX_STEPS = 200_000
UNSETTLED = "the iteration for a derivative did not converge; narrow the weights' range"


class Equation(NamedTuple):
    """An equation `change(problem, x) = 0`. Only `change` has to be differentiable."""

    change: Callable[[Any, Array], Array]
    """G(x) - x, for a pytree `problem` that holds every traced value."""
    solve: Callable[[Any], Solution]
    linearize: Callable[[Any, Array, bool], linear.Operator] | None = None
    """`(problem, x, transposed)` describes G'(x) or its transpose. By default, the `jacobian`."""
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
    frozen = lax.stop_gradient((problem, point))
    linearize = equation.linearize or partial(jacobian, equation.change)

    def apply(direction: Array) -> Array:
        return -jax.jvp(partial(equation.change, problem), (point,), (direction,))[1]  # type: ignore[no-any-return]

    def solve(transposed: bool, _: Any, rhs: Array) -> Array:
        # Without a point there is nothing to solve.
        rhs = jnp.where(found.passed, rhs, 0)
        values, converged = linear.solve(linearize(*frozen, transposed), rhs, transposed)
        settled = require(converged.all(), UNSETTLED, ConvergenceError)
        return refused_unless(settled, refused_unless(found, values))

    value_dot = lax.custom_linear_solve(apply, push, partial(solve, False), partial(solve, True))
    no_tangent = np.zeros(solution.converged.shape, jax.dtypes.float0)
    return solution, Solution(value_dot, no_tangent, no_tangent, jnp.zeros_like(solution.residual))  # type: ignore[arg-type]


def tight_tolerance(dtype: Any) -> float:
    """For a float64 iteration whose residual bounds no error, with room for slow convergence."""
    return 1e-9 if dtype == jnp.float32 else 1e-12


def jacobian(
    change: Callable[[Any, Array], Array], problem: Any, point: Array, transposed: bool
) -> linear.Contraction:
    """G' in float64 by automatic differentiation, for any G whose plain iteration converges."""
    with wide_types():
        wide_problem, wide_point = widened((problem, point))

    def apply(column: Array) -> Array:
        function, values = partial(change, wide_problem), column.reshape(point.shape)
        if transposed:
            return jnp.reshape(jax.vjp(function, wide_point)[1](values)[0], column.shape)
        return jnp.reshape(jax.jvp(function, (wide_point,), (values,))[1], column.shape)

    return linear.Contraction(apply, tight_tolerance(point.dtype), MAX_STEPS)


def check_converged(solution: Solution, measure: str, cause: str) -> Check:
    return require(
        solution.converged.all(),
        f"{measure} did not converge in {{steps:,}} steps: {cause}",
        ConvergenceError,
        steps=solution.num_steps.max(),
    )
