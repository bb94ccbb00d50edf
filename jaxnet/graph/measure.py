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
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.hardware import devices, free_memory, map_batch
from jaxnet.core.tracing import is_traced, on_host_if_possible
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix, keep_arcs
from jaxnet.graph.container import Graph, check_graph, check_weights
from jaxnet.graph.convert import GraphLike, graph_or_matrix

Result = TypeVar("Result")
Kernel = Callable[..., tuple[Result, list[Check]]]

ALWAYS_FITS = 2**28
FEWER_ROWS = "ask for some rows at a time, with rows= (--node)"
SMALLER = (
    "take a smaller graph, such as the largest component, or Katz similarity or Erdős numbers, "
    "which can give single rows with rows= (--node)"
)


class Input:
    """A user's graph, or batch of graphs, that is converted and checked."""

    def __init__(self, graph: GraphLike) -> None:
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
        result, outcome = _compiled(kernel, tuple(static.items()), self.source, valid, arrays)
        enforce([check for check in outcome if not is_traced(check.passed)], valid.ndim)
        return result

    def require_memory(self, arrays: float, rows: Any = None, *, remedy: str = SMALLER) -> Self:
        """Refuse at once if this many arrays of the result's size cannot fit on the device."""
        num_rows = self.num_nodes if rows is None else rows.size
        entries = math.prod(self.batch_shape) * num_rows * self.num_nodes
        needed = arrays * entries * self.dtype.itemsize
        if needed > ALWAYS_FITS and needed > (free := free_memory(devices()[0])):
            raise ValueError(
                f"{num_rows:,} × {self.num_nodes:,} pairs need about {needed / 1e9:,.1f} GB of "
                f"memory, but {free / 1e9:,.1f} GB are free; {remedy}"
            )
        return self

    def select(self, rows: Any, role: str = "row") -> tuple[Any, list[Check]]:
        """Indices for anything that can index the nodes, and the check that they are in range."""
        if rows is None:
            return None, []
        xp, indices = on_host_if_possible(
            np.arange(self.num_nodes)[rows] if isinstance(rows, slice) else rows
        )
        if xp is np and indices.dtype == bool and indices.shape == (self.num_nodes,):
            indices = np.flatnonzero(indices)
        if indices.size and indices.dtype.kind in "US":
            raise ValueError(
                f"{role}s must be node indices, not labels; look a label up with "
                "network.index(label), or for NetworkX with list(graph).index(label)"
            )
        if indices.size and indices.dtype.kind not in "iu":
            raise ValueError(f"{role}s must be node indices, not {indices.dtype} values")
        indices = indices.astype(int)
        in_range = require(
            (-self.num_nodes <= indices) & (indices < self.num_nodes),
            f"{role} {{row}} is out of range for a graph of {self.num_nodes} nodes",
            row=indices,
        )
        return (indices % self.num_nodes).astype(np.int32), [in_range]

    def select_or_all(self, nodes: Any, role: str) -> tuple[Any, list[Check]]:
        """`select`, with None for every node."""
        return self.select(slice(None) if nodes is None else nodes, role)


def _working_dtype(dtype: Any) -> Any:
    """Half precision is a way to store weights, not to compute."""
    return jax.dtypes.canonicalize_dtype(dtype if dtype.itemsize >= 4 else np.float32)


@partial(jax.jit, static_argnums=(0, 1))
def _compiled(
    kernel: Kernel[Any], static: Any, source: Graph | Matrix, valid: Array, arrays: Any
) -> tuple[Any, list[Check]]:
    if valid.ndim:

        def member(part: tuple[Graph | Matrix, Array]) -> tuple[Any, list[Check]]:
            result, checks = _compiled(kernel, static, *part, arrays)
            return result, checks

        return map_batch(member, (source, valid))

    dtype = source.weights.dtype
    working = replace(source, weights=source.weights.astype(_working_dtype(dtype)))
    adjacency: Adjacency = Arcs.of(working) if isinstance(working, Graph) else working
    if isinstance(adjacency, Matrix) and adjacency.symmetric:
        adjacency, _ = adjacency.symmetrized()
    result, checks = kernel(keep_arcs(adjacency, valid), *arrays, **dict(static))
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
