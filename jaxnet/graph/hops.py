"""Breadth-first search from many sources at once."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.lockstep import while_any
from jaxnet.graph.adjacency import Adjacency, Arcs, reweighted
from jaxnet.graph.neighbours import NeighbourTable, product_term

UNREACHED = -1


def unweighted(adjacency: Adjacency) -> Arcs:
    """Sorted arcs with the weight 1 on every link, however often it is listed."""
    arcs = lax.stop_gradient(adjacency).sorted_arcs()
    return reweighted(arcs, jnp.sign(arcs.weights))


def breadth_first(
    incoming: NeighbourTable, sources: Int[Array, " columns"], size: int, *, count_paths: bool
) -> tuple[Int[Array, "nodes columns"], Float[Array, "nodes columns"]]:
    """The hops from each source, and the number of shortest paths, or just 1 if there is one."""
    is_source = jnp.arange(size, dtype=jnp.int32)[:, None] == sources[None, :]

    def advance(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        hops, paths, level, _ = state
        # All of a new node's neighbours that have paths are in the last level.
        arrivals = incoming.sum(product_term, paths)
        new = (hops == UNREACHED) & (arrivals > 0)
        paths = jnp.where(new, arrivals if count_paths else 1, paths)
        return jnp.where(new, level, hops), paths, level + 1, new.any()

    hops = jnp.where(is_source, jnp.int32(0), jnp.int32(UNREACHED))
    start = (hops, is_source.astype(incoming.weights.dtype), jnp.int32(1), jnp.bool_(True))
    hops, paths, _, _ = while_any(lambda state: state[3], advance, start)
    return hops, paths
