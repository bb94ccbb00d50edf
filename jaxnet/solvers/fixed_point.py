"""The one fixed-point loop. It solves x = G(x) for many independent columns at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.lockstep import while_any
from jaxnet.core.precision import epsilon, wide_types
from jaxnet.solvers.updates import SMALL, IterationState, Update

# Conjugate directions lose their speed well before rounding reaches the tolerance.
FLOAT32_HEADROOM = 16
FLOAT32_STEPS = 1000
HUGE = 1e38


class Solution(NamedTuple):
    """The outcome of an iteration: its value, and whether and how it got there."""

    value: Float[Array, "..."]
    converged: Bool[Array, "..."]
    num_steps: Int[Array, "..."]
    residual: Float[Array, "..."]


class Step(NamedTuple):
    """What one application of G says about a point x."""

    change: Float[Array, "nodes columns"]
    """G(x) - x."""
    residual: Float[Array, "#nodes columns"]
    """The size of the change. The tolerance applies to the largest in each column."""
    condition: Float[Array, "#nodes columns"] | float = 0.0
    """The residual that rounding x would cause, in units of the machine's epsilon."""


Loop = tuple[IterationState, Array, Array, Array]


def solve(
    evaluate: Callable[[Array], Step],
    start: Float[Array, "nodes columns"],
    update: Update,
    *,
    tol: Any,
    max_steps: Any,
    wide: bool = False,
    together: bool = False,
    begun: Solution | None = None,
) -> Solution:
    """Iterate until each column's residual is within `tol`, and return G(x) in `start`'s dtype.

    `evaluate` computes in the dtype of its argument. Columns that float32 cannot settle go on in
    float64, and with `wide` all start there. With `together`, all take the same number of steps.
    Columns that another method has `begun` go on from there.
    """
    zeros = jnp.zeros(start.shape[1], jnp.int32)
    best = Solution(start, zeros > 0, zeros, jnp.full(zeros.shape, jnp.inf, start.dtype))
    if begun is not None:
        best = begun._replace(value=jnp.where(begun.num_steps[None, :] > 0, begun.value, start))
    if start.dtype == jnp.float32 and not wide and len(start) > SMALL:
        budget = jnp.minimum(max_steps, FLOAT32_STEPS)
        best = _iterate(evaluate, best, update, tol, budget, FLOAT32_HEADROOM, together)
        best = best._replace(value=jnp.where(jnp.isfinite(best.value).all(0), best.value, start))
    with wide_types():
        best = cast(best, jnp.float64)
        best = _iterate(evaluate, best, update, tol, max_steps, 1, together)
        return cast(best, start.dtype)


def _iterate(
    evaluate: Callable[[Array], Step],
    begun: Solution,
    update: Update,
    tol: Any,
    max_steps: Any,
    headroom: float,
    together: bool,
) -> Solution:
    """Continue the columns of `begun` that have not converged, in its dtype."""
    dtype = begun.value.dtype
    tol = jnp.asarray(tol).astype(dtype)

    def advance(state: Loop) -> Loop:
        points, active, steps, last_residual = state
        change, residual, condition = evaluate(points.trial)
        steps = steps + active.astype(jnp.int32)
        # An infinite residual marks a column that this precision cannot settle.
        within_reach = (headroom * epsilon(dtype) * condition <= tol) & ~jnp.isnan(residual)
        residual = jnp.where(within_reach, jnp.minimum(residual, HUGE), jnp.inf).max(axis=0)
        unsettled = (tol < residual) & (residual < jnp.inf) & (steps < max_steps)
        going_on = active & (unsettled.any() if together else unsettled)
        moved = update(points, change, steps)
        stopped = jnp.where(active, points.trial + change, points.trial)
        moved = moved._replace(trial=jnp.where(going_on, moved.trial, stopped))
        residual = jnp.where(active, residual, last_residual)
        return moved, unless_handed_over(going_on, residual), steps, residual

    def unless_handed_over(active: Array, residual: Array) -> Array:
        """Once one column needs float64, the others may as well come along."""
        return active & ~(~active & (residual > tol)).any() if dtype == jnp.float32 else active

    points = IterationState(begun.value, begun.value, jnp.zeros_like(begun.value))
    active = ~begun.converged & (begun.num_steps < max_steps)
    state = (points, unless_handed_over(active, begun.residual), begun.num_steps, begun.residual)
    points, _, steps, residual = while_any(lambda state: state[1].any(), advance, state)
    return Solution(points.trial, begun.converged | (residual <= tol), steps, residual)


def cast(solution: Solution, dtype: Any) -> Solution:
    value, residual = solution.value.astype(dtype), solution.residual.astype(dtype)
    return solution._replace(value=value, residual=residual)
