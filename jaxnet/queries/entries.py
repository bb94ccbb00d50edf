"""The queries that every pair measure takes: the whole matrix, rows, columns or pairs."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.tracing import is_traced
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.graph.rows import Rows
from jaxnet.queries.declaration import PairMeasure
from jaxnet.queries.matrix import PairMatrix
from jaxnet.queries.request import Request


def entries(
    measure: PairMeasure, graph: GraphLike, rows: Any, columns: Any, pairs: Any, **parameters: Any
) -> Float[Array, "..."]:
    given = measure.input(graph)
    if pairs is None:
        request = _block_request(measure, given, rows, columns)
    elif rows is None and columns is None:
        request = _pairs_request(measure, given, pairs)
    else:
        raise ValueError("give either pairs, or rows and columns, not both")
    result: Array = request.run(**parameters)
    return result


def _block_request(measure: PairMeasure, given: Input, rows: Any, columns: Any) -> Request:
    if rows is None and columns is None:
        return Request(measure, given, PairMatrix.whole, (), [], None)
    rows, checks = given.select(rows)
    columns, column_checks = given.select(columns, "column")
    height, width = given.count(rows), given.count(columns)
    prefers_columns = width < height or (measure.rows_need_diagonal and columns is not None)
    static, ends = {"transposed": measure.has_columns and prefers_columns}, None
    if rows is not None and columns is not None:
        ends = rows.reshape(rows.shape + (1,) * columns.ndim), columns
    checks += column_checks
    return Request(measure, given, _block, (rows, columns), checks, (height, width), static, ends)


def _block(
    matrix: PairMatrix, rows: Array | None, columns: Array | None, *, transposed: bool
) -> Array:
    solved, kept = (columns, rows) if transposed else (rows, columns)
    if kept is None:
        block = matrix.rows(solved, transposed=transposed)
    else:
        block = matrix.reduce_rows(lambda _, x: x[..., kept.ravel()], solved, transposed=transposed)
        block = block.reshape(*block.shape[:-1], *kept.shape)
    if not transposed:
        return block
    num_solved, num_kept = (1 if nodes is None else nodes.ndim for nodes in (solved, kept))
    first = -num_kept - num_solved
    return jnp.moveaxis(block, range(-num_kept, 0), range(first, first + num_kept))


def _pairs_request(measure: PairMeasure, given: Input, pairs: Any) -> Request:
    (rows, columns), checks = given.select_pairs(pairs)
    most_rows, ends = min(max(rows.size, 1), given.num_nodes), (rows, columns)
    if transposed := measure.rows_need_diagonal and not measure.symmetric:
        rows, columns = columns, rows
    if not (is_traced((rows, columns)) or measure.pairs):
        if not transposed:
            symmetric = measure.symmetric or (measure.reverses and given.is_symmetric)
            rows, columns, transposed = _with_fewest_rows(*ends, symmetric, measure.has_columns)
        # Rounded up, so that lists of similar pairs share a compilation.
        count = np.unique(rows).size
        step = 2 ** max(count.bit_length() - 4, 0)
        most_rows = min(most_rows, max(-(-count // step) * step, 1))
    static = {"most_rows": most_rows, "transposed": transposed}
    return Request(measure, given, _pairs, (rows, columns), checks, (rows.size, 1), static, ends)


def _with_fewest_rows(
    rows: Int[np.ndarray, "*pairs"], columns: Int[np.ndarray, "*pairs"], symmetric: bool, turn: bool
) -> tuple[Int[np.ndarray, "*pairs"], Int[np.ndarray, "*pairs"], bool]:
    """The pairs, turned round where that leaves fewer distinct rows, and whether to transpose."""
    ways = [(rows, columns, False)]
    if turn:
        ways.append((columns, rows, not symmetric))
    if symmetric:
        uses = np.bincount(np.append(rows, columns))
        swap = uses[columns] > uses[rows]
        ways.append((np.where(swap, columns, rows), np.where(swap, rows, columns), False))
    return min(ways, key=lambda way: np.unique(way[0]).size)


def _pairs(matrix: PairMatrix, rows: Array, columns: Array, **plan: Any) -> Array:
    ends = [Rows.of(nodes, matrix.adjacency.num_nodes) for nodes in (rows, columns)]
    values = matrix.at(ends[0].nodes, ends[1].nodes, **plan)
    return ends[0].arrange(values[..., None])[..., 0]
