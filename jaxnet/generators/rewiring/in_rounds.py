"""Many swaps at once, in memory that follows the edges.

A round pairs up edges, and each pair claims its two old and its two new edges. A swap leaves every
claim as it was, so a rule that goes by the claims allows the swap back too. That makes each round
its own inverse, and so keeps all graphs equally likely.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int, UInt

from jaxnet.core.hashing import GOLDEN, hash_pairs
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import while_any
from jaxnet.core.sorting import stable_order
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.arc_sorting import order_of_pairs
from jaxnet.graph.labelling import weak_labels
from jaxnet.graph.simple import Edges

TURNS_PER_SWAP = 5
"""A swap takes two edges, and claims get in each other's way."""
SPARE_BITS = 3
"""There are at least eight buckets to an edge."""


def swap_in_rounds(
    key: Array, edges: Edges, swaps_per_edge: Float[Array, ""], size: int, *, connected: bool
) -> Edges:
    slots = jnp.arange(edges.tails.size, dtype=jnp.int32)
    least_share = _spare_share(edges, size) if connected else jnp.float32(1)

    def next_round(state: tuple[Array, Array, Edges]) -> tuple[Array, Array, Edges]:
        number, turns_left, edges = state
        salts = jax.random.bits(jax.random.fold_in(key, number + 1), (6,), jnp.uint32)
        share = jnp.minimum(turns_left, least_share ** _uniform(salts[0]) / (1 + connected))
        luck = hash_pairs(slots, salts[1], salts[2])
        is_active = edges.in_use & (_uniform(luck) < share)
        turn = is_active & edges.undirected & (luck & 1 == 1)
        edges = edges._replace(
            tails=jnp.where(turn, edges.heads, edges.tails),
            heads=jnp.where(turn, edges.tails, edges.heads),
        )
        if connected:
            partners = _pair_within_parts(edges, is_active, salts[3], size)
        else:
            partners = _pair_by_mirror(slots, edges.count, salts[3])
        is_active &= take(is_active, partners) & (partners != slots)
        edges = _swap(edges, partners, is_active, salts[4], salts[5])
        return number + 1, turns_left - share, edges

    # Neighbours in the list often share a node, and a mirror would move them together.
    luck = hash_pairs(slots, *jax.random.bits(jax.random.fold_in(key, 0), (2,), jnp.uint32))
    order = stable_order(jnp.where(edges.in_use, luck >> 2, 2**30).astype(jnp.int32))
    shuffled = edges._replace(tails=take(edges.tails, order), heads=take(edges.heads, order))
    start = (jnp.int32(0), TURNS_PER_SWAP * swaps_per_edge, shuffled)
    _, _, swapped = while_any(lambda state: state[1] > 0, next_round, start)
    return edges._replace(
        tails=edges.tails.at[order].set(swapped.tails),
        heads=edges.heads.at[order].set(swapped.heads),
    )


def _swap(
    edges: Edges,
    partners: Int[Array, " slots"],
    is_active: Bool[Array, " slots"],
    salt: UInt[Array, ""],
    rank_salt: UInt[Array, ""],
) -> Edges:
    """A pair swaps if its claims rank first in their buckets, and no other edge lies in those.

    Edges that share a bucket by chance only hold up a swap, and its way back alike.
    """
    slots = jnp.arange(partners.size, dtype=jnp.int32)
    # The hash goes by the edges in use, so that the capacity changes no draw.
    bits = jnp.minimum(32 - lax.clz(edges.count) + SPARE_BITS, 30).astype(jnp.uint32)
    num_buckets = 2 ** min(slots.size.bit_length() + SPARE_BITS, 30)

    def bucket(heads: Array) -> Array:
        return (hash_pairs(*edges.ordered(edges.tails, heads), salt) >> 32 - bits).astype(jnp.int32)

    offered = take(edges.heads, partners)
    old, new = bucket(edges.heads), bucket(offered)
    held = (
        jnp.zeros(num_buckets, jnp.int32).at[old].add(edges.in_use.astype(jnp.int32), **IN_BOUNDS)
    )
    # Without ranks, the edge between two hubs would be claimed too often ever to come or go.
    ranks = (jnp.minimum(slots, partners).astype(jnp.uint32) + rank_salt) * GOLDEN
    last = jnp.uint32(2**32 - 1)
    claims = jnp.where(is_active, ranks, last)
    first = jnp.full(num_buckets, last).at[old].min(claims, **IN_BOUNDS)
    first = first.at[new].min(claims, **IN_BOUNDS)
    allowed = is_active & (ranks < last) & (take(first, old) == ranks) & (take(first, new) == ranks)
    allowed &= (take(held, old) == 1) & (take(held, new) == 0)
    allowed &= (new != take(new, partners)) & (offered != edges.tails)
    return edges._replace(heads=jnp.where(allowed & take(allowed, partners), offered, edges.heads))


def _pair_by_mirror(slots: Array, count: Array, salt: UInt[Array, ""]) -> Int[Array, " slots"]:
    axis = (salt % jnp.maximum(count, 1).astype(jnp.uint32)).astype(jnp.int32)
    return jnp.where(slots < count, axis - slots + jnp.where(slots > axis, count, 0), slots)


def _pair_within_parts(
    edges: Edges, is_active: Bool[Array, " slots"], salt: UInt[Array, ""], size: int
) -> Int[Array, " slots"]:
    """Pairs whose heads, or whose tails, are joined by edges that sit this round out.

    Such swaps leave the links between those parts as they are, so no component can change.
    """
    slots = jnp.arange(is_active.size, dtype=jnp.int32)
    parts = _parts(edges, edges.in_use & ~is_active, size)
    parts = jnp.where(is_active, take(parts, jnp.where(salt & 1, edges.tails, edges.heads)), size)
    luck = hash_pairs(slots, salt, salt) % size
    order = order_of_pairs(parts, luck.astype(jnp.int32), size)
    places = slots ^ 1
    beside = take(order, jnp.where(places < slots.size, places, slots))
    partners = slots.at[order].set(beside)
    return jnp.where(take(parts, partners) == parts, partners, slots)


def _parts(edges: Edges, kept: Bool[Array, " slots"], size: int) -> Int[Array, " nodes"]:
    weights, exists = kept.astype(jnp.float32), jnp.ones(size, bool)
    return weak_labels(Arcs(edges.tails, edges.heads, weights, exists, symmetric=False))


def _spare_share(edges: Edges, size: int) -> Float[Array, ""]:
    """Of the edges, about those that a spanning forest does not need. No swap changes that.

    The fewer they are, the fewer edges some rounds must cut for ends to travel far.
    """
    needed = (_parts(edges, edges.in_use, size) != jnp.arange(size, dtype=jnp.int32)).sum()
    spare = jnp.minimum(2 * (edges.count - needed.astype(jnp.int32)) + 4, edges.count)
    return jnp.maximum(spare, 1).astype(jnp.float32) / jnp.maximum(edges.count, 1).astype(
        jnp.float32
    )


def _uniform(bits: UInt[Array, "..."]) -> Float[Array, "..."]:
    return (bits >> 8).astype(jnp.float32) * 2.0**-24
