"""The limit of PageRank for a walk that never restarts."""

from functools import partial

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    astype,
    is_directed,
    normalized,
    strengths,
    times,
    transitions,
)
from jaxnet.graph.labelling import is_closed, is_first, strong_labels, sum_by_label, weak_labels
from jaxnet.solvers.fixed_point import cast
from jaxnet.solvers.implicit import check_converged
from jaxnet.solvers.spectrum.dominant import confirmed, differentiable, power_limit, refined
from jaxnet.solvers.spectrum.ties import shake

UNMIXED = 1e-6


def undamped_pagerank(
    adjacency: Adjacency, restarts: Float[Array, " nodes"]
) -> tuple[Array, list[Check]]:
    """On an undirected graph each component keeps its restarts, and spreads them by strength."""
    strength, labels = strengths(normalized(adjacency)[0]), weak_labels(adjacency)
    spread = divide(strength, sum_by_label(strength, labels)) * sum_by_label(restarts, labels)
    visits = jnp.where((spread > 0).any() & ~is_directed(adjacency), spread, restarts)
    checks = []
    if not adjacency.symmetric:
        visits, check = _stationary(adjacency, restarts, lax.stop_gradient(visits))
        checks.append(check)
    return divide(visits, visits.sum()), checks


def _stationary(adjacency: Adjacency, restarts: Array, start: Array) -> tuple[Array, Check]:
    """Dead ends lead to one more node, and that to the restarts: 2n arcs in place of n²."""
    size, dtype = adjacency.num_nodes, start.dtype
    nodes, extra = jnp.arange(size, dtype=jnp.int32), jnp.full(size, size, jnp.int32)
    senders, receivers = (ends.ravel() for ends in adjacency.ends)
    scaled, exists = normalized(adjacency)[0], adjacency.node_mask
    dead_ends = (strengths(scaled) == 0) & exists
    walk = Arcs(
        jnp.concatenate([senders, nodes, extra]),
        jnp.concatenate([receivers, extra, nodes]),
        jnp.concatenate([scaled.weights.ravel(), dead_ends.astype(dtype), restarts]),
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
        solution = confirmed(step, solution, shake(incoming), labels, agreement=UNMIXED)
        trapped = jnp.where(closed, 0, solution.value).sum() <= UNMIXED * solution.value.sum()
        solution = refined(step, solution._replace(converged=solution.converged & trapped))
        solution = cast(solution, dtype)
    visits = differentiable(
        transitions(walk).transposed(), jnp.where(closed, solution.value, 0), traps == 1
    )
    cause = "at damping 1 the walk mixes too slowly on this graph; lower the damping"
    return visits[:size], check_converged(solution, "PageRank", cause)
