"""The leading eigenvector by power iteration, with no matrix in memory."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide, root, unit_length
from jaxnet.graph.adjacency import Adjacency, times
from jaxnet.solvers import fixed_point, implicit, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.linear import Contraction
from jaxnet.solvers.spectrum.ties import disagreement

TOL = 1e-12
LAZINESS = 0.25
"""The share of a vector that each step keeps, without which a periodic graph never settles."""
NOISE = 1e-9
REFINING_STEPS = 5000
AGREEMENT = 1e-4


def power_iteration(
    product: Callable[[Array], Array],
    start: Float[Array, " entries"],
    judge: Callable[[Array, Array], Step],
    tol: float,
    max_steps: int,
    radius: Float[Array, ""] | None = None,
    symmetric: bool = False,
    laziness: float = LAZINESS,
) -> Solution:
    """Iterate M/λ₁, where `product` applies M. Without that `radius`, the growth stands in for it.

    `judge(change, vector)` gives the residual. Needs `wide_types`.
    """

    def evaluate(column: Array) -> Step:
        vector, image = column[:, 0], product(column[:, 0])
        growth = root(divide((image**2).sum(), (vector**2).sum())) if radius is None else radius
        step = judge(jnp.where(growth > 0, divide(image, growth) - vector, 0), vector)
        return Step((1 - laziness) * step.change[:, None], step.residual[:, None])

    update = updates.conjugate(jnp.ones_like(start)) if symmetric else updates.plain
    solution = fixed_point.solve(evaluate, start[:, None], update, tol=tol, max_steps=max_steps)
    return Solution(*(part[..., 0] for part in solution))


def power_limit(
    product: Callable[[Array], Array],
    start: Float[Array, " entries"],
    *,
    radius: Float[Array, ""] | None = None,
    has_arrived: Callable[[Array], Bool[Array, ""] | bool] = lambda _: False,
) -> Solution:
    """The unit vector that iterating M + I leads to, where `product` applies M. Needs `wide_types`.

    If M is symmetric, its spectral `radius` allows conjugate gradients. The iteration also ends
    at a vector that `has_arrived`.
    """

    def judge(change: Array, vector: Array) -> Step:
        change = jnp.where(has_arrived(vector), 0, change)
        return Step(change, divide(abs(change), abs(vector).max()))

    start, symmetric = divide(start, abs(start).max()), radius is not None
    limit = power_iteration(product, start, judge, TOL, implicit.MAX_STEPS, radius, symmetric)
    return limit._replace(value=unit_length(limit.value))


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

    def judge(change: Array, vector: Array) -> Step:
        return Step(change, abs(change) / (abs(vector) + 1e-290))

    start = jnp.where(limit.value > NOISE * limit.value.max(), limit.value, 0)
    value, *_ = power_iteration(product, start, judge, tol=100 * TOL, max_steps=REFINING_STEPS)
    return limit._replace(value=unit_length(jnp.maximum(value, 0)))


def differentiable(
    adjacency: Adjacency, vector: Float[Array, " nodes"], simple: Bool[Array, ""]
) -> Float[Array, " nodes"]:
    """The leading unit eigenvector of `adjacency` that was found, with its derivatives.

    They are NaN unless the eigenvalue is `simple`, since any change may then break the tie.
    """
    return unit_length(with_derivatives(adjacency, vector, vector, simple))


def with_derivatives(
    adjacency: Adjacency, vector: Array, dual: Array, simple: Array, laziness: float = LAZINESS
) -> Float[Array, " nodes"]:
    """A leading eigenvector that keeps its product with `dual` as the weights vary."""
    found = _Found(adjacency, vector, dual, simple, jnp.asarray(1 - laziness, vector.dtype))
    return implicit.solve_implicitly(_EIGENVECTOR, found).value


class _Found(NamedTuple):
    adjacency: Adjacency
    vector: Float[Array, " nodes"]
    dual: Float[Array, " nodes"]
    simple: Bool[Array, ""]
    pace: Float[Array, ""]


def _change(found: _Found, vector: Array) -> Array:
    image = times(found.adjacency, vector)
    # Taken as 1, the rounding of this product would shift the eigenvalues across a small gap.
    level = (found.dual * found.vector).sum()
    return found.pace * (level * divide(image, (found.dual * image).sum()) - vector)


def _linearize(found: _Found, vector: Array, transposed: bool) -> Contraction:
    metric = jnp.ones_like(vector) if found.adjacency.symmetric else None
    # A lazier iteration needs more steps to get as far.
    max_steps = (implicit.MAX_STEPS * (1 - LAZINESS) / found.pace).astype(jnp.int32)
    operator = implicit.jacobian(_change, found, vector, transposed)
    return operator._replace(metric=metric, max_steps=max_steps)


_EIGENVECTOR = implicit.Equation(
    _change,
    lambda found: Solution(found.vector, found.simple, jnp.int32(0), jnp.zeros_like(found.pace)),
    _linearize,
    "the leading eigenvector jumps here, and has no derivative: its eigenvalue is shared or 0",
)
