"""The next point of a fixed-point iteration: plain, by heavy ball or by conjugate gradients."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

TRIAL_STEP = 1.5
SMALL = 64
"""Up to this many nodes compilation takes longer than any run, so the shorter program wins."""


class IterationState(NamedTuple):
    """The next point to try, and what an update rule remembers of earlier steps."""

    trial: Float[Array, "nodes columns"]
    anchor: Float[Array, "nodes columns"]
    slope: Float[Array, "nodes columns"]


Update = Callable[[IterationState, Array, Array], IterationState]
"""The next state, from the last one, the change at its trial point and the steps so far."""


def plain(state: IterationState, change: Array, steps: Array) -> IterationState:
    """x ← G(x)."""
    return state._replace(trial=state.trial + change)


def momentum(contraction: Float[Array, ""], tol: Float[Array, ""]) -> Update:
    """The best heavy ball for a linear G whose eigenvalues are real and within ±`contraction`.

    Momentum carries the rounding of large entries into tiny ones. So once the error is below `tol`
    in norm, plain steps finish the job.
    """

    def update(state: IterationState, change: Array, steps: Array) -> IterationState:
        gain = 2 / (1 + jnp.sqrt(1 - contraction.astype(change.dtype) ** 2))
        error = (gain - 1) ** (steps.astype(change.dtype)[None, :] / 2)
        gain = jnp.where(error > tol.astype(change.dtype) / 100, gain, 1)
        velocity = (gain - 1) * state.slope + gain * change
        return state._replace(trial=state.trial + velocity, slope=velocity)

    return update


def conjugate(
    metric: Float[Array, " nodes"], *, positive: bool = False, patience: Array | None = None
) -> Update:
    """Nonlinear conjugate gradients, for a G whose Jacobian is nearly self-adjoint in `metric`.

    Each trial point serves as the line search along the last direction, by a secant. There are
    three safeguards. A direction that does not descend, or has no positive curvature, is replaced
    by a plain step. With `positive`, no entry falls below a quarter of its last value. After
    `patience` steps all are plain ones, which cannot stall.
    """

    def update(state: IterationState, change: Array, steps: Array) -> IterationState:
        trial, anchor, slope = state
        weights = metric.astype(change.dtype)[:, None]

        direction, turn = trial - anchor, slope - change
        pairs = [(direction, slope), (direction, turn), (slope, turn), (turn, turn)]
        descent, curvature, slope_turn, turn_turn = _column_sums(
            [weights * a * b for a, b in pairs]
        )
        sound = (descent > 0) & (curvature > 0)
        length = jnp.where(sound, jnp.minimum(descent / curvature, 4 if positive else 1e4), 1)
        overlap = (length * turn_turn - slope_turn) / curvature
        anchor, slope = anchor + length * direction, slope - length * turn
        if positive and change.dtype == jnp.float64:
            # Hard problems end up in float64. Without this restart, they can drift off for good.
            sound &= (anchor >= trial / 4).all(axis=0, keepdims=True)
        if positive:
            anchor = jnp.maximum(anchor, trial / 4)
        step = TRIAL_STEP * (slope + jnp.maximum(overlap, 0) * direction)
        trial = anchor + jnp.where(sound & jnp.isfinite(overlap), step, slope)
        if positive:
            trial = jnp.maximum(trial, anchor / 4)
        if patience is not None:
            early = steps.astype(patience.dtype)[None, :] < patience
            trial = jnp.where(early, trial, state.trial + change)
        return IterationState(trial, anchor, slope)

    return update


def _column_sums(terms: list[Array]) -> Any:
    if len(terms[0]) > SMALL:
        return jnp.stack(terms).sum(axis=1, keepdims=True)
    zeros = [jnp.zeros((), term.dtype) for term in terms]
    sums = lax.reduce(terms, zeros, lambda a, b: list(map(jnp.add, a, b)), (0,))
    return [total[None, :] for total in sums]
