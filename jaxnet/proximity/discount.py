"""Checks on the discount per step (α, fraction, damping, decay), so that walk sums converge."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax.numpy as jnp
from jax import Array, lax

from jaxnet.core.blocks import map_batch
from jaxnet.core.checks import Check, require
from jaxnet.core.precision import epsilon, or_float64
from jaxnet.core.tracing import without_gradient
from jaxnet.graph.adjacency import Adjacency
from jaxnet.proximity.spectral_radius import check_radius
from jaxnet.solvers.spectrum.radius import leading_eigenvalue

Result = TypeVar("Result")

FRACTION = {"fraction": "α as a share of 1/λ₁"}
FRACTION_OR_ALPHA = FRACTION | {"alpha": "α itself, which a graph without cycles needs"}
WORST_ROUNDING = 2e-3
"""Rounding is amplified by 1/(1 - fraction). A fraction that takes it past this is refused."""


def _largest(dtype: Any) -> float:
    return 1 - epsilon(dtype) / WORST_ROUNDING


def check_discount(fraction: Any, name: str) -> list[Check]:
    """For a factor per step whose limit is 1, such as a fraction, a damping or a decay."""
    fraction, largest = without_gradient(fraction), _largest(fraction.dtype)
    return [
        require(
            (fraction >= 0) & (fraction < 1),
            f"{name} must be at least 0 and below 1, where the sum over walks diverges "
            f"(in {fraction.dtype} at most {largest:.15g}), but is {{fraction}}",
            fraction=fraction,
        ),
        require(
            fraction <= largest,
            f"{name}={{fraction}} is too close to 1 for {fraction.dtype}, which is accurate up "
            f"to {largest:.15g}; lower it{or_float64(fraction.dtype)}",
            fraction=fraction,
        ),
    ]


def unit_of_fractions(adjacency: Adjacency) -> tuple[Array, Array, list[Check]]:
    """λ₁, or 1 where that is 0, and whether a fraction of 1/λ₁ has a meaning."""
    radius = leading_eigenvalue(adjacency)
    has_cycle = radius.value > 0
    message = (
        "fraction has no meaning on a graph without cycles or without edges, whose spectral "
        "radius is 0; for Katz similarity or centrality, give alpha instead"
    )
    checks = [require(has_cycle, message), check_radius(radius)]
    return jnp.where(has_cycle, radius.value, 1), has_cycle & radius.converged, checks


def discounts(
    adjacency: Adjacency, values: Array, relative: bool
) -> tuple[Array, Array, list[Check]]:
    """α and its fraction of the limit, from either of them."""
    if relative:
        radius, usable, checks = unit_of_fractions(adjacency)
        in_range = check_discount(values, "fraction")
        fractions = jnp.where(usable & in_range[0].passed & in_range[1].passed, values, 0)
        return fractions / radius, fractions, in_range + checks
    upper = leading_eigenvalue(lax.stop_gradient(adjacency)).upper
    largest = _largest(values.dtype)
    check = require(
        (values >= 0) & (values * upper <= largest),
        "alpha must be at least 0 and below 1/λ₁ = {limit:.6g}, where the sum over walks diverges "
        f"(in {values.dtype} at most {{largest:.7g}}), but is {{alpha}}",
        alpha=values,
        limit=1 / upper,
        largest=largest / upper,
    )
    # A refused α must not keep the iteration running.
    alphas = jnp.where(check.passed, values, 0)
    return alphas, alphas * jnp.where(check.passed, upper, 0), [check]


def for_each(function: Callable[..., Result], *discounts: Array) -> Result:
    """`function(*discounts)`, with a leading axis if they are vectors."""
    if not discounts[0].ndim:
        return function(*discounts)
    return map_batch(lambda each: function(*each), discounts)
