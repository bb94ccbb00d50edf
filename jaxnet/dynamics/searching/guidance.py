"""What an agent knows: each measure with the sign and the direction that lead to a target."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_floats
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.adjacency import Adjacency, strengths, without_loops
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import unweighted
from jaxnet.graph.measure import Input
from jaxnet.graph.neighbours import product_term, sum_over_arcs
from jaxnet.graph.rows import Rows, one_hot
from jaxnet.graph.structure import degrees
from jaxnet.queries.declaration import PAIR_MEASURES, PairMeasure
from jaxnet.queries.request import own_parameters, ranking_parameters


def search_guidance(
    graph: GraphLike, kind: str, targets: Any, *, known: Any = None, **options: Any
) -> Float[Array, "... nodes"]:
    """How promising each node v is for an agent that heads for the target t. Higher is better.

    Args:
        graph: Directed or not, but `erdos` and `resistance` need an undirected one.
        kind: `katz` is log σ[v, t], `erdos` is -E[t, v], `resistance` is -R[v, t], `hops` is
            minus the length of a shortest path from v to t, `degree` is v's degree k, and `none`
            is 0. `simsek-jensen` is log(k·q), with q the similarity of v and t. Every other
            measure of pairs works too, by its name in the command line, such as `cosine`.
        targets: One row is computed for each, by index or label. Only a measure without a row
            form, such as `simrank`, needs an n × n array.
        known: A mask that broadcasts to the result. Elsewhere the guidance is NaN, for unknown.
        **options: The measure's parameters; Katz's `fraction` is 0.05 by default.
            For `simsek-jensen`, `similarity` has a row per target, proportional to the
            chance that a link from v ends at t. By default it measures shared neighbours.

    >>> chain = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    >>> search_guidance(chain, "hops", [2, 1]).tolist()
    [[-2.0, -1.0, 0.0], [-1.0, 0.0, -inf]]

    References: D. Helic, *Regular Equivalence in Informed Network Search*. Ö. Şimşek and
    D. Jensen, *Navigating networks by using homophily and degree* (2008).
    """
    measure = PAIR_MEASURES.get(kind)
    if measure is None and kind not in LOCAL_KINDS:
        raise ValueError(f"kind must be one of {', '.join(all_kinds())}, not {kind!r}")
    allowed = _options(kind)
    if unknown := set(options) - set(allowed):
        takes = " and ".join(allowed) or "no options"
        raise ValueError(f"{kind} guidance takes {takes}, not {unknown.pop()}")
    given = Input(graph)
    targets, checks = given.select_or_all(targets, "target")
    valid = enforce(checks)
    compute = partial(_by_measure, measure) if measure else LOCAL_KINDS[kind]
    guidance = spoil(compute(given.graph, targets, **options), valid)
    if known is None:
        return guidance
    _, known = on_host_if_possible(known)
    if known.dtype != bool:
        raise ValueError(f"known must be a mask of booleans, not {known.dtype} values")
    return jnp.where(_broadcast(known, guidance.shape, "known"), guidance, jnp.nan)


def all_kinds() -> list[str]:
    return [*sorted(PAIR_MEASURES), *LOCAL_KINDS]


def ignores_weights(kind: str) -> bool:
    return PAIR_MEASURES[kind].ignores_weights if kind in PAIR_MEASURES else kind != "none"


def _options(kind: str) -> list[str]:
    function = PAIR_MEASURES[kind].function if kind in PAIR_MEASURES else LOCAL_KINDS[kind]
    return [name for name in own_parameters(function) if name != "log"]


def _by_measure(measure: PairMeasure, graph: GraphLike, targets: Array, **options: Any) -> Array:
    options = ranking_parameters(measure, options)
    if measure.row_is_target or measure.symmetric:
        values: Array = measure.function(graph, rows=targets, **options)
    else:
        columns = measure.function(graph, columns=targets, **options)
        values = jnp.moveaxis(columns, -1 - targets.ndim, -1)
    return values if measure.large_is_close else 0 - values


def _degree(graph: GraphLike, targets: Array) -> Array:
    counts = degrees(graph)
    *batch, num_nodes = counts.shape
    counts = counts.reshape(*batch, *[1] * targets.ndim, num_nodes)
    return jnp.broadcast_to(counts, (*batch, *targets.shape, num_nodes))


def _none(graph: GraphLike, targets: Array) -> Array:
    """A product, so that a refused graph stays NaN."""
    return 0 * _degree(graph, targets)


def _simsek_jensen(graph: GraphLike, targets: Array, *, similarity: Any = None) -> Array:
    """The number of links from v to t that an agent can expect, which is degree times chance."""
    counts = _degree(graph, targets)
    if similarity is None:
        return jnp.log(counts) + jnp.log(shared_neighbours(graph, targets))
    similarity = as_floats(similarity, "similarity", counts.dtype)
    message = "similarity must be finite and non-negative, or NaN for unknown, but one is {value}"
    valid = enforce(
        [require(~((similarity < 0) | (similarity == np.inf)), message, value=similarity)]
    )
    similarity = _broadcast(similarity, counts.shape, "similarity")
    return spoil(jnp.log(counts) + jnp.log(similarity), valid)


def shared_neighbours(graph: GraphLike, targets: Any) -> Float[Array, "... nodes"]:
    """The cosine between v with the nodes it points to, and t with those that point to it.

    Adding 1/n² leaves the nodes that share none last, but lets the degree decide among them.
    """
    return Input(graph).evaluate(_shared_neighbours, targets)


def _shared_neighbours(
    adjacency: Adjacency, targets: Int[Array, "..."]
) -> tuple[Float[Array, "... nodes"], list[Check]]:
    links = unweighted(without_loops(adjacency))
    wanted, dtype = Rows.of(targets, links.num_nodes), links.weights.dtype

    def one_step_back(counts: Array) -> Array:
        return counts + sum_over_arcs(links, product_term, counts)

    around_target = one_step_back(one_hot(wanted.nodes, links.num_nodes, dtype))
    sizes = around_target.sum(axis=1, keepdims=True) * (1 + strengths(links))[None, :]
    floor = jnp.maximum(links.node_mask.sum(dtype=dtype), 1) ** -2
    return wanted.arrange(one_step_back(around_target) / jnp.sqrt(sizes) + floor), []


def _broadcast(values: Any, shape: tuple[int, ...], name: str) -> Array:
    try:
        return jnp.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(
            f"{name} must have an entry for each target and node, so broadcast to the shape "
            f"{shape}, but has the shape {values.shape}"
        ) from None


LOCAL_KINDS: dict[str, Callable[..., Array]] = {
    "simsek-jensen": _simsek_jensen,
    "degree": _degree,
    "none": _none,
}
"""The kinds that are no measure of pairs."""
