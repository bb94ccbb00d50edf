"""The `Graph` pytree."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.precision import default_float, is_float
from jaxnet.core.segments import sum_into_matrix
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.graph.arc_sorting import weights_both_ways
from jaxnet.graph.mirrored import check_listed_once
from jaxnet.graph.square import as_square_matrix

Result = TypeVar("Result")

TOO_MANY_EDGES = "the graph has {needed} edges but capacity={capacity}; pass a larger capacity"
NOT_SYMMETRIC = (
    "needs an undirected graph, but this one is not symmetric; symmetrise it with "
    "graph.to_undirected(), or a matrix with maximum(a, a.T)"
)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted graph as an edge list of fixed capacity. Leading axes make it a batch.

    An undirected edge is stored once, repeated edges add up, and an edge of weight 0 is absent
    but has a derivative. Unused slots point at `num_nodes`. A node whose `node_mask` is False does
    not exist, nor do its edges. `directed` says that the slots hold arcs; if their weights are
    symmetric, every measure takes them for the undirected graph that they make.

    >>> path = Graph.from_edges([0, 1], [1, 2], [2.0, 0.5], num_nodes=3)
    >>> path.to_dense().tolist()
    [[0.0, 2.0, 0.0], [2.0, 0.0, 0.5], [0.0, 0.5, 0.0]]
    """

    senders: Int[Array, "*batch capacity"]
    receivers: Int[Array, "*batch capacity"]
    weights: Float[Array, "*batch capacity"]
    node_mask: Bool[Array, "*batch nodes"]
    num_nodes: int = field(metadata={"static": True})
    directed: bool = field(metadata={"static": True})

    @classmethod
    def from_edges(
        cls,
        senders: Any,
        receivers: Any,
        weights: Any = None,
        *,
        num_nodes: int,
        directed: bool = False,
        capacity: int | None = None,
        node_mask: Any = None,
    ) -> "Graph":
        """A graph with these edges, in this order, and unused slots up to `capacity`.

        List an undirected edge once. A list that has every edge once each way, with equal weights,
        is refused: it may mean one edge per pair, or two that add up.
        """
        num_nodes = as_count(num_nodes, "num_nodes", minimum=1)
        senders, receivers = _as_indices(senders, num_nodes), _as_indices(receivers, num_nodes)
        if weights is None:
            weights = np.ones(senders.shape, default_float())
        weights = as_floats(weights, "the weights")
        if senders.ndim != 1 or not senders.shape == receivers.shape == weights.shape:
            raise ValueError(
                "senders, receivers and weights must be vectors of one length, but have the "
                f"shapes {senders.shape}, {receivers.shape} and {weights.shape}"
            )
        spare = 0 if capacity is None else as_count(capacity, "capacity") - senders.size
        if spare < 0:
            raise ValueError(TOO_MANY_EDGES.format(needed=senders.size, capacity=capacity))
        _, node_mask = on_host_if_possible(
            np.ones(num_nodes, bool) if node_mask is None else node_mask
        )
        senders, receivers = (pad_end(ends, spare, num_nodes) for ends in (senders, receivers))
        weights = pad_end(weights, spare, 0)
        graph = cls(senders, receivers, weights, node_mask.copy(), num_nodes, bool(directed))
        enforce(check_graph(graph))
        graph = replace(
            graph, senders=senders.astype(np.int32), receivers=receivers.astype(np.int32)
        )
        if directed:
            return to_device(graph)
        listed_once = check_listed_once(graph.senders, graph.receivers, weights, num_nodes)
        return spoil(to_device(graph), enforce([listed_once]))

    @classmethod
    def from_dense(
        cls,
        a: Any,
        *,
        directed: bool | None = None,
        capacity: int | None = None,
        node_mask: Any = None,
    ) -> "Graph":
        """The graph in which `a[i, j]` is the weight from i to j.

        By default a concrete symmetric matrix gives an undirected graph and any other a directed
        one. A traced matrix gets a slot for every pair, unless `capacity` is given.
        """
        xp, a = on_host_if_possible(as_square_matrix(a))
        if a.ndim != 2:
            raise ValueError(f"from_dense takes one matrix, not shape {a.shape}; use jaxnet.stack")
        num_nodes, checks = len(a), [check_weights(a)]
        if directed is None:
            directed = is_traced(a) or not nearly_equal(a, a.T).all()
        if not directed:
            checks.append(require(nearly_equal(a, a.T), f"directed=False {NOT_SYMMETRIC}"))
        enforce(checks)
        stored = np.ones(a.shape, bool) if directed else ~np.tri(num_nodes, k=-1, dtype=bool)
        if not is_traced(a):
            senders, receivers = np.nonzero(stored & (a != 0))
        elif capacity is None:
            senders, receivers = np.nonzero(stored)
        else:
            present, capacity = stored & (a != 0), as_count(capacity, "capacity", minimum=1)
            senders, receivers = xp.nonzero(present, size=capacity, fill_value=num_nodes)
            needed = present.sum()
            checks.append(
                require(needed <= capacity, TOO_MANY_EDGES, needed=needed, capacity=capacity)
            )
        weights = a[senders, receivers]
        if not directed:
            weights = weights + (a[receivers, senders] - weights) / 2
        # A triangle lists no edge twice, which traced ends could show only by a sort.
        arcs = cls.from_edges(
            senders,
            receivers,
            xp.where(senders < num_nodes, weights, 0),
            num_nodes=num_nodes,
            directed=True,
            capacity=capacity,
            node_mask=node_mask,
        )
        return spoil(replace(arcs, directed=bool(directed)), enforce(checks))

    @property
    def capacity(self) -> int:
        """The number of slots for edges, used or not."""
        return self.senders.shape[-1]

    @property
    def edge_mask(self) -> Bool[Array, "*batch capacity"]:
        """Which slots hold an edge between existing nodes, whatever its weight."""
        return jnp.asarray(_each_member(used_slots, self))

    def with_weights(self, weights: Any) -> "Graph":
        """The same edges with other weights, one per slot. Those of unused slots are ignored."""
        weights = jnp.asarray(as_floats(weights, "the weights"))
        if weights.shape != self.weights.shape:
            raise ValueError(
                f"expected one weight per slot, shape {self.weights.shape}, not {weights.shape}"
            )
        return replace(self, weights=weights)

    def with_node_mask(self, node_mask: Any) -> "Graph":
        """Only the nodes that `node_mask` marks, under their old numbers. Masked ones stay so.

        >>> path = Graph.from_edges([0, 1], [1, 2], num_nodes=3)
        >>> path.with_node_mask(np.arange(3) != 2).edge_mask.tolist()
        [True, False]
        """
        _, node_mask = on_host_if_possible(node_mask)
        _check_node_mask(node_mask, self.node_mask.shape, (self.num_nodes,))
        return replace(self, node_mask=jnp.where(node_mask, self.node_mask, False))

    def reverse(self) -> "Graph":
        """Every arc turned round."""
        return replace(self, senders=self.receivers, receivers=self.senders)

    def without_self_loops(self) -> "Graph":
        """The same slots, with those of self-loops made unused."""
        return _each_member(_without_self_loops, self)

    def to_undirected(self) -> "Graph":
        """One edge per linked pair, with the larger weight of its two directions."""
        return _each_member(_to_undirected, self) if self.directed else self

    def to_dense(self) -> Float[Array, "*batch nodes nodes"]:
        """The adjacency matrix."""
        return _each_member(dense_matrix, self)

    def to_scipy(self) -> Any:
        """The adjacency matrix as a `scipy.sparse.csr_array`."""
        import scipy.sparse

        if is_traced(self):
            raise ValueError(
                "a traced graph cannot leave JAX, so SciPy and NetworkX cannot work on it under "
                "jit, vmap or grad, or in the trial of a sweep"
            )
        if self.senders.ndim != 1:
            raise ValueError("only one graph can leave JAX, not a batch")
        enforce(check_graph(self))
        keep = used_slots(self) & (np.asarray(self.weights) > 0)
        senders, receivers, weights = (
            np.asarray(column)[keep] for column in (self.senders, self.receivers, self.weights)
        )
        # Repeats add up in float64, where a long sum keeps its digits.
        entries = (weights.astype(np.float64), (senders, receivers))
        matrix = scipy.sparse.csr_array(entries, (self.num_nodes,) * 2)
        if not self.directed:
            matrix = matrix + (scipy.sparse.triu(matrix, 1) + scipy.sparse.tril(matrix, -1)).T
        return matrix.astype(np.promote_types(weights.dtype, np.float32))

    def to_networkx(self) -> Any:
        """A NetworkX graph whose nodes are the indices of the existing nodes."""
        import networkx

        kind = networkx.DiGraph if self.directed else networkx.Graph
        converted = networkx.from_scipy_sparse_array(self.to_scipy(), create_using=kind)
        converted.remove_nodes_from(np.flatnonzero(~np.asarray(self.node_mask)).tolist())
        return converted


