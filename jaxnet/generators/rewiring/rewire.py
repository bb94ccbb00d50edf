"""A randomised copy of a graph, with the same degrees."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_key, as_number
from jaxnet.core.checks import Check, require
from jaxnet.core.hardware import tuned
from jaxnet.core.tracing import without_gradient
from jaxnet.generators.rewiring.in_rounds import swap_in_rounds
from jaxnet.generators.rewiring.in_turn import MOST_NODES, swap_in_turn
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph
from jaxnet.graph.measure import Input
from jaxnet.graph.simple import graph_of, list_edges

MOST_SWAPS = 10_000


def rewire(
    key: Array, graph: GraphLike, *, swaps_per_edge: Any = 10, connected: bool = False
) -> Graph:
    """A random graph with the same degrees, in and out, the same weights and the same nodes.

    Two edges a–b and c–d become a–d and c–b, unless that makes a loop or repeats an edge. As the
    swaps go on, all simple graphs that they reach become equally likely. An edge carries its
    weight along, and an arc keeps its sender. Self-loops stay where they are.

    Args:
        key: A JAX random key. Every member of a batch gets the same.
        graph: Directed or not. Repeated edges are first added up to one.
        swaps_per_edge: How many are tried, at most 10,000. It may be traced.
        connected: Keep the nodes of every component, and keep them connected, whatever the arcs'
            directions.

    Returns:
        A `Graph` of the same capacity, whose slots are in another order.

    >>> import jax, jaxnet, networkx
    >>> club = jaxnet.as_graph(networkx.karate_club_graph())
    >>> copy = rewire(jax.random.key(0), club)
    >>> bool((jaxnet.degrees(copy) == jaxnet.degrees(club)).all())
    True

    Reference: B. Fosdick, D. Larremore, J. Nishimura and J. Ugander, *Configuring random graph
    models with fixed degree sequences* (2018).
    """
    key, graph = as_key(key), as_graph(graph)
    swaps = as_number(without_gradient(swaps_per_edge), "swaps_per_edge", np.dtype(np.float32))
    message = f"swaps_per_edge must be between 0 and {MOST_SWAPS:,}, not {{swaps}}"
    in_range = require((swaps >= 0) & (swaps <= MOST_SWAPS), message, swaps=swaps)
    return Input(graph).evaluate(
        _rewire, key, swaps, checks=[in_range], directed=graph.directed, connected=bool(connected)
    )


def _rewire(
    arcs: Arcs, key: Array, swaps: Float[Array, ""], *, directed: bool, connected: bool
) -> tuple[Graph, list[Check]]:
    size, (edges, weights) = arcs.num_nodes, list_edges(arcs, directed=directed)
    swaps = jnp.where(edges.count > 1, swaps, 0)
    in_turn = partial(swap_in_turn, key, edges, swaps, size)
    in_rounds = partial(swap_in_rounds, key, edges, swaps, size, connected=connected)
    swapped = tuned(
        lambda tuning: tuning.vectorize or connected or size > MOST_NODES,
        lambda at_once: in_rounds() if at_once else in_turn(),
    )
    return graph_of(swapped, weights, arcs.node_mask, directed=directed), []
