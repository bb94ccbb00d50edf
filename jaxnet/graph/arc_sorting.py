"""Finding and merging arcs that join the same pair of nodes, at fixed array sizes."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.hashing import GOLDEN, hash_pairs
from jaxnet.core.indexing import IN_BOUNDS, take
from jaxnet.core.lockstep import while_any
from jaxnet.core.precision import wide_types
from jaxnet.core.segments import segment_sum
from jaxnet.core.sorting import stable_order


def merge_repeats(
    senders: Int[Array, " arcs"],
    receivers: Int[Array, " arcs"],
    values: Float[Array, "arcs *rest"],
    num_nodes: int,
) -> tuple[Int[Array, " arcs"], Int[Array, " arcs"], Float[Array, "arcs *rest"]]:
    """Sort by sender, then receiver, and add up repeats. Freed slots point at `num_nodes`."""
    order = order_of_pairs(senders, receivers, num_nodes)
    senders, receivers = senders[order], receivers[order]
    is_new = (senders[1:] != senders[:-1]) | (receivers[1:] != receivers[:-1])
    slot = jnp.cumsum(jnp.pad(is_new, (1, 0)), dtype=jnp.int32)[: order.size]
    unused = jnp.full_like(senders, num_nodes)
    merged = segment_sum(values[order], slot, order.size)
    return unused.at[slot].set(senders), unused.at[slot].set(receivers), merged


def first_of_repeats(
    senders: Int[Array, " arcs"], receivers: Int[Array, " arcs"], present: Bool[Array, " arcs"]
) -> Bool[Array, " arcs"]:
    """Marks the first of the `present` arcs for each pair of nodes, by hashing and with no sort.

    In each round the first open arc of a bucket settles its pair. Three or four rounds are usual.
    """
    count, bits = senders.size, min(senders.size.bit_length() + 1, 30)
    slots = jnp.arange(count, dtype=jnp.int32)

    def settle(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        salt, is_open, is_first = state
        mixed = hash_pairs(senders, receivers, salt)
        # Settled arcs all go to one bucket, which stays in the cache.
        buckets = jnp.where(is_open, mixed >> (32 - bits), 0).astype(jnp.int32)
        owners = jnp.full(2**bits, count - 1, jnp.int32)
        owners = owners.at[buckets].min(jnp.where(is_open, slots, count), **IN_BOUNDS)
        owners = take(owners, buckets)
        is_same = (take(senders, owners) == senders) & (take(receivers, owners) == receivers)
        return salt * GOLDEN + 1, is_open & ~is_same, is_first | is_open & (owners == slots)

    start = (jnp.uint32(0), present, jnp.zeros_like(present))
    return while_any(lambda state: state[1].any(), settle, start)[2]


def weights_both_ways(
    senders: Int[Array, " arcs"],
    receivers: Int[Array, " arcs"],
    weights: Float[Array, " arcs"],
    num_nodes: int,
) -> tuple[Int[Array, " arcs"], Int[Array, " arcs"], Float[Array, "arcs 2"]]:
    """Each linked pair once, low node first, with its weight upwards and downwards."""
    upwards = jnp.where(senders <= receivers, weights, 0)
    downwards = jnp.where(senders >= receivers, weights, 0)
    low, high = jnp.minimum(senders, receivers), jnp.maximum(senders, receivers)
    return merge_repeats(low, high, jnp.stack([upwards, downwards], axis=1), num_nodes)


def order_of_pairs(senders: Array, receivers: Array, num_nodes: int) -> Int[Array, " arcs"]:
    """One sort, if both ends and the position fit into one key."""
    if (num_nodes + 1) ** 2 << senders.size.bit_length() < 2**63:
        with wide_types():
            pairs = senders.astype(jnp.int64) * (num_nodes + 1) + receivers.astype(jnp.int64)
            return stable_order(pairs)
    order = stable_order(receivers)
    return order[stable_order(senders[order])]
