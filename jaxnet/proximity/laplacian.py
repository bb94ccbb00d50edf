"""Resistance, first-passage times and the Laplacian's pseudoinverse."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check, check_finite
from jaxnet.graph.adjacency import (
    Adjacency,
    keep_arcs,
    normalized_whole,
    strengths,
    undirected,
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
from jaxnet.graph.measure import Input
from jaxnet.solvers.passage import TRANSIENT, passage_costs

WORKING_ARRAYS = 5


def resistance_distance(graph: GraphLike) -> Float[Array, "*batch nodes nodes"]:
    """R[i, j] = L⁺[i, i] + L⁺[j, j] - 2 L⁺[i, j], with the weights as conductances.

    The graph must be undirected. Self-loops have no effect, and R is infinite across components.

    >>> resistance_distance([[0, 1, 0], [1, 0, 0.25], [0, 0.25, 0]])[0].round(4).tolist()
    [0.0, 1.0, 5.0]
    """
    return Input(graph).require_memory(WORKING_ARRAYS).evaluate(_resistance)


def laplacian_pinv(graph: GraphLike) -> Float[Array, "*batch nodes nodes"]:
    """L⁺, the pseudoinverse of L = diag(W) - A. The graph must be undirected.

    It is 0 across components. Errors are small relative to a component's largest entry.

    >>> laplacian_pinv([[0, 1], [1, 0]]).tolist()
    [[0.25, -0.25], [-0.25, 0.25]]
    """
    return Input(graph).require_memory(WORKING_ARRAYS).evaluate(_pseudoinverse)


def mean_first_passage_time(graph: GraphLike) -> Float[Array, "*batch nodes nodes"]:
    """τ[i, j], the mean number of steps that a random walk takes from i to j, with τ[i, i] = 0.

    The walk follows an arc with probability proportional to its weight, self-loops included.
    τ is infinite unless the walk is certain to arrive.

    >>> mean_first_passage_time([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[0].round(4).tolist()
    [0.0, 1.0, 4.0]
    """
    return Input(graph).require_memory(WORKING_ARRAYS).evaluate(passage_times)


def _check_range(values: Array) -> Check:
    cause = f"the result, or the spread of the weights, is past the range of {values.dtype}"
    return check_finite(values, f"{cause}; narrow the weights' range")


def _finite_resistance(adjacency: Adjacency, measure: str) -> tuple[Array, Array, list[Check]]:
    """R with zeros across components, and the components' labels."""
    adjacency, checks = undirected(adjacency, measure)
    labels = weak_labels(adjacency)
    links = keep_arcs(without_loops(adjacency), joins_equal(adjacency, labels))
    scaled, unit, none_lost = normalized_whole(links)
    # A round trip costs R times the sum of the costs over the component, so make that sum 1.
    shares = 1 / sum_by_label(jnp.ones(labels.shape, unit.dtype), labels)
    one_way = passage_costs(scaled.dense(), shares, labels)
    resistance = jnp.where(_together(labels), one_way + one_way.T, 0) / unit
    return resistance, labels, [*checks, none_lost, _check_range(resistance)]


def _resistance(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    resistance, labels, checks = _finite_resistance(adjacency, "resistance_distance")
    return jnp.where(_together(labels), resistance, jnp.inf), checks


def _pseudoinverse(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """L⁺ = -J R J / 2 in each component, with J the centring matrix."""
    resistance, labels, checks = _finite_resistance(adjacency, "laplacian_pinv")
    sizes = sum_by_label(jnp.ones(labels.shape, resistance.dtype), labels)
    means = (resistance / sizes[:, None]).sum(axis=1)
    overall = jnp.where(_together(labels), means[None, :] / sizes[:, None], 0).sum(axis=1)
    offsets = means - overall / 2
    centred = (offsets[:, None] + offsets[None, :] - resistance) / 2
    return jnp.where(_together(labels), centred, 0), checks


def passage_times(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    labels = strong_labels(adjacency)
    inside = joins_equal(adjacency, labels)
    closed = is_closed(adjacency, labels)
    # Absent arcs out of a closed class would make τ jump, so they get no derivative.
    scaled, unit, none_lost = normalized_whole(
        keep_arcs(adjacency, inside | ~adjacency.at_senders(closed))
    )
    costs = strengths(scaled)
    if adjacency.symmetric:
        # An absent edge to an isolated node is the exception: it offers a detour of two steps.
        costs += (
            2 * strengths(keep_arcs(adjacency, ~inside & adjacency.at_receivers(costs == 0))) / unit
        )
    times = passage_costs(scaled.dense(), costs, jnp.where(closed, labels, TRANSIENT))
    may_miss = closed[None, :] & ~_together(labels)
    if not adjacency.symmetric:
        may_miss = leads_to(adjacency, may_miss, avoid_diagonal=True).T
    times = jnp.where(may_miss, 0, times)
    return jnp.where(may_miss, jnp.inf, times), [none_lost, _check_range(times)]


def _together(labels: Int[Array, " nodes"]) -> Bool[Array, "nodes nodes"]:
    return labels[:, None] == labels[None, :]
