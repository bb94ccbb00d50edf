"""The equation that defines Erdős numbers, and its solution for blocks of targets.

The unknown is the importance y = 1/E, which is 0 at the target and outside its component. In y
the map G is concave, and its Jacobian is nearly self-adjoint under the nodes' strengths.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.indexing import take
from jaxnet.core.precision import epsilon
from jaxnet.graph.adjacency import Adjacency, Arcs, astype, strengths
from jaxnet.graph.labelling import sum_by_label
from jaxnet.graph.neighbours import (
    WIDTH,
    NeighbourTable,
    Term,
    solve_in_blocks,
    sum_over_arcs,
    width_for_products,
)
from jaxnet.proximity.erdos_linear import EqualWeights, solve_linearly
from jaxnet.solvers import fixed_point, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.handover import unless_redone
from jaxnet.solvers.linear import Contraction, PerRow

FAR = 15
"""With a power, applying G changes Eᵖ by a factor of at most exp(`FAR`), lest it overflow."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Problem:
    arcs: Arcs
    """Sorted, symmetric and without loops, in a unit that makes the largest weight about 1."""
    labels: Int[Array, " nodes"]
    targets: Int[Array, " rows"]
    unit: Float[Array, ""]
    tol: Float[Array, ""]
    max_steps: Int[Array, ""]
    power: Float[Array, ""] | None
    matrix_fits: bool = field(metadata={"static": True})
    """Whether Newton's steps may form an n × n array."""
    may_be_equal: bool = field(metadata={"static": True})
    """Whether to compile the quick method for equal weights."""

    def unknowns(self, targets: Int[Array, " rows"]) -> Bool[Array, "rows nodes"]:
        """Every node of the target's component, other than the target."""
        nodes = jnp.arange(self.labels.size, dtype=jnp.int32)
        connected = take(self.labels, targets)[:, None] == self.labels[None, :]
        return connected & (targets[:, None] != nodes[None, :])


def _excess(mean: Callable[[Term], Array], power: Array | None) -> Array:
    """E/F - 1, where F is the next iterate of E, and `mean` averages over each node's arcs.

    Differences of E are taken first, so the result is accurate even when F and E nearly agree.
    That is what makes the stopping rule a proof in floating point.
    """
    if power is None:
        return mean(lambda own, other, w: w * (w * (own - other) - 1) / (1 + w * other))

    def term(own: Array, other: Array, weight: Array) -> Array:
        exponent = power.astype(own.dtype) * _log_ratio(own, other, weight)
        # At an absent edge the ratio is 0, whose power is 0 however small p is.
        return weight * jnp.where(weight > 0, jnp.expm1(jnp.minimum(exponent, 4 * FAR)), -1)

    average = mean(term)
    average = jnp.clip(average, math.expm1(-FAR), math.expm1(FAR))
    return jnp.expm1(jnp.log1p(average) / power.astype(average.dtype))


def _log_ratio(own: Array, other: Array, weight: Array) -> Array:
    """The logarithm of E_j / (E_l + 1/w), or 0 where that ratio is 0."""
    excess = (weight * (own - other) - 1) / (1 + weight * other)
    ratio = weight * own / (1 + weight * other)
    near = excess > -0.5
    return jnp.log1p(jnp.where(near, excess, 0)) + jnp.log(jnp.where(near | (ratio <= 0), 1, ratio))


def _strengths(arcs: Adjacency) -> Array:
    """W, with 1 for isolated nodes, which have no equation."""
    total = strengths(arcs)
    return jnp.where(total > 0, total, 1)


def _hop_weights(arcs: Arcs, power: Array | None) -> Array:
    """1/s, the reciprocal of the typical length of a hop from each node: Σ w²/W at power 1."""
    shares = arcs.weights / arcs.at_senders(_strengths(arcs))
    if power is None:
        return arcs.sum_by_sender(arcs.weights * shares)
    largest = jnp.zeros(arcs.num_nodes, shares.dtype).at[arcs.senders].max(arcs.weights)
    logs = jnp.log(jnp.where(shares > 0, arcs.weights / arcs.at_senders(largest), 1))
    mean = arcs.sum_by_sender(shares * jnp.expm1(power * logs))
    return largest * jnp.exp(jnp.log1p(mean) / power)


def change(problem: Problem, importance: Array) -> Array:
    """G(y)/y - 1. W only scales it, and its derivative would feed rounding into a weak cut."""
    unknown = problem.unknowns(problem.targets)
    total = lax.stop_gradient(_strengths(problem.arcs))[None, :]
    current = reciprocals(importance, unknown)
    excess = _excess(lambda term: sum_over_arcs(problem.arcs, term, current) / total, problem.power)
    return jnp.where(unknown, excess, -importance)


def _patience(power: Array | None) -> Array | None:
    """The further the power is from 1, the less self-adjoint is G', and the sooner CG stalls."""
    return None if power is None else 2000 * jnp.minimum(power, 1 / power)


