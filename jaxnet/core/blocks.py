"""The one loop over blocks, which bounds the working memory of many independent problems."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int

from jaxnet.core import hardware
from jaxnet.core.footprint import estimate_bytes, result_bytes
from jaxnet.core.hardware import tuned
from jaxnet.core.lockstep import batch_max

State = TypeVar("State")

MOST_ROWS = 512


def fold_blocks(
    step: Callable[[State, Int[Array, ""], Any], State],
    state: State,
    items: Any,
    size: int,
    *,
    needed: Int[Array, ""] | None = None,
    recompute: bool = False,
) -> State:
    """Update `state` by `step(state, start, block)` for each block of `size` rows of `items`.

    The last block overlaps the one before, so that no item has to be made up. Blocks past the
    first `needed` items are skipped. With `recompute`, a gradient solves each block again, rather
    than keep them all.
    """
    count = len(jax.tree.leaves(items)[0])
    firsts = size * np.arange(math.ceil(count / size), dtype=np.int32)
    starts = np.minimum(firsts, count - size)
    places = jnp.asarray(starts)[:, None] + jnp.arange(size, dtype=jnp.int32)[None, :]
    blocks = jax.tree.map(lambda leaf: leaf[places], items)

    def advance(state: State, part: Any) -> tuple[State, None]:
        first, *block = part
        if needed is None:
            return step(state, *block), None
        is_due = first < batch_max(needed)
        return lax.cond(is_due, step, lambda state, *_: state, state, *block), None

    body = jax.checkpoint(advance, prevent_cse=False) if recompute else advance
    return lax.scan(body, state, (firsts, starts, blocks))[0]


def map_blocks(
    function: Callable[[Any], State], items: Any, size: int, *, recompute: bool = False
) -> State:
    """`function(items)`, whose results have a row per item, block by block and in place."""
    count = len(jax.tree.leaves(items)[0])
    if size >= count:
        return function(items)
    function = jax.jit(function)  # So that it is traced once.
    shapes = jax.eval_shape(function, jax.tree.map(lambda leaf: leaf[:size], items))
    empty: State = jax.tree.map(lambda x: jnp.zeros((count, *x.shape[1:]), x.dtype), shapes)

    def write(results: Any, start: Array, block: Any) -> Any:
        paste = partial(lax.dynamic_update_slice_in_dim, start_index=start, axis=0)
        return jax.tree.map(paste, results, function(block))

    return fold_blocks(write, empty, items, size, recompute=recompute)


def map_batch(function: Callable[[Any], State], batch: Any) -> State:
    """Apply `function` along a pytree's leading axis: in turn, or to as many at once as fit."""

    def in_turn() -> State:
        results: State = lax.map(function, batch)
        return results

    def at_once() -> State:
        count, together = len(jax.tree.leaves(batch)[0]), jax.jit(jax.vmap(function))
        traced = together.trace(batch)
        needed, room = estimate_bytes(traced), hardware.accelerator_memory() - result_bytes(traced)
        budget = min(hardware.GPU.batch_bytes, max(room / 2, 1))
        blocks = max(1, min(count, math.ceil(needed / budget)))
        results: State = map_blocks(together, batch, math.ceil(count / blocks))
        return results

    return tuned(lambda tuning: tuning.vectorize, lambda vectorize: (in_turn, at_once)[vectorize]())


def even_size(count: int, most: int) -> int:
    """The size of the fewest equal blocks of about `most`, in a multiple that solvers vectorise."""
    multiple = 64 if most >= 64 else 16
    even = count / math.ceil(count / max(multiple, most // multiple * multiple))
    return min(count, math.ceil(even / multiple) * multiple)


def with_row_blocks(run: Callable[[int], State], num_rows: int, row_entries: int) -> State:
    """`run(size)`, with as many rows to a block as the device should hold at a time."""
    return tuned(
        lambda tuning: even_size(num_rows, min(MOST_ROWS, tuning.query_entries // row_entries)), run
    )


def map_row_blocks(
    function: Callable[[Array], State], nodes: Int[Array, " rows"], row_entries: int
) -> State:
    """`function(nodes)`, for one that works on several arrays the size of its rows."""
    return with_row_blocks(
        partial(map_blocks, function, nodes, recompute=True), nodes.size, row_entries
    )
