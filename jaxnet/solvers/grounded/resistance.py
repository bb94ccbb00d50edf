"""Resistances, potentials and the Kirchhoff index from the grounded inverse G.

R[i, j] = G[i, i] + G[j, j] - 2 G[i, j] is at least 1/W at either end. So it is accurate if each
node's column is accurate beside that node's 1/W.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.blocks import fold_blocks, map_blocks
from jaxnet.core.checks import Check
from jaxnet.core.indexing import take
from jaxnet.core.precision import packed, unpacked
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.labelling import sum_by_label
from jaxnet.solvers.cancellation import differentiable_in_float64
from jaxnet.solvers.grounded.entries import (
    among,
    diagonal,
    find_among,
    find_diagonal,
    unit_currents,
)
from jaxnet.solvers.grounded.system import TOLERANCE, Columns, Grounded, check_resolved
from jaxnet.solvers.passage import check_range

Rows = Callable[[Int[Array, " rows"]], tuple[Float[Array, "rows nodes"], list[Check]]]

MANY = 256
"""Solves, from which a factor pays even on a graph that mixes well."""


def pair_resistances(
    adjacency: Adjacency,
    nodes: Int[Array, " k"],
    first: Int[Array, "..."],
    second: Int[Array, "..."],
) -> tuple[Float[Array, "..."], list[Check]]:
    """R[nodes[first], nodes[second]], by one solve for each of the `nodes`."""
    system, checks = Grounded.of(adjacency, many=nodes.size > MANY)
    nodes, (first, second) = nodes.astype(jnp.int32), jnp.broadcast_arrays(first, second)
    ends, labels = (
        jnp.stack([first.ravel(), second.ravel()]).astype(jnp.int32),
        system.labels[nodes],
    )
    solve = _from_one_block if nodes.size <= system.block_size else _block_by_block
    resistances, own, errors = solve(system, nodes, ends)
    strength = take(lax.stop_gradient(system).strengths, nodes)
    resistances = _in_users_unit(system, resistances.reshape(first.shape), own * strength)
    connected = labels[first] == labels[second]
    checks += [
        check_resolved(errors * strength <= TOLERANCE / 4),
        check_range(jnp.where(connected, resistances, 0)),
    ]
    return jnp.where(connected, resistances, jnp.inf), checks


def _from_one_block(
    system: Grounded, nodes: Int[Array, " k"], ends: Int[Array, "2 pairs"]
) -> tuple[Float[Array, " pairs"], Float[Array, " k"], Float[Array, " k"]]:
    """The columns are kept for the gradient, which then only passes once over the edges."""
    dtype = system.unit.dtype

    def solve(system: Grounded, nodes: Array) -> tuple[list[Array], Array]:
        *known, errors = find_among(system, nodes)
        return list(map(packed, known)), errors.astype(dtype)

    def read(system: Grounded, nodes: Array, ends: Array, known: Any) -> tuple[Array, Array]:
        inverse = among(system, nodes, *map(unpacked, known))
        own = jnp.diagonal(inverse)
        drops = own[ends] - inverse[ends[::-1], ends]
        return drops.sum(axis=0).astype(dtype), own.astype(dtype)

    known, errors = lax.stop_gradient(system).in_float64(solve, nodes)
    return *system.in_float64(read, nodes, ends, known), errors


def _block_by_block(
    system: Grounded, nodes: Int[Array, " k"], ends: Int[Array, "2 pairs"]
) -> tuple[Float[Array, " pairs"], Float[Array, " k"], Float[Array, " k"]]:
    dtype, size = system.unit.dtype, system.block_size

    def solve(system: Grounded, nodes: Array, ends: Array) -> tuple[Array, Array, Array]:
        def add_block(
            state: tuple[Array, Array], start: Array, block: Array
        ) -> tuple[Array, Array]:
            columns, errors = system.solve(unit_currents(system, block))
            own, places = jnp.diagonal(take(columns, block)), jnp.clip(ends - start, 0, size - 1)
            # An end is last written by the block that holds its node.
            drops = jnp.where(
                ends >= start, own[places] - columns[nodes[ends[::-1]], places], state[0]
            )
            return drops, lax.dynamic_update_slice_in_dim(
                state[1], jnp.stack([own, errors]), start, 1
            )

        zeros = (jnp.zeros(ends.shape), jnp.zeros((2, nodes.size)))
        drops, (own, errors) = fold_blocks(
            add_block, zeros, nodes, size, needed=ends.max(initial=0) + 1, recompute=True
        )
        return drops.sum(axis=0).astype(dtype), own.astype(dtype), errors.astype(dtype)

    return system.in_float64(solve, nodes, ends)


def _in_users_unit(system: Grounded, resistances: Array, remoteness: Array) -> Array:
    """G[i, i]·W is the `remoteness` of a node. Its square cancels in a derivative."""
    cancellation = lax.stop_gradient(remoteness).max() ** 2
    return differentiable_in_float64(cancellation, resistances) / system.unit


def resistance_rows(adjacency: Adjacency) -> tuple[Rows, list[Check]]:
    system, checks = Grounded.of(adjacency, many=True)
    dtype = system.unit.dtype
    found, is_feasible = find_diagonal(system, jnp.full(adjacency.num_nodes, system.aim, dtype))

    def solve(system: Grounded, found: Array, nodes: Array) -> tuple[Array, Array, Array]:
        (own, errors), strength = diagonal(system, found), system.strengths

        def solve_block(nodes: Array) -> tuple[Array, Array]:
            columns, more = system.solve(unit_currents(system, nodes))
            rows = take(own, nodes)[:, None] + own[None, :] - 2 * columns.T
            is_apart = unit_currents(system, nodes).T == 0
            return jnp.where(is_apart, rows, 0).astype(dtype), more * take(strength, nodes)

        rows, more = map_blocks(solve_block, nodes, system.block_size, recompute=True)
        is_accurate = jnp.maximum((errors * strength).max(), more.max()) <= TOLERANCE / 4
        return rows, take(own * strength, nodes).astype(dtype), is_accurate

    def rows(nodes: Array) -> tuple[Array, list[Check]]:
        resistances, remoteness, is_accurate = system.in_float64(solve, found, nodes)
        connected = system.components_of(nodes)
        resistances = jnp.where(connected, _in_users_unit(system, resistances, remoteness), 0)
        checks = [check_resolved(is_accurate), check_range(resistances)]
        return jnp.where(connected, resistances, jnp.inf), checks

    return rows, [*checks, is_feasible]


def centred(system: Grounded, columns: Columns) -> Columns:
    """Less the mean over each component."""
    sizes = sum_by_label(jnp.ones(system.labels.shape, columns.dtype), system.labels)
    return columns - sum_by_label(columns, system.labels) / sizes[:, None]


def _times_pseudoinverse(
    system: Grounded, currents: Columns, aim: float | None = None
) -> tuple[Columns, Bool[Array, " columns"]]:
    """L⁺·`currents` in the system's unit, and which columns are accurate in norm."""
    grounded, errors = system.solve(centred(system, currents), aim)
    potentials = centred(system, grounded)
    return potentials, 2 * errors <= TOLERANCE * abs(potentials).max(axis=0)


