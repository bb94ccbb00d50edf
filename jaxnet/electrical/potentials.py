"""The potentials that currents set up, and coordinates made from random currents."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_floats, as_key
from jaxnet.core.arithmetic import root
from jaxnet.core.checks import Check, require
from jaxnet.core.tracing import on_host_if_possible, without_gradient
from jaxnet.graph.adjacency import Adjacency, merged
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.solvers.grounded.resistance import MANY, potential_rows
from jaxnet.solvers.grounded.system import Columns, Grounded

FEWER = "ask for fewer columns at a time"


def potentials(graph: GraphLike, currents: Any) -> Float[Array, "..."]:
    """L⁺ times `currents`: the voltages when they flow in at the nodes, or out where negative.

    The edge (u, v) then carries w · (x[u] - x[v]). Currents that do not add up to 0 in a component
    leave evenly from all its nodes, and its potentials have the mean 0. Errors are within 1e-4 of
    a column's largest entry.

    Args:
        graph: Undirected, with the weights as conductances.
        currents: One per node, or a column of them for each problem. A mapping or a Series by
            label may leave out the nodes without a current.

    >>> potentials([[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]], [3, 0, -3]).round(3).tolist()
    [4.0, 1.0, -5.0]
    """
    given = Input(graph, "potentials")
    currents = given.in_node_order(currents, "currents", missing=0)
    currents = as_floats(currents, "currents", given.dtype)
    if currents.ndim not in (1, 2) or len(currents) != given.num_nodes or not currents.size:
        raise ValueError(
            f"currents must have a row for each of {given.num_nodes} nodes, as a vector or as "
            f"columns, but have the shape {currents.shape}"
        )
    xp, values = on_host_if_possible(without_gradient(currents))
    finite = require(xp.isfinite(values), "currents must be finite, not {value}", value=values)
    given.require_memory(3, currents.size // given.num_nodes, remedy=FEWER)
    return given.evaluate(_potentials, currents, checks=[finite])


def _potentials(adjacency: Adjacency, currents: Array) -> tuple[Array, list[Check]]:
    problems = currents.reshape(adjacency.num_nodes, -1).T
    system, checks = Grounded.of(adjacency, many=len(problems) > MANY)
    rows, more = potential_rows(system, lambda _, block: block.T, problems)
    return rows.T.reshape(currents.shape), checks + more


def resistance_embedding(
    key: Array, graph: GraphLike, *, dimensions: int
) -> Float[Array, "*batch nodes dimensions"]:
    """Coordinates whose squared distances estimate the resistances within a component.

    Each estimate is unbiased, with a relative standard deviation of at most √(2/`dimensions`). It
    takes one solve per dimension, however many pairs are compared afterwards.

    Args:
        key: A JAX random key. The graphs of a batch share it.
        graph: Undirected, with the weights as conductances.
        dimensions: The number of coordinates per node.

    >>> points = resistance_embedding(jax.random.key(0), [[0, 4], [4, 0]], dimensions=8)
    >>> round(float(((points[0] - points[1]) ** 2).sum()), 4)
    0.25

    Reference: D. Spielman and N. Srivastava, *Graph sparsification by effective resistances*
    (2011).
    """
    key, given = as_key(key), Input(graph, "resistance_embedding")
    dimensions = as_count(dimensions, "dimensions", minimum=1)
    given.require_memory(3, dimensions, remedy="take fewer dimensions")
    return given.evaluate(_embedding, key, dimensions=dimensions)


def _embedding(adjacency: Adjacency, key: Array, *, dimensions: int) -> tuple[Array, list[Check]]:
    # Each pair has one sign per dimension, whatever its slot and however often it is listed.
    system, checks = Grounded.of(merged(adjacency), many=dimensions > MANY)

    def random_currents(system: Grounded, keys: Int[Array, "columns words"]) -> Columns:
        links = system.links
        low, high = jnp.minimum(*links.ends), jnp.maximum(*links.ends)
        flows = root(links.weights * system.unit / dimensions)
        flows = jnp.where(links.senders == low, flows, -flows)

        def draw(words: Array) -> Array:
            own = jax.random.wrap_key_data(words, impl=jax.random.key_impl(key))
            is_reversed = jax.vmap(partial(_coin, own))(low, high)
            return links.sum_by_sender(jnp.where(is_reversed, -flows, flows))

        currents: Array = lax.map(draw, keys)
        return currents.T

    numbers = jnp.arange(dimensions, dtype=jnp.uint32)
    keys = jax.random.key_data(jax.vmap(partial(jax.random.fold_in, key))(numbers))
    # Neighbours lie far closer together than the farthest node is from the middle.
    rows, more = potential_rows(system, random_currents, keys, system.aim / 100)
    return rows.T, checks + more


def _coin(key: Array, low: Int[Array, ""], high: Int[Array, ""]) -> Array:
    own = jax.random.fold_in(jax.random.fold_in(key, low), high)
    return jax.random.key_data(own)[0] % 2 == 0
