"""Fitting a power law to pairs of values."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.tracing import on_host_if_possible, without_gradient
from jaxnet.statistics.samples import as_pairs


class PowerLaw(NamedTuple):
    """y ≈ prefactor · x^exponent, give or take `residual_spread`."""

    exponent: Float[Array, ""]
    prefactor: Float[Array, ""]
    residual_spread: Float[Array, ""]


def fit_power_law(x: Any, y: Any, *, where: Any = None) -> PowerLaw:
    """Fit y = c·xᵃ by least squares on log y against log x.

    The residual spread is the root mean square of y − c·xᵃ, on the linear scale.

    Args:
        x: Positive, finite values. All entries make one fit, whatever the shape.
        y: The same, of the same shape.
        where: Which entries count. The others may hold anything.

    >>> fit = fit_power_law([1, 4, 9], [3, 6, 9])
    >>> round(float(fit.exponent), 3), round(float(fit.prefactor), 3)
    (0.5, 3.0)

    Reference: section 4.2 of G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for
    network analysis* (2018).
    """
    x, y, where = as_pairs(x, y, where)
    valid = enforce([_check_positive(x, "x", where), _check_positive(y, "y", where)])
    fit, checks = _fit(x, y, where)
    return spoil(fit, valid & enforce(checks), inputs=(x, y))  # type: ignore[no-any-return]


def _check_positive(values: Any, name: str, counted: Any) -> Check:
    xp, values, counted = on_host_if_possible(without_gradient(values), counted)
    return require(
        (values > 0) & xp.isfinite(values) | ~counted,
        f"a power law needs positive, finite values, but {name} holds {{value}}; "
        "leave such entries out with where=",
        value=values,
    )


@jax.jit
def _fit(x: Array, y: Array, counted: Array) -> tuple[PowerLaw, list[Check]]:
    dtype = jnp.promote_types(x.dtype, y.dtype)
    wide = jnp.promote_types(dtype, jnp.float32)
    (log_x, x_unit), (log_y, y_unit) = (_logarithms(v.astype(wide), counted) for v in (x, y))
    x_mean, y_mean = log_x.mean(where=counted), log_y.mean(where=counted)
    across = jnp.where(counted, log_x - x_mean, 0)
    exponent = (across * (log_y - y_mean)).sum() / (across**2).sum()
    prefactor = jnp.exp(jnp.log(y_unit) + y_mean - exponent * (jnp.log(x_unit) + x_mean))
    variance = ((jnp.exp(log_y) - jnp.exp(y_mean + exponent * across)) ** 2).mean(where=counted)
    # The root has no derivative at a perfect fit.
    spread = jnp.where(variance == 0, 0, jnp.sqrt(jnp.where(variance == 0, 1, variance)))
    fit = PowerLaw(*(part.astype(dtype) for part in (exponent, prefactor, y_unit * spread)))
    return fit, [
        require((across != 0).any(), "a power law needs at least two different values of x"),
        require(
            (fit.prefactor > 0) & jnp.isfinite(fit.prefactor) & jnp.isfinite(fit.residual_spread),
            f"the power law with exponent {{exponent:.3g}} is past the range of {dtype}; "
            "rescale x and y to about 1",
            exponent=exponent,
        ),
    ]


def _logarithms(values: Array, counted: Array) -> tuple[Array, Array]:
    """Logarithms in units of the largest value, so that a large or small unit costs no digits."""
    unit = without_gradient(values).max(where=counted, initial=0)
    values = jnp.where(counted, values, unit)
    ratio = jnp.where(values == unit, 1 + (values - unit) / unit, values / unit)
    underflows = ratio < jnp.finfo(ratio.dtype).tiny
    near = jnp.log(jnp.where(underflows, 1, ratio))
    return jnp.where(underflows, jnp.log(values) - jnp.log(unit), near), unit
