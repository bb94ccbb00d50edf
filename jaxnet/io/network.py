"""A graph together with the names and attributes of its nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np

from jaxnet.graph.container import Graph
from jaxnet.graph.naming import aligned_mask, as_label, find_labels
from jaxnet.graph.slots import used_slots
from jaxnet.io.labelled import with_labels


@dataclass(frozen=True, eq=False)
class Network:
    """A graph with what its source says about it. Measures accept it in place of its `graph`.

    Node i is called `labels[i]` and has `attributes[name][i]`, which is None where the source
    gives none. `num_repeats` counts the listed edges that were merged into another, and `notice` is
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

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels)}

    @overload
    def index(self, label: str | int) -> int: ...
    @overload
    def index(self, label: Iterable[Any]) -> Any: ...
    def index(self, label: Any) -> Any:
        """The number of the node with this label, or an integer array for a list or an array.

        A label that is not text stands for its text, so 7 means "7" and never node number 7.
        A `ValueError` names the nearest labels.
        """
        # NetworkX names the nodes of a grid by tuples.
        is_node = isinstance(label, tuple) and as_label(label) in self._numbers
        if isinstance(label, str) or is_node or not np.iterable(label):
            return self._number(label)
        given = np.asarray(label, object) if hasattr(label, "shape") else np.fromiter(label, object)
        numbers = np.array([self.index(each) for each in given.ravel().tolist()], int)
        return numbers.reshape(given.shape + numbers.shape[1:])

    def _number(self, label: Any) -> int:
        number = self._numbers.get(str(label))
        if number is None:
            number = self._numbers.get(as_label(label))
        return find_labels(self.labels, [as_label(label)])[0] if number is None else number

    def label(
        self,
        result: Any,
        *,
        rows: Any = None,
        columns: Any = None,
        pairs: tuple[Any, Any] | None = None,
        leading: Mapping[str, Any] | None = None,
    ) -> Any:
        """A result as a pandas Series or DataFrame, with labels in place of the nodes' numbers.

        Every axis has to be accounted for. A shape that does not fit raises a `ValueError`.

        Args:
            result: A value for each node or each pair, a dict of such arrays, or a `Nearest`,
                `Solution`, `Epidemic` or `Searches`.
            rows: What the measure got as `rows`, or an epidemic as `sources`.
            columns: What the measure got as `columns`.
            pairs: What the measure got as `pairs`, or a search's sources and targets.
            leading: The name and the values of each axis that `vmap` or a batch put in front,
                as in `{"alpha": alphas}`.

        >>> import jaxnet, networkx
        >>> network = jaxnet.as_network(networkx.path_graph("abc"))
        >>> network.label(jaxnet.degrees(network)).to_dict()
        {'a': 1.0, 'b': 2.0, 'c': 1.0}
        """
        return with_labels(result, self.labels, rows, columns, pairs, leading or {})

    def subgraph(self, node_mask: Any) -> "Network":
        """Only the nodes that `node_mask` marks, numbered anew, with their labels and attributes.

        Unlike masked nodes, the others are gone: they cost no time and spoil no average.
        """
        graph = self.graph.with_node_mask(aligned_mask(node_mask, self.labels))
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
