"""Decentralised search: agents that see only their neighbours, and a guess at which is best."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count, as_floats, as_key, as_rate
from jaxnet.core.checks import Check, require
from jaxnet.core.indexing import take
from jaxnet.core.tracing import is_traced
from jaxnet.dynamics.searching.agents import NO_NODE, NeighbourLists, SearchProblem, walk
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input


class Searches(NamedTuple):
    """One search per source."""

    found: Bool[Array, "..."]
    hops: Int[Array, "..."]
    """The steps taken, whether or not they led to the target."""
    path: Int[Array, "... max_hops+1"]
    """The source and each node after it, then -1."""


def search(
    key: Array,
    graph: GraphLike,
    guidance: Any,
    sources: Any,
    targets: Any,
    *,
    max_hops: int = 100,
    temperature: Any = 0.0,
    revisit: bool = False,
) -> Searches:
    """Send an agent from each source towards its target, one arc at a time.

    An agent steps to its target if that is a neighbour. Otherwise it takes the most promising
    neighbour that it has not visited, or of all if it has visited all. Ties are broken at random.
    It gives up after `max_hops` steps, or at a node that has no way out.

    Args:
        key: A JAX random key. The graphs of a batch share it.
        graph: Directed or not. Weights matter only through the guidance, and a loop is no step.
        guidance: One row per target, as from `search_guidance`, or one vector for all. Higher is
            better. NaN means unknown: known neighbours come first, then the degree guides.
        sources: Of shape (targets,) or (targets, agents). The results have this shape.
        targets: The node that each row of `guidance` leads to.
        max_hops: The most steps that an agent takes.
        temperature: Above 0, the agent draws among the same candidates with probability
            proportional to exp(guidance / temperature).
        revisit: True gives the agent no memory of where it has been.

    >>> import networkx
    >>> from jaxnet import search_guidance
    >>> ring = networkx.cycle_graph(7)
    >>> guidance = search_guidance(ring, "hops", [3])
    >>> search(jax.random.key(0), ring, guidance, [0], [3], max_hops=5).path.tolist()
    [[0, 1, 2, 3, -1, -1]]

    Reference: D. Helic, *Regular Equivalence in Informed Network Search*.
    """
    key, given = as_key(key), Input(graph)
    sources, source_checks = given.select_or_all(sources, "source")
    targets, target_checks = given.select_or_all(targets, "target")
    if sources.shape[: targets.ndim] != targets.shape:
        raise ValueError(
            f"sources must have the shape of targets, {targets.shape}, with or without one more "
            f"axis for the agents, but have the shape {sources.shape}"
        )
    guidance = as_floats(guidance, "guidance")
    rows = (*targets.shape, given.num_nodes)
    shared = (rows, rows[-1:])
    if guidance.shape not in (*shared, given.batch_shape + rows):
        raise ValueError(
            "guidance must have a row for each target and a column for each node, so the shape "
            f"{given.batch_shape + rows}, but has the shape {guidance.shape}"
        )
    dtype = jnp.promote_types(guidance.dtype, jnp.float32)
    temperature, is_temperature = as_rate(temperature, "temperature", dtype)
    checks = [*source_checks, *target_checks, is_temperature]
    max_hops = as_count(max_hops, "max_hops")
    remedy = "lower max_hops, or send fewer agents at a time"
    paths = max_hops / given.num_nodes
    given.require_memory(2 * paths, sources.size, results=paths, remedy=remedy)

    may_be_refused = is_traced(guidance) and guidance.size > 0

    def run(member: Input, guidance: Array) -> Searches:
        if guidance.shape not in shared:
            # `evaluate` gives all graphs of a batch the same arrays, but each has its own guidance.
            graphs = member.source if isinstance(member.source, Graph) else member.source.weights
            return jax.vmap(lambda one, own: run(Input(one), own))(graphs, guidance)
        arrays = (key, guidance.astype(dtype), sources, targets, temperature)
        # Under `jit`, this is all that is left of a guidance that was refused.
        usable = [require(~jnp.isnan(guidance).all(), "all NaN")] if may_be_refused else []
        return member.evaluate(
            _search, *arrays, checks=checks + usable, max_hops=max_hops, revisit=bool(revisit)
        )

    return run(given, guidance)


def _search(
    adjacency: Adjacency,
    key: Array,
    guidance: Float[Array, "... nodes"],
    sources: Int[Array, "..."],
    targets: Int[Array, "..."],
    temperature: Float[Array, ""],
    *,
    max_hops: int,
    revisit: bool,
) -> tuple[Searches, list[Check]]:
    adjacency, guidance, temperature = lax.stop_gradient((adjacency, guidance, temperature))
    agents_per_target = sources.size // max(targets.size, 1)
    rows = jnp.repeat(jnp.arange(targets.size, dtype=jnp.int32), agents_per_target)
    problem = SearchProblem(
        key,
        NeighbourLists.of(adjacency),
        guidance.reshape(-1, adjacency.num_nodes),
        rows if guidance.ndim > 1 else jnp.zeros_like(rows),
        sources.ravel(),
        targets.ravel()[rows],
        temperature,
    )
    path = walk(problem, max_hops, revisit).reshape(*sources.shape, max_hops + 1)
    goals = problem.targets.reshape(sources.shape)
    found = (path == goals[..., None]).any(axis=-1) & take(adjacency.node_mask, goals)
    return Searches(found, (path != NO_NODE).sum(axis=-1, dtype=jnp.int32) - 1, path), []
