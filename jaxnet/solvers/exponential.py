"""x·exp(A) for a sparse non-negative A, by its Taylor series, in which nothing cancels."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.checks import require
from jaxnet.core.precision import epsilon, wide_types, widened
from jaxnet.graph.adjacency import Arcs, reweighted
from jaxnet.graph.neighbours import NeighbourTable, product_term, solve_in_blocks, sum_over_arcs
from jaxnet.solvers.handover import only_if
from jaxnet.solvers.refusal import refused_unless

CHUNK = 16
MOST_CHUNKS = {4: 32, 8: 96}
"""By the bytes of a float. A derivative keeps a term for each chunk, and those of one chunk."""
ABSENT_WEIGHT = 1e-3


@jax.custom_jvp
def exponential_rows(incoming: Arcs, starts: Float[Array, "rows nodes"]) -> Array:
    """Each row of `starts` times exp(A), given the sorted arcs of Aᵀ."""
    return _sum_series(incoming, starts)[0]


def _sum_series(incoming: Arcs, starts: Array) -> tuple[Array, Int[Array, " rows"]]:
    """The sums, and their numbers of terms.

    Once a term is below η times the sum in every entry, so is each later term.
    """
    negligible = epsilon(starts.dtype) / 100

    def sum_block(table: NeighbourTable, first: Array) -> tuple[Array, Array]:
        def add_term(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            total, term, order = state
            term = wide.sum(product_term, term / (order + 1).astype(term.dtype))
            return total + term, term, order + 1

        def unfinished(state: tuple[Array, Array, Array]) -> Array:
            return (state[1] > negligible * state[0]).any()

        with wide_types():
            wide, start = widened((table, first))
            total, _, order = lax.while_loop(unfinished, add_term, (start, start, jnp.int32(0)))
            return total.astype(first.dtype), jnp.broadcast_to(order, first.shape[1:])

    return solve_in_blocks(sum_block, incoming, starts)


@exponential_rows.defjvp
def _exponential_rows_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    """JAX cannot transpose a `while_loop`, so this scans a fixed number of chunks of terms.

    Those past the last term that matters are skipped.
    """
    arcs, starts = lax.stop_gradient(primals)
    # The derivative by an absent arc follows walks that do not exist yet, and may need more terms.
    # Unused slots are loops, which are left alone so that the arcs stay sorted.
    absent = (arcs.weights == 0) & (arcs.senders != arcs.receivers)
    opened = reweighted(arcs, jnp.where(absent, ABSENT_WEIGHT, arcs.weights))
    num_terms = jnp.maximum(*(_sum_series(each, starts)[1].max() for each in (arcs, opened)))
    firsts = CHUNK * jnp.arange(MOST_CHUNKS[starts.dtype.itemsize], dtype=jnp.int32)

    def series(arcs: Arcs, starts: Array) -> Array:
        def add_chunk(state: tuple[Array, Array], first: Array) -> tuple[Any, None]:
            added, term = only_if(first <= num_terms, _chunk, arcs, state[1], first)
            return (state[0] + added, term), None

        return lax.scan(add_chunk, (starts, starts), firsts)[0][0]

    _, slope = jax.jvp(series, primals, tangents)
    message = (
        "the derivative needs too many terms; scale the weights down, or take the whole matrix"
    )
    return exponential_rows(*primals), refused_unless(
        require(num_terms <= firsts[-1], message), slope
    )


def _chunk(arcs: Arcs, term: Array, first: Int[Array, ""]) -> tuple[Array, Array]:
    """The sum of the terms that follow `term`, which has the order `first`, and the last one."""

    def add_term(state: tuple[Array, Array], order: Array) -> tuple[Any, None]:
        term = sum_over_arcs(arcs, product_term, state[1] / order)
        return (state[0] + term, term), None

    orders = (first + jnp.arange(1, CHUNK + 1, dtype=jnp.int32)).astype(term.dtype)
    return lax.scan(add_term, (jnp.zeros_like(term), term), orders)[0]
