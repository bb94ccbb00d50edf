"""Communities by Erdős numbers, and communities of those."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.communities.fit import Labels
from jaxnet.communities.joining import between, follow_closest, merge_weak, settle
from jaxnet.core.arguments import as_count
from jaxnet.core.arithmetic import divide
from jaxnet.core.blocks import map_batch
from jaxnet.core.checks import Check, ConvergenceError, require
from jaxnet.core.indexing import first_places, take
from jaxnet.core.segments import segment_sum
from jaxnet.core.tracing import is_traced
from jaxnet.graph.adjacency import Adjacency, Arcs, normalized, without_loops
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import numbered
from jaxnet.graph.measure import Input
from jaxnet.proximity.erdos import IMPORTANCE, MAX_STEPS, TOL
from jaxnet.queries.matrix import PairMatrix
from jaxnet.queries.request import Request

MOST_TIERS = 31
"""Each tier at least halves the communities of a component."""


def erdos_communities(graph: GraphLike, *, tier: int = 0) -> Int[Array, "*batch nodes"]:
    """A label for each node's community: 0, 1, 2, ... in the order of their first nodes.

    Every node joins the neighbour that is closest to it by Erdős numbers. Nodes then move to where
    their neighbours matter more than by chance, and groups merge that hold less than joins them.
    There is nothing to tune and nothing random. Every community is connected, and masked nodes get
    labels of their own, after all others.

    Args:
        graph: Undirected, weighted or not. Self-loops are ignored.
        tier: 0 gives the smallest communities. In each further tier, every community joins its
            closest neighbour, until only the components are left. Each tier takes as long as all
            Erdős numbers, but no n × n array.

    >>> import networkx
    >>> erdos_communities(networkx.barbell_graph(4, 0)).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]

    Reference: G. Morrison and L. Mahadevan, *Discovering communities through friendship* (2012),
    to which this adds the moves.
    """
    tier, given = min(as_count(tier, "tier"), MOST_TIERS), Input(graph, "erdos_communities")
    if given.batch_shape:
        members = given.graph
        each = partial(erdos_communities, tier=tier)
        return map_batch(each, members) if is_traced(members) else jnp.stack([*map(each, members)])
    *_, labels = islice(tiers(given), 1 + min(tier, given.num_nodes.bit_length()))
    return labels


def tiers(
    given: Input, cut_up: Callable[[int], Iterable[Any]] = lambda _: [None]
) -> Iterator[Labels]:
    """Tier after tier, until one is known to be the last.

    `cut_up(tier)` gives the targets to solve in each call. Those past the last node are skipped.
    """
    names = jnp.arange(given.num_nodes, dtype=jnp.int32)
    for tier in range(MOST_TIERS + 1):
        sums = sum(_importance_between(given, names, targets) for targets in cut_up(tier))
        names, labels, is_last = given.evaluate(_next_tier, names, sums, is_first=not tier)
        yield labels
        if not is_traced(is_last) and is_last:
            return
        names = jnp.maximum(names, 0)  # Those of a refused graph are -1.


def _importance_between(given: Input, names: Labels, targets: Array | None) -> Array:
    request = Request(IMPORTANCE, given, _sums, (names, targets), [], (given.num_nodes, 1))
    sums: Array = request.run(tol=TOL, max_steps=MAX_STEPS, power=1)
    return sums


def _links(adjacency: Adjacency) -> tuple[Arcs, Float[Array, ""]]:
    links, unit = normalized(without_loops(lax.stop_gradient(adjacency)))
    arcs = links if isinstance(links, Arcs) else links.sorted_arcs()
    return arcs, unit


def _sums(matrix: PairMatrix, names: Labels, targets: Array | None) -> Float[Array, " arcs"]:
    """For each arc between communities, Σ ψ[l, j] over j in its sender and l in its receiver."""
    links, unit = _links(matrix.adjacency)
    joins, size = between(links, names), names.size

    def add(sums: Array, nodes: Array, counts: Array, block: Float[Array, "block nodes"]) -> Array:
        count, own = nodes.size, take(names, nodes)
        places = first_places(own, size)
        block = jnp.where(counts[:, None], lax.stop_gradient(block) / unit, 0)
        block = segment_sum(segment_sum(block, take(places, own), count).T, names, size)
        return sums + block.at[joins.senders, take(places, joins.receivers)].get(
            mode="fill", fill_value=0
        )

    targets = jnp.arange(size, dtype=jnp.int32) if targets is None else targets
    return matrix.fold_rows(add, jnp.zeros_like(joins.weights), targets)


def _next_tier(
    adjacency: Adjacency, names: Labels, sums: Float[Array, " arcs"], *, is_first: bool
) -> tuple[tuple[Labels, Labels, Array], list[Check]]:
    links = _links(adjacency)[0].sorted_arcs()
    joins = without_loops(between(links, names))
    sizes = segment_sum(jnp.ones(names.size, sums.dtype), names, names.size)
    means = jnp.where(joins.weights > 0, divide(sums, joins.at_receivers(sizes)), 0)
    closeness = Arcs(*joins.ends, means, joins.node_mask, symmetric=False)
    names = take(follow_closest(closeness), names)
    names = settle(links, closeness, names) if is_first else merge_weak(links, names)
    solved = require(~jnp.isnan(sums).any(), "the Erdős numbers were refused", ConvergenceError)
    is_last = ((links.weights == 0) | (links.at_senders(names) == links.at_receivers(names))).all()
    return (names, numbered(names, links.node_mask), is_last), [solved]
