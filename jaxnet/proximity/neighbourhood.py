"""Measures that add up the neighbours which two nodes have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.blocks import map_row_blocks
from jaxnet.core.checks import Check
from jaxnet.core.indexing import take
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, without_loops
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.overlap import NeighbourLists, is_crowded
from jaxnet.queries.declaration import PairMeasure, RowSolver, declare
from jaxnet.queries.entries import entries


def common_neighbors(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """The number of nodes that are linked to both i and j. On the diagonal it is the degree.

    Args:
        graph: Undirected. Weights and self-loops are ignored.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j]. Each costs its smaller degree.

    >>> common_neighbors([[0, 1, 0], [1, 0, 1], [0, 1, 0]], rows=0).tolist()
    [1.0, 0.0, 1.0]
    """
    return entries(_COMMON, graph, rows, columns, pairs)


def jaccard_similarity(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """Of the nodes that are linked to i or j, the share that is linked to both, or else 0.

    The arguments are those of `common_neighbors`.

    >>> import networkx
    >>> jaccard_similarity(networkx.path_graph(4), pairs=(0, 2)).item()
    0.5
    """
    return entries(_JACCARD, graph, rows, columns, pairs)


def adamic_adar(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """Σ 1 / ln k over the common neighbours of i and j, with k their degrees.

    On the diagonal, a neighbour of degree 1 adds nothing. The arguments are those of
    `common_neighbors`.

    >>> round(adamic_adar([[0, 1, 0], [1, 0, 1], [0, 1, 0]], pairs=(0, 2)).item(), 4)
    1.4427

    Reference: L. Adamic and E. Adar, *Friends and neighbors on the Web* (2003).
    """
    return entries(_ADAMIC_ADAR, graph, rows, columns, pairs)


def resource_allocation(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """Σ 1 / k over the common neighbours of i and j, with k their degrees.

    The arguments are those of `common_neighbors`.

    >>> resource_allocation([[0, 1, 0], [1, 0, 1], [0, 1, 0]], pairs=(0, 2)).item()
    0.5

    Reference: T. Zhou, L. Lü and Y.-C. Zhang, *Predicting missing links via local information*
    (2009).
    """
    return entries(_RESOURCE, graph, rows, columns, pairs)


class Overlap(NamedTuple):
    worth: Callable[[Array], Array]
    """What a common neighbour adds, given its degree."""
    as_share: bool = False

    def finish(self, sums: Array, first_degrees: Array, second_degrees: Array) -> Array:
        return divide(sums, first_degrees + second_degrees - sums) if self.as_share else sums


def _rows(overlap: Overlap, adjacency: Adjacency) -> tuple[RowSolver, list[Check]]:
    links = without_loops(lax.stop_gradient(adjacency))
    if is_crowded(links):
        matrix = jnp.sign(links.dense())
        degrees = matrix.sum(axis=1)
    else:
        lists = NeighbourLists.of(links)
        degrees = lists.degrees.astype(links.weights.dtype)
    worth = overlap.worth(degrees)

    def solve(nodes: Int[Array, " rows"]) -> Array:
        if is_crowded(links):
            sums = matmul(matrix[nodes] * worth[None, :], matrix)
        else:
            sums = lists.sum_over_two_steps(nodes, worth)
        return overlap.finish(sums, degrees[nodes][:, None], degrees[None, :])

    return lambda nodes: (map_row_blocks(solve, nodes, links.num_nodes), []), []


def _pairs(
    overlap: Overlap, adjacency: Adjacency, first: Array, second: Array
) -> tuple[Float[Array, " pairs"], list[Check]]:
    lists = NeighbourLists.of(without_loops(adjacency))
    degrees = lists.degrees.astype(adjacency.weights.dtype)
    worth = overlap.worth(degrees)
    sums = lists.sum_over_common(
        first, second, lambda own, _: take(worth, take(lists.ends, own)), worth.dtype
    )
    return overlap.finish(sums, degrees[first], degrees[second]), []


def _declare(name: str, function: Any, overlap: Overlap) -> PairMeasure:
    return declare(
        PairMeasure(
            name,
            function,
            needs_undirected=True,
            ignores_weights=True,
            arrays=3,
            large_is_close=True,
            unreached=0.0,
            symmetric=True,
            rows=partial(_rows, overlap),
            pairs=partial(_pairs, overlap),
        )
    )


_COMMON = _declare("common-neighbors", common_neighbors, Overlap(jnp.ones_like))
_JACCARD = _declare("jaccard", jaccard_similarity, Overlap(jnp.ones_like, as_share=True))
_ADAMIC_ADAR = _declare(
    "adamic-adar", adamic_adar, Overlap(lambda k: divide(1, jnp.log(jnp.maximum(k, 1))))
)
_RESOURCE = _declare("resource-allocation", resource_allocation, Overlap(partial(divide, 1)))
