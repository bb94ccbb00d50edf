"""Expected costs of random walks between all pairs of nodes, by elimination without subtraction.

The nodes are split into parts. For each part, all other nodes are eliminated, which leaves a
smaller walk with the same costs between the nodes that were kept. All parts form one batch, so the
whole takes O(n³) operations in matrix products, and every entry has a small relative error.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, keep_arcs, reweighted, strengths
from jaxnet.graph.labelling import joins_equal
from jaxnet.solvers.m_matrix import grounded_inverse

TRANSIENT = -1
_PADDING = -2


def passage_costs(
    weights: Float[Array, "n n"], costs: Float[Array, " n"], classes: Int[Array, " n"]
) -> Float[Array, "n n"]:
    """Solve L·x = `costs` off node j, with x_j = 0, for every column j.

    `classes` labels the sets of nodes that a walk cannot leave, and is `TRANSIENT` elsewhere. An
    entry whose walk may never arrive is finite and meaningless, and does not affect the others.
    """
    return _solve_batch(weights[None], costs[None], classes[None])[0]


def step_costs(adjacency: Adjacency, labels: Int[Array, " n"], unit: Array) -> Float[Array, " n"]:
    """W of an undirected graph in this `unit`, with its components' `labels` held fixed."""
    inside, scaled = joins_equal(adjacency, labels), reweighted(adjacency, adjacency.weights / unit)
    costs = strengths(keep_arcs(scaled, inside))
    # An absent edge to an isolated node is the exception: it offers a detour of two steps.
    return costs + 2 * strengths(keep_arcs(scaled, ~inside & adjacency.at_receivers(costs == 0)))


def check_range(values: Array) -> Check:
    cause = f"the result, or the spread of the weights, is past the range of {values.dtype}"
    return check_finite(values, f"{cause}; narrow the weights' range")


def _solve_batch(weights: Array, costs: Array, classes: Array) -> Array:
    batch, size = costs.shape
    if size == 1:
        return jnp.zeros_like(weights)
    # Halves are the least work, but each level is compiled, so small ones take larger strides.
    parts = 2 if size > 80 else 4 if size > 20 else size
    kept = math.ceil(size / parts)
    spare = parts * kept - size
    weights = jnp.pad(weights, [(0, 0), (0, spare), (0, spare)])
    costs = jnp.pad(costs, [(0, 0), (0, spare)])
    classes = jnp.pad(classes, [(0, 0), (0, spare)], constant_values=_PADDING)
    is_padding = classes == _PADDING

    # Member p of the new batch is the whole walk, rotated so that part p comes first.
    order = (np.arange(parts)[:, None] + np.arange(parts)[None, :]) % parts
    blocks = weights.reshape(batch, parts, kept, parts, kept).transpose(0, 1, 3, 2, 4)

    def block(rows: slice, columns: slice) -> Array:
        picked = blocks[:, order[:, rows, None], order[:, None, columns]]
        return picked.transpose(0, 1, 2, 4, 3, 5).reshape(batch * parts, -1, picked.shape[3] * kept)

    def entries(vector: Array, which: slice) -> Array:
        return vector.reshape(batch, parts, kept)[:, order[:, which]].reshape(batch * parts, -1)

    keep, drop = slice(0, 1), slice(1, None)
    kept_classes, dropped_classes = entries(classes, keep), entries(classes, drop)
    # A closed class with no kept node would trap the walk, so it gets exits to all kept nodes.
    has_kept_node = (dropped_classes[:, :, None] == kept_classes[:, None, :]).any(axis=2)
    trapped = (dropped_classes != TRANSIENT) & ~has_kept_node | entries(is_padding, drop)
    exits = block(drop, keep) + trapped[:, :, None].astype(weights.dtype)

    visits = grounded_inverse(block(drop, drop), exits.sum(axis=2))
    landing = matmul(visits, exits)
    delay = (visits * entries(costs, drop)[:, None, :]).sum(axis=2)
    entrances = block(keep, drop)
    among_kept = _solve_batch(
        block(keep, keep) + matmul(entrances, landing),
        entries(costs, keep) + (entrances * delay[:, None, :]).sum(axis=2),
        kept_classes,
    )
    from_dropped = delay[:, :, None] + matmul(landing, among_kept)

    rotated = jnp.concatenate([among_kept, from_dropped], axis=1)
    rotated = rotated.reshape(batch, parts, parts, kept, kept)
    part = np.arange(parts)
    restored = rotated[:, part[None, :], (part[:, None] - part[None, :]) % parts]
    return restored.transpose(0, 1, 3, 2, 4).reshape(batch, size + spare, -1)[:, :size, :size]
