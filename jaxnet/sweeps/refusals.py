"""A channel for refusals, which a trial cannot erase as it can NaN.

`enforce` marks each traced verdict. The traced trial is run again here, with one more value that
passes through all its loops and branches: the number of the first mark that failed.
"""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int

from jaxnet.core.checks import VERDICT_MARK
from jaxnet.core.jaxprs import CALLS, Code, bind, in_scope, inner_jaxprs

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Refusal = Int[Array, ""] | np.int32
"""The position of a cause in `Watcher.causes`."""
Watched = tuple[Refusal, list[Any]]

NOT_REFUSED = np.int32(-1)
ALLOWED = "jaxnet_allow_refusals"


def allow_refusals(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a part of a trial whose refusals do not fail the replicate of a `sweep`.

    What is refused in it is NaN, -1 or False, as under `jit`, and the trial has to deal with that.
    A fault in concrete input still raises its error.

    >>> import jaxnet
    >>> def trial(key, alpha):
    ...     similarity = allow_refusals(jaxnet.katz_similarity)([[0, 1], [1, 0]], alpha=alpha)
    ...     return {"diverges": jnp.isnan(similarity).any()}
    >>> jaxnet.sweep(trial, {"alpha": [0.5, 2.0]})["diverges"].values.tolist()
    [[False], [True]]
    """

    @wraps(function)
    def allowing(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with jax.named_scope(ALLOWED):
            return function(*arguments, **options)

    return allowing


class Watcher:
    """Runs code that is already batched and differentiated, and notes its first refusal."""

    def __init__(self) -> None:
        self.causes: list[str] = []
        # Both go by the identity of jaxprs, which the watched code keeps alive.
        self._marked: dict[int, bool] = {}
        self._functions: dict[int, Callable[..., Watched]] = {}

    def run(self, code: Code, refusal: Refusal, arguments: Sequence[Any]) -> Watched:
        def apply(equation: Any, operands: list[Any]) -> list[Any]:
            nonlocal refusal
            if not self._can_refuse(equation):
                return bind(equation, operands)
            with equation.ctx.manager:
                own, results = self._watch(equation, operands)
            refusal = own if refusal is NOT_REFUSED else jnp.where(refusal < 0, own, refusal)
            return results

        outputs = code.run(arguments, apply)
        return refusal, outputs

    def _can_refuse(self, equation: Any) -> bool:
        marked = _cause(equation) is not None or any(map(self._has_marks, inner_jaxprs(equation)))
        return marked and not in_scope(equation, ALLOWED)

    def _has_marks(self, jaxpr: Any) -> bool:
        if id(jaxpr) not in self._marked:
            self._marked[id(jaxpr)] = any(map(self._can_refuse, jaxpr.eqns))
        return self._marked[id(jaxpr)]

    def _function(self, jaxpr: Any) -> Callable[..., Watched]:
        """Under `jit`, a function that is called many times is still traced only once."""
        if id(jaxpr) not in self._functions:
            self._functions[id(jaxpr)] = jax.jit(partial(self.run, Code.of(jaxpr)))
        return self._functions[id(jaxpr)]

    def _watch(self, equation: Any, operands: list[Any]) -> Watched:
        """It starts afresh, which keeps a loop independent of the verdicts before it."""
        refusal, name, parameters = NOT_REFUSED, equation.primitive.name, equation.params
        if (cause := _cause(equation)) is not None:
            if cause not in self.causes:
                self.causes.append(cause)
            number = np.int32(self.causes.index(cause))
            return jnp.where(jnp.all(operands[0]), refusal, number), operands
        if name in CALLS or name == "custom_vmap_call":
            (jaxpr,) = inner_jaxprs(equation)
            return self._function(jaxpr)(refusal, operands)
        if name == "scan":
            return self._scan(equation, refusal, operands)
        if name == "while":
            return self._while(refusal, operands, **parameters)
        if name == "cond":
            return self._cond(refusal, operands, **parameters)
        if name == "custom_linear_solve":
            return self._linear_solve(refusal, operands, **parameters)
        raise ValueError(
            "a sweep cannot see the refusals of jaxnet functions inside "
            f"{'pmap or shard_map' if name == 'shard_map' else name}; call them outside it, or "
            "wrap it in jaxnet.allow_refusals and look for NaN yourself"
        )

    def _scan(self, equation: Any, refusal: Refusal, operands: list[Any]) -> Watched:
        jaxpr, parameters = equation.params["jaxpr"], equation.params
        body = Code.of(jaxpr)
        # Versions of JAX record these counts differently, but what is scanned has one more axis.
        num_carried = _count_same_rank(equation.outvars, body.outputs)
        num_whole = _count_same_rank(equation.invars, body.inputs)
        num_constants = num_whole - num_carried

        def step(state: Watched, slices: list[Any]) -> tuple[Watched, list[Any]]:
            arguments = [*operands[:num_constants], *state[1], *slices]
            refusal, results = self._function(jaxpr)(state[0], arguments)
            return (refusal, results[:num_carried]), results[num_carried:]

        (refusal, carried), stacked = lax.scan(
            step,
            (refusal, operands[num_constants:num_whole]),
            operands[num_whole:],
            **{name: parameters[name] for name in ("length", "reverse", "unroll")},
        )
        return refusal, [*carried, *stacked]

    def _while(
        self,
        refusal: Refusal,
        operands: list[Any],
        *,
        cond_jaxpr: Any,
        body_jaxpr: Any,
        cond_nconsts: int,
        body_nconsts: int,
    ) -> Watched:
        num_constants = cond_nconsts + body_nconsts

        def test(refusal: Refusal, state: list[Any]) -> tuple[Refusal, Array, list[Any]]:
            arguments = [*operands[:cond_nconsts], *state]
            refusal, (running,) = self._function(cond_jaxpr)(refusal, arguments)
            return refusal, running, state

        def step(loop: tuple[Refusal, Array, list[Any]]) -> tuple[Refusal, Array, list[Any]]:
            refusal, running, state = loop
            arguments = [*operands[cond_nconsts:num_constants], *state]
            refusal, moved = self._function(body_jaxpr)(refusal, arguments)
            # Under `vmap` each member has a condition of its own, and stands still once it is done.
            if running.ndim:
                moved = list(map(partial(_select_members, running), moved, state))
            return test(refusal, moved)

        start = test(refusal, operands[num_constants:])
        refusal, _, state = lax.while_loop(lambda loop: loop[1].any(), step, start)
        return refusal, state

    def _cond(
        self, refusal: Refusal, operands: list[Any], *, branches: Any, branches_platforms: Any = ()
    ) -> Watched:
        index, *arguments = operands
        functions = [self._function(branch) for branch in branches]
        result: Watched
        if branches_platforms:
            by_platform = {
                platform: function
                for platforms, function in zip(branches_platforms, functions, strict=True)
                for platform in platforms or ["default"]
            }
            result = lax.platform_dependent(refusal, arguments, **by_platform)
        else:
            result = lax.switch(index, functions, refusal, arguments)
        return result

    def _linear_solve(
        self, refusal: Refusal, operands: list[Any], *, const_lengths: Any, jaxprs: Any
    ) -> Watched:
        """Only `solve` runs. The other three functions were there for derivatives."""
        start = const_lengths.matvec + const_lengths.vecmat
        constants = operands[start : start + const_lengths.solve]
        return self._function(jaxprs.solve)(refusal, [*constants, *operands[sum(const_lengths) :]])


def _cause(equation: Any) -> str | None:
    mark: str = equation.params["name"] if equation.primitive.name == "name" else ""
    return mark.removeprefix(VERDICT_MARK) if mark.startswith(VERDICT_MARK) else None


def _count_same_rank(outside: Sequence[Any], inside: Sequence[Any]) -> int:
    return sum(a.aval.ndim == b.aval.ndim for a, b in zip(outside, inside, strict=True))


def _select_members(chosen: Array, new: Array, old: Array) -> Array:
    return lax.select(lax.broadcast_in_dim(chosen, new.shape, range(chosen.ndim)), new, old)
