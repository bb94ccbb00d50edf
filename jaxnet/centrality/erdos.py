"""Centralities from the importance ψ = 1/E that nodes give each other."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, check_finite, require
from jaxnet.core.indexing import take
from jaxnet.core.precision import epsilon, matmul, or_float64
from jaxnet.graph.adjacency import Adjacency, rows_of
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import unweighted
from jaxnet.graph.labelling import sum_by_label, weak_labels
from jaxnet.proximity.erdos import (
    IMPORTANCE,
    MAX_STEPS,
    PARAMETERS,
    TOL,
    Settings,
    as_settings,
    importance_rows,
    with_method,
)
from jaxnet.proximity.erdos_newton import Method
from jaxnet.queries.declaration import (
    Measure,
    centrality_input,
    declare,
    steps_over_pairs,
)
from jaxnet.queries.matrix import PairMatrix
from jaxnet.queries.request import Request
from jaxnet.solvers.m_matrix import grounded_inverse
from jaxnet.solvers.refusal import differentiable_if

WORST_ERROR = 3e-3


def erdos_centrality(
    graph: GraphLike,
    *,
    rows: Any = None,
    tol: Any = TOL,
    max_steps: Any = MAX_STEPS,
    power: Any = 1,
) -> Float[Array, "*batch nodes"]:
    """Ψ_i = Σ ψ[i, l] over the neighbours l of i: how important i is to those next to it.

    The arguments are those of `erdos_numbers`. Targets are taken in blocks, so memory grows with
    the edges. With `rows`, only those nodes are scored.

    >>> import networkx
    >>> erdos_centrality(networkx.star_graph(3)).round(1).tolist()
    [3.0, 0.5, 0.5, 0.5]

    Reference: G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for network
    analysis* (2018).
    """
    given = centrality_input(_ERDOS, graph)
    rows, checks = given.select(rows)
    request = Request(IMPORTANCE, given, _over_neighbours, (rows,), checks, (given.count(rows), 1))
    scores: Array = request.run(tol=tol, max_steps=max_steps, power=power)
    return scores


def importance_centrality(
    graph: GraphLike, *, tol: Any = TOL, max_steps: Any = MAX_STEPS, power: Any = 1
) -> Float[Array, "*batch nodes"]:
    """Where a walk spends its time that steps from j to i with probability ψ[i, j] / Σ_l ψ[l, j].

    Each component's scores add up to its share of the nodes that have an edge. The arguments are
    those of `erdos_numbers`.

    >>> importance_centrality([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).tolist()
    [0.5, 0.5, 0.0]

    Reference: as for `erdos_centrality`, where it is called importance eigenvector centrality.
    """
    given = centrality_input(_IMPORTANCE, graph)
    settings, checks = as_settings(given, tol, max_steps, power)
    evaluate = partial(given.evaluate, _importance_centrality, settings, checks=checks)
    scores: Array = with_method(evaluate, (given.source, settings))
    return scores


def _over_neighbours(matrix: PairMatrix, rows: Array | None) -> Array:
    links = unweighted(matrix.adjacency)

    def score(targets: Int[Array, " block"], block: Float[Array, "block nodes"]) -> Array:
        return (block * rows_of(links, targets)).sum(axis=1, keepdims=True)

    return matrix.reduce_rows(score, rows)[..., 0]


def _importance_centrality(
    adjacency: Adjacency, settings: Settings, *, method: Method
) -> tuple[Array, list[Check]]:
    settings = settings._replace(tol=_tighter_for_derivatives(settings.tol, adjacency.weights))
    solve, checks = importance_rows(adjacency, settings, method=method)
    importance, solved = solve(jnp.arange(adjacency.num_nodes, dtype=jnp.int32))
    labels, dtype = weak_labels(adjacency), importance.dtype
    importance = divide(importance, lax.stop_gradient(importance).max(axis=0, keepdims=True))
    steps = divide(importance, importance.sum(axis=0, keepdims=True)).T
    # If the walk leaks at one node of each component and restarts there, it is the same walk.
    leak = _most_visited(lax.stop_gradient(steps), labels).astype(dtype)
    inverse = grounded_inverse(steps, leak)
    visits = matmul(leak[None, :], inverse)[0]
    sizes = sum_by_label(jnp.ones_like(visits), labels)
    linked = (sizes > 1).astype(dtype)
    scores = divide(visits / sum_by_label(visits, labels) * sizes * linked, linked.sum())
    finite = check_finite(scores, "the walk's times overflow; narrow the weights' range")
    mixing_time = (inverse.sum(axis=1) - 2 * sizes).max()
    resolved = require(
        mixing_time * _finest_tol(dtype) <= WORST_ERROR,
        "the derivatives of importance_centrality cannot be resolved across so weak a cut; "
        f"narrow the weights' range{or_float64(dtype)}",
    )
    return differentiable_if(resolved, scores), [*checks, *solved, finite]


def _most_visited(
    steps: Float[Array, "nodes nodes"], labels: Int[Array, " nodes"]
) -> Bool[Array, " nodes"]:
    """In each component, the first of the nodes that most steps lead to."""
    arrivals, nodes = steps.sum(axis=0), jnp.arange(labels.size, dtype=jnp.int32)
    is_best = arrivals == take(arrivals.at[labels].max(arrivals), labels)
    candidates = jnp.where(is_best, nodes, labels.size)
    return nodes == take(candidates.at[labels].min(candidates), labels)


def _finest_tol(dtype: Any) -> float:
    return max(epsilon(dtype), 1e-12)


@jax.custom_jvp
def _tighter_for_derivatives(
    tol: Float[Array, ""], weights: Float[Array, "..."]
) -> Float[Array, ""]:
    """The flows both ways over a cut of weight w nearly cancel, which magnifies errors by 1/w."""
    return tol


@_tighter_for_derivatives.defjvp
def _tighter_for_derivatives_jvp(primals: Any, _: Any) -> tuple[Array, Array]:
    tol, weights = lax.stop_gradient(primals)
    weakest = divide(jnp.where(weights > 0, weights, weights.max()).min(), weights.max())
    tol = jnp.minimum(tol, jnp.maximum(4 * TOL * weakest, _finest_tol(tol.dtype)))
    return tol, jnp.zeros_like(tol)


_erdos = partial(Measure, parameters=PARAMETERS, needs_undirected=True)
_ERDOS = declare(_erdos("erdos", erdos_centrality))
_IMPORTANCE = declare(_erdos("importance", importance_centrality, arrays=5, cost=steps_over_pairs))
