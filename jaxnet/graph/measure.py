"""The one entry to every measure: convert, check, compile, map over a batch, report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.blocks import map_batch
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.hardware import devices, free_memory
from jaxnet.core.tracing import is_traced, on_host_if_possible
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix, keep_arcs, undirected
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, graph_or_matrix, node_labels
from jaxnet.graph.naming import by_node, select_nodes
from jaxnet.graph.validity import check_graph, check_weights

Result = TypeVar("Result")
Kernel = Callable[..., tuple[Result, list[Check]]]

ALWAYS_FITS = 2**28


class TooLargeError(ValueError):
    """A request cannot fit in memory."""


class Input:
    """A user's graph, or batch of graphs, that is converted and checked.

    With `undirected_for`, the name of a measure, kernels get a symmetric graph or a refusal.
    """

    def __init__(self, graph: GraphLike, undirected_for: str | None = None) -> None:
        self.labels, self.undirected_for = node_labels(graph), undirected_for
        source = graph_or_matrix(graph, round_up=True)
        if isinstance(source, Graph):
            self.batch_shape, checks = source.senders.shape[:-1], check_graph(source)
        else:
            self.batch_shape, checks = source.shape[:-2], [check_weights(source)]
            symmetric = not is_traced(source) and bool(nearly_equal(source, source.mT).all())
            source = Matrix(source, symmetric)
        self.source: Graph | Matrix = source
        self.valid = enforce(checks, len(self.batch_shape))
        self.num_nodes = source.num_nodes
        self.dtype = _working_dtype(source.weights.dtype)

    def evaluate(
        self, kernel: Kernel[Result], *arrays: Any, checks: Sequence[Check] = (), **static: Any
    ) -> Result:
        """Run `kernel(adjacency, *arrays, **static)` compiled, and enforce the checks it returns.

        `checks` are those on the parameters. A kernel never sees a bad graph: it gets one without
        edges in its place, so that its loops end at once.
        """
        xp, valid = on_host_if_possible(self.valid & enforce(checks))
        valid = xp.broadcast_to(valid, self.batch_shape)
        result: Result
        program = (kernel, tuple(static.items()), self.undirected_for)
        result, outcome = _compiled(program, self.source, valid, arrays)
        enforce([check for check in outcome if not is_traced(check.passed)], valid.ndim)
        return result

    def require_memory(
        self,
        arrays: float,
        rows: int | None = None,
        columns: int | None = None,
        *,
        results: float = 1,
        remedy: str,
    ) -> Self:
        """Refuse at once if this many arrays, by default of n × n, cannot fit on the device.

        A batch is cut into parts that fit, so only the `results` among them add up over it.
        """
        rows, columns = (self.num_nodes if size is None else size for size in (rows, columns))
        arrays += results * (math.prod(self.batch_shape) - 1)
        needed = arrays * rows * columns * self.dtype.itemsize
        if needed > ALWAYS_FITS and needed > (free := free_memory(devices()[0])):
            raise TooLargeError(
                f"{rows:,} × {columns:,} pairs need about {needed / 1e9:,.1f} GB of "
                f"memory, but {free / 1e9:,.1f} GB are free; {remedy}"
            )
        return self

    @property
    def graph(self) -> Any:
        """As other measures take it, with no need to convert it again."""
        return self.source if isinstance(self.source, Graph) else self.source.weights

    @property
    def is_symmetric(self) -> bool:
        """Whether that is known before a kernel runs."""
        return not self.source.directed if isinstance(self.source, Graph) else self.source.symmetric

    def select(self, nodes: Any, role: str = "row") -> tuple[Any, list[Check]]:
        """Indices for labels or anything that can index the nodes, and the check of their range."""
        if nodes is None:
            return None, []
        return select_nodes(nodes, self.num_nodes, self.labels, role)

    def in_node_order(self, values: Any, name: str, *, missing: float | None = None) -> Any:
        """One value per node, from an array or from a mapping or Series with nodes as its keys."""
        if not hasattr(values, "keys"):
            return values
        return by_node(values, self.num_nodes, self.labels, name, missing)

    def count(self, selected: Any) -> int:
        return self.num_nodes if selected is None else int(selected.size)

    def select_pairs(self, pairs: Any) -> tuple[tuple[Any, Any], list[Check]]:
        """The first and the second nodes of `pairs`, in one shape."""
        # Two pairs in a list would read just as well as the two lists of nodes.
        if not isinstance(pairs, tuple) or len(pairs) != 2:
            raise ValueError(
                "pairs must be a tuple (i, j) of the first nodes and the second nodes; "
                "pass tuple(zip(*pairs)) for a list of pairs, and tuple(pairs) for a 2 × m array"
            )
        if any(nodes is None or isinstance(nodes, slice) for nodes in pairs):
            raise ValueError("pairs must list their nodes; for a slice use rows= and columns=")
        (rows, checks), (columns, more) = map(self.select, pairs, ("row", "column"))
        xp, rows, columns = on_host_if_possible(rows, columns)
        try:
            rows, columns = xp.broadcast_arrays(rows, columns)
        except ValueError:
            raise ValueError(
                "pairs must have a second node for each first node, "
                f"but they have the shapes {rows.shape} and {columns.shape}"
            ) from None
        return (rows, columns), checks + more

    def select_or_all(self, nodes: Any, role: str) -> tuple[Any, list[Check]]:
        """`select`, with None for every node."""
        return self.select(slice(None) if nodes is None else nodes, role)


def _working_dtype(dtype: Any) -> Any:
    """Half precision is a way to store weights, not to compute."""
    return jax.dtypes.canonicalize_dtype(dtype if dtype.itemsize >= 4 else np.float32)


@partial(jax.jit, static_argnums=0)
def _compiled(
    program: Any, source: Graph | Matrix, valid: Array, arrays: Any
) -> tuple[Any, list[Check]]:
    if valid.ndim:

        def member(part: tuple[Graph | Matrix, Array]) -> tuple[Any, list[Check]]:
            result, checks = _compiled(program, *part, arrays)
            return result, checks

        return map_batch(member, (source, valid))

    dtype = source.weights.dtype
    working = replace(source, weights=source.weights.astype(_working_dtype(dtype)))
    adjacency: Adjacency = Arcs.of(working) if isinstance(working, Graph) else working
    if isinstance(adjacency, Matrix) and adjacency.symmetric:
        adjacency, _ = adjacency.symmetrized()
    kernel, static, undirected_for = program
    adjacency = keep_arcs(adjacency, valid)
    checks: list[Check] = []
    if undirected_for:
        adjacency, checks = undirected(adjacency, undirected_for)
    result, own = kernel(adjacency, *arrays, **dict(static))
    checks = checks + own
    if dtype != adjacency.weights.dtype:
        result, fits = _narrowed(result, dtype)
        checks = [*checks, fits]
    return spoil(result, valid & enforce(checks), inputs=(source.weights, arrays)), checks


def _narrowed(result: Any, dtype: Any) -> tuple[Any, Check]:
    """Back in half precision, where an overflow must not pass for "no path"."""
    narrow = jax.tree.map(lambda x: x.astype(dtype) if x.dtype == np.float32 else x, result)
    pairs = zip(jax.tree.leaves(result), jax.tree.leaves(narrow), strict=True)
    fits = jnp.array([(jnp.isinf(before) == jnp.isinf(after)).all() for before, after in pairs])
    return narrow, require(fits.all(), f"the result overflows {dtype}; give float32 weights")
