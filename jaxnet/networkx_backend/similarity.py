"""NetworkX's SimRank and communicability."""

from collections.abc import Hashable

import jax.numpy as jnp
import networkx as nx
import numpy as np
from jax import Array, lax
from jaxtyping import Float

import jaxnet
from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency, transitions
from jaxnet.graph.measure import Input
from jaxnet.graph.neighbours import NeighbourTable, with_table
from jaxnet.networkx_backend.convert import Edges, NetworkXGraph, Scores
from jaxnet.proximity.simrank import mean_over_pairs

Iterate = tuple[Float[Array, "nodes nodes"], Float[Array, ""]]
"""SimRank so far, and the number of steps that led to it."""


def communicability(G: NetworkXGraph) -> dict[Hashable, Scores]:
    edges = Edges.of(G, None)
    return edges.by_pair(edges.compute(jaxnet.communicability)) if len(G) else {}


communicability_exp = communicability


def simrank_similarity(
    G: NetworkXGraph,
    source: Hashable = None,
    target: Hashable = None,
    importance_factor: float = 0.9,
    max_iterations: int = 1000,
    tolerance: float = 1e-4,
) -> float | Scores | dict[Hashable, Scores]:
    """NetworkX's result is the iterate at which it stops, some 1e-3 short of `jaxnet.simrank`."""
    for role, node in {"Source": source, "Target": target}.items():
        if node is not None and node not in G:
            raise nx.NodeNotFound(f"{role} node {node} not in G")
    if not len(G):
        return {}
    edges = Edges.of(G, "weight")

    def iterate(graph: jaxnet.Graph) -> Iterate:
        given = Input(graph).require_memory(5, remedy="take a smaller graph")
        numbers = np.array([importance_factor, tolerance, max_iterations], float)
        return given.evaluate(_step_until_close, *numbers)

    similarity, steps = edges.compute(iterate)
    if steps >= max_iterations:
        raise nx.ExceededMaxIterations(f"SimRank has not settled after {max_iterations} steps")
    if source is None:
        return edges.by_pair(similarity)
    row = edges.by_node(similarity[edges.nodes.index(source)])
    return row if target is None else row[target]


def _step_until_close(
    adjacency: Adjacency, decay: Array, tolerance: Array, max_steps: Array
) -> tuple[Iterate, list[Check]]:
    """Plain steps from the identity, until two in a row pass `allclose`."""
    identity = jnp.eye(adjacency.num_nodes, dtype=decay.dtype)

    def iterate(steps: NeighbourTable) -> Iterate:
        def step(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            before, count, _ = state
            after = jnp.where(identity > 0, 1, decay * mean_over_pairs(steps, before))
            settled = jnp.allclose(before, after, atol=tolerance)
            return after, count + 1, ~settled & (count + 1 < max_steps)

        start = identity, jnp.zeros_like(max_steps), jnp.bool_(True)
        return lax.while_loop(lambda state: state[2], step, start)[:2]

    return with_table(iterate, transitions(adjacency.transposed()).sorted_arcs()), []
