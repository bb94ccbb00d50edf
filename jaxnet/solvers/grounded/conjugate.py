"""Conjugate gradients with the diagonal as preconditioner, for graphs that mix well."""

import math
from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import while_any
from jaxnet.core.precision import epsilon
from jaxnet.core.sorting import stable_order
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.neighbours import WIDTH, NeighbourTable, Term, product_term

MOST_HOPS, LEAST_GROWTH = 30, 1.5


def current_term(own: Array, other: Array, weight: Array) -> Array:
    """The term of L·x. Differences are taken first, so no rounding adds or removes any current."""
    return weight * (own - other)


def spreads_quickly(links: Arcs, starts: Bool[Array, " nodes"]) -> Bool[Array, ""]:
    """Whether the nodes within some hops grow exponentially, until they are half of all."""
    present = links.weights > 0
    linked = links.sum_by_sender(present.astype(jnp.int32)) > 0

    def share(unreached: Array) -> Array:
        count = (linked & ~unreached).sum(dtype=jnp.float32)
        return count / jnp.maximum(linked.sum(dtype=jnp.float32), 1)

    def going_on(state: tuple[Array, Array]) -> Array:
        hops, reached = state[0].astype(jnp.float32), share(state[1])
        keeps_pace = reached * links.num_nodes >= LEAST_GROWTH**hops
        return (reached < 0.5) & keeps_pace & (hops < MOST_HOPS)

    def step(state: tuple[Array, Array]) -> tuple[Array, Array]:
        hops, unreached = state
        fewer = links.min_by_sender(~present | take(unreached, links.receivers), unreached)
        return hops + 1, jnp.where(going_on(state), fewer, unreached)

    return share(while_any(going_on, step, (jnp.int32(0), ~starts))[1]) >= 0.5


def table_of(links: Arcs) -> NeighbourTable:
    """Repeated edges stay apart: rounding their sums would make the nodes leak."""
    order = stable_order(links.senders)
    senders, receivers, weights = (take(x, order) for x in (*links.ends, links.weights))
    by_sender = replace(links, senders=senders, receivers=receivers, weights=weights)
    rows = 2 ** math.ceil(math.log2(max(links.num_nodes / 2, 1)))
    return NeighbourTable.of(by_sender, rows, 2 * WIDTH)


class _State(NamedTuple):
    solution: Float[Array, "nodes columns"]
    residual: Float[Array, "nodes columns"]
    """Over the strengths, by which all squared norms are weighted."""
    direction: Float[Array, "nodes columns"]
    residual_square: Float[Array, "1 columns"]
    direction_square: Float[Array, "1 columns"]
    travelled_square: Float[Array, "1 columns"]
    """The sum over the steps, which is at most that of the solution."""
    inertia: Float[Array, "1 columns"]
    """How much of the direction the next one keeps."""
    active: Bool[Array, "1 columns"]
    steps: Int[Array, ""]


def solve(
    table: NeighbourTable,
    strengths: Float[Array, " nodes"],
    rhs: Float[Array, "nodes columns"],
    aims: Float[Array, " columns"],
    max_steps: Int[Array, ""],
    *,
    in_norm: bool,
) -> tuple[Float[Array, "nodes columns"], Float[Array, "nodes columns"]]:
    """L·x = `rhs`, which sums to 0 in each component, and the residual r.

    The `aims` are for the largest r/W, or `in_norm` for Σ r²/W. No node is grounded, which would
    only add an eigenvalue near 0 that takes steps to find.
    """
    strength = strengths[:, None]
    inverse, rounding = reciprocals(strength, strength > 0), 4 * epsilon(rhs.dtype)

    def add_up(term: Term, values: Array) -> Array:
        return tuned(
            lambda tuning: min(table.rows_per_step, tuning.block_entries // 8),
            lambda rows: replace(table, rows_per_step=rows).sum(term, values),
        )

    def dot(left: Array, right: Array) -> Array:
        return (strength * left * right).sum(axis=0, keepdims=True)

    def is_open(residual: Array, square: Array) -> Array:
        if in_norm:
            return square > aims[None, :]
        # On a CPU, XLA sums columns several times faster than it finds their maxima.
        return (abs(residual) > aims[None, :]).sum(axis=0, keepdims=True, dtype=jnp.float32) > 0

    def advance(state: _State) -> _State:
        direction = state.residual + state.inertia * state.direction
        direction_square = state.residual_square + state.inertia**2 * state.direction_square
        image = direction - inverse * add_up(product_term, direction)
        curvature = dot(direction, image)
        active = state.active & (curvature > 0)
        length = jnp.where(active, state.residual_square / curvature, 0)
        residual = state.residual - length * image
        residual_square = dot(residual, residual)
        travelled_square = state.travelled_square + length**2 * direction_square
        # Below the rounding of the solution, the currents no longer balance and the steps diverge.
        is_resolved = residual_square > rounding**2 * travelled_square
        return _State(
            state.solution + length * direction,
            residual,
            direction,
            residual_square,
            direction_square,
            travelled_square,
            jnp.where(active, residual_square / state.residual_square, 0),
            active
            & is_resolved
            & is_open(residual, residual_square)
            & (state.steps + 1 < max_steps),
            state.steps + 1,
        )

    first, zeros, none = rhs * inverse, jnp.zeros_like(rhs), jnp.zeros_like(rhs[:1])
    square = dot(first, first)
    active = is_open(first, square) & (max_steps > 0)
    start = _State(zeros, first, zeros, square, none, none, none, active, jnp.int32(0))
    solution = while_any(lambda state: state.active.any(), advance, start).solution
    return solution, rhs - add_up(current_term, solution)
