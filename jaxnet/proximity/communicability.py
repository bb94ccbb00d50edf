"""The exponential of the adjacency matrix."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input

TERMS = 5
SQUARINGS = {4: 12, 8: 21}
"""By the bytes of a float: enough for the longest walks that matter in any finite result."""


def communicability(graph: GraphLike) -> Float[Array, "*batch nodes nodes"]:
    """exp(A) = Σ Aᵐ/m!. Entry [i, j] counts the walks from i to j, with weights.

    The result depends on the weights' unit. It is refused if it overflows, which in float32 it
    does once λ₁ is about 90.

    >>> [round(x, 4) for x in communicability([[0, 1], [1, 0]])[0].tolist()]
    [1.5431, 1.1752]

    Reference: E. Estrada and N. Hatano, *Communicability in complex networks* (2008).
    """
    return Input(graph).require_memory(4).evaluate(_exponential)


def _exponential(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """Scaling and squaring of exp(A) - I, which adds only non-negative numbers.

    So the smallest entries are as accurate as the largest.
    """
    matrix = adjacency.dense()
    squarings = SQUARINGS[matrix.dtype.itemsize]
    small = matrix * 2.0**-squarings

    def add_term(series: Array, order: Array) -> tuple[Array, None]:
        return small + matmul(small, series) / order, None

    series, _ = lax.scan(add_term, small, jnp.arange(TERMS, 1, -1, dtype=matrix.dtype))
    walks = lax.fori_loop(0, squarings, lambda _, x: 2 * x + matmul(x, x), series)
    check = check_finite(walks, "the communicability overflows; scale the weights down")
    return walks + jnp.eye(len(matrix), dtype=matrix.dtype), [check]
