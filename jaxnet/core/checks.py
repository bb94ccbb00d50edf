"""The one way to refuse input: an exception if it is concrete, NaN if it is traced.

A traced verdict also leaves a mark in the program, by which a sweep learns of the refusal.
"""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Bool

from jaxnet.core.precision import is_float, or_float64
from jaxnet.core.tracing import is_traced, without_gradient

Tree = TypeVar("Tree")

VERDICT_MARK = "jaxnet refuses: "


class ConvergenceError(RuntimeError):
    """An iteration stopped before it reached the accuracy that was asked for."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Check:
    """A condition on arrays. It is a pytree, so compiled code can return it."""

    passed: Any
    details: dict[str, Any]
    message: str = field(metadata={"static": True})
    error: type[Exception] = field(metadata={"static": True})


def require(
    passed: Any, message: str, error: type[Exception] = ValueError, **details: Any
) -> Check:
    """A check whose `message` is formatted with `details`, taken where it first fails."""
    details = {name: without_gradient(value) for name, value in details.items()}
    return Check(passed, details, message, error)


def enforce(checks: Iterable[Check], batch_ndim: int = 0) -> Bool[Array, "*batch"]:
    """Raise for the first concrete failure, and say which batch members pass the traced checks.

    Results must depend on what this returns, or `grad` may drop the marks as dead code.
    """
    verdicts = []
    for check in checks:
        if not is_traced(check.passed):
            _raise_if_failed(check, batch_ndim)
        verdict = check.passed.all(axis=tuple(range(batch_ndim, check.passed.ndim)))
        if is_traced(check.passed):
            verdict = checkpoint_name(verdict, VERDICT_MARK + _message_while_tracing(check))
        verdicts.append(verdict)
    valid: Any = reduce(operator.and_, verdicts, np.True_)
    return cast(Array, valid)


def first_failure(*checks: Check) -> Check:
    """Checks of one kind and any shapes as a single verdict, with the details where it fails."""
    flat = [
        jax.tree.map(lambda x, check=check: jnp.broadcast_to(x, check.passed.shape).ravel(), check)
        for check in checks
    ]
    joined = jax.tree.map(lambda *parts: jnp.concatenate(parts), *flat)
    place = lax.argmin(joined.passed, 0, np.int32)
    first: Check = jax.tree.map(lambda x: x[place], joined)
    return first


class _Unknown:
    def __format__(self, specification: str) -> str:
        return "…"


def _message_while_tracing(check: Check) -> str:
    details = {
        name: _Unknown() if is_traced(value) or np.ndim(value) else value
        for name, value in check.details.items()
    }
    # A clause that only quotes the offending value says nothing without it.
    return re.sub(", (but|not) [^;]*…[^;]*", "", check.message.format(**details))


def _raise_if_failed(check: Check, batch_ndim: int) -> None:
    passed = np.asarray(check.passed)
    if passed.all():
        return
    place = np.unravel_index(passed.argmin(), passed.shape)
    details = {
        name: np.nan if is_traced(value) else np.broadcast_to(value, passed.shape)[place]
        for name, value in check.details.items()
    }
    member = ", ".join(str(index) for index in place[:batch_ndim])
    prefix = f"graph {member} of the batch: " if member else ""
    raise check.error(prefix + check.message.format(**details))


def spoil(result: Tree, valid: Bool[Array, "*batch"], inputs: Any = ()) -> Tree:
    """Where not `valid`, floats become NaN, integers -1 and booleans False.

    Derivatives by the floats in `inputs` become NaN as well, where a mere selection would give
    the plausible value zero.
    """
    if not is_traced(valid) and np.all(valid):
        return result
    floats = [leaf for leaf in jax.tree.leaves(inputs) if is_float(leaf)]
    poison = _poison(valid, floats)

    def spoil_leaf(leaf: Array) -> Array:
        shape = jnp.shape(valid) + (1,) * (leaf.ndim - jnp.ndim(valid))
        if is_float(leaf):
            return leaf + poison.reshape(shape).astype(leaf.dtype)
        return jnp.where(jnp.reshape(valid, shape), leaf, False if leaf.dtype == bool else -1)

    spoiled: Tree = jax.tree.map(spoil_leaf, result)
    return spoiled


@jax.custom_jvp
def _poison(valid: Array, inputs: list[Array]) -> Array:
    """0 where valid and NaN elsewhere, and so are all its derivatives by `inputs`."""
    return jnp.where(valid, 0, jnp.nan).astype(jnp.float32)


@_poison.defjvp
def _poison_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    poison = _poison(*primals)
    moved = [
        jnp.where(primals[0], 0, tangent).sum().astype(poison.dtype) for tangent in tangents[1]
    ]
    return poison, poison * sum(moved)


def check_finite(values: Array, cause: str) -> Check:
    return require(jnp.isfinite(values).all(), cause + or_float64(values.dtype))
