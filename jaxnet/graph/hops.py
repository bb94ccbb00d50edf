"""Shortest paths in hops, by breadth-first search from many sources at once."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency, Arcs, reweighted
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import FEWER_ROWS, Input
from jaxnet.graph.neighbours import NeighbourTable, product_term, solve_in_blocks
from jaxnet.graph.rows import Rows

UNREACHED = -1


def hop_distances(graph: GraphLike, *, rows: Any = None) -> Float[Array, "... nodes"]:
    """Entry [i, j] is the number of edges on a shortest path from i to j, or infinite.

    Args:
        graph: Directed or not. Weights are ignored.
        rows: Compute only these sources, with no n × n array.

    >>> hop_distances([[0, 5, 0], [0, 0, 2], [0, 0, 0]], rows=[0, 2]).tolist()
    [[0.0, 1.0, 2.0], [inf, inf, 0.0]]
    """
    given = Input(graph)
    rows, checks = given.select(rows)
    given.require_memory(2, rows, remedy=FEWER_ROWS)
    return given.evaluate(_hop_distances, rows, checks=checks)


def unweighted(adjacency: Adjacency) -> Arcs:
    """Sorted arcs with the weight 1 on every link, however often it is listed."""
    arcs = lax.stop_gradient(adjacency).sorted_arcs()
    return reweighted(arcs, jnp.sign(arcs.weights))


def breadth_first(
    incoming: NeighbourTable, sources: Int[Array, " columns"], size: int, *, count_paths: bool
) -> tuple[Int[Array, "nodes columns"], Float[Array, "nodes columns"]]:
    """The hops from each source, and the number of shortest paths, or just 1 if there is one."""
    is_source = jnp.arange(size, dtype=jnp.int32)[:, None] == sources[None, :]

    def advance(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        hops, paths, level, _ = state
        # All of a new node's neighbours that have paths are in the last level.
        arrivals = incoming.sum(product_term, paths)
        new = (hops == UNREACHED) & (arrivals > 0)
        paths = jnp.where(new, arrivals if count_paths else 1, paths)
        return jnp.where(new, level, hops), paths, level + 1, new.any()

    hops = jnp.where(is_source, jnp.int32(0), jnp.int32(UNREACHED))
    start = (hops, is_source.astype(incoming.weights.dtype), jnp.int32(1), jnp.bool_(True))
    hops, paths, _, _ = lax.while_loop(lambda state: state[3], advance, start)
    return hops, paths


def _hop_distances(adjacency: Adjacency, rows: Array | None) -> tuple[Array, list[Check]]:
    wanted, dtype = Rows.of(rows, adjacency.num_nodes), adjacency.weights.dtype

    def search(incoming: NeighbourTable, block: Array) -> Array:
        hops, _ = breadth_first(incoming, block, adjacency.num_nodes, count_paths=False)
        return jnp.where(hops == UNREACHED, jnp.inf, hops.astype(dtype))

    hops = solve_in_blocks(search, unweighted(adjacency.transposed()), wanted.nodes)
    return wanted.arrange(hops), []
