"""Each node's closest others, by any pair measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count
from jaxnet.core.checks import check_finite
from jaxnet.graph.adjacency import merged, rows_of
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import weak_labels
from jaxnet.queries.matrix import PairMatrix
from jaxnet.queries.request import Request, find_measure


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Nearest:
    """The closest `nodes` of each of the `rows`, closest first, and the measure's `values` there.

    A place for which there is no node holds -1. It unpacks as `nodes, values`.
    """

    nodes: Int[Array, "*rows k"]
    values: Float[Array, "*rows k"]
    rows: Int[Array, "*rows"]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.nodes, self.values))


def nearest(
    measure: Callable[..., Array],
    graph: GraphLike,
    k: int,
    *,
    rows: Any = None,
    unlinked: bool = False,
    **parameters: Any,
) -> Nearest:
    """The `k` closest other nodes in each row of `measure(graph, **parameters)`, closest first.

    Nodes that are out of reach, with the similarity 0, an infinite distance or in another
    component, are left out. Their places hold the node -1 and the measure's farthest value.
    Katz similarity is ranked by its logarithm, so the order is right even where it underflows.

    Args:
        measure: Any measure of pairs, such as `katz_similarity`.
        graph: As the measure takes it.
        k: The number of places per row.
        rows: Only these nodes' closest, by index or label.
        unlinked: Leave out the nodes that the row's node points to, as for suggesting new links.
        **parameters: Those of the measure.

    >>> from jaxnet import hop_distances
    >>> chain = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    >>> nearest(hop_distances, chain, 2).nodes.tolist()
    [[1, 2], [2, -1], [-1, -1]]
    """
    declared, parameters = find_measure(measure, parameters)
    given, k = declared.input(graph), as_count(k, "k", minimum=1)
    rows, checks = given.select(rows)
    exponentiate = not parameters.get("log", True)
    if exponentiate:
        parameters["log"] = True
    static = {"k": k, "unlinked": bool(unlinked), "exponentiate": exponentiate}
    request = Request(declared, given, _nearest, (rows,), checks, (given.count(rows), k), static)
    found: Nearest = request.run(**parameters)
    return found


def _nearest(
    matrix: PairMatrix, rows: Array | None, *, k: int, unlinked: bool, exponentiate: bool
) -> Nearest:
    measure, adjacency = matrix.measure, matrix.adjacency
    everyone = jnp.arange(adjacency.num_nodes, dtype=jnp.int32)
    links, components = merged(adjacency), weak_labels(adjacency)

    def closest(nodes: Array, block: Array) -> tuple[Array, Array]:
        allowed = everyone[None, :] != nodes[:, None]
        if measure.unreached is None:
            allowed &= components[None, :] == components[nodes][:, None]
        if unlinked:
            allowed &= rows_of(links, nodes) == 0
        return best_of_rows(block, allowed, k, matrix.farthest, measure.large_is_close)

    nodes, values = matrix.reduce_rows(closest, rows)
    rows = jnp.broadcast_to(everyone if rows is None else rows, nodes.shape[:-1])
    if exponentiate:
        values = jnp.exp(values)
        matrix.checks.append(check_finite(values, "the similarity overflows; pass log=True"))
    return Nearest(nodes, values, rows)


def best_of_rows(
    block: Float[Array, "... rows nodes"],
    allowed: Bool[Array, "rows nodes"],
    k: int,
    farthest: float,
    large_is_close: bool,
) -> tuple[Int[Array, "... rows k"], Float[Array, "... rows k"]]:
    block = jnp.where(jnp.broadcast_to(allowed, block.shape), block, farthest)
    spare = [(0, 0)] * (block.ndim - 1) + [(0, max(0, k - block.shape[-1]))]
    block = jnp.pad(block, spare, constant_values=farthest)
    _, others = lax.top_k((1 if large_is_close else -1) * lax.stop_gradient(block), k)
    values = jnp.take_along_axis(block, others, axis=-1)
    is_spare = values == farthest
    return jnp.where(is_spare, -1, others), jnp.where(is_spare, farthest, values)
