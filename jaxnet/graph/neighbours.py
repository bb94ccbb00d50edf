"""Sums over neighbours for many vectors at once: the inner loop of every iterative measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.blocks import fold_blocks, map_blocks
from jaxnet.core.hardware import Tuning, tuned
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.layout import row_major
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import matmul, wide_types, widened
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix

Result = TypeVar("Result")
Term = Callable[[Any, Any, Array], Array]
"""`term(own, other, weight)`: what one arc adds to its sender, given the values at both ends."""

WIDTH = 4
BLOCK = 64
"""Fewer problems at once vectorise badly. On a `LARGE` graph, memory matters more."""
LARGE = 2**14


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NeighbourTable:
    """Neighbour lists cut into rows of one width, so that a hub takes more rows and not wider ones.

    A row is summed in registers and scattered once. Only the rows in use are visited, so the time
    follows the edges that exist and not the graph's capacity.
    """

    owners: Int[Array, " rows"]
    neighbours: Int[Array, "width rows"]
    weights: Float[Array, "width rows"]
    num_rows: Int[Array, ""]
    rows_per_step: int = field(metadata={"static": True})

    @classmethod
    def of(cls, arcs: Arcs, rows_per_step: int, width: int = WIDTH) -> "NeighbourTable":
        """The table of `arcs`, which must come from `sorted_arcs`."""
        present = (arcs.weights > 0).astype(jnp.int32)
        degree = arcs.sum_by_sender(present)
        padding = -degree % width
        padding_before = jnp.cumsum(padding, dtype=jnp.int32) - padding
        place = jnp.cumsum(present, dtype=jnp.int32) - 1 + arcs.at_senders(padding_before)
        size = math.ceil(_most_rows(arcs, width) / rows_per_step) * rows_per_step
        row, column = jnp.where(present, place // width, size), place % width
        return cls(
            (jnp.arange(size, dtype=jnp.int32) % arcs.num_nodes).at[row].set(arcs.senders),
            jnp.zeros((width, size), jnp.int32).at[column, row].set(arcs.receivers),
            jnp.zeros((width, size), arcs.weights.dtype).at[column, row].set(arcs.weights),
            (degree + padding).sum(dtype=jnp.int32) // width,
            rows_per_step,
        )

    @property
    def num_steps(self) -> Int[Array, ""]:
        """Enough to visit the rows in use. The others have weight 0, so more do no harm."""
        return (batch_max(self.num_rows) + self.rows_per_step - 1) // self.rows_per_step

    def astype(self, dtype: Any) -> "NeighbourTable":
        return replace(self, weights=self.weights.astype(dtype))

    def sum(self, term: Term, values: Any) -> Float[Array, "nodes columns"]:
        """The sum of `term` over each node's arcs. It must vanish at weight 0."""

        def add_rows(step: Array, total: Array) -> Array:
            owners, neighbours, weights = (
                lax.dynamic_slice_in_dim(part, step * self.rows_per_step, self.rows_per_step, -1)
                for part in (self.owners, self.neighbours, self.weights)
            )
            own = _gather(values, owners)
            terms = [
                term(own, _gather(values, neighbours[column]), weights[column, :, None])
                for column in range(len(neighbours))
            ]
            return row_major(total.at[owners].add(sum(terms[1:], terms[0]), **IN_BOUNDS))

        # Left a choice, XLA's GPU compiler puts the nodes last, and transposes around each gather.
        values = jax.tree.map(row_major, values)
        zeros = jnp.zeros(jax.tree.leaves(values)[0].shape, self.weights.dtype)
        total: Array = lax.fori_loop(jnp.int32(0), self.num_steps, add_rows, zeros)
        return total


def product_term(_: Any, other: Array, weight: Array) -> Array:
    """The term of a product with the adjacency matrix."""
    return weight * other


def width_for_products(arcs: Arcs) -> int:
    """Where terms are cheap and lists are long, fewer scatters are worth more padding.

    The slots of a matrix say nothing of the lists.
    """
    return 2 * WIDTH if 16 * arcs.num_nodes <= arcs.weights.size < arcs.num_nodes**2 // 4 else WIDTH


def solve_in_blocks(
    solve: Callable[[NeighbourTable, Any], Result],
    arcs: Arcs,
    problems: Any,
    *,
    split: bool = True,
    width: int = WIDTH,
) -> Result:
    """Call `solve(table, block)` on blocks of independent problems, to bound working memory.

    Problems and results have one row per problem. `solve` gets and gives them transposed, with
    the problems last, which is the layout that `NeighbourTable.sum` vectorises over.
    """
    count = len(jax.tree.leaves(problems)[0])

    def layout(tuning: Tuning) -> tuple[int, int]:
        return _block_size(tuning, arcs, count) if split else count, _rows_per_step(tuning, arcs)

    def run(sizes: tuple[int, int]) -> Result:
        table = NeighbourTable.of(arcs, sizes[1], width)
        solve_rows = _on_rows(lambda block: solve(table, block))
        if sizes[0] == count:
            whole: Result = solve_rows(problems)
            return whole
        # The loop goes over the problems' numbers, so that it holds no copy of them.
        numbers = jnp.arange(count, dtype=jnp.int32)
        results: Result = map_blocks(lambda x: solve_rows(_gather(problems, x)), numbers, sizes[0])
        return results

    return tuned(layout, run)


