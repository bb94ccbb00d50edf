"""Means of a matrix over blocks of nodes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.convert import GraphLike
from jaxnet.queries.means import average, means, nan_without, sum_along
from jaxnet.queries.request import Request, find_measure
from jaxnet.statistics.samples import as_mask


def block_means(
    matrix: Any, labels: Any, *, num_blocks: int, diagonal: bool = False, where: Any = None
) -> Float[Array, "*batch blocks blocks"]:
    """Entry [a, b] is the mean of `matrix[i, j]` over the nodes i of block a and j of block b.

    Args:
        matrix: One value per pair of nodes, with any leading axes.
        labels: Each node's block, from 0 to `num_blocks` - 1.
        num_blocks: The number of blocks.
        diagonal: Whether the entries [i, i] count.
        where: Which entries count, such as `reachable(graph)`. The mean of none is NaN.

    >>> block_means([[9, 1, 2], [3, 9, 4], [5, 6, 9]], [0, 0, 1], num_blocks=2).tolist()
    [[2.0, 3.0], [5.5, nan]]
    """
    matrix, num_blocks = as_floats(matrix, "matrix"), as_count(num_blocks, "num_blocks", minimum=1)
    _, labels = on_host_if_possible(labels)
    if labels.ndim != 1 or labels.dtype.kind not in "iu" or matrix.shape[-2:] != labels.shape * 2:
        raise ValueError(
            "expected a square matrix and one integer label per node, but got shape "
            f"{matrix.shape} and {labels.dtype} labels of shape {labels.shape}"
        )
    if where is not None:
        where = as_mask(where, matrix.shape)
    valid = enforce([_check_labels(labels, num_blocks)])
    return spoil(_block_means(matrix, labels, where, num_blocks, diagonal), valid, inputs=matrix)  # type: ignore[no-any-return]


def mean_proximity(
    measure: Callable[..., Array],
    graph: GraphLike,
    labels: Any,
    *,
    num_blocks: int,
    **parameters: Any,
) -> Float[Array, "... blocks blocks"]:
    """`block_means` of `measure(graph, **parameters)`, with no n × n array if it has a row form.

    The diagonal does not count, nor do masked nodes, such as the padding of a batch.

    Args:
        measure: Any measure of pairs, such as `katz_similarity`.
        graph: As the measure takes it.
        labels: Each node's block, from 0 to `num_blocks` - 1.
        num_blocks: The number of blocks.
        **parameters: Those of the measure.

    >>> from jaxnet import hop_distances
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> mean_proximity(hop_distances, path, [0, 0, 1], num_blocks=2).tolist()
    [[1.0, 1.5], [1.5, nan]]
    """
    declared, parameters = find_measure(measure, parameters)
    given, num_blocks = declared.input(graph), as_count(num_blocks, "num_blocks", minimum=1)
    _, labels = on_host_if_possible(given.in_node_order(labels, "labels"))
    if labels.shape != (given.num_nodes,) or labels.dtype.kind not in "iu":
        raise ValueError(
            f"expected one integer label for each of {given.num_nodes} nodes, but got "
            f"{labels.dtype} labels of shape {labels.shape}"
        )
    checks, static = [_check_labels(labels, num_blocks)], {"num_blocks": num_blocks}
    shape = (given.num_nodes, num_blocks)
    found: Array = Request(declared, given, means, (labels,), checks, shape, static).run(
        **parameters
    )
    return found


def _check_labels(labels: Any, num_blocks: int) -> Check:
    message = f"labels must be between 0 and {num_blocks - 1}, but one is {{label}}"
    return require((labels >= 0) & (labels < num_blocks), message, label=labels)


@partial(jax.jit, static_argnums=(3, 4))
def _block_means(
    matrix: Array, labels: Array, where: Array | None, num_blocks: int, diagonal: bool
) -> Array:
    dtype = matrix.dtype if matrix.dtype.itemsize >= 4 else jnp.float32

    def block_sums(values: Array) -> Array:
        by_row = sum_along(values.astype(dtype), -2, labels, num_blocks)
        return sum_along(by_row, -1, labels, num_blocks)

    counted = jnp.broadcast_to(diagonal | ~jnp.eye(labels.size, dtype=bool), matrix.shape)
    if where is None:
        sizes = sum_along(jnp.ones(labels.shape, dtype), 0, labels, num_blocks)
        counts = jnp.outer(sizes, sizes) - (0 if diagonal else jnp.diag(sizes))
    else:
        counted = counted & jnp.broadcast_to(where, matrix.shape)
        counts = block_sums(counted)
    # With a plain 0, XLA's GPU compiler fills a matrix of them, to share with `Arcs.dense`.
    found = average(lambda x: block_sums(jnp.where(counted, x, -0.0)), matrix.astype(dtype), counts)
    return nan_without(counts, found).astype(matrix.dtype)
