"""A graph together with the names and attributes of its nodes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jaxnet.graph.container import Graph, used_slots
from jaxnet.graph.naming import find_labels


@dataclass(frozen=True, eq=False)
class Network:
    """A graph with what its file says about it. Measures accept it in place of its `graph`.

    Node i is called `labels[i]` and has `attributes[name][i]`, which is None where the file gives
    no value. `num_repeats` counts the listed edges that were merged into another, and `notice` is
    one line on whatever was merged, left out or assumed, or is empty.
    """

    graph: Graph = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    attributes: dict[str, tuple[Any, ...]] = field(repr=False)
    format: str
    weighted: bool
    num_repeats: int
    num_loops: int
    notice: str

    def index(self, label: str | int) -> int:
        """The number of the node with this label. A `ValueError` names the nearest labels."""
        return find_labels(self.labels, [str(label)])[0]

    def subgraph(self, node_mask: Any) -> "Network":
        """Only the nodes that `node_mask` marks, numbered anew, with their labels and attributes.

        Unlike masked nodes, the others are gone: they cost no time and spoil no average.
        """
        graph = self.graph.with_node_mask(node_mask)
        inside, edges = np.asarray(graph.node_mask), used_slots(graph)
        kept, new_index = np.flatnonzero(inside).tolist(), np.cumsum(inside) - 1
        if not kept:
            raise ValueError("node_mask keeps no node, but a graph needs one")
        senders, receivers, weights = (
            np.asarray(part)[edges] for part in (graph.senders, graph.receivers, graph.weights)
        )
        return replace(
            self,
            graph=Graph.from_edges(
                new_index[senders],
                new_index[receivers],
                weights,
                num_nodes=len(kept),
                directed=graph.directed,
            ),
            labels=tuple(self.labels[node] for node in kept),
            attributes={k: tuple(v[node] for node in kept) for k, v in self.attributes.items()},
            num_loops=int((senders == receivers).sum()),
        )

    def to_networkx(self) -> Any:
        """A NetworkX graph whose nodes are the labels, in this order and with their attributes."""
        import networkx

        converted = self.graph.to_networkx()
        for name, values in self.attributes.items():
            given = {node: value for node, value in enumerate(values) if value is not None}
            networkx.set_node_attributes(converted, given, name)
        return networkx.relabel_nodes(converted, dict(enumerate(self.labels)))
