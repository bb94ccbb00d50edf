"""A loop over the items of lists whose lengths are known only at run time."""

from collections.abc import Callable
from typing import TypeVar

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Int

from jaxnet.core.indexing import take
from jaxnet.core.lockstep import while_any

State = TypeVar("State")
Step = Callable[[State, Int[Array, " size"], Int[Array, " size"], Bool[Array, " size"]], State]
"""`step(state, lists, ranks, is_real)`: of each item its list and its place there."""


def fold_ragged(step: Step[State], state: State, lengths: Int[Array, " lists"], size: int) -> State:
    """Update `state` with `size` items at a time, in order. Items that are not real are in range.

    The time follows the sum of the lengths, which may pass 32 bits.
    """
    count, places = lengths.size, jnp.arange(size, dtype=jnp.int32)
    window = min(count, size // 2)
    padded = jnp.pad(lengths, (0, window))

    def advance(loop: tuple[Array, Array, State]) -> tuple[Array, Array, State]:
        first, skipped, state = loop
        left = take(padded, first + places[:window]) - jnp.where(places[:window] == 0, skipped, 0)
        # Floats cannot wrap round, and they are exact as far as a step reaches.
        ends = jnp.minimum(jnp.cumsum(left.astype(jnp.float32)), size + 1).astype(jnp.int32)
        starts = jnp.pad(ends[:-1], (1, 0), constant_values=-skipped)
        lists = jnp.cumsum(jnp.zeros(size, jnp.int32).at[ends].add(1), dtype=jnp.int32)
        is_real = lists < window
        lists = jnp.where(is_real, lists, 0)
        ranks = jnp.where(is_real, places - take(starts, lists), 0)
        state = step(state, jnp.minimum(first + lists, count - 1), ranks, is_real)
        finished = (ends <= size).sum(dtype=jnp.int32)
        skipped = jnp.where(finished < window, size - starts[jnp.minimum(finished, window - 1)], 0)
        return jnp.minimum(first + finished, count), skipped, state

    start = (jnp.int32(0), jnp.int32(0), state)
    return while_any(lambda loop: loop[0] < count, advance, start)[2]
