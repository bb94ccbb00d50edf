"""Fixing how an array lies in a GPU's memory."""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.experimental.layout import Layout, with_layout_constraint
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jaxnet.core.precision import wide_types


def row_major(values: Array) -> Array:
    """The same values, with their last axis contiguous, and a batch's axes first.

    JAX's own constraint would also bind the CPU, and `jax.export` refuses it.
    """
    laid_out: Array = _ROW_MAJOR.bind(values)
    return laid_out


def _lower_for_gpu(context: Any, values: Any) -> Any:
    if context.module_context.lowering_parameters.for_export:
        return [values]
    layout = Layout(tuple(range(context.avals_in[0].ndim)))
    constrain = mlir.lower_fun(lambda x: with_layout_constraint(x, layout), multiple_results=False)
    with wide_types():
        return constrain(context, values)


_ROW_MAJOR = Primitive("jaxnet_row_major")
_ROW_MAJOR.def_impl(lambda values: values)
_ROW_MAJOR.def_abstract_eval(lambda values: values)
ad.deflinear2(_ROW_MAJOR, lambda cotangent, _: [cotangent])
batching.primitive_batchers[_ROW_MAJOR] = lambda arrays, axes: (
    row_major(jnp.moveaxis(arrays[0], axes[0], 0)),
    0,
)
mlir.register_lowering(_ROW_MAJOR, lambda _, values: [values])
mlir.register_lowering(_ROW_MAJOR, _lower_for_gpu, platform="cuda")
