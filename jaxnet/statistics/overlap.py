"""How far two rankings agree at the top."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.tracing import on_host_if_possible, without_gradient
from jaxnet.statistics.samples import as_pairs


def top_overlap(x: Any, y: Any, *, where: Any = None) -> Float[Array, "*batch nodes"]:
    """Entry n − 1 is `λ(n) = (1/n) Σ_{k≤n} |top_k(x) ∩ top_k(y)| / k`, for every n.

    top_k holds the k nodes with the highest scores. Ties count by the overlap to expect if each
    ranking broke them at random, so the order of the nodes does not matter.

    Args:
        x: A score per node, with any leading axes.
        y: Another, of the same shape.
        where: Which nodes are ranked. Past their number, λ is NaN.

    >>> top_overlap([4, 3, 2, 1], [3, 4, 2, 1]).round(2).tolist()[:2]
    [0.0, 0.5]

    Reference: section 3.1 of G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for
    network analysis* (2018).
    """
    x, y, where = as_pairs(x, y, where)
    xp, x, y, where = on_host_if_possible(without_gradient(x), without_gradient(y), where)
    ranked = ~(xp.isnan(x) | xp.isnan(y)) | ~where
    message = "a score of NaN has no rank; leave those nodes out with where="
    valid = enforce([require(ranked, message)], batch_ndim=x.ndim - 1)
    return spoil(_top_overlap(x, y, where), valid)  # type: ignore[no-any-return]


@jax.jit
@partial(jnp.vectorize, signature="(n),(n),(n)->(n)")
def _top_overlap(x: Array, y: Array, counted: Array) -> Array:
    """A node is in top_k surely, or not at all, or by luck if it ties with the k-th node."""
    dtype = jnp.promote_types(x.dtype, y.dtype)
    wide = jnp.promote_types(dtype, jnp.float32)
    k = jnp.arange(1, x.size + 1, dtype=jnp.int32)
    overlap = sum(
        x_chance * y_chance * _count_below(jnp.maximum(x_ranks, y_ranks), counted).astype(wide)
        for x_ranks, x_chance in _with_and_without_ties(x, counted, wide)
        for y_ranks, y_chance in _with_and_without_ties(y, counted, wide)
    )
    means = jnp.cumsum(overlap / k.astype(wide)) / k.astype(wide)
    return jnp.where(k <= counted.sum(), jnp.minimum(means, 1), jnp.nan).astype(dtype)


def _with_and_without_ties(
    scores: Float[Array, " nodes"], counted: Bool[Array, " nodes"], dtype: Any
) -> list[tuple[Int[Array, " nodes"], Float[Array, " nodes"]]]:
    """Two ranks per node, each with a chance per k.

    The first is below k for the nodes that tie with the k-th or beat it, and the second only for
    those that beat it. A tied node is in top_k with the first chance.
    """
    keys = jnp.where(counted, -scores, jnp.nan)  # NaN sorts last.
    ordered = jnp.sort(keys)
    first, last = (jnp.searchsorted(ordered, keys, side) for side in ("left", "right"))
    k = jnp.arange(1, scores.size + 1, dtype=first.dtype)
    ahead, through = jnp.sort(first), jnp.sort(last)
    chance = (k - ahead).astype(dtype) / (through - ahead).astype(dtype)
    return [(first, chance), (last, 1 - chance)]


def _count_below(ranks: Int[Array, " nodes"], counted: Array) -> Int[Array, " nodes"]:
    """How many ranks are below 1, 2, 3, ..."""
    return jnp.cumsum(jnp.zeros_like(ranks).at[ranks].add(counted.astype(ranks.dtype), mode="drop"))
