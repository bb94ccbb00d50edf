"""A pair measure's matrix on one graph, of which only the wanted rows are ever computed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.blocks import fold_blocks, map_blocks, with_row_blocks
from jaxnet.core.checks import Check, first_failure
from jaxnet.graph.adjacency import Adjacency, reweighted
from jaxnet.graph.labelling import weak_labels
from jaxnet.graph.rows import Rows
from jaxnet.queries.declaration import PairMeasure, RowSolver

Result = TypeVar("Result")

SMALL = 1024
"""Up to this many nodes the whole matrix is no larger than a block, and quicker than many rows."""


@dataclass
class PairMatrix:
    """Made while a kernel is traced. Each method adds the checks of its solver to `checks`."""

    measure: PairMeasure
    adjacency: Adjacency
    arrays: tuple[Any, ...]
    static: dict[str, Any]
    checks: list[Check] = field(default_factory=list)

    @property
    def farthest(self) -> float:
        """The entry of nodes out of reach, or else a bound on all entries."""
        if self.measure.unreached is None or self.static.get("log"):
            return -math.inf if self.measure.large_is_close else math.inf
        return self.measure.unreached

    def whole(self) -> Float[Array, "... nodes nodes"]:
        if self.measure.whole is None:
            return self.rows(None)
        matrix, checks = self.measure.whole(self.adjacency, *self.arrays, **self.static)
        self.checks += checks
        return matrix

    def rows(self, rows: Int[Array, "*rows"] | None, *, transposed: bool = False) -> Array:
        """Entire rows, in one call: a solver bounds its own working memory."""
        wanted = Rows.of(rows, self.adjacency.num_nodes)
        block, checks = self._solver(transposed)(wanted.nodes)
        self.checks += checks
        return wanted.arrange(block)

    def reduce_rows(
        self,
        reducer: Callable[[Int[Array, " block"], Float[Array, "... block nodes"]], Result],
        rows: Int[Array, "*rows"] | None,
        *,
        transposed: bool = False,
    ) -> Result:
        """Keep only `reducer(nodes, block)` of each block, with the same axes but for the last."""
        wanted = Rows.of(rows, self.adjacency.num_nodes)
        solve = self._solver(transposed, wanted.nodes.size)

        def reduce_block(nodes: Array) -> Any:
            block, checks = solve(nodes)
            kept = jax.tree.map(lambda x: jnp.moveaxis(x, -2, 0), reducer(nodes, block))
            verdicts = [first_failure(check) for check in checks]
            return kept, jax.tree.map(lambda x: jnp.broadcast_to(x, nodes.shape), verdicts)

        kept, checks = self._in_blocks(
            lambda size: map_blocks(reduce_block, wanted.nodes, size, recompute=True), wanted.nodes
        )
        self.checks += [first_failure(check) for check in checks]
        result: Result = jax.tree.map(lambda x: wanted.arrange(jnp.moveaxis(x, 0, -2)), kept)
        return result

    def fold_rows(
        self,
        step: Callable[[Result, Int[Array, " block"], Bool[Array, " block"], Array], Result],
        state: Result,
        rows: Int[Array, " rows"],
    ) -> Result:
        """`step(state, nodes, counts, block)` for blocks of rows. Those past the end are spare."""
        size = self.adjacency.num_nodes
        solve = self._solver(False, rows.size)

        @jax.jit
        def advance(state: Result, rows: Array) -> tuple[Result, list[Check]]:
            nodes = jnp.where(rows < size, rows, rows[0] % size)
            block, checks = solve(nodes)
            return step(state, nodes, rows < size, block), [first_failure(x) for x in checks]

        def fold(before: Any, _: Array, rows: Array) -> tuple[Result, list[Check]]:
            state, checks = advance(before[0], rows)
            return state, [first_failure(*both) for both in zip(before[1], checks, strict=True)]

        def run(width: int) -> Any:
            padded = jnp.pad(rows, (0, -rows.size % width), constant_values=size)
            _, shapes = advance.eval_shape(state, padded[:width])
            passing = jax.tree.map(lambda x: jnp.ones(x.shape, x.dtype), shapes)
            return fold_blocks(fold, (state, passing), padded, width)

        result: Result
        result, checks = self._in_blocks(run, rows)
        self.checks += checks
        return result

    def at(
        self,
        rows: Int[Array, " pairs"],
        columns: Int[Array, " pairs"],
        *,
        most_rows: int,
        transposed: bool,
    ) -> Float[Array, "... pairs"]:
        """Single entries. A row is solved once, and there are at most `most_rows` distinct ones."""
        if self.measure.pairs:
            values, checks = self.measure.pairs(self.adjacency, rows, columns, *self.arrays)
            self.checks += checks
            return values
        is_open = self._may_be_in_reach(rows, columns)
        is_wanted = jnp.zeros(self.adjacency.num_nodes, bool).at[rows].max(is_open)
        counts = jnp.cumsum(is_wanted, dtype=jnp.int32)
        places = jnp.where(is_open, counts[rows] - 1, most_rows)
        nodes = jnp.full(most_rows, rows[0]).at[places].set(rows, mode="drop")
        solve = self._solver(transposed, most_rows)

        @jax.jit
        def read(start: Array, nodes: Array) -> tuple[Array, list[Check]]:
            block, checks = solve(nodes)
            found = block[..., jnp.clip(places - start, 0, nodes.size - 1), columns]
            return found, [first_failure(check) for check in checks]

        def collect(state: Any, start: Array, nodes: Array) -> tuple[Array, list[Check]]:
            found, checks = read(start, nodes)
            # A pair is last written by the block that holds its row.
            values = jnp.where(jnp.broadcast_to(places >= start, found.shape), found, state[0])
            return values, [first_failure(*both) for both in zip(state[1], checks, strict=True)]

        def run(size: int) -> Any:
            first = (jnp.int32(0), nodes[:size])
            if size == most_rows:
                return read(*first)
            passing = jax.tree.map(lambda x: jnp.ones(x.shape, x.dtype), read.eval_shape(*first))
            return fold_blocks(collect, passing, nodes, size, needed=counts[-1], recompute=True)

        values, checks = self._in_blocks(run, nodes)
        self.checks += checks
        return jnp.where(jnp.broadcast_to(is_open, values.shape), values, self.farthest)

    def _may_be_in_reach(self, rows: Array, columns: Array) -> Bool[Array, " pairs"]:
        """False where the entry is known to be `farthest`, with no derivative."""
        links, measure = self.adjacency, self.measure
        if measure.rows is None or measure.unreached is None:
            return jnp.ones(rows.shape, bool)
        if measure.large_is_close:
            # A similarity has a derivative by an absent edge that would join two components.
            links = reweighted(links, jnp.ones_like(links.weights))
        components = weak_labels(links)
        return components[rows] == components[columns]

    def _in_blocks(self, run: Callable[[int], Result], nodes: Int[Array, " rows"]) -> Result:
        if self.adjacency.num_nodes <= SMALL:
            return run(nodes.size)
        return with_row_blocks(run, nodes.size, self.adjacency.num_nodes)

    def _solver(self, transposed: bool, num_reduced: int = 0) -> RowSolver:
        measure, adjacency = self.measure, self.adjacency
        is_quicker = adjacency.num_nodes <= min(SMALL, 4 * num_reduced)
        if measure.rows is None or (measure.whole and is_quicker):
            matrix = self.whole().mT if transposed else self.whole()
            return lambda nodes: (matrix[..., nodes, :], [])
        prepare = (transposed and measure.columns) or measure.rows
        if transposed and measure.reverses:
            adjacency = adjacency.transposed()
        solve, checks = prepare(adjacency, *self.arrays, **self.static)
        self.checks += checks
        return solve
