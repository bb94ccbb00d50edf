"""Graphs that grow by preferential attachment."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int

from jaxnet.core.arguments import as_count, as_key
from jaxnet.generators.capacity import simple_graph
from jaxnet.graph.container import TOO_MANY_EDGES, Graph
from jaxnet.graph.slots import pad_end

NOBODY = -1


def barabasi_albert(
    key: Array, num_nodes: int, edges_per_node: int, *, capacity: int | None = None
) -> Graph:
    """A scale-free graph with exactly `num_nodes` · m edges, for m = `edges_per_node`.

    It starts from a clique of 2m + 1 nodes. Each later node links to m distinct earlier ones,
    drawn with probability proportional to their degree.

    >>> int(barabasi_albert(jax.random.key(0), 20, 3).edge_mask.sum())
    60
    """
    key, links = as_key(key), as_count(edges_per_node, "edges_per_node", minimum=1)
    num_nodes = as_count(num_nodes, "num_nodes", minimum=1)
    if num_nodes < 2 * links + 1:
        raise ValueError(
            f"with edges_per_node={links} the graph starts from a clique of {2 * links + 1} "
            f"nodes, which is more than num_nodes={num_nodes}"
        )
    needed = as_count(2 * num_nodes * links, "twice the number of edges") // 2
    capacity = needed if capacity is None else as_count(capacity, "capacity")
    if capacity < needed:
        raise ValueError(TOO_MANY_EDGES.format(needed=needed, capacity=capacity))
    return _grow(key, num_nodes, links, capacity, 2 * links + 4)  # type: ignore[no-any-return]


@partial(jax.jit, static_argnums=(1, 2, 3, 4))
def _grow(key: Array, num_nodes: int, links: int, capacity: int, candidates: int) -> Graph:
    """Node v owns m edges, so a uniform end of the first v·m edges is a node drawn by degree."""
    clique = 2 * links + 1
    nodes = jnp.arange(num_nodes, dtype=jnp.int32)
    first_key, retry_key = jax.random.split(key)

    def draw_ends(key: Array, node: Array) -> Int[Array, " candidates"]:
        return jax.random.randint(key, (candidates,), 0, 2 * links * node, jnp.int32)

    def attach(retry: bool, targets: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
        node, first_ends = step

        def nodes_at(ends: Array) -> Array:
            edges = ends // 2
            return jnp.where(ends % 2 == 0, edges // links, targets[edges])

        def draw_more(state: tuple[Array, Array]) -> tuple[Array, Array]:
            key, now = jax.random.split(state[1])
            pool = jnp.concatenate([state[0], nodes_at(draw_ends(now, node))])
            return _first_distinct(pool, links), key

        chosen = _first_distinct(nodes_at(first_ends), links)
        if retry:
            state = (chosen, retry_keys[node])
            chosen, _ = lax.while_loop(lambda state: state[0][-1] == NOBODY, draw_more, state)
        return lax.dynamic_update_slice_in_dim(targets, chosen, node * links, 0), None

    # In the clique, each node owns the edges to the next m nodes round a circle.
    circle = (np.arange(clique)[:, None] + 1 + np.arange(links)[None, :]) % clique
    targets = (
        jnp.zeros(num_nodes * links, jnp.int32)
        .at[: circle.size]
        .set(circle.ravel().astype(np.int32))
    )
    retry_keys = jax.random.split(retry_key, num_nodes)
    newcomers = nodes[clique:]
    ends = jax.vmap(draw_ends)(jax.random.split(first_key, newcomers.size), newcomers)

    def grow(targets: Array, retry: bool = True) -> Array:
        return lax.scan(partial(attach, retry), targets, (newcomers, ends))[0]

    # Candidates hardly ever run short, and a loop that allows for it is several times slower.
    targets = lax.while_loop(lambda x: (x == NOBODY).any(), grow, grow(targets, retry=False))
    spare = capacity - targets.size
    senders, receivers = (pad_end(x, spare, num_nodes) for x in (jnp.repeat(nodes, links), targets))
    return simple_graph(senders, receivers, num_nodes)


def _first_distinct(pool: Int[Array, " pool"], count: int) -> Int[Array, " count"]:
    """The first `count` distinct nodes in `pool`, filled up with `NOBODY`."""
    pool = jnp.pad(pool, (0, -pool.size % 8), constant_values=NOBODY)  # For whole vectors.
    earlier = jnp.tri(pool.size, k=-1, dtype=bool)
    is_new = ~((pool[:, None] == pool[None, :]) & earlier).any(axis=1) & (pool != NOBODY)
    rank = (earlier & is_new[None, :]).sum(axis=1, dtype=jnp.int32)
    wanted = is_new[None, :] & (rank[None, :] == jnp.arange(count, dtype=jnp.int32)[:, None])
    return jnp.where(wanted, pool[None, :], NOBODY).max(axis=1)
