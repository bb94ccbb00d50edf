"""PageRank."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.centrality.undamped import undamped_pagerank
from jaxnet.core.arguments import as_floats, as_numbers
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, require
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.graph.adjacency import (
    Adjacency,
    keep_arcs,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.proximity.discount import check_discount, for_each
from jaxnet.proximity.pagerank import DAMPING, PARAMETERS, time_shares
from jaxnet.queries.declaration import (
    Measure,
    declare,
)
from jaxnet.solvers.refusal import differentiable_if


def pagerank(
    graph: GraphLike, *, damping: Any = DAMPING, personalization: Any = None
) -> Float[Array, "... nodes"]:
    """The share of its time that a random walk spends at each node, if it now and then restarts.

    Args:
        graph: Directed or not, weighted or not. From a node without a way out, the walk restarts.
        damping: The probability of going on, from 0 to 1. At 1 the result is the limit, which on
            a connected undirected graph is W/ΣW. A vector of values adds a leading axis.
        personalization: Where the walk restarts, in any unit: a weight for each node, or a mapping
            or Series from some nodes to their weights. By default all nodes are alike.

    >>> pagerank([[0, 1, 0], [1, 0, 1], [0, 1, 0]], damping=1).tolist()
    [0.25, 0.5, 0.25]

    Reference: L. Page, S. Brin, R. Motwani and T. Winograd, *The PageRank citation ranking* (1999).
    """
    given = Input(graph)
    damping = as_numbers(damping, "damping", given.dtype)
    xp, value = on_host_if_possible(without_gradient(damping))
    message = "damping must be between 0 and 1, but is {damping}"
    checks = [require((value >= 0) & (value <= 1), message, damping=value)]
    checks += check_discount(xp.where(value == 1, xp.zeros_like(value), value), "damping")
    if personalization is not None:
        personalization, check = _as_restarts(given, personalization)
        checks.append(check)
    # The limit is compiled only where it may be needed.
    may_be_one = is_traced(value) or bool((value == 1).any())
    return given.evaluate(_pagerank, damping, personalization, checks=checks, may_be_one=may_be_one)


def _as_restarts(given: Input, personalization: Any) -> tuple[Any, Check]:
    weights = given.in_node_order(personalization, "personalization", missing=0)
    weights = as_floats(weights, "personalization", given.dtype)
    if weights.shape != (given.num_nodes,):
        raise ValueError(
            f"personalization must have a weight for each of {given.num_nodes} nodes, but has the "
            f"shape {weights.shape}; for some nodes pass {{node: weight}}, for several use jax.vmap"
        )
    known = without_gradient(weights)
    message = "personalization must be finite and non-negative, but one weight is {weight}"
    return weights, require((known >= 0) & (known < math.inf), message, weight=known)


def _pagerank(
    adjacency: Adjacency, damping: Array, personalization: Array | None, *, may_be_one: bool
) -> tuple[Array, list[Check]]:
    restarts, checks = adjacency.node_mask.astype(damping.dtype), []
    if personalization is not None:
        # A refused weight must not keep the iteration running.
        usable = adjacency.node_mask & (personalization >= 0) & (personalization < jnp.inf)
        restarts = jnp.where(usable, personalization, 0)
        restarts = divide(restarts, lax.stop_gradient(restarts).max())
        checks.append(require(restarts.any(), "personalization must be positive at some node"))
    below_one = (damping >= 0) & (damping < 1)
    shares, converged = for_each(
        lambda each: time_shares(adjacency, each, restarts[None, :]),
        jnp.where(below_one, damping, 0),
    )
    shares, checks = shares[..., 0, :], checks + converged
    if not may_be_one:
        return shares, checks
    limit, settled = undamped_pagerank(keep_arcs(adjacency, ~below_one.all()), restarts)

    def at_one(damping: Array, below_one: Array) -> Array:
        smooth = require(below_one, "PageRank has no derivative by the damping at 1; lower it")
        return limit + 0 * differentiable_if(smooth, damping)

    limits = for_each(at_one, damping, below_one)
    return jnp.where(below_one[..., None], shares, limits), checks + settled


declare(Measure("pagerank", pagerank, parameters=PARAMETERS))