def solve(problem: Problem, *, accelerate: bool) -> Solution:
    """The quick method goes first where it may apply, and the general one finishes its work."""
    arcs, labels = problem.arcs, problem.labels
    total, per_hop = _strengths(arcs), _hop_weights(arcs, problem.power)
    # Summing the equations over a component gives y² · (number of arcs) ≈ Σ w² at the target.
    num_arcs = sum_by_label(arcs.sum_by_sender(jnp.sign(arcs.weights)), labels)
    level = jnp.sqrt(total) * jnp.sqrt(per_hop / jnp.maximum(num_arcs, 1))
    iterate = partial(_iterate, accelerate=accelerate)
    may_be_linear = (
        problem.may_be_equal and problem.power is None and arcs.num_nodes > updates.SMALL
    )
    equal = EqualWeights.of(arcs, labels) if may_be_linear else None

    def solve_block(table: NeighbourTable, targets: Array) -> Solution:
        block = (replace(problem, targets=targets), table, total, per_hop, level)
        if equal is None:
            return iterate(*block)
        unknown, limits = problem.unknowns(targets).T, (problem.tol, problem.max_steps)
        quick = solve_linearly(equal, table, targets, unknown, *limits)
        return unless_redone(~quick.converged.all(), quick, iterate, *block, quick)

    width = WIDTH if equal is None else width_for_products(arcs)
    return solve_in_blocks(solve_block, arcs, problem.targets, split=accelerate, width=width)


def _iterate(
    problem: Problem,
    table: NeighbourTable,
    total: Float[Array, " nodes"],
    per_hop: Float[Array, " nodes"],
    level: Float[Array, " nodes"],
    begun: Solution | None = None,
    *,
    accelerate: bool,
) -> Solution:
    unknown = problem.unknowns(problem.targets).T
    if len(table.neighbours) != WIDTH:
        table = NeighbourTable.of(problem.arcs, table.rows_per_step)

    def evaluate(importance: Array) -> Step:
        dtype = importance.dtype
        current = reciprocals(importance, unknown)
        # The paper's start can be so far off that the rounding of W would show.
        strength = total if accelerate else _strengths(astype(problem.arcs, dtype))
        excess = _excess(
            lambda term: table.astype(dtype).sum(term, current) / strength.astype(dtype)[:, None],
            problem.power,
        )
        excess = jnp.maximum(jnp.where(unknown, excess, 0), epsilon(dtype) - 1)
        in_hops = current * per_hop.astype(dtype)[:, None]
        residual = in_hops * abs(excess) / (1 + excess)
        # F is at least one hop long, which the rounding of a far larger change would hide.
        residual = jnp.where(excess < -0.5, jnp.maximum(residual, -excess), residual)
        if problem.power is not None:
            # A change that was held back says nothing about the error.
            far = abs(jnp.log1p(excess)) * problem.power.astype(dtype) > FAR - 1
            residual = jnp.where(far, jnp.maximum(residual, 1), residual)
        return Step(importance * excess, residual, in_hops if accelerate else 0.0)

    # The paper starts from E = 1, in the user's unit.
    start = take(level, problem.targets)[None, :] if accelerate else 1 / problem.unit
    conjugate = updates.conjugate(total, positive=True, patience=_patience(problem.power))
    return fixed_point.solve(
        evaluate,
        jnp.where(unknown, start, 0),
        conjugate if accelerate else updates.plain,
        tol=problem.tol,
        max_steps=problem.max_steps,
        wide=not accelerate,
        together=not accelerate,
        begun=begun,
    )


def linearize(problem: Problem, importance: Float[Array, "rows nodes"], transposed: bool) -> PerRow:
    """v = y·b + G'v, where G'[j, l] = w·pull(E_l, w)/W_j, times (E_j / (E_l + 1/w))ᵖ⁻¹.

    The transposed system is one for v/(W·y), which gives it the same form.
    """
    total, per_hop = _strengths(problem.arcs), _hop_weights(problem.arcs, problem.power)
    patience = _patience(problem.power)

    def flow(own: tuple[Array, Array], other: tuple[Array, Array], weight: Array) -> Array:
        here, there = (other[0], own[0]) if transposed else (own[0], other[0])
        length = weight * there
        # 1 - pull, with pull = (wE / (1 + wE))², kept apart so that nothing cancels.
        loss = (1 + 2 * length) / (1 + length) ** 2
        if problem.power is not None:
            exponent = (problem.power.astype(loss.dtype) - 1) * _log_ratio(here, there, weight)
            loss -= (length / (1 + length)) ** 2 * jnp.expm1(exponent)
        return weight * ((other[1] - own[1]) - loss * other[1])

    def block(table: NeighbourTable, columns: tuple[Array, Array]) -> Contraction:
        targets, point = columns
        unknown, strength = problem.unknowns(targets).T, total[:, None]

        def change(values: Array) -> Array:
            current = reciprocals(point, unknown).astype(values.dtype)
            inflow = table.astype(values.dtype).sum(flow, (current, values))
            return jnp.where(unknown, inflow / strength.astype(values.dtype), 0)

        def certify(change: Array, values: Array) -> Step:
            """The same certificate as for E, and its dual: both bound the error in norm."""
            current = reciprocals(point, unknown).astype(values.dtype)
            in_hops = current * per_hop.astype(values.dtype)[:, None]
            if transposed:
                mass = strength.astype(values.dtype) * point.astype(values.dtype)
                error = abs(change * mass).sum(axis=0)
                scale = abs(values * mass / jnp.where(unknown, in_hops, 1)).sum(axis=0)
            else:
                error = abs(change * current * in_hops).max(axis=0)
                # Relative changes beyond a weak link would be so large as to hide all the rest.
                scale = abs(values).max(axis=0) / point.astype(values.dtype).max(axis=0)
            return Step(change, jnp.where(error == 0, 0, error / scale)[None, :], in_hops)

        inverse = jnp.where(unknown, 1 / strength, 0)
        scales = (inverse, point * strength) if transposed else (point, 1)
        return Contraction(change, problem.tol, problem.max_steps, total, patience, certify, scales)

    return PerRow(problem.arcs, block, (problem.targets, importance))
