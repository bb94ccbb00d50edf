"""Resistance, first-passage times and the Laplacian's pseudoinverse."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul, widened
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    keep_arcs,
    normalized,
    normalized_whole,
    strengths,
    without_loops,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import (
    is_closed,
    joins_equal,
    leads_to,
    strong_labels,
    sum_by_label,
    weak_labels,
)
from jaxnet.queries.declaration import (
    PairMeasure,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.solvers.cancellation import MOST_CANCELLATION, at_weak_nodes, differentiable_in_float64
from jaxnet.solvers.handover import hand_over, only_if
from jaxnet.solvers.passage import TRANSIENT, passage_costs
from jaxnet.solvers.spanning_tree import tree_passage_costs, tree_resistances


def resistance_distance(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """R[i, j] = L⁺[i, i] + L⁺[j, j] - 2 L⁺[i, j], with the weights as conductances.

    Self-loops have no effect, and R is infinite across components.

    Args:
        graph: Undirected, weighted or not.
        rows, columns: Give only these, by index or label. The whole matrix is still computed.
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
        rows, columns: Give only these, by index or label. The whole matrix is still computed.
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
        rows, columns: Give only these, by index or label. The whole matrix is still computed.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> mean_first_passage_time([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[0].round(4).tolist()
    [0.0, 1.0, 4.0]
    """
    return entries(_PASSAGE, graph, rows, columns, pairs)


def _check_range(values: Array) -> Check:
    cause = f"the result, or the spread of the weights, is past the range of {values.dtype}"
    return check_finite(values, f"{cause}; narrow the weights' range")


def _finite_resistance(adjacency: Adjacency) -> tuple[Array, Array, list[Check]]:
    """R with zeros across components, and the components' labels."""
    labels = weak_labels(adjacency)
    links = keep_arcs(without_loops(adjacency), joins_equal(adjacency, labels))
    scaled, unit, none_lost = normalized_whole(links)
    resistance = _round_trips(scaled.dense(), labels)
    weakly_cut = resistance.max() * strengths(scaled).max() > MOST_CANCELLATION
    resistance = hand_over(tree_resistances, weakly_cut, resistance, scaled.dense())
    resistance = jnp.where(_together(labels), resistance, 0) / unit
    return resistance, labels, [none_lost, _check_range(resistance)]


@jax.custom_jvp
def _round_trips(weights: Float[Array, "n n"], labels: Int[Array, " n"]) -> Float[Array, "n n"]:
    """A round trip costs R times the sum of the costs over the component, so that sum is 1."""
    shares = 1 / sum_by_label(jnp.ones(labels.shape, weights.dtype), labels)
    one_way = passage_costs(weights, shares, labels)
    return jnp.where(_together(labels), one_way + one_way.T, 0)


@_round_trips.defjvp
def _round_trips_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    """-R/2 serves for L⁺ in -L⁺ dL L⁺. In float32 the products would square the cancellation."""
    resistance: Array = _round_trips(*primals)

    def slope(*factors: Array) -> Array:
        inverse, links = widened(factors)
        links = (links + links.T) / 2
        moved = matmul(inverse, matmul(jnp.diag(links.sum(axis=1)) - links, inverse)) / 4
        own = jnp.diagonal(moved)
        return jnp.astype(moved + moved.T - own[:, None] - own[None, :], resistance.dtype)

    return resistance, only_if(jnp.bool_(True), slope, resistance, tangents[0])


def _resistance(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    resistance, labels, checks = _finite_resistance(adjacency)
    return jnp.where(_together(labels), resistance, jnp.inf), checks


def _pseudoinverse(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """L⁺ = -J R J / 2 in each component, with J the centring matrix."""
    resistance, labels, checks = _finite_resistance(adjacency)
    sizes = sum_by_label(jnp.ones(labels.shape, resistance.dtype), labels)
    means = (resistance / sizes[:, None]).sum(axis=1)
    overall = jnp.where(_together(labels), means[None, :] / sizes[:, None], 0).sum(axis=1)
    offsets = means - overall / 2
    centred = (offsets[:, None] + offsets[None, :] - resistance) / 2
    return jnp.where(_together(labels), centred, 0), checks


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
    may_miss = closed[None, :] & ~_together(labels)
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
    checks = [normalized_whole(adjacency)[2], _check_range(times)]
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
    costs = strengths(scaled)
    if adjacency.symmetric:
        # An absent edge to an isolated node is the exception: it offers a detour of two steps.
        costs += (
            2 * strengths(keep_arcs(adjacency, ~inside & adjacency.at_receivers(costs == 0))) / unit
        )
    times = solver(scaled.dense(), costs, jnp.where(closed, labels, TRANSIENT))
    return jnp.where(may_miss, 0, times)


def _together(labels: Int[Array, " nodes"]) -> Bool[Array, "nodes nodes"]:
    return labels[:, None] == labels[None, :]


_dense = partial(
    PairMeasure, arrays=5, cost=dense_algebra, large_is_close=False, unreached=math.inf
)
_undirected = partial(_dense, needs_undirected=True, symmetric=True)
_RESISTANCE = declare(_undirected("resistance", resistance_distance, whole=_resistance))
_PSEUDOINVERSE = declare(
    _undirected(
        "laplacian-pinv", laplacian_pinv, large_is_close=True, unreached=None, whole=_pseudoinverse
    )
)
_PASSAGE = declare(_dense("first-passage", mean_first_passage_time, whole=passage_times))
