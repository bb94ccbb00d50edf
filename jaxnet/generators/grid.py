"""A raster as a graph."""

import math
from typing import Any

import numpy as np

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.tracing import on_host_if_possible, without_gradient
from jaxnet.graph.container import Graph
from jaxnet.graph.slots import to_device

_ALL, _BEFORE, _AFTER = slice(None), slice(None, -1), slice(1, None)
STEPS = [
    ((_ALL, _BEFORE), (_ALL, _AFTER), 1.0),
    ((_BEFORE, _ALL), (_AFTER, _ALL), 1.0),
    ((_BEFORE, _BEFORE), (_AFTER, _AFTER), math.sqrt(2)),
    ((_BEFORE, _AFTER), (_AFTER, _BEFORE), math.sqrt(2)),
]
"""The cells that have a neighbour in one direction, those neighbours, and their distance."""


def grid_graph(raster: Any, *, neighbors: int = 4) -> Graph:
    """An undirected graph with a node for each cell, numbered row by row.

    An edge has the mean of its two cells, over √2 on a diagonal, and is differentiable by them. So
    a barrier has to be two cells thick to hold a weak edge.

    Args:
        raster: Conductances, with any leading axes for a batch. A cell that is 0, NaN or masked
            becomes a masked node.
        neighbors: 4, or 8 with the diagonals.

    >>> grid_graph([[1, 3], [5, 0]]).to_dense()[0].tolist()
    [0.0, 2.0, 3.0, 0.0]
    """
    if as_count(neighbors, "neighbors") not in (4, 8):
        raise ValueError(f"neighbors must be 4 or 8, not {neighbors}")
    raster = raster.filled(0) if isinstance(raster, np.ma.MaskedArray) else raster
    xp, raster = on_host_if_possible(as_floats(raster, "the raster"))
    if raster.ndim < 2 or not raster.size:
        raise ValueError(f"a raster needs rows and columns, but has the shape {raster.shape}")
    *batch, height, width = raster.shape
    size, values = as_count(height * width, "the number of cells"), without_gradient(raster)
    message = (
        "cells are conductances and must be finite and non-negative, but one is {value}; "
        "mark cells without data by NaN"
    )
    valid = enforce(
        [require(~((values < 0) | (values == np.inf)), message, value=values)], len(batch)
    )

    halves, nodes = xp.where(values > 0, raster, 0) / 2, xp.arange(size, dtype=np.int32)
    nodes = xp.broadcast_to(nodes.reshape(height, width), raster.shape)
    edges = [
        (nodes[..., *here], nodes[..., *there], (halves[..., *here] + halves[..., *there]) / length)
        for here, there, length in STEPS[: neighbors // 2]
    ]
    senders, receivers, weights = (
        xp.concatenate([part.reshape(*batch, -1) for part in parts], axis=-1)
        for parts in zip(*edges, strict=True)
    )
    graph = Graph(senders, receivers, weights, (values > 0).reshape(*batch, size), size, False)
    return spoil(to_device(graph), valid, inputs=raster)
