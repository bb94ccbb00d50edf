"""Eigenvector centrality for walks that never step straight back."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide, unit_length
from jaxnet.core.checks import Check, require
from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import Adjacency, Arcs, astype, strengths, times
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import unweighted
from jaxnet.graph.labelling import sum_by_label, until_unchanged, weak_labels
from jaxnet.queries.declaration import (
    Measure,
    centrality_input,
    declare,
)
from jaxnet.solvers.fixed_point import Solution, cast
from jaxnet.solvers.implicit import check_converged
from jaxnet.solvers.spectrum.dominant import confirmed, power_limit, refined
from jaxnet.solvers.spectrum.ties import shake


def non_backtracking_centrality(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """The first n entries of the leading eigenvector of [[A, I - D], [I, 0]], scaled to length 1.

    Unlike eigenvector centrality, it does not gather on one hub. The graph must be undirected and
    have a cycle. Weights are ignored. Ties between components go as in the limit of iterating
    that matrix plus I, from n ones and n zeros.

    >>> import networkx
    >>> non_backtracking_centrality(networkx.complete_graph(4)).round(4).tolist()
    [0.5, 0.5, 0.5, 0.5]

    Reference: T. Martin, X. Zhang and M. E. J. Newman, *Localization and centrality in networks*
    (2014).
    """
    return centrality_input(_NON_BACKTRACKING, graph).evaluate(_non_backtracking)


def _non_backtracking(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    links = unweighted(adjacency)
    labels = weak_labels(links)
    # A tree has two ends of edges too few for two per node, and a single cycle just enough.
    surplus = sum_by_label(strengths(links).astype(jnp.int32) - 2, labels)
    solution = _leading_vector(links, labels, surplus > 0)
    scores = jnp.where((surplus > 0).any(), solution.value, _on_single_cycles(links, labels))
    message = "non_backtracking_centrality is undefined on a graph without a cycle"
    cause = "the two largest eigenvalues are too close; try katz_centrality"
    return unit_length(scores), [
        require((surplus >= 0).any(), message),
        check_converged(solution, "non_backtracking_centrality", cause),
    ]


def _leading_vector(
    links: Arcs, labels: Int[Array, " nodes"], start: Bool[Array, " nodes"]
) -> Solution:
    with wide_types():
        wide = astype(links, jnp.float64)
        branches = strengths(wide) - 1

        def product(vector: Array) -> Array:
            now, before = vector.reshape(2, -1)
            return jnp.concatenate([times(wide, now) - branches * before, now])

        solution = power_limit(product, jnp.pad(start.astype(jnp.float64), (0, start.size)))
        solution = confirmed(product, solution, jnp.tile(shake(wide), 2), jnp.tile(labels, 2))
        scores = refined(product, solution).value[: start.size]
        return cast(solution._replace(value=scores), links.weights.dtype)


def _on_single_cycles(links: Arcs, labels: Array) -> Array:
    """With at most one cycle per component the iteration grows only linearly, but has a formula.

    All nodes of a component score its size over the length of its cycle.
    """
    ones = jnp.ones(links.num_nodes, links.weights.dtype)
    on_cycle = until_unchanged(lambda kept: jnp.where(times(links, kept) >= 2, kept, 0), ones)
    return divide(sum_by_label(ones, labels), sum_by_label(on_cycle, labels))


_NON_BACKTRACKING = declare(
    Measure(
        "non-backtracking", non_backtracking_centrality, needs_undirected=True, ignores_weights=True
    )
)
