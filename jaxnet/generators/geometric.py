"""Random points that are linked if they lie close."""

import itertools
import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_key, as_rate
from jaxnet.core.checks import Check, enforce, spoil
from jaxnet.core.indexing import take
from jaxnet.core.ragged import fold_ragged
from jaxnet.core.sorting import stable_order
from jaxnet.core.tracing import is_traced, without_gradient
from jaxnet.generators.capacity import (
    DEVIATIONS,
    SLACK,
    all_pairs,
    check_capacity,
    rounded_up,
    simple_graph,
)
from jaxnet.graph.container import Graph

PAIRS_AT_ONCE = 2**14
MARGIN = 2.0**-20
"""Cells are so much wider than the radius, which covers the rounding of a point's cell."""


def random_geometric(
    key: Array, num_nodes: int, radius: Any, *, dimensions: int = 2, capacity: int | None = None
) -> Graph:
    """Uniform points in the unit cube, linked where their distance is at most `radius`.

    The points are `jax.random.uniform(key, (num_nodes, dimensions), "float32")`. Only those in
    adjacent cells of a grid are compared, so in a few dimensions the time follows the edges.

    Args:
        key: A JAX random key.
        num_nodes: The number of points.
        radius: It may be traced.
        dimensions: Those of the cube, which does not wrap round.
        capacity: Slots for edges. By default so many that overflow is practically impossible,
            which for a traced radius is all pairs. Past 1024 nodes that needs it given.

    >>> int(random_geometric(jax.random.key(0), 5, 1.5).edge_mask.sum())
    10
    """
    key, num_nodes = as_key(key), as_count(num_nodes, "num_nodes", minimum=1)
    dimensions = as_count(dimensions, "dimensions", minimum=1)
    radius, in_range = as_rate(without_gradient(radius), "radius", np.dtype(np.float32))
    valid = enforce([in_range])
    if capacity is None:
        capacity = _derived_capacity(num_nodes, radius, dimensions)
    capacity = as_count(capacity, "capacity", minimum=1)
    graph, fits = _sample(key, radius, valid, num_nodes, dimensions, capacity)
    return spoil(graph, valid & enforce([fits]))  # type: ignore[no-any-return]


def _derived_capacity(num_nodes: int, radius: Any, dimensions: int) -> int:
    if is_traced(radius):
        return all_pairs(num_nodes, "a traced radius")
    log_ball = dimensions * math.log(math.sqrt(math.pi) * max(float(radius), 1e-300))
    ball = math.exp(min(0, log_ball - math.lgamma(dimensions / 2 + 1)))
    pairs = num_nodes * (num_nodes - 1) // 2
    mean = pairs * ball
    # The faces of the cube lower the mean, but widen the spread, by at most the third term.
    needed = mean + DEVIATIONS * math.sqrt(mean) + DEVIATIONS**2 / 2 * num_nodes * ball + 2 * SLACK
    return max(1, min(rounded_up(math.ceil(needed)), pairs))


@partial(jax.jit, static_argnums=(3, 4, 5))
def _sample(
    key: Array, radius: Float[Array, ""], valid: Array, size: int, dimensions: int, capacity: int
) -> tuple[Graph, Check]:
    """With points sorted by cell, three cells in a row hold one run of candidates."""
    radius = jnp.where(valid, radius, 0)
    points = jax.random.uniform(key, (size, dimensions), jnp.float32)
    axes = max(1, min(dimensions, int(math.log(size, 3))))
    side = jnp.clip(jnp.floor(1 / (radius + MARGIN)), 1, int(size ** (1 / axes)))
    cells = jnp.minimum(points[:, :axes] * side, side - 1).astype(jnp.int32)
    side = side.astype(jnp.int32)

    def number(cells: Int[Array, "nodes axes"]) -> Int[Array, " nodes"]:
        total = cells[:, 0]
        for axis in range(1, axes):
            total = total * side + cells[:, axis]
        return total

    nodes = stable_order(number(cells))
    points, cells = take(points, nodes), take(cells, nodes)
    before = jnp.cumsum(
        jnp.zeros(size + 1, jnp.int32).at[number(cells) + 1].add(1), dtype=jnp.int32
    )

    def link_row(state: tuple[Array, Array], shift: Array) -> tuple[tuple[Array, Array], None]:
        moved = cells + shift[None, :]
        exists = ((moved >= 0) & (moved < side)).all(axis=1)
        middle, column = jnp.where(exists, number(moved), 0), cells[:, -1]
        later = jnp.arange(1, size + 1, dtype=jnp.int32)
        starts = jnp.maximum(before[middle - (column > 0).astype(jnp.int32)], later)
        stops = before[middle + 1 + (column < side - 1).astype(jnp.int32)]

        def link(state: Any, ones: Array, ranks: Array, is_real: Array) -> tuple[Array, Array]:
            ends, count = state
            others = jnp.where(is_real, take(starts, ones) + ranks, 0)
            squares = ((take(points, ones) - take(points, others)) ** 2).sum(axis=1)
            linked = is_real & (squares <= radius**2)
            slots = count + jnp.cumsum(linked, dtype=jnp.int32)
            found = jnp.stack([ones, others], axis=1)
            ends = ends.at[jnp.where(linked, slots - 1, capacity)].set(found)
            return ends, jnp.minimum(slots[-1], 2**31 - 1 - PAIRS_AT_ONCE)

        lengths = jnp.where(exists, jnp.maximum(stops - starts, 0), 0)
        return fold_ragged(link, state, lengths, min(2 * size, PAIRS_AT_ONCE)), None

    # Rows before a point's own hold only earlier points, which have found it already.
    rows = list(itertools.product((-1, 0, 1), repeat=axes - 1))
    shifts = jnp.array([(*row, 0) for row in rows[len(rows) // 2 :]], np.int32)
    start = jnp.full((capacity, 2), size, jnp.int32), jnp.int32(0)
    (ends, count), _ = lax.scan(link_row, start, shifts)
    ends = take(jnp.append(nodes, jnp.int32(size)), ends)
    return simple_graph(ends.min(axis=1), ends.max(axis=1), size), check_capacity(count, capacity)
