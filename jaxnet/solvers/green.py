"""The quick way to resistances: one symmetric inverse, which tells how far it can be trusted.

R[i, j] = G[i, i] + G[j, j] - 2 G[i, j] for any generalised inverse G of the Laplacian. The one
here is that of L + W Wᵀ/ΣW in each component. Its condition is the time that the walk takes to
mix, where grounding a node would make it the far longer time to reach that node.
"""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.hardware import tuned
from jaxnet.core.indexing import take
from jaxnet.core.precision import epsilon, wide_types, widened
from jaxnet.graph.adjacency import Adjacency, Arcs, Matrix, strengths
from jaxnet.graph.labelling import sum_by_label, together
from jaxnet.solvers.m_matrix import SCALAR_SIZE, symmetric_inverse
from jaxnet.solvers.peeling import SMALLEST, SPARE, Peeling

MOST_AMPLIFICATION = 2000
"""Of rounding: the mixing time, times the cancellation in R. Errors then reach about 1e-5."""


class _Green(NamedTuple):
    inverse: Float[Array, "n n+spare"]
    mixing_time: Float[Array, ""]
    """A bound on it."""


def quick_resistances(
    links: Adjacency, labels: Int[Array, " n"]
) -> tuple[Float[Array, "n n"], Bool[Array, ""]]:
    """R, with no meaning across components, and whether it is accurate. `links` have no loops."""
    dtype = links.weights.dtype
    if links.num_nodes > SCALAR_SIZE:
        resistance, amplification = _resistances(links, _by_sparsity(links, labels))
        return resistance, amplification <= MOST_AMPLIFICATION
    # At this size float64 costs little more, and it serves even for chains.
    with wide_types():
        wide = widened(links)
        inverse = _whole(wide, labels).inverse[:, : labels.size]
        trace = abs(jnp.diagonal(inverse) * strengths(wide)).sum()  # A cheaper, looser bound.
        resistance, amplification = _resistances(wide, _Green(inverse, trace))
        most = max(MOST_AMPLIFICATION, epsilon(dtype) / epsilon(jnp.float64))
        return resistance.astype(dtype), amplification <= most


def _resistances(links: Adjacency, green: _Green) -> tuple[Array, Array]:
    """R is at least 1/W at either end, so G·W on the diagonal bounds the cancellation."""
    own = jnp.diagonal(green.inverse)
    half = own[:, None] - green.inverse[:, : own.size]
    # A fused multiply-add would leave rounding on the diagonal.
    resistance = jnp.where(jnp.eye(own.size, dtype=bool), 0, half + half.T)
    return resistance, green.mixing_time * abs(own * strengths(links)).max()


def _by_sparsity(links: Adjacency, labels: Int[Array, " n"]) -> _Green:
    if isinstance(links, Matrix) or links.num_nodes < SMALLEST:
        return _whole(links, labels)
    arcs = links

    def run(peel: bool) -> _Green:
        if not peel:
            return _whole(arcs, labels)
        peeled, enough = Peeling.choose(arcs)
        green: _Green = lax.cond(enough, partial(_by_peeling, peeled), _whole, arcs, labels)
        return green

    return tuned(lambda tuning: tuning.skips_work, run)


def _whole(links: Adjacency, labels: Int[Array, " n"]) -> _Green:
    strength = strengths(links)
    green = _invert(links.dense(), strength, sum_by_label(strength, labels), labels)
    return green._replace(inverse=jnp.pad(green.inverse, [(0, 0), (0, SPARE)]))


def _by_peeling(peeled: Bool[Array, " n"], links: Arcs, labels: Int[Array, " n"]) -> _Green:
    peeling, strength = Peeling.of(links, peeled), strengths(links)
    strength_in_core, labels_in_core = take(strength, peeling.core), take(labels, peeling.core)
    volume = take(sum_by_label(jnp.where(peeled, 0, strength), labels), peeling.core)
    core = _invert(peeling.weights, strength_in_core, volume, labels_in_core)
    inverse = peeling.spread(core.inverse)
    own = reciprocals(strength, peeled & (strength > 0))
    return core._replace(inverse=inverse.at[jnp.diag_indices(own.size)].add(own))


def _invert(
    weights: Float[Array, "n n"],
    strength: Float[Array, " n"],
    volume: Float[Array, " n"],
    labels: Int[Array, " n"],
) -> _Green:
    scale = jnp.sqrt(reciprocals(strength, strength > 0))
    stationary = jnp.sqrt(strength * reciprocals(volume, volume > 0))
    constant = jnp.where(together(labels), stationary[:, None] * stationary[None, :], 0)
    walk = weights * scale[:, None] * scale[None, :] - constant
    used = jnp.where(strength > 0, jnp.arange(1, len(walk) + 1, dtype=jnp.int32), 0).max()
    inverse = tuned(
        lambda tuning: tuning.skips_work and len(walk) <= SCALAR_SIZE,
        lambda skips: symmetric_inverse(walk, used if skips else None),
    )
    inverse = inverse * scale[:, None] * scale[None, :]
    return _Green(inverse, (abs(inverse) * strength[None, :]).sum(axis=1).max())
