"""The exponential of the adjacency matrix."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.blocks import map_row_blocks
from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.rows import one_hot
from jaxnet.queries.declaration import (
    PairMeasure,
    RowSolver,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.solvers.exponential import exponential_rows

TERMS = 5
SQUARINGS = {4: 12, 8: 21}
"""By the bytes of a float: enough for the longest walks that matter in any finite result."""


def communicability(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """exp(A) = Σ Aᵐ/m!. Entry [i, j] counts the walks from i to j, with weights.

    The result depends on the weights' unit. It is refused if it overflows, which in float32 it
    does once λ₁ is about 90.

    Args:
        graph: Directed or not, weighted or not.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> [round(x, 4) for x in communicability([[0, 1], [1, 0]])[0].tolist()]
    [1.5431, 1.1752]

    Reference: E. Estrada and N. Hatano, *Communicability in complex networks* (2008).
    """
    return entries(_COMMUNICABILITY, graph, rows, columns, pairs)


def _whole(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """Scaling and squaring of exp(A) - I, which adds only non-negative numbers.

    So the smallest entries are as accurate as the largest.
    """
    matrix = adjacency.dense()
    squarings = SQUARINGS[matrix.dtype.itemsize]
    small = matrix * 2.0**-squarings

    def add_term(series: Array, order: Array) -> tuple[Array, None]:
        return small + matmul(small, series) / order, None

    series, _ = lax.scan(add_term, small, jnp.arange(TERMS, 1, -1, dtype=matrix.dtype))
    walks = lax.fori_loop(0, squarings, lambda _, x: 2 * x + matmul(x, x), series)
    return _checked(walks + jnp.eye(len(matrix), dtype=matrix.dtype))


def _rows(adjacency: Adjacency) -> tuple[RowSolver, list[Check]]:
    incoming, size = adjacency.transposed().sorted_arcs(), adjacency.num_nodes

    def solve(nodes: Array) -> Array:
        return exponential_rows(incoming, one_hot(nodes, size, incoming.weights.dtype))

    # A derivative keeps dozens of terms, so the blocks are smaller than others.
    return lambda nodes: _checked(map_row_blocks(solve, nodes, 8 * size)), []


def _checked(walks: Array) -> tuple[Array, list[Check]]:
    return walks, [check_finite(walks, "the communicability overflows; scale the weights down")]


_COMMUNICABILITY = declare(
    PairMeasure(
        "communicability",
        communicability,
        arrays=4,
        cost=dense_algebra,
        large_is_close=True,
        unreached=0.0,
        fades=True,
        reverses=True,
        whole=_whole,
        rows=_rows,
    )
)
