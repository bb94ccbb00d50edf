"""Hiding some edges, to see whether a predictor finds them again."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count, as_key, as_number
from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import while_any
from jaxnet.core.sorting import stable_order
from jaxnet.core.tracing import is_traced, without_gradient
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.arc_sorting import first_of_repeats
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph
from jaxnet.graph.measure import Input
from jaxnet.graph.simple import Edges, graph_of, list_edges

Pairs = tuple[Int[Array, "*batch pairs"], Int[Array, "*batch pairs"]]


class Split(NamedTuple):
    """The `graph` without its hidden edges, those `linked` pairs, and as many `unlinked` ones."""

    graph: Graph
    linked: Pairs
    unlinked: Pairs


def split_edges(
    key: Array, graph: GraphLike, *, share: Any = 0.1, count: int | None = None
) -> Split:
    """Hide random edges, and draw as many distinct pairs of nodes that have no edge.

    Args:
        key: A JAX random key. Every member of a batch gets the same.
        graph: Directed or not. Repeated edges count as one, and self-loops are never hidden.
        share: Of the edges, rounded to a whole number.
        count: The number of edges, in place of a share.

    Returns:
        A `Split`, with pairs as `(i, j)`. For a batch, a traced graph or a traced share, the lists
        are as long as the capacity may need, and spare places hold `num_nodes`. `link_scores` and
        the metrics skip those. With `count` there are none.

    >>> import networkx
    >>> split = split_edges(jax.random.key(0), networkx.karate_club_graph())
    >>> int(split.graph.edge_mask.sum()), split.linked[0].size, split.unlinked[0].size
    (70, 8, 8)
    """
    key, graph = as_key(key), as_graph(graph)
    share = as_number(without_gradient(share), "share", np.dtype(np.float32))
    in_range = require((share > 0) & (share <= 1), "share must be in (0, 1], not {x}", x=share)
    given, places = Input(graph), graph.capacity
    if count is not None:
        places = count = as_count(count, "count", minimum=1)
    elif not is_traced(share) and in_range.passed:
        places = int(np.round(share * np.float32(_most_edges(graph))))
    static = {"directed": graph.directed, "places": max(places, 1), "exact": count is not None}
    return given.evaluate(_split, key, share, checks=[in_range], **static)


def _most_edges(graph: Graph) -> int:
    """Without self-loops. It is exact for one concrete graph."""
    if is_traced(graph) or graph.ndim:
        return graph.capacity
    with jax.ensure_compile_time_eval():
        return int(Input(graph).evaluate(_count_edges, directed=graph.directed))


def _count_edges(arcs: Arcs, *, directed: bool) -> tuple[Array, list[Check]]:
    return list_edges(arcs, directed=directed)[0].count, []


def _split(
    arcs: Arcs, key: Array, share: Float[Array, ""], *, directed: bool, places: int, exact: bool
) -> tuple[Split, list[Check]]:
    edges, weights = list_edges(arcs, directed=directed)
    count = jnp.round(share * edges.count.astype(share.dtype)).astype(jnp.int32)
    count = jnp.int32(places) if exact else jnp.minimum(count, jnp.minimum(edges.count, places))
    free = num_unlinked(edges, arcs.node_mask)
    checks = [
        require(
            (count >= 1) & (count <= edges.count),
            "a split has to hide at least one edge and at most all, not {count} of {edges}",
            count=count,
            edges=edges.count,
        ),
        require(count <= free, "the graph has fewer unlinked pairs than edges to hide; hide fewer"),
    ]
    count = jnp.where(checks[0].passed & checks[1].passed, count, 0)
    return hide(key, edges, weights, arcs.node_mask, count, places, directed=directed), checks


def num_unlinked(edges: Edges, node_mask: Bool[Array, " nodes"]) -> Int[Array, ""]:
    """Past 46,000 nodes, which 32 bits cannot pair up, it counts only those."""
    nodes = jnp.minimum(node_mask.sum(dtype=jnp.int32), 46_000)
    return nodes * (nodes - 1) // (1 + edges.undirected.astype(jnp.int32)) - edges.count


def hide(
    key: Array,
    edges: Edges,
    weights: Float[Array, " slots"],
    node_mask: Bool[Array, " nodes"],
    count: Int[Array, ""],
    places: int,
    *,
    directed: bool,
) -> Split:
    """A split of `count` edges, in lists of so many `places`."""
    hiding_key, drawing_key = jax.random.split(key)
    is_wanted = jnp.arange(places, dtype=jnp.int32) < count
    luck = _per_slot(hiding_key, weights.size, (), 2**30)
    hidden = jnp.resize(stable_order(jnp.where(edges.in_use, luck, 2**30)), (places,))
    weights = weights.at[jnp.where(is_wanted, hidden, weights.size)].set(0)
    linked = take(edges.tails, hidden), take(edges.heads, hidden)
    pairs = linked, _draw_unlinked(drawing_key, edges, node_mask, is_wanted)
    pairs = jax.tree.map(lambda nodes: jnp.where(is_wanted, nodes, node_mask.size), pairs)
    return Split(graph_of(edges, weights, node_mask, directed=directed), *pairs)


def _draw_unlinked(
    key: Array, edges: Edges, node_mask: Bool[Array, " nodes"], is_wanted: Bool[Array, " pairs"]
) -> Pairs:
    """Random pairs that are no loop, edge or repeat. A round draws one for each edge."""
    existing, places = stable_order((~node_mask).astype(jnp.int32)), is_wanted.size

    def draw_more(state: tuple[Array, Pairs, Array]) -> tuple[Array, Pairs, Array]:
        number, found, count = state
        own, num_existing = jax.random.fold_in(key, number), node_mask.sum(dtype=jnp.int32)
        drawn = edges.ordered(
            *take(existing, _per_slot(own, edges.tails.size, (2,), num_existing)).T
        )
        is_found = jnp.arange(places, dtype=jnp.int32) < count
        present = jnp.concatenate([edges.in_use, is_found, edges.in_use & (drawn[0] != drawn[1])])
        tails, heads = map(jnp.concatenate, zip(edges[:2], found, drawn, strict=True))
        is_new = first_of_repeats(tails, heads, present)[-edges.tails.size :]
        counts = count + jnp.cumsum(is_new, dtype=jnp.int32)
        slots = jnp.where(is_new, counts - 1, places)
        found = found[0].at[slots].set(drawn[0]), found[1].at[slots].set(drawn[1])
        return number + 1, found, jnp.minimum(counts[-1], places)

    zeros, wanted = jnp.zeros(places, jnp.int32), is_wanted.sum(dtype=jnp.int32)
    start = (jnp.int32(0), (zeros, zeros), jnp.int32(0))
    return while_any(lambda state: state[2] < wanted, draw_more, start)[1]


def _per_slot(key: Array, count: int, shape: tuple[int, ...], limit: Any) -> Int[Array, "..."]:
    """Integers that do not depend on the number of slots."""

    def draw(slot: Array) -> Array:
        return jax.random.randint(jax.random.fold_in(key, slot), shape, 0, limit, jnp.int32)

    return jax.vmap(draw)(jnp.arange(count, dtype=jnp.int32))
