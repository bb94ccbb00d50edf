"""Any measure of pairs as a score for links."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check, enforce, spoil
from jaxnet.core.tracing import is_traced, on_host_if_possible
from jaxnet.graph.adjacency import Adjacency, is_directed
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.graph.structure import connected_components
from jaxnet.proximity.hops import hop_distances
from jaxnet.queries.declaration import PairMeasure
from jaxnet.queries.request import find_measure, ranking_parameters

Ends = tuple[Int[Array, "*pairs"], Int[Array, "*pairs"]]


def link_scores(
    measure: Callable[..., Array], graph: GraphLike, pairs: Any, **parameters: Any
) -> Float[Array, "..."]:
    """How likely a link is for each of the `pairs`, by a measure. Only the order has a meaning.

    - A distance is negated, and an Erdős number inverted, so that higher is always likelier.
    - On an undirected graph both directions are added. Otherwise (i, j) is the arc from i to j.
    - Katz similarity is its logarithm, by default at the fraction 0.05. Where PageRank,
      communicability or Leicht–Holme–Newman similarity is 0, as by underflow, the score is minus
      the hops between the two.
    - A pair across components ranks last.

    Args:
        measure: Any measure of pairs, such as `adamic_adar`.
        graph: One graph, as the measure takes it. For a batch, use `vmap`.
        pairs: A tuple (i, j) of nodes, by index or label. The spare places of a split get NaN.
        **parameters: Those of the measure.

    >>> import jaxnet, networkx
    >>> link_scores(jaxnet.hop_distances, networkx.path_graph(4), (0, [2, 3])).tolist()
    [-2.0, -3.0]
    """
    declared, parameters = find_measure(measure, parameters)
    parameters = ranking_parameters(declared, parameters)
    return score_pairs(graph, pairs, partial(_scores, declared, parameters))


def score_pairs(graph: GraphLike, pairs: Any, score: Callable[[Any, Ends], Array]) -> Array:
    """`score(graph, ends)`, with a graph that is converted and ends that are valid numbers."""
    given = Input(graph)
    if given.batch_shape:
        raise ValueError("links are scored on one graph; for a batch and its pairs, use jax.vmap")
    is_spare: Any = np.False_
    if isinstance(pairs, tuple) and len(pairs) == 2 and all(map(_is_numbered, pairs)):
        xp, first, second = on_host_if_possible(*pairs)
        if first.shape == second.shape:
            is_spare = (first == given.num_nodes) & (second == given.num_nodes)
            pairs = xp.where(is_spare, 0, first), xp.where(is_spare, 0, second)
    ends, checks = given.select_pairs(pairs)
    scores = spoil(score(given.graph, ends), enforce(checks))
    return jnp.where(jnp.broadcast_to(is_spare, scores.shape), jnp.nan, scores)


def _is_numbered(nodes: Any) -> bool:
    return isinstance(nodes, Array | np.ndarray) and nodes.dtype.kind in "iu"


def _scores(measure: PairMeasure, parameters: dict[str, Any], graph: Any, ends: Ends) -> Array:
    def signed(first: Array, second: Array) -> Array:
        values: Array = measure.function(graph, pairs=(first, second), **parameters)
        if measure.large_is_close:
            return values
        # Where a row is a target, one direction may be close and the other far.
        return 1 / values if measure.row_is_target else 0 - values

    xp, first, second = on_host_if_possible(*ends)
    has_directions = not (measure.symmetric or measure.reverses)
    undirected = has_directions and (measure.needs_undirected or _is_undirected(graph))
    if not (is_traced(undirected) or undirected):
        scores = signed(first, second)
    else:
        both = signed(xp.stack([first, second]), xp.stack([second, first]))
        there, back = jnp.moveaxis(both, -1 - first.ndim, 0)
        scores = there + jnp.where(undirected, back, 0)
    if measure.unreached is None:
        components = connected_components(graph)
        is_apart = jnp.broadcast_to(components[first] != components[second], scores.shape)
        return scores - jnp.where(is_apart, jnp.inf, 0).astype(scores.dtype)
    return _past_underflow(graph, ends, scores) if measure.fades and scores.size else scores


def _is_undirected(graph: Any) -> Bool[Array, ""]:
    given = Input(graph)
    return np.True_ if given.is_symmetric else given.evaluate(_symmetry)  # type: ignore[return-value]


def _symmetry(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    return ~is_directed(adjacency), []


def _past_underflow(graph: Any, ends: Ends, scores: Float[Array, "..."]) -> Array:
    is_lost = scores == 0
    xp, lost, first, second = on_host_if_possible(is_lost, *ends)
    lost = lost.reshape(-1, *first.shape).any(axis=0)
    if xp is np and not lost.any():
        return scores
    hops = hop_distances(graph, pairs=(xp.where(lost, first, 0), xp.where(lost, second, 0)))
    return jnp.where(is_lost, jnp.broadcast_to(-hops, scores.shape), scores)
