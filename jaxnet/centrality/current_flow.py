"""Current-flow betweenness, from the sorted potential differences along each edge."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.centrality.betweenness import per_pair
from jaxnet.core.checks import Check, require
from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import epsilon, wide_types
from jaxnet.core.sorting import sort_columns, stable_order
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    Matrix,
    keep_arcs,
    normalized_whole,
    without_loops,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import is_first, joins_equal, sum_by_label, weak_labels
from jaxnet.queries.declaration import (
    Measure,
    centrality_input,
    declare,
    steps_over_pairs,
)
from jaxnet.solvers.cancellation import MOST_CANCELLATION, at_weak_nodes, differentiable_in_float64
from jaxnet.solvers.handover import hand_over
from jaxnet.solvers.m_matrix import gauss_jordan, grounded_inverse
from jaxnet.solvers.spanning_tree import tree_drops

WORST_ROUNDING = 1e-5
Potentials = tuple[Float[Array, "nodes nodes"], Float[Array, "nodes nodes"]]
"""Entry [u, s] is the potential at u when a unit current enters at s, and what rounding left."""


def current_flow_betweenness(
    graph: GraphLike, *, normalized: bool = True
) -> Float[Array, "*batch nodes"]:
    """The share of a current from s to t that passes a node, summed over all other s and t.

    Args:
        graph: Undirected, with the weights as conductances. Only connected pairs carry a current.
        normalized: Divide by the number of pairs of other nodes in the whole graph.

    >>> import networkx
    >>> current_flow_betweenness(networkx.cycle_graph(4), normalized=False).round(4).tolist()
    [1.0, 1.0, 1.0, 1.0]

    Reference: U. Brandes and D. Fleischer, *Centrality measures based on current flow* (2005).
    """
    given = centrality_input(_CURRENT_FLOW, graph)
    return given.evaluate(_current_flow, normalized=bool(normalized))


def _current_flow(adjacency: Adjacency, *, normalized: bool) -> tuple[Array, list[Check]]:
    labels = weak_labels(adjacency)
    links = keep_arcs(without_loops(adjacency), joins_equal(adjacency, labels))
    scaled, _, none_lost = normalized_whole(links)
    potentials = _potentials(scaled.dense(), is_first(labels).astype(scaled.weights.dtype))
    # A current is a weight times a difference of potentials, the largest of which is at its source.
    rounding = (scaled.weights * scaled.at_senders(jnp.diagonal(potentials[0]))).max()
    precise = require(
        rounding * epsilon(np.float64) <= WORST_ROUNDING,
        "the currents cannot be resolved even in float64; narrow the weights' range",
    )
    edges = _each_edge_once(scaled)
    totals = _throughput(edges, potentials, labels)
    at_nodes = at_weak_nodes(Matrix(scaled.dense(), symmetric=True), leaves_only=False)
    # The derivative of the potentials squares their cancellation.
    weakly_cut = jnp.maximum(rounding**2, at_nodes) > MOST_CANCELLATION
    totals = hand_over(_throughput_by_tree, weakly_cut, totals, edges, labels)
    totals = differentiable_in_float64(at_nodes, totals)
    # No current passes a leaf, and rounding there would look like a signal beside 0.
    totals -= lax.stop_gradient(jnp.where((scaled.dense() > 0).sum(axis=1) > 1, 0, totals))
    scores = per_pair(totals, adjacency) if normalized else totals / 2
    return scores, [none_lost, precise]


@jax.custom_jvp
def _potentials(weights: Float[Array, "nodes nodes"], leak: Float[Array, " nodes"]) -> Potentials:
    with wide_types():
        exact = gauss_jordan(weights.astype(jnp.float64), leak.astype(jnp.float64))
        limits = jnp.finfo(weights.dtype)
        rounded = lax.reduce_precision(exact, limits.nexp, limits.nmant)
        return rounded.astype(weights.dtype), (exact - rounded).astype(weights.dtype)


@_potentials.defjvp
def _potentials_jvp(primals: Any, tangents: Any) -> tuple[Potentials, Potentials]:
    _, slope = jax.jvp(grounded_inverse, primals, tangents)
    return _potentials(*primals), (slope, jnp.zeros_like(slope))


def _each_edge_once(adjacency: Adjacency) -> Arcs:
    """The arcs that lead upwards, with those of positive weight first."""
    senders, receivers = (ends.ravel() for ends in adjacency.ends)
    weights, upwards = adjacency.weights.ravel(), senders < receivers
    order = stable_order(jnp.where(upwards, (weights == 0).astype(jnp.int32), 2))
    kept = order[: math.ceil(order.size / 2)]
    weights = jnp.where(upwards, weights, 0)
    return Arcs(senders[kept], receivers[kept], weights[kept], adjacency.node_mask, symmetric=False)


@jax.custom_jvp
def _throughput(edges: Arcs, potentials: Potentials, labels: Array) -> Array:
    return _sum_currents(edges, partial(_drops, potentials), labels, skip_absent=True)


@_throughput.defjvp
def _throughput_jvp(primals: Any, tangents: Any) -> Any:
    """An absent edge carries no current, but has a derivative."""

    def over_all_edges(edges: Arcs, potentials: Potentials, labels: Array) -> Array:
        return _sum_currents(edges, partial(_drops, potentials), labels, skip_absent=False)

    return jax.jvp(over_all_edges, primals, tangents)


def _throughput_by_tree(edges: Arcs, labels: Int[Array, " nodes"]) -> Float[Array, " nodes"]:
    upwards = edges.dense()
    return _sum_currents(edges, tree_drops(upwards + upwards.T), labels, skip_absent=False)


def _drops(
    potentials: Potentials, u: Int[Array, " edges"], v: Int[Array, " edges"]
) -> Float[Array, "edges nodes"]:
    first, second = (take(part, u) - take(part, v) for part in potentials)
    return first + second


def _sum_currents(
    edges: Arcs,
    drops_along: Callable[[Array, Array], Array],
    labels: Int[Array, " nodes"],
    *,
    skip_absent: bool,
) -> Float[Array, " nodes"]:
    """For each node, the currents in its edges, summed over the pairs of other nodes.

    The current in the edge (u, v) from s to t is w·(drop[s] - drop[t]). Sorted, each gap between
    two drops counts once for every pair that spans it. The first drop is v's and the last is u's.
    """
    size, dtype = labels.size, edges.weights.dtype
    members = sum_by_label(jnp.ones(size, dtype), labels)
    below = jnp.arange(1, size, dtype=dtype)[:, None]

    def run(width: int) -> Array:
        spare = -edges.weights.size % width
        parts = [jnp.pad(part, (0, spare)) for part in (*edges.ends, edges.weights)]

        @partial(jax.checkpoint, prevent_cse=False)
        def add_block(number: Array, totals: Array) -> Array:
            u, v, weights = (
                lax.dynamic_slice_in_dim(part, number * width, width) for part in parts
            )
            drops = drops_along(u, v).T
            connected = labels[:, None] == take(labels, u)[None, :]
            drops = sort_columns(jnp.where(connected, drops, jnp.finfo(dtype).max))
            above = take(members, u)[None, :] - below
            gaps = jnp.where(above > 0, drops[1:] - drops[:-1], 0)
            totals = totals.at[u].add(weights * (gaps * below * (above - 1)).sum(axis=0))
            return totals.at[v].add(weights * (gaps * (below - 1) * above).sum(axis=0))

        present = batch_max((edges.weights > 0).sum(dtype=jnp.int32))
        count: Any = present if skip_absent else edges.weights.size
        totals: Array = lax.fori_loop(
            0, (count + width - 1) // width, add_block, jnp.zeros(size, dtype)
        )
        return totals

    return tuned(lambda tuning: min(edges.weights.size, max(16, tuning.block_entries // size)), run)


_CURRENT_FLOW = declare(
    Measure(
        "current-flow",
        current_flow_betweenness,
        needs_undirected=True,
        float64_arrays=4,
        cost=steps_over_pairs,
    )
)
