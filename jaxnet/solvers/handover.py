"""A careful method that runs only where it is needed, and may use float64 inside.

`lax.cond` cannot do this. Under `vmap` it runs both branches for every member, and JAX would
differentiate and transpose the branch outside `wide_types`, where float64 does not exist. So this
is a primitive, whose rules apply each transformation to the branch and bind the result again.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir
from jaxtyping import Bool, Float

from jaxnet.core.hardware import tuned
from jaxnet.core.lockstep import fall_back
from jaxnet.core.precision import is_float, wide_types, widened

Result = TypeVar("Result")

GROUPS = 8

_only_if = Primitive("only_if")
_only_if.multiple_results = True


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def hand_over(
    careful: Callable[..., Array], needed: Bool[Array, ""], value: Float[Array, "..."], *inputs: Any
) -> Float[Array, "..."]:
    """`value`, which where `needed` gets the derivatives of `careful(*inputs)` in float64."""
    return value


@hand_over.defjvp
def _hand_over_jvp(careful: Callable[..., Array], primals: Any, tangents: Any) -> Any:
    needed, value, *inputs = primals

    def in_float64(*inputs: Any) -> Array:
        return only_if(needed, lambda *x: careful(*widened(x)).astype(value.dtype), *inputs)

    _, slope = jax.jvp(in_float64, inputs, list(tangents[2:]))
    return hand_over(careful, *primals), slope + jnp.where(needed, 0, tangents[1])


def only_if(needed: Bool[Array, ""], function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)` under `wide_types` if it is `needed`, and otherwise zeros.

    Every traced value has to be among the arguments, and only narrow types may be returned.
    """
    with wide_types():
        branch, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
    leaves = _only_if.bind(needed, *jax.tree.leaves(arguments), branch=branch)
    result: Result = jax.tree.unflatten(jax.tree.structure(shapes), leaves)
    return result


def unless_redone(
    needed: Bool[Array, ""], quick: Result, careful: Callable[..., Result], *arguments: Any
) -> Result:
    """What a `quick` method gave, or where that failed its check, `careful` as by `only_if`."""

    def redo() -> Result:
        redone = only_if(needed, careful, *arguments)
        result: Result = jax.tree.map(partial(jnp.where, needed), redone, quick)
        return result

    return fall_back(needed, redo, lambda: quick)


def _run(needed: Array, *operands: Array, branch: Any) -> Any:
    def zeros(*_: Array) -> list[Array]:
        return [jnp.zeros(result.shape, result.dtype) for result in _shapes(branch=branch)]

    with wide_types():
        return lax.cond(needed, jaxpr_as_fun(branch), zeros, *operands)


def _lower(context: Any, *arguments: Any, branch: Any) -> Any:
    with wide_types():
        return mlir.lower_fun(_run, multiple_results=True)(context, *arguments, branch=branch)


def _shapes(*_: Any, branch: Any) -> Any:
    return branch.out_avals


def _of_some(branch: Any, operands: Sequence[Any]) -> Callable[[dict[int, Array]], Any]:
    """The branch as a function of the operands at some places."""
    return lambda some: jaxpr_as_fun(branch)(*(some.get(k, x) for k, x in enumerate(operands)))


def _jvp(primals: Any, tangents: Any, *, branch: Any) -> tuple[Any, Any]:
    needed, *operands = primals
    moving = {k: dot for k, dot in enumerate(tangents[1:]) if not isinstance(dot, ad.Zero)}

    def push(operands: list[Array], moving: dict[int, Array]) -> Any:
        point = {k: operands[k] for k in moving}
        slopes = jax.jvp(_of_some(branch, operands), (point,), (moving,))[1]
        return [slope if is_float(slope) else None for slope in slopes]

    slopes = only_if(needed, push, operands, moving)
    return _only_if.bind(*primals, branch=branch), [
        ad.Zero(result.to_tangent_aval()) if slope is None else slope
        for slope, result in zip(slopes, branch.out_avals, strict=True)
    ]


def _transpose(cotangents: Any, needed: Array, *operands: Any, branch: Any) -> Any:
    linear = {k: x.aval for k, x in enumerate(operands) if ad.is_undefined_primal(x)}

    def pull(known: list[Array | None], cotangents: list[Array]) -> Any:
        origin = {k: jnp.zeros(aval.shape, aval.dtype) for k, aval in linear.items()}
        return jax.vjp(_of_some(branch, known), origin)[1](cotangents)[0]

    known = [None if k in linear else x for k, x in enumerate(operands)]
    pulled = only_if(needed, pull, known, [ad.instantiate_zeros(x) for x in cotangents])
    return [None, *(pulled.get(k) for k in range(len(operands)))]


def _batch(arguments: Any, axes: Any, *, branch: Any) -> tuple[Any, list[int]]:
    needed, *operands = arguments
    if axes[0] is None or not needed.size:
        # As for the columns of a Jacobian, which can share all that does not vary.
        size = next(x.shape[k] for x, k in zip(arguments, axes, strict=True) if k is not None)
        together = jax.vmap(jaxpr_as_fun(branch), tuple(axes[1:]), axis_size=size)
        results = only_if(needed.any(), together, *operands)
    else:
        run = partial(_for_some_members, branch, axes[1:])
        results = only_if(needed.any(), run, needed, operands)
    return results, [0] * len(results)


def _for_some_members(
    branch: Any, axes: Any, needed: Bool[Array, " members"], operands: list[Array]
) -> list[Array]:
    """One by one, or on a device that wants large kernels in groups, but never the whole batch."""
    count = needed.size
    mapped = {
        k: jnp.moveaxis(operands[k], axis, 0) for k, axis in enumerate(axes) if axis is not None
    }

    def one_by_one() -> list[Array]:
        def run(member: tuple[Array, dict[int, Array]]) -> Any:
            own = (member[1].get(k, x) for k, x in enumerate(operands))
            return _only_if.bind(member[0], *own, branch=branch)

        return list(lax.map(run, (needed, mapped)))

    def in_groups() -> list[Array]:
        width = math.ceil(count / GROUPS)
        together = jax.vmap(
            jaxpr_as_fun(branch), tuple(None if x is None else 0 for x in axes), axis_size=width
        )
        ranks, last = jnp.cumsum(needed, dtype=jnp.int32) - 1, needed.sum(dtype=jnp.int32) - 1
        members = jnp.arange(count, dtype=jnp.int32)
        pending = (
            jnp.zeros_like(members).at[jnp.where(needed, ranks, count)].set(members, mode="drop")
        )

        def run(places: Array) -> Any:
            # Spare places repeat a member that needs the branch, which may not end for others.
            group = pending[jnp.minimum(places, last)]
            own = (mapped[k][group] if k in mapped else x for k, x in enumerate(operands))
            return only_if(places[0] <= last, together, *own)

        places = jnp.arange(math.ceil(count / width) * width, dtype=jnp.int32).reshape(-1, width)
        ranks = jnp.where(needed, ranks, places.size)
        found = [x.reshape(places.size, *x.shape[2:]) for x in lax.map(run, places)]
        return [x.at[ranks].get(mode="fill", fill_value=0) for x in found]

    ways = (one_by_one, in_groups)
    return tuned(lambda tuning: tuning.vectorize, lambda vectorize: ways[vectorize]())


_only_if.def_impl(_run)
_only_if.def_abstract_eval(_shapes)
mlir.register_lowering(_only_if, _lower)
ad.primitive_jvps[_only_if] = _jvp
ad.primitive_transposes[_only_if] = _transpose
batching.primitive_batchers[_only_if] = _batch
