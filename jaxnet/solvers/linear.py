"""The one linear layer: an operator describes B, and `solve` chooses how to find (I - B)⁻¹ b."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.precision import epsilon, wide_types, widened
from jaxnet.graph.adjacency import Arcs
from jaxnet.graph.neighbours import NeighbourTable, solve_in_blocks
from jaxnet.solvers import fixed_point, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.series import sum_for_each

SMALLEST_TOL = 1e-13
LARGEST_TAIL_ERROR = 1e-7
SERIES_STEPS = 10**7
WORST_ERROR = 2e-3

Columns = Float[Array, "nodes columns"]
Solved = tuple[Float[Array, "..."], Bool[Array, "..."]]
"""The solution of a linear system, and which of its parts converged."""


class NonNegative(NamedTuple):
    """A B without negative entries. Every entry of the solution is accurate, however small."""

    product: Callable[[Columns], Columns]
    radius: Float[Array, ""]
    real_spectrum: bool = False
    divisor: Columns | float = 1
    """The rows of B were divided by this, so b has to be too."""


class Contraction(NamedTuple):
    """Any B whose powers vanish. The solution is accurate in norm."""

    change: Callable[[Columns], Columns]
    """B·x - x, which can often be formed without cancellation."""
    tol: Any
    max_steps: Any
    metric: Float[Array, " nodes"] | None = None
    """One in which B is self-adjoint, or nearly enough for `patience` steps of CG to gain."""
    patience: Float[Array, ""] | None = None
    certify: Callable[[Columns, Columns], Step] | None = None
    """A bound on the error, from the change and x. Without one, the iteration runs in float64."""
    scales: tuple[Columns | float, Columns | float] = (1, 1)
    """Factors for b and for the solution, if B is in other units than they are."""


class PerRow(NamedTuple):
    """One matrix over the same `arcs` for each row of b."""

    arcs: Arcs
    block: Callable[[NeighbourTable, Any], NonNegative | Contraction]
    """The operator for some of the `rows`, which it gets as columns."""
    rows: Any = None
    eliminate: Callable[[Array, Solved], Solved] | None = None
    """From b and what the iteration gave, an exact solution of the rows that it left."""


Operator = NonNegative | Contraction | PerRow


def solve(operator: Operator, rhs: Float[Array, "..."], transposed: bool) -> Solved:
    """(I - B)⁻¹ `rhs`. For a `transposed` B, the arcs of `PerRow` are turned round."""
    if not isinstance(operator, PerRow):
        values, converged = _solve_columns(operator, rhs.reshape(-1, 1))
        return values.reshape(rhs.shape), converged
    arcs, block, rows, eliminate = operator
    if transposed and not arcs.symmetric:
        arcs = arcs.transposed().sorted_arcs()
    solved = solve_in_blocks(
        lambda table, part: _solve_columns(block(table, part[0]), part[1]), arcs, (rows, rhs)
    )
    return solved if eliminate is None else eliminate(rhs, solved)


def _solve_columns(operator: NonNegative | Contraction, rhs: Columns) -> Solved:
    return _by_sign(operator, rhs) if isinstance(operator, NonNegative) else _in_norm(operator, rhs)


def _by_sign(operator: NonNegative, rhs: Columns) -> Solved:
    """Solved apart, neither the positive nor the negative part has a sum that cancels."""
    product, radius, real_spectrum, divisor = operator

    def add_part(total: Array, sign: Array) -> Solved:
        first = jnp.maximum(sign * rhs / divisor, 0)
        part = sum_of_series(product, first, radius, real_spectrum=real_spectrum)
        return total + sign * part.value, part.converged

    total, converged = lax.scan(add_part, jnp.zeros_like(rhs), jnp.array([1, -1], rhs.dtype))
    return total, converged.all(axis=0)


def _in_norm(operator: Contraction, rhs: Columns) -> Solved:
    change, tol, max_steps, metric, patience, certify, (before, after) = operator
    # Each column is scaled to size 1, so that its inner products cannot underflow.
    size = abs(rhs * before).max(axis=0, keepdims=True)
    source = rhs * before / jnp.where(size > 0, size, 1)

    def evaluate(values: Array) -> Step:
        step = source.astype(values.dtype) + change(values)
        if certify is not None:
            return certify(step, values)
        return Step(step, jnp.where(step == 0, 0, abs(step) / abs(values).max()))

    update = updates.plain if metric is None else updates.conjugate(metric, patience=patience)
    values, converged, *_ = fixed_point.solve(
        evaluate, source, update, tol=tol, max_steps=max_steps, wide=certify is None
    )
    if certify is None:
        # A slow mode also stops the iteration by outgrowing what feeds it.
        converged &= tol * abs(values).max() <= WORST_ERROR
    return values * (after * size), converged


def negligible(dtype: Any) -> float:
    """Entries below this need no relative accuracy, when float64 computes a result of `dtype`."""
    return float(jnp.finfo(dtype).tiny) * (1 if dtype == jnp.float32 else 1e16)


def sum_of_series(
    extend: Callable[[Array], Array],
    first: Columns,
    radius: Float[Array, ""],
    *,
    real_spectrum: bool,
) -> Solution:
    """x = `first` + `extend`(x), for a linear, non-negative `extend` of this spectral `radius`.

    A change of η·x in every entry leaves a relative error of η times the mean walk length.
    """
    tol = jnp.maximum(8 * epsilon(radius.dtype) * (1 - radius), SMALLEST_TOL)
    if not real_spectrum:
        most = max(8 * epsilon(radius.dtype), LARGEST_TAIL_ERROR)
        return _with_geometric_tail(extend, first, radius, jnp.minimum(tol / (1 - radius), most))

    def evaluate(counts: Array) -> Step:
        change = first.astype(counts.dtype) + extend(counts) - counts
        return Step(change, abs(change) / (abs(counts) + negligible(first.dtype)))

    update = updates.momentum(radius, tol)
    solution = fixed_point.solve(
        evaluate, jnp.zeros_like(first), update, tol=tol, max_steps=SERIES_STEPS, wide=True
    )
    return solution._replace(value=jnp.maximum(solution.value, 0))


def _with_geometric_tail(
    extend: Callable[[Array], Array], first: Columns, radius: Array, tol: Array
) -> Solution:
    with wide_types():
        start, radius, wide_tol = widened((first, radius, tol))
        limits = {"tol": wide_tol, "max_steps": SERIES_STEPS, "negligible": negligible(first.dtype)}
        values, settled, steps = sum_for_each(extend, start, jnp.ones(1), radius, **limits)
        values = values[0].astype(first.dtype)
    return Solution(values, *(jnp.full(first.shape[1], x) for x in (settled[0], steps, tol)))
