"""Bounds on the largest eigenvalue of a symmetric non-negative matrix."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.lockstep import while_any
from jaxnet.graph.adjacency import Adjacency, times

MAX_STEPS = 2**14
"""Enough to prove a relative error of 1e-6 on any graph, however small its spectral gap."""
FIRST_CHECK = 16
PROBES = 31


class _Lanczos(NamedTuple):
    vector: Float[Array, " nodes"]
    previous: Float[Array, " nodes"]
    diagonal: Float[Array, " steps"]
    couplings: Float[Array, " steps"]
    """`couplings[k]` joins step k to the one before it."""
    steps: Int[Array, ""]


def symmetric_bounds(adjacency: Adjacency, tol: float) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """λ₁ from below and above, to a relative `tol` if the steps allow. Needs `wide_types`.

    The largest Ritz value is the lower bound. The upper one holds because the all-ones start has
    at least 1/n of its squared length along the leading eigenvector, which is non-negative. So
    the Lanczos polynomials satisfy Σ P(λ₁)² ≤ n, and beyond the Ritz values that sum only grows.
    """
    size, dtype = adjacency.num_nodes, adjacency.weights.dtype

    def advance(_: Array, state: _Lanczos) -> _Lanczos:
        image = times(adjacency, state.vector) - state.couplings[state.steps] * state.previous
        along = (image * state.vector).sum()
        image = image - along * state.vector
        coupling = jnp.sqrt((image * image).sum())
        return _Lanczos(
            image / jnp.where(coupling > 0, coupling, 1),
            state.vector,
            state.diagonal.at[state.steps].set(along),
            state.couplings.at[state.steps + 1].set(coupling),
            state.steps + 1,
        )

    def extend(carry: tuple[_Lanczos, Array, Array]) -> tuple[_Lanczos, Array, Array]:
        state = carry[0]
        goal = jnp.clip(state.steps * 3 // 2, FIRST_CHECK, most_steps)
        state = lax.fori_loop(state.steps, goal, advance, state)
        # Under `vmap` all members take the same steps, but each keeps its first good bounds.
        lower, upper = jnp.where(
            unfinished(carry), jnp.stack(_bracket(state, size, tol)), jnp.stack(carry[1:])
        )
        return state, lower, upper

    def unfinished(carry: tuple[_Lanczos, Array, Array]) -> Bool[Array, ""]:
        state, lower, upper = carry
        return (upper > lower * (1 + tol)) & (state.steps < most_steps)

    most_steps = min(MAX_STEPS, 16 * size + 64)
    ones, table = jnp.full(size, size**-0.5, dtype), jnp.zeros(most_steps + 1, dtype)
    start = _Lanczos(ones, jnp.zeros_like(ones), table, table, jnp.int32(0))
    upper = jnp.where((adjacency.weights > 0).any(), jnp.inf, 0).astype(dtype)
    _, lower, upper = while_any(unfinished, extend, (start, jnp.zeros((), dtype), upper))
    return lower, upper


def _bracket(state: _Lanczos, size: int, tol: float) -> tuple[Array, Array]:
    """Close in on both bounds at once, with a grid of probes for each."""
    grid = jnp.arange(1, PROBES + 1, dtype=state.diagonal.dtype) / (PROBES + 1)

    def narrow(_: int, interval: tuple[Array, Array]) -> tuple[Array, Array]:
        low, width = interval
        above_ritz, mass = _probe(state, low[:, None] + width * grid[None, :])
        too_low = jnp.stack([~above_ritz[0], ~above_ritz[1] | (mass[1] <= size)])
        width = width / (PROBES + 1)
        return low + width * too_low.sum(axis=1).astype(width.dtype), width

    # λ₁ is at most the length of A·1.
    reach = jnp.sqrt(size * (state.diagonal[0] ** 2 + state.couplings[1] ** 2))
    passes = math.ceil(math.log(16 * size**0.5 / tol, PROBES + 1))
    low, width = lax.fori_loop(0, passes, narrow, (jnp.zeros(2, reach.dtype), 1.01 * reach))
    return low[0], low[1] + width


def _probe(state: _Lanczos, shifts: Array) -> tuple[Bool[Array, "..."], Float[Array, "..."]]:
    """Whether each shift x exceeds every Ritz value, and Σ P(x)² over the Lanczos polynomials."""

    def recur(step: Array, carry: Array) -> Array:
        pivot, polynomial, mass = carry
        updated = shifts - state.diagonal[step] - state.couplings[step] ** 2 / pivot
        # A negative pivot marks a Ritz value above the shift, and NaN keeps that mark.
        pivot = jnp.where(updated > 0, updated, jnp.nan)
        polynomial = polynomial * pivot / state.couplings[step + 1]
        return jnp.stack([pivot, polynomial, mass + polynomial**2])

    start = jnp.ones((3, *shifts.shape), shifts.dtype)
    pivot, _, mass = lax.fori_loop(jnp.int32(0), state.steps, recur, start)
    return pivot > 0, mass
