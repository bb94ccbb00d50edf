"""A graph together with the names and attributes of its nodes."""

from dataclasses import dataclass, field
from typing import Any

from jaxnet.graph.container import Graph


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
