"""A `Graph` that knows the labels of its nodes, so that a measure can name them in a copy too."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields

import jax

from jaxnet.graph.container import Graph


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class LabelledGraph(Graph):
    labels: tuple[Hashable, ...] | None = field(default=None, repr=False, metadata={"static": True})


def with_node_labels(graph: Graph, labels: Sequence[Hashable] | None) -> Graph:
    """With None, a plain `Graph`."""
    parts = {part.name: getattr(graph, part.name) for part in fields(Graph)}
    return Graph(**parts) if labels is None else LabelledGraph(**parts, labels=tuple(labels))
