"""The memory that a traced program takes on a GPU, estimated without compiling it."""

import math
from typing import Any

import jax
from jax.extend.core import Literal

from jaxnet.core.jaxprs import Code, inner_jaxprs

MARGIN = 1.5
"""For XLA's own copies, and its order of the work."""


def estimate_bytes(traced: jax.stages.Traced) -> int:
    """The most that its arrays take at one time, results included, if XLA fused nothing.

    Where fusion saves much, this is several times too high.
    """
    peaks: dict[int, int] = {}

    def peak_of(jaxpr: Any) -> int:
        if id(jaxpr) in peaks:
            return peaks[id(jaxpr)]
        code = Code.of(jaxpr)
        given, alive = {*code.inputs, *code.constants}, _sizes(code.outputs)
        total = peak = sum(alive.values())
        # Going backwards, an array comes alive at its last use and is gone where it was made.
        for equation in reversed(code.equations):
            used = {x: size for x, size in _sizes(equation.invars).items() if x not in given}
            total += sum(size for x, size in used.items() if x not in alive)
            alive |= used
            peak = max(peak, total + max(map(peak_of, _run_on_gpu(equation)), default=0))
            total -= sum(alive.pop(x, 0) for x in equation.outvars)
        peaks[id(jaxpr)] = peak
        return peak

    return math.ceil(MARGIN * peak_of(traced.lojax.jaxpr))


def result_bytes(traced: jax.stages.Traced) -> int:
    return sum(x.size * x.dtype.itemsize for x in jax.tree.leaves(traced.out_info))


def _sizes(operands: Any) -> dict[Any, int]:
    arrays = [x for x in operands if not isinstance(x, Literal) and hasattr(x.aval, "shape")]
    return {x: math.prod(x.aval.shape) * x.aval.dtype.itemsize for x in arrays}


def _run_on_gpu(equation: Any) -> list[Any]:
    inner, platforms = inner_jaxprs(equation), equation.params.get("branches_platforms")
    if not platforms:
        return inner
    return [jaxpr for jaxpr, names in zip(inner, platforms, strict=True) if names != ("cpu",)]
