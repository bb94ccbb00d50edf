"""Loops and branches that all members of a `vmap` take together.

JAX gives each member a condition of its own. Every step of a loop then copies and selects its whole
state, and a branch runs both its sides. With one condition for the batch, neither happens.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Bool, Shaped

State = TypeVar("State")

FALLBACK = "jaxnet_fallback"
"""The scope of a branch that ordinary graphs do not take."""


def batch_max(value: Shaped[Array, ""]) -> Shaped[Array, ""]:
    """A count or a flag itself, or under `vmap` the largest among the members."""
    largest: Array = _BATCH_MAX.bind(value)
    return largest


def while_any(
    going_on: Callable[[State], Bool[Array, ""]], step: Callable[[State], State], state: State
) -> State:
    """`lax.while_loop`, for a `step` that leaves the result of a finished member as it is."""
    return lax.while_loop(lambda state: batch_max(going_on(state)), step, state)


def fall_back(
    needed: Bool[Array, ""], general: Callable[[], State], usual: Callable[[], State]
) -> State:
    """`lax.cond`, for a `general` branch that is right for the members that do not need it too."""
    with jax.named_scope(FALLBACK):
        result: State = lax.cond(batch_max(needed), general, usual)
    return result


def _batch(arrays: Any, _: Any) -> tuple[Array, None]:
    return batch_max(jnp.max(arrays[0], initial=arrays[0].dtype.type(0))), None


_BATCH_MAX = Primitive("jaxnet_batch_max")
_BATCH_MAX.def_impl(lambda value: value)
_BATCH_MAX.def_abstract_eval(lambda value: value)
ad.defjvp(_BATCH_MAX, None)
batching.primitive_batchers[_BATCH_MAX] = _batch
mlir.register_lowering(_BATCH_MAX, lambda _, value: [value])
