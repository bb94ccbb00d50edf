"""A ring with shortcuts."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count, as_key, as_number
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.lockstep import while_any
from jaxnet.core.tracing import without_gradient
from jaxnet.generators.capacity import check_capacity, simple_graph
from jaxnet.graph.arc_sorting import first_of_repeats
from jaxnet.graph.container import Graph
from jaxnet.graph.slots import pad_end

Nodes = Int[Array, " edges"]

TRIES_PER_NODE = 20
"""After so many, a free partner has been missed with a probability of 2e-9."""


def watts_strogatz(
    key: Array, num_nodes: int, degree: int, probability: Any, *, capacity: int | None = None
) -> Graph:
    """A small world with exactly `num_nodes` · `degree` / 2 edges.

    Each node of a ring is linked to the `degree` nearest. Then the edges in turn, shortest first,
    move their far end with this `probability` to a random node that is not yet a neighbour.

    Args:
        key: A JAX random key.
        num_nodes: The nodes are numbered round the ring.
        degree: An even number below `num_nodes`.
        probability: It may be traced. With one key, a larger one moves the same edges and more.
        capacity: Slots for edges, by default as many as there are edges.

    >>> watts_strogatz(jax.random.key(0), 5, 2, 0.0).receivers.tolist()
    [1, 2, 3, 4, 0]

    Reference: D. Watts and S. Strogatz, *Collective dynamics of 'small-world' networks* (1998).
    """
    key, num_nodes = as_key(key), as_count(num_nodes, "num_nodes", minimum=3)
    degree = as_count(degree, "degree", minimum=2)
    if degree % 2 or degree >= num_nodes:
        raise ValueError(
            f"degree must be even, half for each side, and below {num_nodes}, not {degree}"
        )
    needed = as_count(num_nodes * degree // 2, "the number of edges")
    capacity = needed if capacity is None else as_count(capacity, "capacity")
    p = as_number(without_gradient(probability), "probability", np.dtype(np.float32))
    in_range = require((p >= 0) & (p <= 1), "probability must be between 0 and 1, not {p}", p=p)
    valid = enforce([in_range, check_capacity(np.asarray(needed), capacity)])
    return spoil(_move_ends(key, p, num_nodes, degree // 2, capacity), valid)  # type: ignore[no-any-return]


@partial(jax.jit, static_argnums=(2, 3, 4))
def _move_ends(
    key: Array, probability: Float[Array, ""], size: int, reach: int, capacity: int
) -> Graph:
    slots = jnp.arange(size * reach, dtype=jnp.int32)
    senders = slots % size
    on_ring = (senders + 1 + slots // size) % size
    choice_key, key = jax.random.split(key)
    # A float would round small probabilities to multiples of 1e-7.
    bits = jax.random.bits(choice_key, slots.shape, jnp.uint32) >> 1
    moves = bits < (probability * 2.0**31).astype(jnp.uint32)

    move = _in_turn if 8 * reach > 3 * size else _at_once
    receivers, spare = move(key, senders, on_ring, moves, size), capacity - slots.size
    return simple_graph(pad_end(senders, spare, size), pad_end(receivers, spare, size), size)


def _in_turn(
    key: Array, senders: Nodes, on_ring: Nodes, moves: Bool[Array, " edges"], size: int
) -> Nodes:
    """With few free partners, a draw among all nodes would seldom find one."""

    def move(taken: Array, edge: tuple[Array, Array, Array, Array]) -> tuple[Array, Array]:
        sender, old, moves, key = edge
        free = jnp.cumsum(~taken[sender], dtype=jnp.int32)
        rank = jax.random.randint(key, (), 0, free[-1], jnp.int32)
        new = jnp.where(moves & (free[-1] > 0), (free <= rank).sum(dtype=jnp.int32), old)
        rows, columns = jnp.stack([sender, old, sender, new]), jnp.stack([old, sender, new, sender])
        return taken.at[rows, columns].set((new == old) | (jnp.arange(4) >= 2)), new

    taken = jnp.eye(size, dtype=bool).at[senders, on_ring].set(True).at[on_ring, senders].set(True)
    return lax.scan(move, taken, (senders, on_ring, moves, jax.random.split(key, moves.size)))[1]


def _at_once(
    key: Array, senders: Nodes, on_ring: Nodes, moves: Bool[Array, " edges"], size: int
) -> Nodes:
    """All edges draw at once, and again if an earlier one is in the way, which is as if in turn."""
    slots, reach = jnp.arange(moves.size, dtype=jnp.int32), moves.size // size

    def is_held_by_ring(receivers: Array) -> Array:
        ahead = (receivers - senders) % size
        steps = jnp.minimum(ahead, size - ahead)
        slot = (steps - 1) * size + jnp.where(steps == ahead, senders, receivers)
        has_left = moves[jnp.clip(slot, 0, slots.size - 1)] & (slot < slots)
        return (steps == 0) | (steps <= reach) & ~has_left

    def draw_again(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        number, tries, receivers, is_open = state
        drawn = jax.random.randint(jax.random.fold_in(key, number), slots.shape, 0, size, jnp.int32)
        tries += is_open.astype(jnp.int32)
        # A node that is linked to all others keeps its edge.
        stays = tries // TRIES_PER_NODE >= size
        receivers = jnp.where(is_open, jnp.where(stays, on_ring, drawn), receivers)
        fits = moves & (stays | ~is_held_by_ring(receivers))
        ends = jnp.minimum(senders, receivers), jnp.maximum(senders, receivers)
        return number + 1, tries, receivers, moves & ~first_of_repeats(*ends, fits)

    start = (jnp.int32(0), jnp.zeros_like(slots), on_ring, moves)
    return while_any(lambda state: state[3].any(), draw_again, start)[2]
