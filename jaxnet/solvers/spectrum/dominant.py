"""The leading eigenvector by power iteration, with no matrix in memory."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide, root, unit_length
from jaxnet.graph.adjacency import Adjacency, times
from jaxnet.solvers import fixed_point, implicit, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.spectrum.ties import disagreement
from jaxnet.solvers.updates import Update

TOL = 1e-12
LAZINESS = 0.25
"""The share of a vector that stays in each step, without which a periodic graph never settles."""
NOISE = 1e-9
REFINING_STEPS = 5000
AGREEMENT = 1e-4


def power_limit(
    product: Callable[[Array], Array],
    start: Float[Array, " entries"],
    *,
    radius: Float[Array, ""] | None = None,
    has_arrived: Callable[[Array], Bool[Array, ""]] | None = None,
) -> Solution:
    """The unit vector that iterating M + I leads to, where `product` applies M. Needs `wide_types`.

    If M is symmetric, its spectral `radius` allows conjugate gradients. The iteration also ends
    at a vector that `has_arrived`.
    """

    def evaluate(column: Array) -> Step:
        step = _step(product, column, radius)
        residual = divide(abs(step), abs(column).max())
        if has_arrived is not None:
            step, residual = (jnp.where(has_arrived(column[:, 0]), 0, x) for x in (step, residual))
        return Step((1 - LAZINESS) * step, residual)

    update = updates.plain if radius is None else updates.conjugate(jnp.ones_like(start))
    column = divide(start, abs(start).max())[:, None]
    value, *outcome = fixed_point.solve(
        evaluate, column, update, tol=TOL, max_steps=implicit.MAX_STEPS
    )
    return Solution(unit_length(value[:, 0]), *(part[0] for part in outcome))


def confirmed(
    product: Callable[[Array], Array],
    limit: Solution,
    shake: Float[Array, " entries"],
    labels: Int[Array, " entries"],
    *,
    radius: Float[Array, ""] | None = None,
    agreement: float = AGREEMENT,
) -> Solution:
    """A `power_limit`, converged only if each component returns to it after the `shake`."""

    def agrees(vector: Array) -> Array:
        return disagreement(limit.value, vector, labels) <= agreement

    start = jnp.where(limit.converged, limit.value * shake, 0)
    again = power_limit(product, start, radius=radius, has_arrived=agrees)
    return limit._replace(converged=limit.converged & agrees(again.value))


def refined(product: Callable[[Array], Array], limit: Solution) -> Solution:
    """A non-negative `power_limit` with its small entries regrown from the large ones.

    They can lie dozens of orders below the error of the largest, and users rank by them.
    """

    def evaluate(column: Array) -> Step:
        step = _step(product, column)
        return Step((1 - LAZINESS) * step, abs(step) / (abs(column) + 1e-290))

    start = jnp.where(limit.value > NOISE * limit.value.max(), limit.value, 0)[:, None]
    value, *_ = fixed_point.solve(
        evaluate, start, updates.plain, tol=100 * TOL, max_steps=REFINING_STEPS
    )
    return limit._replace(value=unit_length(jnp.maximum(value[:, 0], 0)))


def _step(product: Callable[[Array], Array], column: Array, radius: Array | None = None) -> Array:
    vector = column[:, 0]
    image = product(vector)
    growth = root(divide((image**2).sum(), (vector**2).sum())) if radius is None else radius
    return jnp.where(growth > 0, divide(image, growth) - vector, 0)[:, None]


def differentiable(
    adjacency: Adjacency, vector: Float[Array, " nodes"], simple: Bool[Array, ""]
) -> Float[Array, " nodes"]:
    """The leading unit eigenvector of `adjacency` that was found, with its derivatives.

    They are NaN unless the eigenvalue is `simple`, since any change may then break the tie.
    """
    return implicit.solve_implicitly(_EIGENVECTOR, _Found(adjacency, vector, simple)).value


class _Found(NamedTuple):
    adjacency: Adjacency
    vector: Float[Array, " nodes"]
    simple: Bool[Array, ""]


def _change(found: _Found, vector: Array) -> Array:
    image = times(found.adjacency, vector)
    # Without a derivative to find, the steps for it end at once.
    wanted = found.simple.astype(vector.dtype)
    # A length that rounding leaves not quite 1 would shift the eigenvalues across a small gap.
    length = lax.stop_gradient(root((vector * vector).sum()))
    return (1 - LAZINESS) * (wanted * length * unit_length(image) - vector)


def _update(found: _Found) -> Update:
    if found.adjacency.symmetric:
        return updates.conjugate(jnp.ones_like(found.vector))
    return updates.plain


_EIGENVECTOR = implicit.Equation(
    _change,
    lambda found: implicit.already_solved(found.vector, found.simple),
    implicit.by_iteration(_change, _update),
    "the leading eigenvector jumps here, and has no derivative: its eigenvalue is shared or 0",
)
