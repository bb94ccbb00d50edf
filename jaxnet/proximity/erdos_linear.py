"""The quick way to Erdős numbers, for equal weights on a graph that mixes well.

In z = 1/(E + 1), a step is a linear mean m over the neighbours, and then z = m/(1 + m). The slow
constant mode is removed by one shift per target, and the others go by heavy ball, with no line
search. The stopping rule is the same proof as ever, so bad estimates cost only time.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import batch_max, while_any
from jaxnet.core.precision import epsilon
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.labelling import sum_by_label
from jaxnet.graph.neighbours import NeighbourTable, product_term
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.mixing import SLOWEST, Mixing, estimate_mixing

UNDERESTIMATE = 1.03
PATIENCE = 2.5
"""Steps that are tried, per step that the estimates foresee."""


class EqualWeights(NamedTuple):
    """What the steps need to know of a graph."""

    suits: Bool[Array, ""]
    weight: Float[Array, ""]
    degrees: Float[Array, " nodes"]
    volumes: Float[Array, " nodes"]
    """The sum of the degrees over each node's component."""
    mixing: Mixing

    @classmethod
    def of(cls, arcs: Arcs, labels: Int[Array, " nodes"]) -> "EqualWeights":
        weight, degrees = arcs.weights.max(), arcs.sum_by_sender(jnp.sign(arcs.weights))
        are_equal = ((arcs.weights == weight) | (arcs.weights == 0)).all()
        mixing = estimate_mixing(arcs, labels, wanted=are_equal)
        suits = are_equal & (mixing.highest <= SLOWEST)
        return cls(suits, weight, degrees, sum_by_label(degrees, labels), mixing)


class _State(NamedTuple):
    pulls: Float[Array, "nodes columns"]
    velocity: Float[Array, "nodes columns"]
    sums: Float[Array, "nodes columns"]
    active: Bool[Array, " columns"]
    steps: Int[Array, " columns"]
    residual: Float[Array, " columns"]


def solve_linearly(
    graph: EqualWeights,
    table: NeighbourTable,
    targets: Int[Array, " columns"],
    unknown: Bool[Array, "nodes columns"],
    tol: Float[Array, ""],
    max_steps: Int[Array, ""],
) -> Solution:
    """The importance 1/E. A column that has not converged is a start for another method."""
    degrees, dtype = graph.degrees[:, None], graph.degrees.dtype
    own, volume = (take(x, targets)[None, :] for x in (graph.degrees, graph.volumes))
    level = jnp.sqrt(divide(own, volume))
    start = level / (1 + level)
    stiffness = jnp.maximum(start * (2 - start) * volume + own, 1)
    # The slope of m/(1 + m) shrinks the walk's eigenvalues.
    least, most = (
        1 - jnp.clip(UNDERESTIMATE * x, -1, 0.99) / (1 + 0.6 * level) ** 2
        for x in reversed(graph.mixing)
    )
    gain = 4 / (jnp.sqrt(most) + jnp.sqrt(least)) ** 2
    rate = (jnp.sqrt(most) - jnp.sqrt(least)) / (jnp.sqrt(most) + jnp.sqrt(least))
    foreseen = (jnp.log(jnp.clip(tol, 1e-3, 0.1) * level) / jnp.log(jnp.maximum(rate, 0.2)))[0]
    budget = jnp.where(graph.suits & (own[0] > 0), PATIENCE * foreseen + 2, 0)
    budget = jnp.minimum(budget.astype(jnp.int32), max_steps)
    first_test = jnp.minimum(foreseen.astype(jnp.int32) + 1, budget)

    is_target = jnp.arange(len(unknown), dtype=jnp.int32)[:, None] == targets[None, :]
    strengths = jnp.maximum(degrees, 1) * graph.weight
    # A bound on the relative rounding of a sum, which makes the rule a proof in floating point.
    rounding = (degrees / len(table.neighbours) + 16) * epsilon(dtype) / 2

    def largest_error(pulls: Array, change: Array) -> Array:
        stepped = pulls + change
        errors = (abs(change) + rounding * stepped) / (stepped * pulls)
        return jnp.where(unknown, errors, 0).max(axis=0)

    def advance(state: _State) -> _State:
        pulls, velocity, _, active, steps, residual = state
        sums = table.sum(product_term, pulls)
        change = jnp.where(unknown, sums / (strengths + sums) - pulls, 0)
        steps += active.astype(jnp.int32)
        is_due = active & (steps >= first_test)
        any_due = batch_max(is_due.any())
        tested = lax.cond(any_due, largest_error, lambda *_: residual, pulls, change)
        residual = jnp.where(is_due, tested, residual)
        active &= (residual > tol) & (steps < budget)
        shift = (degrees * change).sum(axis=0, keepdims=True) / stiffness
        push = jnp.where(steps[None, :] == 1, 2 / (least + most), gain) * (change + shift)
        velocity = jnp.where(unknown & active[None, :], rate**2 * velocity + push, 0)
        return _State(
            jnp.maximum(pulls + velocity, pulls / 4), velocity, sums, active, steps, residual
        )

    pulls = jnp.where(is_target, 1, jnp.where(unknown, start, 0))
    zeros, far = jnp.zeros_like(budget), jnp.where(own[0] > 0, jnp.inf, 0).astype(dtype)
    state = _State(pulls, jnp.zeros_like(pulls), jnp.zeros_like(pulls), budget > 0, zeros, far)
    state = while_any(lambda state: state.active.any(), advance, state)
    importance = jnp.where(unknown, state.sums / jnp.maximum(degrees, 1), 0)
    return Solution(importance, graph.suits & (state.residual <= tol), state.steps, state.residual)
