"""Eigenvector centrality, also where the leading eigenvalue is repeated or zero."""

from functools import partial

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check
from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import (
    Adjacency,
    astype,
    by_symmetry,
    keep_arcs,
    normalized,
    times,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import (
    is_first,
    joins_equal,
    strong_labels,
    sum_by_label,
    until_unchanged,
)
from jaxnet.graph.measure import Input
from jaxnet.queries.declaration import (
    Measure,
    declare,
)
from jaxnet.solvers.fixed_point import Solution, cast
from jaxnet.solvers.implicit import check_converged
from jaxnet.solvers.spectrum.dominant import confirmed, differentiable, power_limit, refined
from jaxnet.solvers.spectrum.lanczos import symmetric_bounds
from jaxnet.solvers.spectrum.radius import FLOAT64_TOL
from jaxnet.solvers.spectrum.ties import shake

NEGLIGIBLE = 1e-5
"""A component that keeps less of the limit than this has a smaller eigenvalue than λ₁."""


def eigenvector_centrality(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """The leading eigenvector, of length 1: a node scores by the scores of those that point to it.

    It is the limit of iterating Aᵀ + I from all ones, which settles every tie. Components whose
    own largest eigenvalue is smaller score 0.

    >>> [round(x, 4) for x in eigenvector_centrality([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).tolist()]
    [0.5, 0.7071, 0.5]

    Reference: P. Bonacich, *Power and centrality: a family of measures* (1987).
    """
    return Input(graph).evaluate(_eigenvector)


def _eigenvector(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    incoming, _ = normalized(adjacency.transposed())
    solution, simple = _limit(lax.stop_gradient(incoming))
    cause = "the two largest eigenvalues are too close; try katz_centrality"
    check = check_converged(solution, "eigenvector_centrality", cause)
    has_edges = (incoming.weights > 0).any()
    scores = differentiable(incoming, solution.value, simple | ~has_edges)
    return jnp.where(has_edges, scores, solution.value), [check]


def _limit(incoming: Adjacency) -> tuple[Solution, Bool[Array, ""]]:
    """The limit, and whether a single component has the eigenvalue λ₁."""
    labels, dtype = strong_labels(incoming), incoming.weights.dtype
    with wide_types():
        wide = astype(incoming, jnp.float64)
        solution, leading = by_symmetry(
            wide, partial(_symmetric_limit, labels=labels), partial(_directed_limit, labels=labels)
        )
        simple = (leading & is_first(labels)).sum(dtype=jnp.int32) == 1
        return cast(refined(partial(times, wide), solution), dtype), simple


def _survivors(limit: Array, labels: Int[Array, " nodes"]) -> Bool[Array, " nodes"]:
    return sum_by_label(abs(limit), labels) > NEGLIGIBLE


def _symmetric_limit(graph: Adjacency, labels: Array) -> tuple[Solution, Bool[Array, " nodes"]]:
    radius, _ = symmetric_bounds(graph, FLOAT64_TOL)
    ones = graph.node_mask.astype(jnp.float64)
    solution = power_limit(partial(times, graph), ones, radius=radius)
    solution = confirmed(partial(times, graph), solution, shake(graph), labels, radius=radius)
    leading = _survivors(solution.value, labels)
    return solution._replace(value=jnp.where(leading, solution.value, 0)), leading


def _directed_limit(incoming: Adjacency, labels: Array) -> tuple[Solution, Bool[Array, " nodes"]]:
    """Where leading components feed each other, the last ones outgrow the rest only slowly.

    So nodes are ranked by the most leading components on a path to them, and each rank is iterated
    alone, from what the rank before it passes on (Rothblum, 1975).
    """
    inside, ones = joins_equal(incoming, labels), incoming.node_mask.astype(jnp.float64)
    cycles = keep_arcs(incoming, inside)
    alone = power_limit(partial(times, cycles), ones)
    alone = confirmed(partial(times, cycles), alone, shake(cycles), labels)
    leading = _survivors(alone.value, labels)
    gain = (incoming.at_senders(leading) & ~inside).astype(jnp.int32)

    def climb(ranks: Array) -> Array:
        offered = jnp.where(incoming.weights > 0, incoming.at_receivers(ranks) + gain, 0)
        return -incoming.min_by_sender(-offered, -ranks)

    ranks = until_unchanged(climb, leading.astype(jnp.int32))

    def next_rank(rank: Array, last: Solution) -> Solution:
        included = jnp.maximum(ranks, 1) == rank
        start = jnp.where(included, jnp.where(rank == 1, ones, times(incoming, last.value)), 0)
        limit = power_limit(lambda x: jnp.where(included, times(incoming, x), 0), start)
        return limit._replace(
            converged=limit.converged & last.converged & start.any(),
            num_steps=jnp.maximum(limit.num_steps, last.num_steps),
        )

    return lax.fori_loop(jnp.int32(1), ranks.max() + 1, next_rank, alone), leading


declare(Measure("eigenvector", eigenvector_centrality))
