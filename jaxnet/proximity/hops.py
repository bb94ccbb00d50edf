"""The number of edges on a shortest path."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.hops import UNREACHED, breadth_first, unweighted
from jaxnet.graph.neighbours import NeighbourTable, solve_in_blocks
from jaxnet.queries.declaration import PairMeasure, RowSolver, declare
from jaxnet.queries.entries import entries


def hop_distances(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """Entry [i, j] is the number of edges on a shortest path from i to j, or infinite.

    Args:
        graph: Directed or not. Weights are ignored.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> hop_distances([[0, 5, 0], [0, 0, 2], [0, 0, 0]], rows=[0, 2]).tolist()
    [[0.0, 1.0, 2.0], [inf, inf, 0.0]]
    """
    return entries(_HOPS, graph, rows, columns, pairs)


def _rows(adjacency: Adjacency) -> tuple[RowSolver, list[Check]]:
    incoming = unweighted(adjacency.transposed())

    def search(table: NeighbourTable, block: Array) -> Array:
        hops, _ = breadth_first(table, block, adjacency.num_nodes, count_paths=False)
        return jnp.where(hops == UNREACHED, jnp.inf, hops.astype(incoming.weights.dtype))

    return lambda nodes: (solve_in_blocks(search, incoming, nodes), []), []


_HOPS = declare(
    PairMeasure(
        "hops",
        hop_distances,
        ignores_weights=True,
        arrays=2,
        large_is_close=False,
        unreached=math.inf,
        reverses=True,
        rows=_rows,
    )
)
