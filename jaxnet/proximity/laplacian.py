"""Resistance, first-passage times and the Laplacian's pseudoinverse."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    keep_arcs,
    normalized,
    normalized_whole,
    strengths,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import (
    is_closed,
    joins_equal,
    leads_to,
    strong_labels,
    sum_by_label,
    together,
)
from jaxnet.proximity.laplacian_routes import (
    DENSE_ARRAYS,
    dense_resistances,
    route,
    sparse_passage,
    sparse_resistances,
    sparse_rows,
)
from jaxnet.queries.declaration import (
    PairMeasure,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.request import Request
from jaxnet.solvers.cancellation import MOST_CANCELLATION, at_weak_nodes, differentiable_in_float64
from jaxnet.solvers.grounded.passage import passage_columns, passage_rows
from jaxnet.solvers.grounded.resistance import pseudoinverse_rows, resistance_rows
from jaxnet.solvers.handover import hand_over
from jaxnet.solvers.passage import TRANSIENT, check_range, passage_costs, step_costs
from jaxnet.solvers.resistance import Method, finite_resistance
from jaxnet.solvers.spanning_tree import tree_passage_costs


def resistance_distance(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """R[i, j] = L⁺[i, i] + L⁺[j, j] - 2 L⁺[i, j], with the weights as conductances.

    Self-loops have no effect, and R is infinite across components.

    Args:
        graph: Undirected, weighted or not.
        rows, columns: Give only these, by index or label. With both, a large `Graph` takes one
            sparse solve per node. Whole rows also need the diagonal of L⁺.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> resistance_distance([[0, 1, 0], [1, 0, 0.25], [0, 0.25, 0]])[0].round(4).tolist()
    [0.0, 1.0, 5.0]
    """
    return entries(_RESISTANCE, graph, rows, columns, pairs)


def laplacian_pinv(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """L⁺, the pseudoinverse of L = diag(W) - A.

    It is 0 across components. Errors are small relative to a component's largest entry.

    Args:
        graph: Undirected, weighted or not.
        rows, columns: Give only these, by index or label. On a large `Graph` each is one solve.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> laplacian_pinv([[0, 1], [1, 0]]).tolist()
    [[0.25, -0.25], [-0.25, 0.25]]
    """
    return entries(_PSEUDOINVERSE, graph, rows, columns, pairs)


def mean_first_passage_time(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """τ[i, j], the mean number of steps that a random walk takes from i to j, with τ[i, i] = 0.

    The walk follows an arc with probability proportional to its weight, self-loops included.
    τ is infinite unless the walk is certain to arrive.

    Args:
        graph: Directed or not, weighted or not.
        rows, columns: Give only these, by index or label. On a large `Graph` each column is one
            solve. Whole rows need the diagonal of L⁺, or on a directed graph the whole matrix.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> mean_first_passage_time([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[0].round(4).tolist()
    [0.0, 1.0, 4.0]
    """
    return entries(_PASSAGE, graph, rows, columns, pairs)


def _resistance(adjacency: Adjacency, *, method: Method) -> tuple[Array, list[Check]]:
    resistance, labels, checks = finite_resistance(adjacency, method)
    # Unlike a selection, a sum keeps no mask for the gradient.
    return resistance + jnp.where(together(labels), 0, jnp.inf).astype(resistance.dtype), checks


def _pseudoinverse(adjacency: Adjacency, *, method: Method) -> tuple[Array, list[Check]]:
    """L⁺ = -J R J / 2 in each component, with J the centring matrix."""
    resistance, labels, checks = finite_resistance(adjacency, method)
    sizes = sum_by_label(jnp.ones(labels.shape, resistance.dtype), labels)
    means = (resistance / sizes[:, None]).sum(axis=1)
    overall = jnp.where(together(labels), means[None, :] / sizes[:, None], 0).sum(axis=1)
    offsets = means - overall / 2
    centred = (offsets[:, None] + offsets[None, :] - resistance) / 2
    return jnp.where(together(labels), centred, 0), checks


def passage_times(
    adjacency: Adjacency,
    summary: Callable[[Adjacency, Int[Array, " nodes"], Float[Array, "nodes nodes"]], Array]
    | None = None,
) -> tuple[Array, list[Check]]:
    """τ, or `summary(adjacency, labels, τ)` with 0 for an infinite τ.

    Near a weak cut the summary's derivatives are taken in float64, along with those of τ.
    """
    labels = strong_labels(adjacency)
    closed = is_closed(adjacency, labels)
    may_miss = closed[None, :] & ~together(labels)
    if not adjacency.symmetric:
        may_miss = leads_to(adjacency, may_miss, avoid_diagonal=True).T
    walk = (adjacency, labels, closed, may_miss)

    def solve(solver: Callable[[Array, Array, Array], Array], *walk: Any) -> tuple[Array, Array]:
        times = _finite_times(solver, *walk)
        return times, summary(walk[0], walk[1], times) if summary else times

    def careful(adjacency: Adjacency, *structure: Array) -> Array:
        if not adjacency.symmetric:
            return solve(passage_costs, adjacency, *structure)[1]
        # The derivatives by an edge's two arcs can cancel, so they are added here.
        both_ways, _ = Matrix(adjacency.dense(), symmetric=True).symmetrized()
        return solve(tree_passage_costs, both_ways, *structure)[1]

    times, result = solve(passage_costs, *walk)
    at_leaves = at_weak_nodes(Matrix(adjacency.dense(), symmetric=False), leaves_only=True)
    cancellation = jnp.maximum(lax.stop_gradient(times).max() / len(times), at_leaves)
    result = hand_over(careful, cancellation > MOST_CANCELLATION, result, *walk)
    result = differentiable_in_float64(at_leaves if adjacency.symmetric else cancellation, result)
    checks = [normalized_whole(adjacency)[2], check_range(times)]
    return result if summary else jnp.where(may_miss, jnp.inf, result), checks


def _finite_times(
    solver: Callable[[Array, Array, Array], Array],
    adjacency: Adjacency,
    labels: Int[Array, " nodes"],
    closed: Bool[Array, " nodes"],
    may_miss: Bool[Array, "nodes nodes"],
) -> Float[Array, "nodes nodes"]:
    inside = joins_equal(adjacency, labels)
    # Absent arcs out of a closed class would make τ jump, so they get no derivative.
    scaled, unit = normalized(keep_arcs(adjacency, inside | ~adjacency.at_senders(closed)))
    costs = step_costs(adjacency, labels, unit) if adjacency.symmetric else strengths(scaled)
    times = solver(scaled.dense(), costs, jnp.where(closed, labels, TRANSIENT))
    return jnp.where(may_miss, 0, times)


_laplacian = partial(
    PairMeasure, arrays=DENSE_ARRAYS, cost=dense_algebra, large_is_close=False, unreached=math.inf
)
_RESISTANCE = declare(
    _laplacian(
        "resistance",
        resistance_distance,
        needs_undirected=True,
        symmetric=True,
        rows_need_diagonal=True,
        run=partial(route, densely=dense_resistances, sparsely=sparse_resistances),
        whole=_resistance,
        rows=resistance_rows,
    )
)
_PSEUDOINVERSE = declare(
    _laplacian(
        "laplacian-pinv",
        laplacian_pinv,
        needs_undirected=True,
        symmetric=True,
        large_is_close=True,
        unreached=None,
        run=partial(route, densely=dense_resistances, sparsely=sparse_rows),
        whole=_pseudoinverse,
        rows=pseudoinverse_rows,
    )
)
_PASSAGE = declare(
    _laplacian(
        "first-passage",
        mean_first_passage_time,
        rows_need_diagonal=True,
        run=partial(route, densely=Request.evaluate, sparsely=sparse_passage),
        whole=passage_times,
        rows=passage_rows,
        columns=passage_columns,
    )
)
