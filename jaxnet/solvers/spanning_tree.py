"""Resistances and passage costs of an undirected graph, in a form that is safe to differentiate.

The unknowns are the voltages along the edges of the strongest spanning forest, and not the nodes'
potentials. A weak cut is then one unknown of its own, so its large voltage enters no difference,
and the scaled Laplacian has a condition that does not depend on the weights.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.indexing import take
from jaxnet.core.precision import matmul
from jaxnet.graph.labelling import together
from jaxnet.solvers.m_matrix import sum_of_powers


class _Forest(NamedTuple):
    """A forest's edge goes by the number of its lower node."""

    below: Float[Array, "nodes edges"]
    """1 where the edge lies between the node and its root."""
    apart: Float[Array, "edges edges"]
    """1 where neither edge is below the other."""
    transfer: Float[Array, "edges edges"]
    """The voltage along one edge, for a unit current between the ends of the other."""


def tree_resistances(weights: Float[Array, "n n"]) -> Float[Array, "n n"]:
    """R within components. Each entry is a sum over the pairs of edges on its own path alone."""
    below, apart, transfer = _forest(weights)
    nested = (2 - jnp.eye(len(below), dtype=below.dtype)) * below * transfer
    half = matmul(below, matmul(nested, 1 - below.T) - matmul(apart * transfer, below.T))
    return half + half.T


def tree_passage_costs(
    weights: Float[Array, "n n"], costs: Float[Array, " n"], labels: Int[Array, " n"]
) -> Float[Array, "n n"]:
    """`passage_costs` for symmetric weights, whose components have these `labels`."""
    below, _, transfer = _forest(weights)
    beside = jnp.where(together(labels), 1 - below, 0)
    inside, outside = ((side * costs[:, None]).sum(axis=0)[:, None] for side in (below, beside))
    voltages = matmul(transfer, beside.T * inside - below.T * outside)
    return matmul(below, beside.T * voltages) - matmul(beside, below.T * voltages)


def tree_drops(
    weights: Float[Array, "n n"],
) -> Callable[[Int[Array, " pairs"], Int[Array, " pairs"]], Float[Array, "pairs n"]]:
    """The voltages between pairs of nodes, for a unit current from each node to its root."""
    below, _, transfer = _forest(weights)
    voltages = matmul(transfer, below.T)
    return lambda first, second: matmul(take(below, first) - take(below, second), voltages)


def _forest(weights: Float[Array, "n n"]) -> _Forest:
    weights = (weights + weights.T) / 2
    below = _strongest_forest(lax.stop_gradient(weights))
    apart, identity = (1 - below) * (1 - below.T), jnp.eye(len(below), dtype=below.dtype)
    leaving = matmul(below.T, weights)
    nested = below * matmul(leaving, 1 - below)
    laplacian = nested + (1 - identity) * nested.T - apart * matmul(leaving, below)
    cuts = lax.stop_gradient(jnp.diagonal(nested))
    scale = lax.rsqrt(jnp.where(cuts > 0, cuts, 1))
    scales = scale[:, None] * scale[None, :]
    inverse = sum_of_powers(jnp.diag(jnp.sign(cuts)) - laplacian * scales, True)
    return _Forest(below, apart, inverse * scales)


def _strongest_forest(weights: Float[Array, "n n"]) -> Float[Array, "nodes edges"]:
    """Prim's method. A node that no link leads to becomes a root."""
    size = len(weights)
    nodes = jnp.arange(size, dtype=jnp.int32)

    def attach(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        below, links, parents = state
        node = jnp.where(links == links.max(), nodes, size).min()
        path = jnp.where(links[node] > 0, jnp.where(nodes == node, 1, below[parents[node]]), 0)
        stronger = (links >= 0) & (weights[node] > links)
        links = jnp.where(nodes == node, -1, jnp.where(stronger, weights[node], links))
        return below.at[node].set(path), links, jnp.where(stronger, node, parents)

    start = (jnp.zeros_like(weights), jnp.zeros_like(weights[0]), nodes)
    below: Array = lax.fori_loop(jnp.int32(0), jnp.int32(size), attach, start)[0]
    return below
