"""Structural equivalence as the cosine or the correlation of two rows of the adjacency matrix."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import divide, root
from jaxnet.core.blocks import map_row_blocks
from jaxnet.core.checks import Check
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, Matrix, merged, reweighted, rows_of, strengths
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.neighbours import times_rows
from jaxnet.queries.declaration import PairMeasure, RowSolver, declare, dense_algebra
from jaxnet.queries.entries import entries


def cosine_similarity(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """The cosine of the angle between rows i and j of A, or 0 if one of them is empty.

    Without weights it is the number of common neighbours over √(k_i k_j).

    Args:
        graph: Directed or not, weighted or not.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> cosine_similarity([[0, 1, 0], [1, 0, 1], [0, 1, 0]], rows=0).tolist()
    [1.0, 0.0, 1.0]
    """
    return entries(_COSINE, graph, rows, columns, pairs)


def pearson_similarity(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """The correlation between rows i and j of A, or 0 if one of them is constant.

    Args:
        graph: Directed or not, weighted or not.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> pearson_similarity([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[0].round(4).tolist()
    [1.0, -1.0, 1.0]
    """
    return entries(_PEARSON, graph, rows, columns, pairs)


def _standardized(
    links: Adjacency, exists: Bool[Array, " nodes"], centred: bool
) -> tuple[Adjacency, Float[Array, " nodes"], Float[Array, " nodes"]]:
    """Each row scaled to a largest entry of 1, its mean (0 unless `centred`) and centred norm."""
    weights, count = links.weights, exists.sum(dtype=links.weights.dtype)
    present, zeros = weights > 0, jnp.zeros(links.num_nodes, weights.dtype)
    num_absent = count - links.sum_by_sender(present.astype(jnp.int32)).astype(count.dtype)
    if centred:
        # This makes a constant row exactly 0, which subtracting its rounded mean would not.
        offered = jnp.where(present, lax.stop_gradient(weights), jnp.inf)
        least = jnp.where(num_absent == 0, links.min_by_sender(offered, zeros + jnp.inf), 0)
        weights -= jnp.where(present, links.at_senders(least), 0)
    # With the largest entry 1, a row's squares neither overflow nor vanish.
    largest = -links.min_by_sender(-lax.stop_gradient(weights), zeros)
    links = reweighted(links, divide(weights, links.at_senders(largest)))
    # A factor of exactly 1 takes the row's scale out of its derivative, where it would only cancel.
    total = strengths(links)
    one = divide(total, lax.stop_gradient(total))
    links = reweighted(links, divide(links.weights, links.at_senders(one)))
    means = divide(strengths(links), count) if centred else zeros
    weights, mean = links.weights, links.at_senders(means)
    squares = jnp.where(present, (weights - mean) ** 2, weights * (weights - 2 * mean))
    return links, means, root(links.sum_by_sender(squares) + num_absent * means**2)


def _directions(rows: Array, exists: Array, means: Array, lengths: Array) -> Array:
    return divide(jnp.where(exists[None, :], rows - means[:, None], 0), lengths[:, None])


def _clipped(cosines: Array) -> Array:
    """Rounding must not leave the domain of arccos, and clipping must not cost the derivative."""
    return cosines + lax.stop_gradient(jnp.clip(cosines, -1, 1) - cosines)


def _whole(adjacency: Adjacency, *, centred: bool) -> tuple[Array, list[Check]]:
    exists = adjacency.node_mask
    links, *moments = _standardized(Matrix(adjacency.dense(), symmetric=False), exists, centred)
    directions = _directions(links.weights, exists, *moments)
    return _clipped(matmul(directions, directions.T)), []


def _rows(adjacency: Adjacency, *, centred: bool) -> tuple[RowSolver, list[Check]]:
    exists = adjacency.node_mask
    links, means, lengths = _standardized(merged(adjacency), exists, centred)

    def solve(nodes: Array) -> Array:
        directions = _directions(rows_of(links, nodes), exists, means[nodes], lengths[nodes])
        products = times_rows(links, directions)
        if centred:
            # The sum is 0 but for rounding, which a nearly constant row would magnify.
            products -= directions.sum(axis=1, keepdims=True) * means[None, :]
        return _clipped(divide(products, lengths[None, :]))

    return lambda nodes: (map_row_blocks(solve, nodes, links.num_nodes), []), []


def _declare(name: str, function: Any, *, centred: bool) -> PairMeasure:
    return declare(
        PairMeasure(
            name,
            function,
            arrays=4,
            cost=dense_algebra,
            large_is_close=True,
            unreached=None if centred else 0.0,
            symmetric=True,
            whole=partial(_whole, centred=centred),
            rows=partial(_rows, centred=centred),
        )
    )


_COSINE = _declare("cosine", cosine_similarity, centred=False)
_PEARSON = _declare("pearson", pearson_similarity, centred=True)
