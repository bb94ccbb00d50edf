"""Structural equivalence as the distance between two rows of the adjacency matrix.

Only squares are added, since |a|² + |b|² - 2ab would lose nearly equal rows to rounding.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import root
from jaxnet.core.blocks import map_row_blocks
from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul, wide_types, widened
from jaxnet.graph.adjacency import Adjacency, merged, normalized, reweighted, rows_of
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.neighbours import NeighbourTable, solve_in_blocks, times_rows
from jaxnet.queries.declaration import PairMeasure, RowSolver, declare, dense_algebra
from jaxnet.queries.entries import entries


def euclidean_distance(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """The distance between rows i and j of A.

    Without weights it is the root of the number of neighbours that only one of the two has.

    Args:
        graph: Directed or not, weighted or not.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> euclidean_distance([[0, 3, 4], [0, 0, 0], [0, 3, 4]])[0].tolist()
    [0.0, 5.0, 0.0]
    """
    return entries(_EUCLIDEAN, graph, rows, columns, pairs)


def _distances(
    adjacency: Adjacency, squares: Callable[[Adjacency], Array]
) -> tuple[Array, list[Check]]:
    scaled, unit = normalized(adjacency)
    # Squares halve the range, so their unit lies in the middle of it.
    middle = 2.0 ** (jnp.finfo(unit.dtype).maxexp // 2 - 18)
    distances = root(squares(reweighted(scaled, scaled.weights * middle))) / middle * unit
    return distances, [check_finite(distances, "the distances overflow; rescale the weights")]


def _on_arcs(table: NeighbourTable, block: Float[Array, "nodes rows"]) -> Array:
    """The squared differences from each node's row, in the columns where that has an arc."""
    return table.sum(lambda _, other, w: jnp.where(w > 0, (w - other) ** 2, 0), block)


@jax.custom_jvp
def _all_squares(adjacency: Adjacency) -> Float[Array, "nodes nodes"]:
    rows = adjacency.dense()
    elsewhere = matmul(rows * rows, (rows == 0).astype(rows.dtype).T)
    squares = solve_in_blocks(_on_arcs, adjacency.sorted_arcs(), rows) + elsewhere
    return jnp.where(jnp.eye(len(rows), dtype=bool), 0, squares)


@_all_squares.defjvp
def _all_squares_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    (adjacency,), (adjacency_dot,) = primals, tangents
    products = matmul(adjacency.dense(), reweighted(adjacency, adjacency_dot.weights).dense().T)
    own = jnp.diagonal(products)
    return _all_squares(adjacency), 2 * (own[:, None] + own[None, :] - products - products.T)


@jax.custom_jvp
def _some_squares(links: Adjacency, nodes: Int[Array, " rows"]) -> Float[Array, "rows nodes"]:
    def add_up(table: NeighbourTable, block: Array) -> Array:
        with wide_types():
            table, wide = widened((table, block))
            return (_on_arcs(table, wide) + _off_arcs(table, wide * wide)).astype(block.dtype)

    return solve_in_blocks(add_up, links.sorted_arcs(), rows_of(links, nodes))


@_some_squares.defjvp
def _some_squares_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    links, nodes = primals

    def expanded(links: Adjacency) -> Array:
        own = links.sum_by_sender(links.weights**2)
        return own[nodes][:, None] + own[None, :] - 2 * times_rows(links, rows_of(links, nodes))

    return _some_squares(links, nodes), jax.jvp(expanded, (links,), tangents[:1])[1]


def _off_arcs(table: NeighbourTable, squares: Float[Array, "nodes rows"]) -> Array:
    """The sum of `squares` over the nodes that each node has no arc to: all, less those it has.

    The digits are taken a few at a time, so that both sums and their difference are exact.
    """
    limits = np.finfo(np.float64)

    def add_digits(state: tuple[Array, Array]) -> tuple[Array, Array]:
        total, rest = state
        leading = lax.reduce_precision(rest.max(axis=0, keepdims=True), limits.nexp, 0)
        grid = jnp.maximum(
            leading * 2.0 ** (len(rest).bit_length() + 1 - limits.nmant), limits.tiny
        )
        digits = jnp.floor(rest / grid) * grid
        linked = table.sum(lambda _, other, w: jnp.where(w > 0, other, 0), digits)
        return total + (digits.sum(axis=0, keepdims=True) - linked), rest - digits

    start = (jnp.zeros_like(squares), squares)
    total: Array = lax.while_loop(lambda state: state[1].max() >= limits.tiny, add_digits, start)[0]
    return total


def _whole(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    return _distances(adjacency, _all_squares)


def _rows(adjacency: Adjacency) -> tuple[RowSolver, list[Check]]:
    links = merged(adjacency)

    def squares(nodes: Array, scaled: Adjacency) -> Array:
        return map_row_blocks(partial(_some_squares, scaled), nodes, links.num_nodes)

    return lambda nodes: _distances(links, partial(squares, nodes)), []


_EUCLIDEAN = declare(
    PairMeasure(
        "euclidean",
        euclidean_distance,
        arrays=4,
        cost=dense_algebra,
        large_is_close=False,
        unreached=None,
        symmetric=True,
        whole=_whole,
        rows=_rows,
    )
)
