"""Choosing edges to add, one after the other, by their exact effect on the Kirchhoff index."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_number
from jaxnet.core.checks import Check, require
from jaxnet.core.precision import matmul, unpacked
from jaxnet.core.tracing import without_gradient
from jaxnet.electrical.kirchhoff import effect, effects_of, is_connected
from jaxnet.graph.adjacency import Adjacency, Matrix
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import together
from jaxnet.graph.measure import Input
from jaxnet.solvers.grounded.resistance import centred
from jaxnet.solvers.grounded.system import Grounded

Ends = Int[Array, "2 k"]

NO_NODE = -1
FLOAT64_ARRAYS = 6


def best_new_edges(
    graph: GraphLike, k: int, *, weight: Any = 1.0, pairs: Any = None
) -> tuple[Int[Array, "*batch k"], Int[Array, "*batch k"]]:
    """The ends (i, j) of `k` edges, each of which lowers `kirchhoff_index` most after the earlier.

    This greedy choice need not be the best set of `k`. If the candidates run out, the ends are -1.

    Args:
        graph: Undirected and connected, but for its masked nodes.
        k: The number of edges.
        weight: That of each new edge.
        pairs: A tuple (i, j) of the candidates, linked or not, which take a solve each per edge. By
            default they are all unlinked pairs, which takes n³ time per edge and n² memory.

    >>> import networkx
    >>> [ends.tolist() for ends in best_new_edges(networkx.path_graph(4), 1)]
    [[0], [3]]
    """
    given, k = Input(graph, "best_new_edges"), as_count(k, "k", minimum=1)
    weight = without_gradient(as_number(weight, "weight", given.dtype))
    message = "weight must be finite and above 0, but is {weight}"
    checks = [require((weight > 0) & (weight < np.inf), message, weight=weight)]
    if pairs is None:
        arrays = FLOAT64_ARRAYS * 8 / given.dtype.itemsize
        given.require_memory(arrays, results=0, remedy="list the candidates, with pairs=")
    else:
        pairs, in_range = given.select_pairs(pairs)
        checks += in_range
        if not pairs[0].size:
            raise ValueError("pairs must list at least one candidate")
    return given.evaluate(_greedy, weight, pairs, checks=checks, k=k)


def _greedy(
    adjacency: Adjacency, weight: Float[Array, ""], pairs: tuple[Array, Array] | None, *, k: int
) -> tuple[tuple[Array, Array], list[Check]]:
    adjacency = lax.stop_gradient(adjacency)

    def add_best(chosen: Ends, place: Int[Array, ""]) -> tuple[Ends, list[Check]]:
        grown = _with_edges(adjacency, chosen, weight)
        if pairs is None:
            ends, checks = _best_of_all(grown, weight)
        else:
            ends, checks = _best_of(grown, weight, jnp.stack(pairs).reshape(2, -1), chosen)
        return chosen.at[:, place].set(ends), checks

    nothing = jnp.full((2, k), NO_NODE, jnp.int32)
    chosen, checks = lax.scan(add_best, nothing, jnp.arange(k, dtype=jnp.int32))
    message = (
        "the Kirchhoff index of a disconnected graph is infinite, so no edge is the best; take "
        "largest_component(graph)"
    )
    return (chosen[0], chosen[1]), [require(is_connected(adjacency), message), *checks]


def _with_edges(adjacency: Adjacency, ends: Ends, weight: Float[Array, ""]) -> Adjacency:
    weights = jnp.where(ends == NO_NODE, 0, weight).ravel()
    senders, receivers = jnp.maximum(ends, 0).ravel(), jnp.maximum(ends[::-1], 0).ravel()
    if isinstance(adjacency, Matrix):
        return replace(adjacency, weights=adjacency.weights.at[senders, receivers].add(weights))
    old, new = (*adjacency.ends, adjacency.weights), (senders, receivers, weights)
    senders, receivers, weights = map(jnp.append, old, new)
    return replace(adjacency, senders=senders, receivers=receivers, weights=weights)


def _best_of(
    adjacency: Adjacency, weight: Array, pairs: Int[Array, "2 pairs"], chosen: Ends
) -> tuple[Int[Array, " 2"], list[Check]]:
    effects, checks = effects_of(adjacency, pairs[0], pairs[1], jnp.full(pairs.shape[1], weight))
    is_taken = (jnp.sort(pairs, 0)[:, :, None] == jnp.sort(chosen, 0)[:, None, :]).all(0).any(1)
    effects = jnp.where(is_taken, 0, effects)
    best = lax.argmin(effects, 0, np.int32)
    return jnp.where(effects[best] < 0, pairs[:, best], NO_NODE).astype(jnp.int32), checks


def _best_of_all(adjacency: Adjacency, weight: Array) -> tuple[Int[Array, " 2"], list[Check]]:
    def choose(system: Grounded, weight: Array) -> Array:
        assert system.inverse is not None
        inverse, exists = unpacked(system.inverse), system.links.node_mask
        voltages, size = centred(system, inverse), exists.sum(dtype=weight.dtype)
        spreads = _squared_distances(matmul(voltages.T, voltages))
        effects = effect(size, weight / system.unit, spreads, _squared_distances(inverse))
        is_new = jnp.triu(together(system.labels) & (system.links.dense() == 0), 1)
        effects = jnp.where(is_new, effects, jnp.inf)
        first = lax.argmin(effects.min(axis=1), 0, np.int32)
        ends = jnp.stack([first, lax.argmin(effects[first], 0, np.int32)])
        return lax.select(is_new.any(), ends, jnp.full_like(ends, NO_NODE))

    system, checks = Grounded.of(adjacency, dense=True)
    return system.in_float64(choose, weight), checks


def _squared_distances(products: Float[Array, "n n"]) -> Float[Array, "n n"]:
    own = products.diagonal()
    return own[:, None] + own[None, :] - 2 * products