def potential_rows(
    system: Grounded,
    currents_of: Callable[..., Columns],
    items: Array,
    aim: float | None = None,
) -> tuple[Float[Array, "items nodes"], list[Check]]:
    """L⁺ times `currents_of(system, block)` for blocks of the `items`, in the user's unit."""
    dtype = system.unit.dtype

    def solve(system: Grounded, block: Array) -> tuple[Array, Array]:
        potentials, is_accurate = _times_pseudoinverse(system, currents_of(system, block), aim)
        return (potentials / system.unit).T.astype(dtype), is_accurate

    rows, is_accurate = map_blocks(lambda x: system.in_float64(solve, x), items, system.block_size)
    return rows, [check_resolved(is_accurate), check_range(rows)]


def pseudoinverse_rows(adjacency: Adjacency) -> tuple[Rows, list[Check]]:
    system, checks = Grounded.of(adjacency)
    return lambda nodes: potential_rows(system, unit_currents, nodes), checks


def total_resistance(adjacency: Adjacency) -> tuple[Float[Array, ""], list[Check]]:
    """Σ R over the unordered pairs within each component, which is n·tr G - 1ᵀG1 there."""
    system, checks = Grounded.of(adjacency, many=True)
    dtype = system.unit.dtype
    found, is_feasible = find_diagonal(system, jnp.full(adjacency.num_nodes, system.aim, dtype))

    def add_up(system: Grounded, found: Array) -> tuple[Array, Array]:
        (own, errors), ones = diagonal(system, found), jnp.ones(system.labels.size)
        sums, error = system.solve(ones[:, None])
        sizes = sum_by_label(ones, system.labels)
        total = (sizes * own - sums[:, 0]).sum()
        doubt = (sizes * errors + jnp.where(system.is_free, error[0], 0)).sum()
        return (total / system.unit).astype(dtype), doubt <= TOLERANCE * total

    total, is_accurate = system.in_float64(add_up, found)
    return total, [*checks, is_feasible, check_resolved(is_accurate)]
