"""Reading traced programs, which JAX nests in one another."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Literal

CALLS = {"jit", "closed_call", "eval_jaxpr", "remat2", "custom_jvp_call", "custom_vjp_call"}
"""Primitives that only call their code, once that is batched and differentiated."""


class Code(NamedTuple):
    """A jaxpr with its constants, in one form for all versions of JAX."""

    constants: dict[Any, Any]
    inputs: Sequence[Any]
    equations: Sequence[Any]
    outputs: Sequence[Any]

    @classmethod
    def of(cls, jaxpr: Any) -> Self:
        bare = getattr(jaxpr, "jaxpr", jaxpr)
        constants = dict(zip(bare.constvars, getattr(jaxpr, "consts", ()), strict=True))
        return cls(constants, bare.invars, bare.eqns, bare.outvars)

    def run(self, arguments: Sequence[Any], apply: Callable[[Any, list[Any]], Any]) -> list[Any]:
        """The outputs, if `apply(equation, operands)` gives the results of each equation."""
        values = self.constants | dict(zip(self.inputs, arguments, strict=True))

        def read(operands: Sequence[Any]) -> list[Any]:
            return [x.val if isinstance(x, Literal) else values[x] for x in operands]

        for equation in self.equations:
            results = apply(equation, read(equation.invars))
            values.update(zip(equation.outvars, results, strict=True))
        return read(self.outputs)


def bind(equation: Any, operands: Sequence[Any]) -> list[Any]:
    """Trace the equation again, unchanged."""
    primitive = equation.primitive
    with equation.ctx.manager:
        bound = primitive.bind(*operands, **primitive.get_bind_params(equation.params))
    return list(bound) if primitive.multiple_results else [bound]


def inner_jaxprs(equation: Any) -> list[Any]:
    return [value for value in _parameters(equation) if hasattr(value, "eqns")]


def in_scope(equation: Any, name: str) -> bool:
    """Whether it was traced under `jax.named_scope(name)`."""
    return name in str(equation.source_info.name_stack)


def calls_out(code: Code, *, outside: str | None = None) -> bool:
    """Whether it takes values from Python or a foreign library, which tracing cannot see into.

    Whatever lies in the scope named `outside` is passed over.
    """
    return any(
        equation.outvars and equation.primitive.name.endswith(("callback", "ffi_call"))
        for part in _parts(code, set(), outside)
        for equation in part.equations
    )


def digest_of_choices(code: Code) -> bytes:
    """A digest of what Python chose while tracing: operations, constants and static indices."""
    digest = hashlib.sha256()
    for part in _parts(code, set()):
        digest.update(" ".join(equation.primitive.name for equation in part.equations).encode())
        for value in _constants(part):
            is_key = jnp.issubdtype(jax.typeof(value).dtype, jax.dtypes.prng_key)
            digest.update(np.asarray(jax.random.key_data(value) if is_key else value).tobytes())
    return digest.digest()


def _parts(code: Code, visited: set[int], outside: str | None = None) -> Iterator[Code]:
    """The code, and once each whatever it calls."""
    if outside:
        code = code._replace(equations=[e for e in code.equations if not in_scope(e, outside)])
    yield code
    for equation in code.equations:
        for inner in inner_jaxprs(equation):
            if id(inner) not in visited:
                visited.add(id(inner))
                yield from _parts(Code.of(inner), visited, outside)


def _constants(code: Code) -> Iterator[Any]:
    unread = dict(code.constants)
    for operand in [*(x for equation in code.equations for x in equation.invars), *code.outputs]:
        if isinstance(operand, Literal):
            yield operand.val
        elif operand in unread:
            yield unread.pop(operand)
    for equation in code.equations:
        yield from (np.float64(x) for x in _parameters(equation) if isinstance(x, int | np.integer))


def _parameters(equation: Any) -> Iterator[Any]:
    for parameter in equation.params.values():
        yield from parameter if isinstance(parameter, tuple) else [parameter]
