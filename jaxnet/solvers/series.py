"""Σ rᵐ Bᵐ x for many discounts r at once, from one sequence of products with a non-negative B.

Once Bᵐ⁺²x lies between two multiples of Bᵐx, entry by entry, so do all later terms. That brackets
the rest of the series between two geometric ones, which meet as the second eigenvalue fades.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.precision import matmul

CHUNK = 8
"""So many terms are added at once, in one matrix product. A single sum takes fewer."""
LARGE = 2**20
"""Past this many entries, memory matters more than the time of testing often."""


class Sums(NamedTuple):
    values: Float[Array, "discounts rows columns"]
    settled: Bool[Array, " discounts"]
    num_steps: Int[Array, ""]


def sum_for_each(
    extend: Callable[[Array], Array],
    first: Float[Array, "nodes columns"],
    discounts: Float[Array, " discounts"],
    radius: Float[Array, ""],
    *,
    tol: Any,
    max_steps: Any,
    negligible: float,
    observe: Callable[[Array], Array] | None = None,
) -> Sums:
    """The sums to a relative `tol` in each entry, for discounts up to 1 and a `radius` below 1.

    With `observe`, a non-negative linear map of the columns, only their images are kept. Entries
    that are `negligible` need no relative accuracy.
    """
    see = observe or (lambda terms: terms)
    ratios, chunk = discounts[:, None, None], CHUNK
    if discounts.size == 1:
        chunk = 2 if first.size > LARGE else 4

    def extend_once(term: Array, _: None) -> tuple[Array, Array]:
        return extend(term), term

    def add_chunk(state: tuple[Array, Sums, Array]) -> tuple[Array, Sums, Array]:
        term, (total, _, steps), _ = state
        term, terms = lax.scan(extend_once, term, length=chunk)
        seen = see(terms)
        powers = (steps + jnp.arange(chunk, dtype=jnp.int32)).astype(first.dtype)
        factors = discounts[:, None] ** powers[None, :]
        if discounts.size == 1:
            total = sum((factors[0, k] * seen[k][None] for k in range(chunk)), total)
        else:
            # A factor may underflow where its term is large enough to count. NaN gives that up.
            tiny = jnp.finfo(first.dtype).tiny
            is_lost = (factors < tiny) & (discounts[:, None] > 0) & (seen.max() * tiny > negligible)
            factors = jnp.where(is_lost, jnp.nan, factors)
            total += matmul(factors, seen.reshape(chunk, -1)).reshape(total.shape)
        last_two = factors[:, -2, None, None] * (seen[-2][None] + ratios * seen[-1][None])

        growth = term / terms[-2]
        least = jnp.where(terms[-2] > 0, growth, radius**2).min(axis=0, keepdims=True)
        most = jnp.where(term > 0, growth, 0).max(axis=0, keepdims=True)
        lower, upper = (_geometric(ratios**2 * x[None]) for x in (jnp.minimum(least, most), most))
        doubt = upper - lower
        if observe is None:
            # Terms that are small beside the sum in every entry leave little more to come.
            doubt = jnp.minimum(doubt, 1 / (1 - ratios * radius))
        estimate = total + lower * last_two
        finite = (estimate < jnp.inf).all(axis=(1, 2))
        settled = (doubt * last_two <= tol * (estimate + negligible)).all(axis=(1, 2)) & finite
        going_on = (finite & ~settled).any() & (steps + chunk < max_steps)
        return term, Sums(jnp.where(going_on, total, estimate), settled, steps + chunk), going_on

    zeros = jnp.zeros((discounts.size, *see(first[None]).shape[1:]), first.dtype)
    nothing = Sums(zeros, jnp.zeros(discounts.shape, bool), jnp.int32(0))
    return lax.while_loop(lambda state: state[2], add_chunk, (first, nothing, jnp.bool_(True)))[1]


def _geometric(ratio: Array) -> Array:
    """q + q² + ..., which is infinite for NaN too."""
    return jnp.where(ratio < 1, ratio / (1 - ratio), jnp.inf)
