"""From a NetworkX graph to a measure of jaxnet, and back to Python's floats."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jaxnet import ConvergenceError, Graph
from jaxnet.graph.convert import numbered_edges, round_capacity

NetworkXGraph: TypeAlias = Any
Scores: TypeAlias = dict[Hashable, float]

FEWEST_NODES = 64


def convert_from_nx(graph: NetworkXGraph, *_: Any, **__: Any) -> NetworkXGraph:
    """The graph itself, since only the function knows what its weights mean.

    NetworkX would cache the result, and warn at every later call that it may be stale. It cannot
    be, so the place where it would go is taken out of the cache.
    """
    cache = getattr(graph, "__networkx_cache__", None) or {}
    cache.get("backends", {}).pop("jaxnet", None)
    return graph


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    """Results already have NetworkX's types."""
    return result


class Edges(NamedTuple):
    """A graph on the host, with its nodes numbered in NetworkX's order."""

    nodes: list[Hashable]
    senders: Int[np.ndarray, " edges"]
    receivers: Int[np.ndarray, " edges"]
    weights: Float[np.ndarray, " edges"]
    directed: bool

    @classmethod
    def of(cls, graph: NetworkXGraph, weight: Hashable, *, invert: bool = False) -> "Edges":
        """As in NetworkX, a weight that is missing is 1, unless it is to be inverted."""
        senders, receivers, edges = numbered_edges(graph)
        if weight is None:
            weights = [1] * len(edges)
        else:
            weights = [1 / data[weight] if invert else data.get(weight, 1) for data in edges]
        return cls(list(graph), senders, receivers, np.array(weights, float), graph.is_directed())

    def is_connected(self, *, without_zeros: bool = False) -> bool:
        """Strongly, if it is directed. To NetworkX an edge of weight 0 connects its ends."""
        kept = (self.weights != 0) | (not without_zeros)
        ends, size = (self.senders[kept], self.receivers[kept]), len(self.nodes)
        links = coo_array((np.ones(kept.sum()), ends), shape=(size, size)).tocsr()
        return bool(size and connected_components(links, self.directed, "strong")[0] == 1)

    def strengths(self) -> Float[np.ndarray, " nodes"]:
        """The weight that leaves each node."""
        arcs = self.as_arcs()
        return np.bincount(arcs.senders, arcs.weights, len(self.nodes))

    def as_arcs(self) -> "Edges":
        """The same matrix as a directed graph, in which a loop still counts once."""
        back = (self.senders != self.receivers) & (not self.directed)
        return self._replace(directed=True)._with_edges(
            self.receivers[back], self.senders[back], self.weights[back]
        )

    def with_origin(self, weights: Float[np.ndarray, " nodes"]) -> "Edges":
        """With one more node, which has an arc of the given weight to each and none coming in."""
        size, ends = len(self.nodes), np.flatnonzero(weights)
        arcs = self.as_arcs()._replace(nodes=[*self.nodes, object()])
        return arcs._with_edges(np.full_like(ends, size), ends, weights[ends])

    def _with_edges(self, senders: Any, receivers: Any, weights: Any) -> "Edges":
        return self._replace(
            senders=np.concatenate([self.senders, senders]),
            receivers=np.concatenate([self.receivers, receivers]),
            weights=np.concatenate([self.weights, weights]),
        )

    def compute(self, measure: Callable[..., Any], **options: Any) -> Any:
        """`measure` in float64, as NumPy arrays whose axes are the nodes.

        Graphs of similar size are padded to one shape, so that they share a compilation. What
        jaxnet refuses is a `NotImplementedError`, upon which NetworkX tries its next back end.
        """
        size = len(self.nodes)
        step = max(FEWEST_NODES, 1 << max(size.bit_length() - 4, 0))
        padded = size + -size % step
        try:
            with jax.enable_x64(True):
                graph = Graph.from_edges(
                    self.senders,
                    self.receivers,
                    self.weights,
                    num_nodes=padded,
                    directed=self.directed,
                    capacity=round_capacity(padded, self.weights.size),
                    node_mask=np.arange(padded) < size,
                )
                result = jax.device_get(measure(graph, **options))
        except (ValueError, ConvergenceError) as error:
            raise NotImplementedError(str(error)) from error
        return jax.tree.map(lambda part: part[(slice(size),) * part.ndim], result)

    def vector(self, values: Mapping[Hashable, Any]) -> Float[np.ndarray, " nodes"]:
        """A value for each node, which is 0 if it is missing."""
        return np.array([values.get(node, 0) for node in self.nodes], float)

    def by_node(self, values: Float[np.ndarray, " nodes"]) -> Scores:
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def by_pair(self, values: Float[np.ndarray, "nodes nodes"]) -> dict[Hashable, Scores]:
        return dict(zip(self.nodes, map(self.by_node, values), strict=True))
