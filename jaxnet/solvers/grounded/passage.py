"""First-passage times on large graphs.

Off the target t, L·τ = W. A residual of at most ρ·W there proves a relative error of at most ρ in
every entry, so a column judges itself.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide, reciprocals
from jaxnet.core.blocks import map_blocks
from jaxnet.core.checks import Check
from jaxnet.core.indexing import take
from jaxnet.core.precision import widened
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    normalized_whole,
    reweighted,
)
from jaxnet.graph.labelling import joins_equal, sum_by_label
from jaxnet.graph.rows import one_hot
from jaxnet.solvers.cancellation import at_weak_nodes, differentiable_in_float64
from jaxnet.solvers.grounded import host
from jaxnet.solvers.grounded.directed import times_to_leave
from jaxnet.solvers.grounded.entries import diagonal, find_diagonal, unit_currents
from jaxnet.solvers.grounded.resistance import Rows
from jaxnet.solvers.grounded.system import (
    TOLERANCE,
    Columns,
    Grounded,
    check_resolved,
    laplacian_times,
    over_both_ways,
)
from jaxnet.solvers.handover import only_if
from jaxnet.solvers.passage import check_range, step_costs


def passage_columns(adjacency: Adjacency) -> tuple[Rows, list[Check]]:
    """A solver that gives τ[:, t] as the row of each target t."""
    if not adjacency.symmetric:
        return _directed_columns(adjacency)
    system, checks = Grounded.of(adjacency)
    dtype = system.unit.dtype

    def solve(system: Grounded, adjacency: Adjacency, targets: Array) -> tuple[Array, Array]:
        system, costs, volumes = _with_costs(system, adjacency)
        at_target = unit_currents(system, targets)
        inside = system.components_of(targets).T
        rhs = jnp.where(inside, costs[:, None], 0) - at_target * volumes[:, None]
        per_cost = jnp.where(inside & (at_target == 0), reciprocals(costs, costs > 0)[:, None], 0)

        def from_target(columns: Columns) -> Columns:
            return jnp.where(inside, columns - (columns * at_target).sum(axis=0, keepdims=True), 0)

        def left_by(columns: Columns) -> Columns:
            return lax.stop_gradient(rhs - laplacian_times(system.links, columns))

        def aim_for(rhs: Columns) -> Array:
            return divide(system.aim * system.longest, system.sizes(rhs))

        times = from_target(system.solve(rhs, aim_for(rhs))[0])
        # A factor lets a little current leak, which would all be missing at the ground.
        left = left_by(times)
        times += from_target(system.approximate(left, aim_for(left))[0])
        return times.T.astype(dtype), abs(left_by(times) * per_cost).max(axis=0) <= TOLERANCE

    def columns(targets: Array) -> tuple[Array, list[Check]]:
        solve_block = partial(system.in_float64, solve, adjacency)
        times, is_accurate = map_blocks(solve_block, targets, system.block_size)
        return _finished(adjacency, times, system.components_of(targets), is_accurate)

    return columns, checks


def _with_costs(system: Grounded, arcs: Adjacency) -> tuple[Grounded, Array, Array]:
    """The system, W with its loops, and the sum of that over each node's component.

    A weight's effects on L and on W cancel at a leaf, so both are made here, in float64.
    """
    assert isinstance(arcs, Arcs)
    is_link = joins_equal(arcs, system.labels) & (arcs.senders != arcs.receivers)
    links = reweighted(arcs, jnp.where(is_link, arcs.weights / system.unit, 0))
    costs = over_both_ways(partial(step_costs, labels=system.labels, unit=system.unit), arcs)
    return replace(system, links=links), costs, sum_by_label(costs, system.labels)


def _finished(
    adjacency: Adjacency, times: Array, arrives: Bool[Array, "..."], is_accurate: Array
) -> tuple[Array, list[Check]]:
    times = jnp.where(arrives, times, 0)
    checks = [check_resolved(is_accurate), check_range(times)]
    return jnp.where(arrives, _differentiable(adjacency, times, times), jnp.inf), checks


def _differentiable(adjacency: Adjacency, times: Array, result: Array) -> Array:
    across_cuts = (lax.stop_gradient(times).max() / adjacency.num_nodes) ** 2
    cancellation = jnp.maximum(across_cuts, at_weak_nodes(adjacency, leaves_only=True))
    return differentiable_in_float64(cancellation, result)


def _directed_columns(adjacency: Adjacency) -> tuple[Rows, list[Check]]:
    """Each target has a matrix of its own, on the nodes that are certain to reach it."""
    arcs, _, none_lost = normalized_whole(adjacency)
    assert isinstance(arcs, Arcs)

    def solve(arcs: Arcs, target: Int[Array, ""]) -> tuple[Array, Array]:
        free = host.certain_to_arrive(arcs, target)
        times = times_to_leave(widened(arcs), free)
        return times[:, 0].astype(arcs.weights.dtype), free

    def columns(targets: Array) -> tuple[Array, list[Check]]:
        times, free = lax.map(partial(only_if, jnp.bool_(True), solve, arcs), targets)
        arrives = free | one_hot(targets, arcs.num_nodes, bool)
        return _finished(arcs, times, arrives, ~jnp.isnan(times))

    return columns, [none_lost]


def _with_diagonal(adjacency: Adjacency, *, per_step: bool) -> tuple[Grounded, Array, list[Check]]:
    """With `per_step`, the diagonal has to give even a time of one step, and not just means."""
    system, checks = Grounded.of(adjacency, many=True)
    _, costs, volumes = _with_costs(*lax.stop_gradient((system, adjacency)))
    aims = system.aim * (divide(costs, volumes) if per_step else jnp.full_like(costs, 0.1))
    found, is_feasible = find_diagonal(system, aims)
    return system, found, [*checks, is_feasible]


def _times_to_ground(system: Grounded, costs: Array) -> tuple[Array, Array]:
    times, errors = system.solve(costs[:, None], system.aim / 10)
    return times[:, 0], errors[0]


def passage_rows(adjacency: Adjacency) -> tuple[Rows, list[Check]]:
    """τ[i, j] = ΣW·(G[j, j] - G[i, j]) + u[i] - u[j], on an undirected graph."""
    system, found, checks = _with_diagonal(adjacency, per_step=True)
    dtype = system.unit.dtype

    def solve(system: Grounded, adjacency: Adjacency, found: Array, nodes: Array) -> Any:
        system, costs, volumes = _with_costs(system, adjacency)
        own, errors = diagonal(system, found)
        grounding, error = _times_to_ground(system, costs)

        rounding = system.rounding()

        def solve_block(nodes: Array) -> tuple[Array, Array]:
            currents = unit_currents(system, nodes)
            columns, more = system.solve(currents, system.aim * take(divide(costs, volumes), nodes))
            is_open = (currents == 0) & system.components_of(nodes).T
            drops, ahead = own[:, None] - columns, take(grounding, nodes)[None] - grounding[:, None]
            times = jnp.where(is_open, volumes[:, None] * drops + ahead, 0)
            slack = rounding * abs(drops) + errors[:, None] + more[None, :]
            doubt = volumes[:, None] * slack + rounding * times + 2 * error
            is_accurate = (doubt <= TOLERANCE * times) | ~is_open
            return times.T.astype(dtype), is_accurate.all(axis=0)

        return map_blocks(solve_block, nodes, system.block_size, recompute=True)

    def rows(nodes: Array) -> tuple[Array, list[Check]]:
        times, is_accurate = system.in_float64(solve, adjacency, found, nodes)
        return _finished(adjacency, times, system.components_of(nodes), is_accurate)

    return rows, checks


def mean_waits(
    adjacency: Adjacency,
) -> tuple[Float[Array, " nodes"], Int[Array, " nodes"], list[Check]]:
    """Σ_j π_j τ[j, i] within each component of an undirected graph, and the components' labels."""
    system, found, checks = _with_diagonal(adjacency, per_step=False)
    dtype = system.unit.dtype

    def solve(system: Grounded, adjacency: Adjacency, found: Array) -> tuple[Array, Array]:
        system, costs, volumes = _with_costs(system, adjacency)
        own, errors = diagonal(system, found)
        grounding, error = _times_to_ground(system, costs)

        def mean(values: Array) -> Array:
            return sum_by_label(divide(costs, volumes) * values, system.labels)

        waits = volumes * own - 2 * grounding + mean(grounding)
        doubt = system.rounding() * (waits + mean(waits)) + volumes * errors + 3 * error
        return waits.astype(dtype), (doubt <= TOLERANCE * waits) | (system.strengths == 0)

    waits, is_accurate = system.in_float64(solve, adjacency, found)
    checks += [check_resolved(is_accurate), check_range(waits)]
    return _differentiable(adjacency, waits, waits), system.labels, checks
