"""The leading eigenvector that repeated products lead to, with no matrix in memory."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import divide, root, unit_length
from jaxnet.graph.adjacency import Adjacency, times
from jaxnet.solvers import fixed_point, implicit, updates
from jaxnet.solvers.fixed_point import Solution, Sweep
from jaxnet.solvers.updates import Update

TOL = 1e-12
LAZINESS = 0.25
"""The share of a vector that stays in each step, without which a periodic graph never settles."""
NOISE = 1e-9
REFINING_STEPS = 5000


def power_limit(
    product: Callable[[Array], Array],
    start: Float[Array, " entries"],
    *,
    radius: Float[Array, ""] | None = None,
) -> Solution:
    """The unit vector that iterating M + I leads to, where `product` applies M. Needs `wide_types`.

    If M is symmetric, its spectral `radius` allows conjugate gradients.
    """

    def sweep(column: Array) -> Sweep:
        step = _step(product, column, radius)
        return Sweep((1 - LAZINESS) * step, divide(abs(step), abs(column).max()))

    update = updates.plain if radius is None else updates.conjugate(jnp.ones_like(start))
    column = divide(start, abs(start).max())[:, None]
    value, *outcome = fixed_point.solve(
        sweep, column, update, tol=TOL, max_steps=implicit.MAX_STEPS
    )
    return Solution(unit_length(value[:, 0]), *(part[0] for part in outcome))


def refined(product: Callable[[Array], Array], limit: Solution) -> Solution:
    """A non-negative `power_limit` with its small entries regrown from the large ones.

    They can lie dozens of orders below the error of the largest, and users rank by them.
    """

    def sweep(column: Array) -> Sweep:
        step = _step(product, column)
        return Sweep((1 - LAZINESS) * step, abs(step) / (abs(column) + 1e-290))

    start = jnp.where(limit.value > NOISE * limit.value.max(), limit.value, 0)[:, None]
    value, *_ = fixed_point.solve(
        sweep, start, updates.plain, tol=100 * TOL, max_steps=REFINING_STEPS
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
    # Without a derivative to find, the sweeps for it end at once.
    wanted = found.simple.astype(vector.dtype)
    return (1 - LAZINESS) * (wanted * unit_length(image) - vector)


def _update(found: _Found) -> Update:
    if found.adjacency.symmetric:
        return updates.conjugate(jnp.ones_like(found.vector))
    return updates.plain


_EIGENVECTOR = implicit.Equation(
    _change,
    lambda found: implicit.already_solved(found.vector, found.simple),
    implicit.by_sweeps(_change, _update),
)
