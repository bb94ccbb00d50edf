"""What every `Graph` has to satisfy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnet.core.checks import Check, require
from jaxnet.core.precision import is_float
from jaxnet.core.tracing import on_host_if_possible, without_gradient

if TYPE_CHECKING:
    from jaxnet.graph.container import Graph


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


def check_weights(weights: Any, used: Any = True) -> Check:
    xp, weights, used = on_host_if_possible(without_gradient(weights), used)
    return require(
        (weights >= 0) & xp.isfinite(weights) | ~used,
        "weights are strengths and must be finite and non-negative, but one is {weight}",
        weight=weights,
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
    check_node_mask(graph.node_mask, (*graph.senders.shape[:-1], graph.num_nodes))


def check_node_mask(mask: Any, *shapes: tuple[int, ...]) -> None:
    if getattr(mask, "dtype", None) != np.bool_ or mask.shape not in shapes:
        raise ValueError(
            f"node_mask must be an array of one boolean for each of {shapes[0][-1]} nodes, so of "
            f"shape {shapes[0]}, but has the shape {np.shape(mask)} and the type "
            f"{getattr(mask, 'dtype', type(mask).__name__)}"
        )