def check_graph(graph: Graph) -> list[Check]:
    """What every graph has to satisfy, slot by slot. Wrong shapes and types raise at once."""
    check_fields(graph)
    xp, senders, receivers = on_host_if_possible(graph.senders, graph.receivers)
    low, high = xp.minimum(senders, receivers), xp.maximum(senders, receivers)
    in_range = require(
        (low >= 0) & (high < graph.num_nodes) | (low == high) & (low == graph.num_nodes),
        "the edge ({sender}, {receiver}) has a node index out of range: with "
        f"num_nodes={graph.num_nodes} they run from 0 to {graph.num_nodes - 1}",
        sender=senders,
        receiver=receivers,
    )
    return [in_range, check_weights(graph.weights, used=low < graph.num_nodes)]


def _check_node_mask(mask: Any, *shapes: tuple[int, ...]) -> None:
    if getattr(mask, "dtype", None) != np.bool_ or mask.shape not in shapes:
        raise ValueError(
            f"node_mask must be an array of one boolean for each of {shapes[0][-1]} nodes, so of "
            f"shape {shapes[0]}, but has the shape {np.shape(mask)} and the type "
            f"{getattr(mask, 'dtype', type(mask).__name__)}"
        )


def check_fields(graph: Graph) -> None:
    """The constructor cannot check them, since JAX calls it with anything."""
    slots = (graph.senders, graph.receivers, graph.weights)
    if not (
        all(hasattr(part, "dtype") and part.shape == graph.senders.shape != () for part in slots)
        and {graph.senders.dtype.kind, graph.receivers.dtype.kind} <= {"i", "u"}
        and is_float(graph.weights)
    ):
        raise ValueError(
            "a Graph needs integer senders and receivers and float weights, in arrays of one "
            "shape; make it with Graph.from_edges, and change it with with_weights"
        )
    _check_node_mask(graph.node_mask, (*graph.senders.shape[:-1], graph.num_nodes))


