"""Running a trial for many values of its shared parameters, with the common work done once.

A `vmap` would do that too, but it would hold the arrays of all values at once and run both sides
of their branches. So the equations that depend on the values are put off, and run in a loop.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
from jax import Array, lax

from jaxnet.core.hardware import devices, tuning_for
from jaxnet.core.jaxprs import CALLS, Code, bind, inner_jaxprs
from jaxnet.solvers.shortcut import SHORTCUT


class _Varying:
    """Stands for an array that depends on the shared values."""


_Step = tuple[Any, list[Any], list[_Varying]]
"""An equation, its operands and its results."""


def for_each_shared(run: jax.stages.Wrapped, shared: Sequence[str]) -> Callable[..., Any]:
    """Like a trial's `run`, but with an axis in the `shared` inputs and in all outputs."""

    def run_all(key_data: Array, replicate: Array, inputs: dict[str, Any]) -> Any:
        first = {name: inputs[name][0] for name in shared}
        traced = run.trace(key_data, replicate, inputs | first)
        loop = _Loop()
        varying = {name: loop.over(inputs[name]) for name in shared}
        arguments = jax.tree.leaves((key_data, replicate, inputs | varying))
        outputs = Code.of(traced.lojax.jaxpr).run(arguments, loop.apply)
        return jax.tree.unflatten(traced.out_tree, loop.stack(outputs, with_effects=True))

    return run_all


class _Loop:
    def __init__(self) -> None:
        self._stacked: dict[_Varying, Array] = {}
        self._put_off: list[_Step] = []

    def over(self, stacked: Array) -> _Varying:
        self._stacked[each := _Varying()] = stacked
        return each

    def apply(self, equation: Any, operands: list[Any]) -> list[Any]:
        varying = [x for x in operands if isinstance(x, _Varying)]
        # Effects, such as printing or writing to a reference, keep their number and their order.
        if not varying and not equation.effects:
            return bind(equation, operands)
        if equation.primitive.name in CALLS:
            (jaxpr,) = inner_jaxprs(equation)
            return Code.of(jaxpr).run(operands, self.apply)
        axes = [0 if isinstance(x, _Varying) else None for x in operands]
        if _is_shortcut(equation, axes) and not any(x[0].effects for x in self._steps(varying)):
            stacked = iter(self.stack(varying))
            batch = [next(stacked) if isinstance(x, _Varying) else x for x in operands]
            return list(map(self.over, jax.vmap(partial(bind, equation), (axes,))(batch)))
        results = [_Varying() for _ in equation.outvars]
        self._put_off.append((equation, operands, results))
        return results

    def _steps(self, wanted: list[Any], with_effects: bool = False) -> list[_Step]:
        live, steps = {x for x in wanted if isinstance(x, _Varying)}, []
        for equation, operands, results in reversed(self._put_off):
            if live.intersection(results) or (with_effects and equation.effects):
                live.update(x for x in operands if isinstance(x, _Varying))
                steps.append((equation, operands, results))
        return steps[::-1]

    def stack(self, wanted: list[Any], *, with_effects: bool = False) -> list[Array]:
        """Run what these arrays need, for each value."""

        def run_one(slices: list[Array]) -> list[Array]:
            values = dict(zip(self._stacked, slices, strict=True))

            def read(operands: list[Any]) -> list[Any]:
                return [values[x] if isinstance(x, _Varying) else x for x in operands]

            for equation, operands, results in self._steps(wanted, with_effects):
                values.update(zip(results, bind(equation, read(operands)), strict=True))
            return read(wanted)

        # `map_batch` would trace both ways, and not every trial can go under `vmap`.
        stacked = list(self._stacked.values())
        vectorize = tuning_for(devices()[0]).vectorize
        found: list[Array] = jax.vmap(run_one)(stacked) if vectorize else lax.map(run_one, stacked)
        return found


def _is_shortcut(equation: Any, axes: list[int | None]) -> bool:
    """Whether it is jaxnet's call for many values at once, and only those values vary."""
    return (
        equation.primitive.name == "custom_vmap_call"
        and equation.params["call"].jaxpr.debug_info.func_name == SHORTCUT
        and all(
            axis is None or not x.aval.ndim for x, axis in zip(equation.invars, axes, strict=True)
        )
    )
