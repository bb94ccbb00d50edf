"""Entries of the grounded inverse G: among some nodes, and on its whole diagonal.

Their derivative is -xᵀ dL y, for the potentials x and y of two nodes. So it needs no further solve.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int, UInt32

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.blocks import map_blocks
from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import take
from jaxnet.core.precision import matmul, packed, unpacked
from jaxnet.graph.rows import one_hot
from jaxnet.solvers.grounded import host
from jaxnet.solvers.grounded.system import (
    ROUNDING,
    Columns,
    Grounded,
    UnresolvedError,
    with_derivatives,
)

ARCS_AT_ONCE = 2**13
ENERGY = 500
"""The aim for the energy of an error, over the usual one squared. Gradients have its root."""
MOST_WORK = 2e11
"""Nodes times arcs. A solve for every node then takes about an hour."""


def unit_currents(system: Grounded, nodes: Int[Array, " columns"]) -> Columns:
    return one_hot(nodes, system.labels.size, system.unit.dtype).T


@jax.custom_jvp
def among(
    system: Grounded, nodes: Int[Array, " k"], columns: Columns, entries: Float[Array, "k k"]
) -> Float[Array, "k k"]:
    """G[nodes][:, nodes], whose `entries` are known, with derivatives from the nodes' `columns`."""
    return entries


@among.defjvp
def _among_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    system, nodes, known, _ = primals
    columns = with_derivatives(system, unit_currents(system, nodes), known)
    return among(*primals), -_energies(system, tangents[0].links.weights, columns)


def find_among(
    system: Grounded, nodes: Int[Array, " k"]
) -> tuple[Columns, Float[Array, "k k"], Float[Array, " k"]]:
    """The columns and the entries for `among`, and the errors of those.

    With the residuals r, X[nodes] + Xᵀr is off by only rᵀGr, which is at most u·Σ r²/W. That takes
    fewer steps, and holds behind a weak cut, where even rounding leaves a large residual.
    """
    currents, strengths = unit_currents(system, nodes), system.strengths[:, None]
    columns, left = system.with_residual(currents, ENERGY * system.aim**2, in_norm=True)
    entries = take(columns, nodes) + matmul(columns.T, left)
    square = (left * (left * reciprocals(strengths, strengths > 0))).sum(axis=0)
    return columns, entries, square * system.longest + ROUNDING * entries.diagonal()


def _energies(system: Grounded, weights: Float[Array, " arcs"], columns: Columns) -> Array:
    """Xᵀ L X for the Laplacian of these `weights`."""
    size = min(ARCS_AT_ONCE, weights.size)
    count = math.ceil(weights.size / size)
    parts = [
        jnp.pad(part, (0, count * size - part.size)).reshape(count, size)
        for part in (*system.links.ends, weights)
    ]

    @jax.checkpoint
    def add_arcs(total: Array, arcs: list[Array]) -> tuple[Array, None]:
        drops = take(columns, arcs[0]) - take(columns, arcs[1])
        return total + matmul((arcs[2][:, None] * drops).T, drops), None

    zeros = jnp.zeros((columns.shape[1],) * 2, columns.dtype)
    total: Array = lax.scan(add_arcs, zeros, parts)[0]
    return total / 2


def find_diagonal(
    system: Grounded, aims: Float[Array, " nodes"]
) -> tuple[UInt32[Array, "2 nodes 2"], Check]:
    """The diagonal and its errors, packed for `diagonal`. `aims` are those of `approximate`."""
    size, num_arcs = system.labels.size, (system.links.weights > 0).sum(dtype=jnp.float32)
    is_feasible = system.is_direct | (float(size) * num_arcs <= MOST_WORK)
    message = (
        "whole rows of resistances need a solve for each node of this graph, which would take "
        "hours; ask for pairs=, or rows= with columns=, or estimate them by resistance_embedding"
    )

    def find(system: Grounded, aims: Array, is_feasible: Array) -> Array:
        iterates = is_feasible & ~system.is_direct

        def solve_block(nodes: Array) -> Array:
            currents = jnp.where(iterates, unit_currents(system, nodes), 0)
            columns, errors = system.approximate(currents, take(aims, nodes))
            return jnp.stack([jnp.diagonal(take(columns, nodes)), errors], axis=1)

        def by_solves() -> Array:
            return map_blocks(solve_block, jnp.arange(size, dtype=jnp.int32), system.block_size).T

        def by_factor() -> Array:
            entries = host.diagonal(system.links, system.is_free, system.is_direct)
            # The recurrence and a solve round apart, by up to one step for each node on their way.
            return jnp.stack([entries, ROUNDING / 2 * math.sqrt(size) * entries])

        return packed(lax.cond(iterates, by_solves, by_factor))

    system, aims = lax.stop_gradient((system, aims))
    return system.in_float64(find, aims, is_feasible), require(
        is_feasible, message, UnresolvedError
    )


def diagonal(
    system: Grounded, found: UInt32[Array, "2 nodes 2"]
) -> tuple[Float[Array, " nodes"], Float[Array, " nodes"]]:
    """The diagonal with its derivatives, which solve for every node, and its errors."""
    entries, errors = unpacked(found)
    return _diagonal(system, entries), errors


@jax.custom_jvp
def _diagonal(system: Grounded, known: Float[Array, " nodes"]) -> Float[Array, " nodes"]:
    return known


@_diagonal.defjvp
def _diagonal_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    system = primals[0]

    def slopes(nodes: Array) -> Array:
        columns, _ = system.solve(unit_currents(system, nodes))
        return -_energies(system, tangents[0].links.weights, columns).diagonal()

    everyone = jnp.arange(system.labels.size, dtype=jnp.int32)
    return _diagonal(*primals), map_blocks(slopes, everyone, system.block_size, recompute=True)