def used_slots(graph: Graph) -> Any:
    xp, senders, receivers, node_mask = on_host_if_possible(
        graph.senders, graph.receivers, graph.node_mask
    )
    in_use = senders < graph.num_nodes
    return (
        in_use
        & xp.take(node_mask, senders, mode="clip")
        & xp.take(node_mask, receivers, mode="clip")
    )


def dense_matrix(graph: Graph) -> Float[Array, "nodes nodes"]:
    used = used_slots(graph)
    weights = jnp.where(used, graph.weights, 0)
    # Unused slots are spread out, so that no row looks long. A refused graph gets here too.
    anywhere = jnp.arange(graph.capacity, dtype=jnp.int32)
    rows, columns = (
        jnp.where(used, ends.astype(jnp.int32), anywhere) % graph.num_nodes
        for ends in (graph.senders, graph.receivers)
    )
    if not graph.directed:
        weights = jnp.concatenate([weights, jnp.where(rows == columns, 0, weights)])
        rows, columns = jnp.concatenate([rows, columns]), jnp.concatenate([columns, rows])
    return sum_into_matrix(weights, rows, columns, graph.num_nodes)


def pad_end(array: Any, amount: int, value: Any) -> Any:
    """Lengthen the last axis."""
    xp, array = on_host_if_possible(array)
    return xp.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, amount)], constant_values=value)


def to_device(graph: Graph) -> Graph:
    """NumPy leaves as JAX arrays, which stay concrete even while a caller is being traced."""
    with jax.ensure_compile_time_eval():
        moved: Graph = jax.tree.map(lambda x: x if is_traced(x) else jax.device_put(x), graph)
    return moved


def _as_indices(values: Any, num_nodes: int) -> Any:
    xp, indices = on_host_if_possible(values)
    if indices.size and indices.dtype.kind not in "iu":
        raise ValueError(f"node indices must be integers, not {indices.dtype}")
    wide = indices.astype(np.int64 if xp is np else jax.dtypes.canonicalize_dtype(np.int64))
    # Traced indices are checked only after they are narrowed, so they must not wrap into range.
    return wide if xp is np else xp.clip(wide, -1, num_nodes + 1)


def _each_member(function: Callable[[Graph], Result], graph: Graph) -> Result:
    """Check a graph, and apply `function` to it or to every member if it is a batch."""
    batch_ndim = graph.senders.ndim - 1
    valid = enforce(check_graph(graph), batch_ndim)
    function = jax.jit(function)
    for _ in range(batch_ndim):
        function = jax.vmap(function)
    result: Result = function(graph)
    return spoil(result, valid)


def _without_self_loops(graph: Graph) -> Graph:
    is_loop = graph.senders == graph.receivers
    return replace(
        graph,
        senders=jnp.where(is_loop, graph.num_nodes, graph.senders),
        receivers=jnp.where(is_loop, graph.num_nodes, graph.receivers),
        weights=jnp.where(is_loop, 0, graph.weights),
    )


def _to_undirected(graph: Graph) -> Graph:
    weights = jnp.where(graph.senders < graph.num_nodes, graph.weights, 0)
    low, high, both = weights_both_ways(graph.senders, graph.receivers, weights, graph.num_nodes)
    # At weight 0 the sum has the one-sided derivative, which `max` would halve.
    larger = jnp.where((both > 0).any(axis=1) | (low == high), both.max(axis=1), both.sum(axis=1))
    return replace(graph, senders=low, receivers=high, weights=larger, directed=False)


def check_weights(weights: Any, used: Any = True) -> Check:
    xp, weights, used = on_host_if_possible(without_gradient(weights), used)
    return require(
        (weights >= 0) & xp.isfinite(weights) | ~used,
        "weights are strengths and must be finite and non-negative, but one is {weight}",
        weight=weights,
    )
