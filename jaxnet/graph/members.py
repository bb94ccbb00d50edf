"""The leading axes of a batch: broadcasting them, and finding the members that an index means."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxnet.core.arguments import MAX_INDEX
from jaxnet.core.checks import Check, require
from jaxnet.core.tracing import is_traced, on_host_if_possible


def common_batch_shape(arrays: Sequence[Any], names: Sequence[str]) -> tuple[int, ...]:
    """What all but the last axes broadcast to."""
    try:
        return tuple(np.broadcast_shapes(*(array.shape[:-1] for array in arrays)))
    except ValueError:
        shapes = ", ".join(
            f"{name} {array.shape}" for name, array in zip(names, arrays, strict=True)
        )
        raise ValueError(
            f"leading axes make a batch, but these do not broadcast to one shape: {shapes}"
        ) from None


def for_each_member(tree: Any, batch_shape: tuple[int, ...]) -> Any:
    """Every array with these leading axes before its last one."""

    def broadcast(array: Any) -> Any:
        xp, array = on_host_if_possible(array)
        return xp.broadcast_to(array, (*batch_shape, array.shape[-1]))

    return jax.tree.map(broadcast, tree)


def locate(index: Any, batch_shape: tuple[int, ...]) -> tuple[tuple[Any, ...], Check]:
    """The places that `index` takes along each axis, and the check that they are in range.

    It never reaches the axis of slots or nodes. If it is concrete, NumPy raises the errors.
    """
    parts = tuple(map(_as_array, index if isinstance(index, tuple) else (index,)))
    numbers: Any = np.arange(math.prod(batch_shape), dtype=np.int32).reshape(batch_shape)
    if is_traced(parts):
        xp, chosen = jnp, jnp.asarray(numbers).at[parts].get(mode="fill", fill_value=-1)
    else:
        xp, chosen = on_host_if_possible(numbers[parts])
    message = f"an index is out of range for a batch of shape {batch_shape}"
    places = xp.unravel_index(xp.maximum(chosen, 0), batch_shape)
    return places, require(chosen >= 0, message, IndexError)


def _as_array(part: Any) -> Any:
    """JAX takes no list for an index, and an empty one would become an array of floats."""
    if not (isinstance(part, jax.Array) or (isinstance(part, list) and part)):
        return part
    xp, array = on_host_if_possible(part)
    if xp is jnp and array.dtype in (np.int64, np.uint64):
        # JAX narrows an index before it looks at its range.
        return jnp.clip(array, -MAX_INDEX if array.dtype == np.int64 else 0, MAX_INDEX)
    return array


def take_members(tree: Any, places: tuple[Any, ...]) -> Any:
    def take(array: Any) -> Any:
        _, array, *indices = on_host_if_possible(array, *places)
        return array[tuple(indices)]

    return jax.tree.map(take, tree)
