"""The `Graph` pytree."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.precision import default_float
from jaxnet.core.tracing import is_traced, on_host_if_possible
from jaxnet.graph.members import common_batch_shape, for_each_member, locate, take_members
from jaxnet.graph.mirrored import check_listed_once
from jaxnet.graph.slots import (
    dense_matrix,
    free_self_loops,
    map_members,
    merge_directions,
    pad_end,
    to_device,
    used_slots,
    with_added,
    with_spare_slot,
)
from jaxnet.graph.square import as_square_matrix
from jaxnet.graph.validity import check_fields, check_graph, check_node_mask, check_weights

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

    A batch has a length, and is indexed and iterated like an array of graphs.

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
        is refused: it may mean one edge per pair, or two that add up. Leading axes make a batch,
        and broadcast between `senders`, `receivers`, `weights` and `node_mask`.
        """
        num_nodes = as_count(num_nodes, "num_nodes", minimum=1)
        senders, receivers = _as_indices(senders, num_nodes), _as_indices(receivers, num_nodes)
        if weights is None:
            weights = np.ones(senders.shape, default_float())
        weights = as_floats(weights, "the weights")
        if not senders.shape[-1:] == receivers.shape[-1:] == weights.shape[-1:] != ():
            raise ValueError(
                "senders, receivers and weights must be vectors of one length, or batches of "
                f"them, but have the shapes {senders.shape}, {receivers.shape} and {weights.shape}"
            )
        needed = senders.shape[-1]
        spare = 0 if capacity is None else as_count(capacity, "capacity") - needed
        if spare < 0:
            raise ValueError(TOO_MANY_EDGES.format(needed=needed, capacity=capacity))
        _, node_mask = on_host_if_possible(
            np.ones(num_nodes, bool) if node_mask is None else node_mask
        )
        check_node_mask(node_mask, (*node_mask.shape[:-1], num_nodes))
        parts = (senders, receivers, weights, node_mask)
        shape = common_batch_shape(parts, ("senders", "receivers", "weights", "node_mask"))
        senders, receivers, weights, node_mask = for_each_member(parts, shape)
        senders, receivers = (pad_end(ends, spare, num_nodes) for ends in (senders, receivers))
        weights = pad_end(weights, spare, 0)
        graph = cls(senders, receivers, weights, node_mask.copy(), num_nodes, bool(directed))
        enforce(check_graph(graph), graph.ndim)
        graph = replace(
            graph, senders=senders.astype(np.int32), receivers=receivers.astype(np.int32)
        )
        if directed:
            return to_device(graph)
        listed_once = check_listed_once(graph.senders, graph.receivers, weights, num_nodes)
        return spoil(to_device(graph), enforce([listed_once], graph.ndim))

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
        if node_mask is not None:
            check_node_mask(on_host_if_possible(node_mask)[1], (num_nodes,))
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
    def ndim(self) -> int:
        """The number of leading axes. It is 0 for one graph, which tells pandas not to iterate."""
        return self.senders.ndim - 1

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return _batch_shape(self)[0]

    def __iter__(self) -> Iterator["Graph"]:
        return (to_device(take_members(self, (member,))) for member in range(len(self)))

    def __getitem__(self, index: Any) -> "Graph":
        """Members of a batch, which keep its padding. A traced index out of range is refused.

        >>> batch = Graph.from_edges([0], [1], [[1.0], [2.0], [3.0]], num_nodes=2)
        >>> len(batch), batch[-1].weights.tolist(), batch[:2].weights.tolist()
        (3, [3.0], [[1.0], [2.0]])
        """
        places, in_range = locate(index, _batch_shape(self))
        members = to_device(take_members(self, places))
        if is_traced(places) and not self.capacity:
            # A refusal needs a slot to show in.
            members = with_spare_slot(members)
        return spoil(members, enforce([in_range], members.ndim))

    @property
    def capacity(self) -> int:
        """The number of slots for edges, used or not."""
        return self.senders.shape[-1]

    @property
    def edge_mask(self) -> Bool[Array, "*batch capacity"]:
        """Which slots hold an edge between existing nodes, whatever its weight."""
        return jnp.asarray(map_members(used_slots, self))

    def with_weights(self, weights: Any) -> "Graph":
        """The same edges with other weights, one per slot. Those of unused slots are ignored."""
        weights = jnp.asarray(as_floats(weights, "the weights"))
        if weights.shape != self.weights.shape:
            raise ValueError(
                f"expected one weight per slot, shape {self.weights.shape}, not {weights.shape}"
            )
        return replace(self, weights=weights)

    def with_edges(self, senders: Any, receivers: Any, weights: Any = None) -> "Graph":
        """The graph with these edges too, in its first unused slots, so that shapes stay the same.

        The edges are given as to `from_edges`, or one of them as numbers. Their leading axes
        broadcast with those of a batch. An edge with both ends at `num_nodes` takes no slot.

        >>> path = Graph.from_edges([0, 1], [1, 2], num_nodes=3, capacity=4)
        >>> path.with_edges(2, 0, 0.5).weights.tolist()
        [1.0, 1.0, 0.5, 0.0]
        """
        check_fields(self)
        senders, receivers = _at_least_vector(senders), _at_least_vector(receivers)
        weights = np.ones(senders.shape[-1]) if weights is None else _at_least_vector(weights)
        weights = as_floats(weights, "the weights", self.weights.dtype)
        added = self.from_edges(
            senders, receivers, weights, num_nodes=self.num_nodes, directed=self.directed
        )
        if added.capacity and not self.capacity:
            raise ValueError(TOO_MANY_EDGES.format(needed=added.capacity, capacity=0))
        shape = common_batch_shape((self.senders, added.senders), ("graph", "new edges"))
        return with_added(*for_each_member((self, with_spare_slot(added)), shape))

    def with_node_mask(self, node_mask: Any) -> "Graph":
        """Only the nodes that `node_mask` marks, under their old numbers. Masked ones stay so.

        >>> path = Graph.from_edges([0, 1], [1, 2], num_nodes=3)
        >>> path.with_node_mask(np.arange(3) != 2).edge_mask.tolist()
        [True, False]
        """
        _, node_mask = on_host_if_possible(node_mask)
        check_node_mask(node_mask, self.node_mask.shape, (self.num_nodes,))
        return replace(self, node_mask=jnp.where(node_mask, self.node_mask, False))

    def reverse(self) -> "Graph":
        """Every arc turned round."""
        return replace(self, senders=self.receivers, receivers=self.senders)

    def without_self_loops(self) -> "Graph":
        """The same slots, with those of self-loops made unused."""
        return map_members(free_self_loops, self)

    def to_undirected(self) -> "Graph":
        """One edge per linked pair, with the larger weight of its two directions."""
        return map_members(merge_directions, self) if self.directed else self

    def to_dense(self) -> Float[Array, "*batch nodes nodes"]:
        """The adjacency matrix."""
        return map_members(dense_matrix, self)

    def to_scipy(self) -> Any:
        """The adjacency matrix as a `scipy.sparse.csr_array`."""
        import scipy.sparse

        if is_traced(self):
            raise ValueError(
                "a traced graph cannot leave JAX, so SciPy and NetworkX cannot work on it under "
                "jit, vmap or grad, or in the trial of a sweep unless that has jit=False"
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


def _as_indices(values: Any, num_nodes: int) -> Any:
    xp, indices = on_host_if_possible(values)
    if indices.size and indices.dtype.kind not in "iu":
        raise ValueError(f"node indices must be integers, not {indices.dtype}")
    wide = indices.astype(np.int64 if xp is np else jax.dtypes.canonicalize_dtype(np.int64))
    # Traced indices are checked only after they are narrowed, so they must not wrap into range.
    return wide if xp is np else xp.clip(wide, -1, num_nodes + 1)


def _at_least_vector(values: Any) -> Any:
    xp, values = on_host_if_possible(values)
    return xp.atleast_1d(values)


def _batch_shape(graph: Graph) -> tuple[int, ...]:
    if not graph.ndim:
        raise TypeError(
            "a single Graph has no length and no members, unlike a batch from "
            "jaxnet.stack([graph, ...]); for its size and entries, see num_nodes and to_dense()"
        )
    return graph.senders.shape[:-1]
