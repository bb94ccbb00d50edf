"""What kernels compute on: a checked graph, as a list of arcs or as a matrix.

Masked nodes and unused slots are gone here. They leave arcs of weight 0, so every index is valid.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int, Shaped

from jaxnet.core.arithmetic import divide, nearly_equal
from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import IN_BOUNDS, first_places
from jaxnet.core.precision import or_float64
from jaxnet.core.segments import segment_sum, segment_take, sum_into_matrix
from jaxnet.graph.arc_sorting import merge_repeats, weights_both_ways
from jaxnet.graph.container import NOT_SYMMETRIC, Graph
from jaxnet.graph.slots import used_slots


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Arcs:
    """A sparse adjacency matrix. An undirected edge appears as two arcs."""

    senders: Int[Array, " arcs"]
    receivers: Int[Array, " arcs"]
    weights: Float[Array, " arcs"]
    node_mask: Bool[Array, " nodes"]
    symmetric: bool = field(metadata={"static": True})
    """True if the matrix is known to be symmetric; False says nothing."""

    @classmethod
    def of(cls, graph: Graph) -> "Arcs":
        used = used_slots(graph)
        senders = jnp.where(used, graph.senders, graph.num_nodes)
        weights = jnp.where(used, graph.weights, 0)
        return cls._of_slots(senders, graph.receivers, weights, graph.node_mask, graph.directed)

    @classmethod
    def _of_slots(
        cls, senders: Array, receivers: Array, weights: Array, node_mask: Array, directed: bool
    ) -> "Arcs":
        if not weights.size:
            senders = receivers = jnp.zeros(1, jnp.int32)
            weights = jnp.zeros(1, weights.dtype)
        # Unused slots become empty loops, spread out so that no one node takes all their updates.
        unused = senders == node_mask.size
        anywhere = jnp.arange(weights.size, dtype=jnp.int32) % node_mask.size
        senders, receivers = (jnp.where(unused, anywhere, ends) for ends in (senders, receivers))
        if directed:
            return cls(senders, receivers, weights, node_mask, symmetric=False)
        return cls(
            jnp.concatenate([senders, receivers]),
            jnp.concatenate([receivers, senders]),
            jnp.concatenate([weights, jnp.where(senders == receivers, 0, weights)]),
            node_mask,
            symmetric=True,
        )

    @property
    def num_nodes(self) -> int:
        return self.node_mask.size

    @property
    def ends(self) -> tuple[Int[Array, " arcs"], Int[Array, " arcs"]]:
        """The sender and the receiver of each weight."""
        return self.senders, self.receivers

    def transposed(self) -> "Arcs":
        if self.symmetric:
            return self
        return replace(self, senders=self.receivers, receivers=self.senders)

    def dense(self) -> Float[Array, "nodes nodes"]:
        return sum_into_matrix(self.weights, *self.ends, self.num_nodes)

    def sorted_arcs(self) -> "Arcs":
        """Each pair of nodes at most once, with the arcs of positive weight sorted by sender."""
        merged = merge_repeats(self.senders, self.receivers, self.weights, self.num_nodes)
        arcs = self._of_slots(*merged, self.node_mask, directed=True)
        return replace(arcs, symmetric=self.symmetric)

    def symmetrized(self) -> tuple["Arcs", Bool[Array, ""]]:
        """(A + Aᵀ)/2, and whether that is A up to rounding."""
        low, high, both = weights_both_ways(*self.ends, self.weights, self.num_nodes)
        mean = both[:, 0] / 2 + both[:, 1] / 2
        arcs = self._of_slots(low, high, mean, self.node_mask, directed=False)
        return arcs, nearly_equal(both[:, 0], both[:, 1]).all()

    def sum_by_sender(self, values: Shaped[Array, " arcs"]) -> Shaped[Array, " nodes"]:
        return segment_sum(values, self.senders, self.num_nodes)

    def min_by_sender(
        self, values: Shaped[Array, " arcs"], start: Shaped[Array, " nodes"]
    ) -> Array:
        return start.at[self.senders].min(values, **IN_BOUNDS)

    def at_senders(self, values: Shaped[Array, " nodes"]) -> Shaped[Array, " arcs"]:
        return segment_take(values, self.senders)

    def at_receivers(self, values: Shaped[Array, " nodes"]) -> Shaped[Array, " arcs"]:
        return segment_take(values, self.receivers)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Matrix:
    """A dense adjacency matrix with the methods of `Arcs`. Values per arc are matrices."""

    weights: Float[Array, "nodes nodes"]
    symmetric: bool = field(metadata={"static": True})

    @property
    def num_nodes(self) -> int:
        return self.weights.shape[-1]

    @property
    def node_mask(self) -> Bool[Array, " nodes"]:
        return jnp.ones(self.num_nodes, bool)

    @property
    def ends(self) -> tuple[Int[Array, "nodes nodes"], Int[Array, "nodes nodes"]]:
        senders, receivers = jnp.indices(self.weights.shape, jnp.int32)
        return senders, receivers

    def transposed(self) -> "Matrix":
        return self if self.symmetric else replace(self, weights=self.weights.T)

    def dense(self) -> Float[Array, "nodes nodes"]:
        return self.weights

    def sorted_arcs(self) -> Arcs:
        senders, receivers = (ends.ravel() for ends in self.ends)
        return Arcs(senders, receivers, self.weights.ravel(), self.node_mask, self.symmetric)

    def symmetrized(self) -> tuple["Matrix", Bool[Array, ""]]:
        mean = self.weights / 2 + self.weights.T / 2
        return Matrix(mean, symmetric=True), nearly_equal(self.weights, self.weights.T).all()

    def sum_by_sender(self, values: Shaped[Array, "nodes nodes"]) -> Shaped[Array, " nodes"]:
        return values.sum(axis=1, dtype=values.dtype)

    def min_by_sender(self, values: Shaped[Array, "nodes nodes"], start: Array) -> Array:
        return jnp.minimum(start, values.min(axis=1))

    def at_senders(self, values: Shaped[Array, " nodes"]) -> Shaped[Array, "nodes 1"]:
        return values[:, None]

    def at_receivers(self, values: Shaped[Array, " nodes"]) -> Shaped[Array, "1 nodes"]:
        return values[None, :]


Adjacency: TypeAlias = Arcs | Matrix
Same = TypeVar("Same", bound=Adjacency)
Result = TypeVar("Result")


def times(adjacency: Adjacency, vector: Float[Array, " nodes"]) -> Float[Array, " nodes"]:
    """The product A·x."""
    return adjacency.sum_by_sender(adjacency.weights * adjacency.at_receivers(vector))


def strengths(adjacency: Adjacency) -> Float[Array, " nodes"]:
    """The total weight that leaves each node."""
    return adjacency.sum_by_sender(adjacency.weights)


def merged(adjacency: Adjacency) -> Adjacency:
    """The same graph with one weight for each pair of nodes."""
    return adjacency.sorted_arcs() if isinstance(adjacency, Arcs) else adjacency


def rows_of(links: Adjacency, nodes: Int[Array, " rows"]) -> Float[Array, "rows nodes"]:
    """A[nodes], in time that follows the arcs. `links` must come from `merged`."""
    if isinstance(links, Matrix):
        return links.weights[nodes]
    count, size = nodes.size, links.num_nodes
    places = first_places(nodes, size)
    zeros = jnp.zeros((count, size), links.weights.dtype)
    rows = zeros.at[places[links.senders], links.receivers].add(links.weights, mode="drop")
    return rows[places[nodes]]


def reweighted(adjacency: Same, weights: Array) -> Same:
    return replace(adjacency, weights=weights)


def astype(adjacency: Same, dtype: Any) -> Same:
    return reweighted(adjacency, adjacency.weights.astype(dtype))


def keep_arcs(adjacency: Same, keep: Bool[Array, "..."]) -> Same:
    return reweighted(adjacency, jnp.where(keep, adjacency.weights, 0))


def without_loops(adjacency: Same) -> Same:
    senders, receivers = adjacency.ends
    return keep_arcs(adjacency, senders != receivers)


def transitions(adjacency: Adjacency) -> Adjacency:
    """The probabilities of a random walk's steps. A node without a way out has none."""
    scaled, _ = normalized(adjacency)
    shares = divide(scaled.weights, scaled.at_senders(strengths(scaled)))
    return replace(adjacency, weights=shares, symmetric=False)


