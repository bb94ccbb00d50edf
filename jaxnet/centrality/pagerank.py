"""PageRank, and its limit for a walk that never restarts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arguments import as_number
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, require
from jaxnet.core.precision import wide_types
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    astype,
    is_directed,
    keep_arcs,
    normalized,
    strengths,
    times,
    transitions,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import is_closed, is_first, strong_labels, sum_by_label, weak_labels
from jaxnet.graph.measure import Input
from jaxnet.proximity.discount import check_discount
from jaxnet.proximity.pagerank import DAMPING, time_shares
from jaxnet.solvers.dominant import differentiable, power_limit, refined
from jaxnet.solvers.fixed_point import cast
from jaxnet.solvers.implicit import check_converged

UNMIXED = 1e-6


def pagerank(graph: GraphLike, *, damping: Any = DAMPING) -> Float[Array, "*batch nodes"]:
    """The share of its time that a random walk spends at each node, if it restarts anywhere.

    Args:
        graph: Directed or not, weighted or not. From a node without a way out, the walk restarts.
        damping: The probability of going on, from 0 to 1. At 1 the result is the limit, which on
            a connected undirected graph is W/ΣW.

    >>> pagerank([[0, 1, 0], [1, 0, 1], [0, 1, 0]], damping=1).tolist()
    [0.25, 0.5, 0.25]

    Reference: L. Page, S. Brin, R. Motwani and T. Winograd, *The PageRank citation ranking* (1999).
    """
    given = Input(graph)
    damping = as_number(damping, "damping", given.dtype)
    xp, value = on_host_if_possible(without_gradient(damping))
    message = "damping must be between 0 and 1, but is {damping}"
    checks = [require((value >= 0) & (value <= 1), message, damping=value)]
    checks += check_discount(xp.where(value == 1, xp.zeros_like(value), value), "damping")
    # The limit is compiled only where it may be needed.
    may_be_one = is_traced(value) or bool(value == 1)
    return given.evaluate(_pagerank, damping, checks=checks, may_be_one=may_be_one)


def _pagerank(
    adjacency: Adjacency, damping: Array, *, may_be_one: bool
) -> tuple[Array, list[Check]]:
    anywhere = adjacency.node_mask.astype(damping.dtype)[None, :]
    below_one = (damping >= 0) & (damping < 1)
    shares, check = time_shares(adjacency, jnp.where(below_one, damping, 0), anywhere)
    if not may_be_one:
        return shares[0], [check]
    limit, checks = _undamped(keep_arcs(adjacency, ~below_one))
    # The limit does not know its derivative by the damping. This makes that NaN, and not 0.
    limit += 0 * jnp.sqrt(1 - damping)
    return jnp.where(below_one, shares[0], limit), [check, *checks]


def _undamped(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """On an undirected graph each component keeps its nodes' share, and spreads it by strength."""
    strength, labels = strengths(normalized(adjacency)[0]), weak_labels(adjacency)
    ones = adjacency.node_mask.astype(strength.dtype)
    spread = divide(strength, sum_by_label(strength, labels)) * sum_by_label(ones, labels)
    visits = jnp.where((strength > 0).any() & ~is_directed(adjacency), spread, ones)
    checks = []
    if not adjacency.symmetric:
        visits, check = _stationary(adjacency, lax.stop_gradient(visits))
        checks.append(check)
    return divide(visits, visits.sum()), checks


def _stationary(adjacency: Adjacency, start: Array) -> tuple[Array, Check]:
    """Dead ends lead to one more node, and that leads everywhere: 2n arcs in place of n²."""
    size, dtype = adjacency.num_nodes, start.dtype
    nodes, extra = jnp.arange(size, dtype=jnp.int32), jnp.full(size, size, jnp.int32)
    senders, receivers = (ends.ravel() for ends in adjacency.ends)
    scaled, exists = normalized(adjacency)[0], adjacency.node_mask
    dead_ends = (strengths(scaled) == 0) & exists
    walk = Arcs(
        jnp.concatenate([senders, nodes, extra]),
        jnp.concatenate([receivers, extra, nodes]),
        jnp.concatenate([scaled.weights.ravel(), dead_ends.astype(dtype), exists.astype(dtype)]),
        jnp.append(exists, True),
        symmetric=False,
    )
    labels = strong_labels(walk)
    closed = is_closed(walk, labels) & walk.node_mask
    traps = (closed & is_first(labels)).sum(dtype=jnp.int32)
    frozen = lax.stop_gradient(walk)
    with wide_types():
        # Probabilities rounded to float32 would make one trap slowly drain into another.
        incoming = transitions(astype(frozen, jnp.float64)).transposed()
        step = partial(times, incoming)
        solution = power_limit(step, jnp.pad(start, (0, 1)).astype(jnp.float64))
        settled = _has_mixed(step, solution.value, labels, closed)
        solution = refined(step, solution._replace(converged=solution.converged & settled))
        solution = cast(solution, dtype)
    visits = differentiable(
        transitions(walk).transposed(), jnp.where(closed, solution.value, 0), traps == 1
    )
    cause = "at damping 1 the walk mixes too slowly on this graph; lower the damping"
    return visits[:size], check_converged(solution, "PageRank", cause)


def _has_mixed(
    step: Callable[[Array], Array], visits: Array, labels: Array, closed: Array
) -> Array:
    """Whether all the walk is in traps, and in each returns to the same shares after a shake.

    A small change per step proves nothing where the flow between two regions is smaller still.
    """
    shake = np.random.default_rng(0).uniform(1, 2, visits.size)
    again = power_limit(step, visits * shake).value
    first, second = (divide(x, sum_by_label(x, labels)) for x in (visits, again))
    errors = jnp.where(closed, abs(first - second) * sum_by_label(visits, labels), visits)
    return errors.sum() <= UNMIXED * visits.sum()
