"""Many values of a parameter by one shared method, with a plain method behind it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
from jax import Array
from jaxtyping import Bool, Float

from jaxnet.core.blocks import map_batch
from jaxnet.solvers.handover import unless_redone

Shortcut = Callable[[Any, Any], tuple[Float[Array, "values ..."], Bool[Array, " values"]]]
Plain = Callable[[Any, Any], Float[Array, "..."]]

SHORTCUT = "jaxnet_shortcut"
"""The name of the function by which a sweep knows a call that takes many values at once."""


@partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def by_shortcut(shortcut: Shortcut, plain: Plain, problem: Any, values: Any) -> Array:
    """`plain(problem, value)` for each of `values`, or for the only one if they are scalars.

    `shortcut(problem, values)` gives all of them, and says which it got right. It also serves a
    `vmap` over the value alone, which is how a sweep shares it. Derivatives are those of `plain`.
    """

    def for_all(problem: Any, values: Any) -> Array:
        if not jax.tree.leaves(values)[0].size:
            return jax.vmap(partial(plain, problem))(values)
        quick, accurate = shortcut(problem, values)

        def redo(problem: Any, members: Any) -> Array:
            redone: Array = map_batch(
                lambda x: unless_redone(~x[0], x[1], plain, problem, x[2]), members
            )
            return redone

        result: Array = unless_redone(
            ~accurate.all(), quick, redo, problem, (accurate, quick, values)
        )
        return result

    if jax.tree.leaves(values)[0].ndim:
        return for_all(problem, values)

    def jaxnet_shortcut(problem: Any, value: Any) -> Array:
        return for_all(problem, jax.tree.map(lambda x: x[None], value))[0]

    def for_batch(size: int, batched: Any, problem: Any, values: Any) -> tuple[Array, bool]:
        if not any(jax.tree.leaves(batched[0])) and all(jax.tree.leaves(batched[1])):
            return for_all(problem, values), True
        axes = jax.tree.map(lambda is_batched: 0 if is_batched else None, tuple(batched))
        return jax.vmap(jaxnet_shortcut, axes, axis_size=size)(problem, values), True

    batchable = jax.custom_batching.custom_vmap(jaxnet_shortcut)
    batchable.def_vmap(for_batch)
    result: Array = batchable(problem, values)
    return result


@by_shortcut.defjvp
def _by_shortcut_jvp(_: Shortcut, plain: Plain, primals: Any, tangents: Any) -> Any:
    def for_each(problem: Any, values: Any) -> Array:
        each = partial(plain, problem)
        return map_batch(each, values) if jax.tree.leaves(values)[0].ndim else each(values)

    return jax.jvp(for_each, primals, tangents)
