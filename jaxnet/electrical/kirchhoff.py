"""The Kirchhoff index, and the exact effect of single edges on it."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_floats
from jaxnet.core.arithmetic import divide
from jaxnet.core.blocks import map_blocks
from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import fall_back
from jaxnet.core.precision import epsilon
from jaxnet.core.tracing import on_host_if_possible, without_gradient
from jaxnet.graph.adjacency import Adjacency, Arcs, keep_arcs
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import is_first, weak_labels
from jaxnet.graph.measure import Input
from jaxnet.proximity.laplacian_routes import DENSE_ARRAYS, by_size
from jaxnet.solvers.grounded.entries import unit_currents
from jaxnet.solvers.grounded.resistance import MANY, centred, total_resistance
from jaxnet.solvers.grounded.system import TOLERANCE, Grounded, check_resolved
from jaxnet.solvers.passage import check_range
from jaxnet.solvers.resistance import Method, finite_resistance


def kirchhoff_index(graph: GraphLike) -> Float[Array, "*batch"]:
    """Σ R[i, j] over the unordered pairs of nodes. The lower it is, the better they are connected.

    It is infinite if the graph is disconnected. Masked nodes do not count.

    Args:
        graph: Undirected, with the weights as conductances.

    >>> round(float(kirchhoff_index([[0, 1, 0], [1, 0, 1], [0, 1, 0]])), 4)
    4.0

    Reference: D. J. Klein and M. Randić, *Resistance distance* (1993).
    """
    given = Input(graph, "kirchhoff_index")

    def densely() -> Array:
        given.require_memory(DENSE_ARRAYS, results=0, remedy="pass a sparse Graph")
        return given.evaluate(_index, sparse=False)

    return by_size(given, lambda: given.evaluate(_index, sparse=True), densely)


def _index(adjacency: Adjacency, *, sparse: bool) -> tuple[Array, list[Check]]:
    connected = is_connected(adjacency)
    adjacency = keep_arcs(adjacency, connected)
    if sparse:
        total, checks = total_resistance(adjacency)
    else:
        resistances, _, checks = finite_resistance(adjacency, Method.EITHER)
        total = (resistances / 2).sum(axis=1).sum()
    return jnp.where(connected, total, jnp.inf), [*checks, check_range(total)]


def is_connected(adjacency: Adjacency) -> Bool[Array, ""]:
    return (is_first(weak_labels(adjacency)) & adjacency.node_mask).sum(dtype=jnp.int32) <= 1


def edge_effects(graph: GraphLike, pairs: Any, change: Any = 1.0) -> Float[Array, "..."]:
    """How much `kirchhoff_index` grows if the weight of one pair changes, for each pair alone.

    It is exactly -n·c·‖L⁺b‖² / (1 + c·R[i, j]), with b = e_i - e_j and the n nodes of their
    component. Removing a bridge gives ∞, joining two components -∞, and a masked node 0.

    Args:
        graph: Undirected, with the weights as conductances.
        pairs: A tuple (i, j) of nodes, by index or label, linked or not. Each pair takes a solve.
        change: c, for all pairs or for each. Minus an edge's weight removes it.

    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> edge_effects(path, ([0, 0], [2, 1]), [1, -1]).round(4).tolist()
    [-2.0, inf]
    """
    given = Input(graph, "edge_effects")
    ends, checks = given.select_pairs(pairs)
    xp, change = on_host_if_possible(as_floats(change, "change", given.dtype))
    try:
        change = xp.broadcast_to(change, ends[0].shape)
    except ValueError:
        raise ValueError(
            f"change must be one number or one per pair, in the shape {ends[0].shape}, "
            f"but has the shape {change.shape}"
        ) from None
    value = without_gradient(change)
    checks.append(require(abs(value) < np.inf, "change must be finite, not {value}", value=value))
    return given.evaluate(effects_of, *ends, change, checks=checks)


def effect(size: Array, change: Array, spread: Array, resistance: Array) -> Array:
    """By Sherman and Morrison's formula, from a pair's `spread` ‖L⁺b‖² and its `resistance`."""
    return -size * change * divide(spread, 1 + change * resistance)


def effects_of(
    adjacency: Adjacency, firsts: Int[Array, "..."], seconds: Int[Array, "..."], change: Array
) -> tuple[Float[Array, "..."], list[Check]]:
    if not change.size:
        return change, []
    system, checks = Grounded.of(adjacency, many=change.size > MANY)
    dtype = change.dtype

    def solve(system: Grounded, block: tuple[Array, Array, Array]) -> tuple[Array, ...]:
        first, second, change = block[0], block[1], block[2] / system.unit
        inside = system.components_of(first).T
        dipoles = jnp.where(inside, unit_currents(system, first) - unit_currents(system, second), 0)
        # Nearly removing a near bridge leaves a small difference in the denominator.
        grounded, errors = system.solve(dipoles, min(system.aim, 1e-8))
        voltages, size = centred(system, grounded), inside.sum(axis=0, dtype=change.dtype)
        spread, resistance = (voltages**2).sum(axis=0), (dipoles * grounded).sum(axis=0)

        links, known = lax.stop_gradient((system.links, grounded))
        weights, is_bridge = fall_back(
            (change < 0).any(),
            lambda: lax.map(lambda x: _weight_and_bridge(links, *x), (first, second, known.T)),
            lambda: (jnp.zeros(change.shape), jnp.zeros(change.shape, bool)),
        )
        slack = 4 * epsilon(dtype) * weights
        splits = is_bridge & (change < 0) & (change + weights <= slack)
        rounding = system.rounding()
        in_norm = errors * jnp.sqrt(size) + rounding * jnp.linalg.norm(grounded, axis=0) / 2
        doubt = divide(2 * in_norm, jnp.sqrt(spread)) + divide(
            abs(change) * (2 * errors + rounding * resistance), 1 + change * resistance
        )
        is_accurate = splits | (doubt <= TOLERANCE) & (1 + change * resistance > 0)
        found = jnp.where(splits, 0, effect(size, change, spread, resistance)) / system.unit
        return found.astype(dtype), splits, is_accurate, change + weights >= -slack

    exists = adjacency.node_mask[firsts] & adjacency.node_mask[seconds] & (firsts != seconds)
    change = jnp.where(exists, change, 0)
    joins = (system.labels[firsts] != system.labels[seconds]) & (change > 0)
    is_inside = system.labels[firsts] == system.labels[seconds]
    pairs = (firsts.ravel(), jnp.where(is_inside, seconds, firsts).ravel(), change.ravel())
    found = map_blocks(lambda x: system.in_float64(solve, x), pairs, system.block_size)
    effects, splits, is_accurate, is_possible = (x.reshape(change.shape) for x in found)
    message = "a change of {change} would make a weight negative; minus the weight removes an edge"
    checks += [
        require(is_possible, message, change=change),
        check_resolved(is_accurate),
        check_range(effects),
    ]
    return jnp.where(joins, -jnp.inf, jnp.where(splits, jnp.inf, effects)), checks


def _weight_and_bridge(
    links: Arcs, first: Int[Array, ""], second: Int[Array, ""], voltages: Float[Array, " nodes"]
) -> tuple[Float[Array, ""], Bool[Array, ""]]:
    """Rounding would hide a bridge in R. But its two sides lie far apart in their voltages."""
    is_high = voltages > (voltages[first] + voltages[second]) / 2
    crosses = take(is_high, links.senders) & ~take(is_high, links.receivers) & (links.weights > 0)
    is_own = (links.senders == first) & (links.receivers == second)
    return jnp.where(is_own, links.weights, 0).sum(), crosses.any() & ~(crosses & ~is_own).any()
