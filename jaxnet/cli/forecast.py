"""The time of a computation that cannot be cut into blocks, from a rehearsal on a part."""

import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxnet.graph.container import Graph
from jaxnet.io.network import Network
from jaxnet.queries.declaration import Cost

WORTH_A_REHEARSAL = 3.0
MOST_NODES = 2048


def forecast(function: Callable[[Graph], Any], network: Network, cost: Cost) -> float | None:
    """The seconds that `function` will take on the network, or None if they are few."""
    from scipy.sparse.csgraph import dijkstra

    graph = network.graph
    if cost(graph) < WORTH_A_REHEARSAL:
        return None
    jax.eval_shape(lambda: function(graph))  # Refuse what cannot fit before rehearsing it.
    links = graph.to_scipy()
    # The surroundings of a hub are connected, and look more like the network than a sample does.
    hops = dijkstra(links, directed=False, indices=links.sum(axis=1).argmax(), unweighted=True)
    nearest = np.argsort(hops)[: min(MOST_NODES, graph.num_nodes // 3 + 1)]
    part = network.subgraph(np.isin(np.arange(graph.num_nodes), nearest)).graph

    began = time.perf_counter()
    program = jax.jit(function).lower(part).compile()
    compiled = time.perf_counter()
    jax.block_until_ready(program(part))
    return compiled - began + (time.perf_counter() - compiled) * cost(graph) / cost(part)