def normalized(adjacency: Adjacency) -> tuple[Adjacency, Float[Array, ""]]:
    """The graph in a unit that makes its largest weight about 1, and that unit.

    The unit is a power of two, so no weight is rounded.
    """
    half = lax.stop_gradient(adjacency.weights).max() / 2
    power = lax.reduce_precision(half, jnp.finfo(half.dtype).nexp, mantissa_bits=0)
    unit = jnp.where(power > 0, power, 1)
    return reweighted(adjacency, adjacency.weights / unit), unit


def normalized_whole(adjacency: Adjacency) -> tuple[Adjacency, Float[Array, ""], Check]:
    """`normalized`, and the check that no weight was so far below the largest that it became 0."""
    scaled, unit = normalized(adjacency)
    message = f"the weights span more than {scaled.weights.dtype} can; narrow their range"
    kept = (scaled.weights > 0) == (adjacency.weights > 0)
    return scaled, unit, require(kept.all(), message + or_float64(scaled.weights.dtype))


def undirected(adjacency: Adjacency, measure: str) -> tuple[Adjacency, list[Check]]:
    """The graph as a symmetric one, for a `measure` that has no meaning on any other."""
    if adjacency.symmetric:
        return adjacency, []
    symmetrized, was_symmetric = adjacency.symmetrized()
    check = require(was_symmetric, f"{measure} {NOT_SYMMETRIC}")
    return keep_arcs(symmetrized, was_symmetric), [check]


def is_directed(adjacency: Adjacency) -> Bool[Array, ""]:
    """Whether the weights are asymmetric beyond rounding.

    `Graph.directed` cannot tell: it says how edges are stored, and `stack` and tracing change it.
    """
    if adjacency.symmetric:
        return jnp.array(False)
    _, symmetric = lax.stop_gradient(adjacency).symmetrized()
    return jnp.logical_not(symmetric)


def by_symmetry(
    adjacency: Adjacency,
    if_symmetric: Callable[[Adjacency], Result],
    otherwise: Callable[[Adjacency], Result],
) -> Result:
    """Apply the method that suits the graph. For a matrix that may be known only at run time."""
    if adjacency.symmetric or isinstance(adjacency, Arcs):
        return (if_symmetric if adjacency.symmetric else otherwise)(adjacency)
    # Under `vmap` both branches run, so the one that is not needed gets a graph without edges.
    symmetric = (adjacency.weights == adjacency.weights.T).all()
    result: Result = lax.cond(
        symmetric,
        lambda: if_symmetric(keep_arcs(adjacency, symmetric)),
        lambda: otherwise(keep_arcs(adjacency, ~symmetric)),
    )
    return result
