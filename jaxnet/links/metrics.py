"""How well scores set the hidden edges above the unlinked pairs. Ties are broken at random."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.precision import wide_types
from jaxnet.core.tracing import on_host_if_possible, without_gradient

Credit = Callable[..., Array]
"""For hidden edges, from the unlinked pairs `above` and `tied` with each, and a mask of all."""


def auc(linked: Any, unlinked: Any) -> Float[Array, "*batch"]:
    """The chance that a hidden edge scores higher than an unlinked pair. A tie counts half.

    Args:
        linked, unlinked: Scores along the last axis, as from `link_scores`; higher is likelier.
            Leading axes broadcast. NaN at the end of a list marks spare places, and elsewhere is
            refused.

    >>> auc([3, 1], [2, 1]).item()
    0.625
    """
    return _mean(_area, linked, unlinked)


def hits_at(linked: Any, unlinked: Any, k: int) -> Float[Array, "*batch"]:
    """The share of the hidden edges that fewer than `k` unlinked pairs outrank.

    An edge that ties counts with its chance of that. The scores are as for `auc`.

    >>> hits_at([3, 1], [2, 1], 2).item()
    0.75
    """
    return _mean(_hits, linked, unlinked, as_count(k, "k", minimum=1))


def mean_reciprocal_rank(linked: Any, unlinked: Any) -> Float[Array, "*batch"]:
    """The mean of 1/rank, with each hidden edge ranked alone among all the unlinked pairs.

    An edge that ties gets the mean over the ranks that it might take. The scores are as for `auc`.

    >>> mean_reciprocal_rank([3, 2], [2, 1]).item()
    0.875
    """
    return _mean(_reciprocal, linked, unlinked)


def _area(above: Array, tied: Array, is_real: Array) -> Array:
    return 1 - (above + tied / 2) / is_real.sum(dtype=above.dtype)


def _hits(above: Array, tied: Array, _: Array, k: Array) -> Array:
    return jnp.clip((k.astype(above.dtype) - above) / (tied + 1), 0, 1)


def _reciprocal(above: Array, tied: Array, is_real: Array) -> Array:
    harmonic = jnp.pad(jnp.cumsum(1 / jnp.arange(1, is_real.size + 2, dtype=above.dtype)), (1, 0))
    best, worst = above.astype(jnp.int32), (above + tied + 1).astype(jnp.int32)
    return (harmonic[worst] - harmonic[best]) / (tied + 1)


def _mean(credit: Credit, linked: Any, unlinked: Any, *more: int) -> Array:
    xp, *lists = on_host_if_possible(*map(without_gradient, (linked, unlinked)))
    if any(not scores.ndim or not scores.shape[-1] for scores in lists):
        raise ValueError("linked and unlinked must each hold at least one score, on the last axis")
    batch = np.broadcast_shapes(*(scores.shape[:-1] for scores in lists))
    lists = [xp.broadcast_to(scores, (*batch, scores.shape[-1])) for scores in lists]
    message = "a score is NaN; only the spare places at the end of a list may be"
    gaps = [xp.pad(xp.isnan(x), [(0, 0)] * len(batch) + [(1, 0)]) for x in lists]
    checks = [require(~x[..., 1:2] & (x[..., :-1] <= x[..., 1:]), message) for x in gaps]
    valid = enforce(checks, len(batch))
    dtype = jnp.promote_types(jnp.result_type(*lists, float), np.float32)
    lists = _as_ranks(*lists) if xp is np else lists
    linked, unlinked = (as_floats(scores, "the scores", dtype) for scores in lists)
    means: Array = _mean_credit(credit, linked, unlinked, more)
    return spoil(means, valid)


def _as_ranks(linked: np.ndarray, unlinked: np.ndarray) -> list[np.ndarray]:
    """Float32 would tie scores that differ only in float64."""
    scores = np.concatenate([linked, unlinked], axis=-1)
    ranks = np.unique(scores, return_inverse=True)[1].reshape(scores.shape)
    # Positive floats are ordered as their bits are, and there are more of them than 2²⁴.
    ranks = np.where(np.isnan(scores), np.nan, (ranks + 2**23).astype(np.int32).view(np.float32))
    return np.split(ranks, [linked.shape[-1]], axis=-1)


@partial(jax.jit, static_argnums=0)
def _mean_credit(credit: Credit, linked: Array, unlinked: Array, more: tuple[Array, ...]) -> Array:
    if linked.ndim > 1:
        means: Array = jax.vmap(partial(_mean_credit, credit, more=more))(linked, unlinked)
        return means
    dtype, ordered = linked.dtype, jnp.sort(unlinked)
    is_real, counts = ~jnp.isnan(ordered), ~jnp.isnan(linked)
    below, not_above = (jnp.searchsorted(ordered, linked, side) for side in ("left", "right"))
    above = is_real.sum(dtype=jnp.int32) - not_above
    with wide_types():
        credits = credit(
            above.astype(jnp.float64), (not_above - below).astype(jnp.float64), is_real, *more
        )
        return (jnp.where(counts, credits, 0).sum() / counts.sum(dtype=jnp.float64)).astype(dtype)