def sum_over_sources(
    score: Callable[[list[NeighbourTable], Int[Array, " columns"], int], Float[Array, " nodes"]],
    graphs: list[Arcs],
) -> Float[Array, " nodes"]:
    """Add up `score(tables, sources, num_nodes)` over blocks of all nodes.

    The last block is filled up with nodes that do not exist.
    """
    size = graphs[0].num_nodes

    def run(sizes: tuple[int, int]) -> Array:
        width, rows = sizes
        tables = [NeighbourTable.of(arcs, rows) for arcs in graphs]
        sources = jnp.arange(math.ceil(size / width) * width, dtype=jnp.int32)
        zeros = jnp.zeros(size, graphs[0].weights.dtype)
        return fold_blocks(
            lambda x, _, block: x + score(tables, block, size), zeros, sources, width
        )

    return tuned(
        lambda tuning: (
            _block_size(tuning, graphs[0], size),
            _rows_per_step(tuning, graphs[0]),
        ),
        run,
    )


def with_table(solve: Callable[[NeighbourTable], Result], arcs: Arcs) -> Result:
    """Call `solve(table)` for a problem that cannot be cut into blocks."""
    return tuned(
        lambda tuning: _rows_per_step(tuning, arcs),
        lambda rows: solve(NeighbourTable.of(arcs, rows)),
    )


def sum_over_arcs(arcs: Arcs, term: Term, values: Any) -> Float[Array, "problems nodes"]:
    """`NeighbourTable.sum` for values with one row per problem: slower, but differentiable.

    It visits arcs of weight 0 too, since they have derivatives.
    """

    @jax.checkpoint
    def sum_block(block: Any) -> Array:
        own, other = jax.tree.map(arcs.at_senders, block), jax.tree.map(arcs.at_receivers, block)
        return arcs.sum_by_sender(term(own, other, arcs.weights[:, None]))

    count = len(jax.tree.leaves(values)[0])
    sums: Array = tuned(
        lambda tuning: min(count, max(1, 16 * tuning.block_entries // arcs.weights.size)),
        partial(map_blocks, _on_rows(sum_block), values),
    )
    return sums


def times_rows(links: Adjacency, vectors: Float[Array, "rows nodes"]) -> Float[Array, "rows nodes"]:
    """A·x for each row x, with long sums in float64. `links` must come from `merged`."""
    if isinstance(links, Matrix):
        return matmul(vectors, links.weights.T)
    products: Array = _sparse_times_rows(links, vectors)
    return products


@jax.custom_jvp
def _sparse_times_rows(arcs: Arcs, vectors: Array) -> Array:
    def multiply(table: NeighbourTable, block: Array) -> Array:
        with wide_types():
            return table.astype(jnp.float64).sum(product_term, widened(block)).astype(block.dtype)

    return solve_in_blocks(multiply, arcs, vectors)


@_sparse_times_rows.defjvp
def _sparse_times_rows_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    _, slope = jax.jvp(lambda arcs, x: sum_over_arcs(arcs, product_term, x), primals, tangents)
    return _sparse_times_rows(*primals), slope


def _on_rows(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A function of problems in columns, as one of problems in rows."""
    return lambda rows: jax.tree.map(jnp.transpose, function(jax.tree.map(jnp.transpose, rows)))


def _gather(values: Any, nodes: Int[Array, " arcs"]) -> Any:
    return jax.tree.map(lambda leaf: take(leaf, nodes), values)


def _block_size(tuning: Tuning, arcs: Arcs, count: int) -> int:
    """The size that suits the cache, or a little more if that spares a nearly empty last block."""
    least = BLOCK if arcs.num_nodes <= LARGE else BLOCK // 4
    size = max(least, tuning.block_entries // arcs.num_nodes // least * least)
    larger = range(size, size + least, 8)
    return min(count, next((x for x in larger if -count % x <= count / 16), size))


def _rows_per_step(tuning: Tuning, arcs: Arcs) -> int:
    return min(max(256, int(tuning.table_rows_per_node * arcs.num_nodes)), _most_rows(arcs))


def _most_rows(arcs: Arcs, width: int = WIDTH) -> int:
    return min(arcs.weights.size, arcs.num_nodes + arcs.weights.size // width)
