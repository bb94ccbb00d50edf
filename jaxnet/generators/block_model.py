"""Graphs in which every pair of nodes is linked independently."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arguments import as_count, as_floats, as_key, as_number
from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.checks import Check, enforce, require, spoil
from jaxnet.core.precision import wide_types
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.generators.capacity import (
    DEVIATIONS,
    SLACK,
    all_pairs,
    check_capacity,
    rounded_up,
    simple_graph,
)
from jaxnet.graph.container import Graph


def stochastic_block_model(
    key: Array, sizes: Any, probabilities: Any, *, capacity: int | None = None
) -> Graph:
    """An undirected graph whose nodes in blocks a and b are linked with `probabilities[a, b]`.

    Args:
        key: A JAX random key.
        sizes: The number of nodes in each block. Nodes are numbered block by block.
        probabilities: A symmetric matrix, which may be traced.
        capacity: Slots for edges. By default so many that overflow is practically impossible,
            which for traced probabilities is all pairs. Past 1024 nodes they need it given.

    >>> graph = stochastic_block_model(jax.random.key(0), (2, 3), [[0, 1], [1, 0]])
    >>> int(graph.edge_mask.sum())
    6
    """
    key = as_key(key)
    sizes, probabilities, checks = block_parameters(sizes, probabilities)
    valid = enforce(checks)
    if capacity is None:
        capacity = _derived_capacity(sizes, without_gradient(probabilities))
    capacity = as_count(capacity, "capacity", minimum=1)
    probabilities = without_gradient(probabilities)
    num_draws = _most_draws(capacity, sizes, probabilities)
    graph, fits = _sample(key, probabilities, valid, sizes, capacity, num_draws)
    return spoil(graph, valid & enforce([fits]))  # type: ignore[no-any-return]


def erdos_renyi(
    key: Array, num_nodes: int, probability: Any, *, capacity: int | None = None
) -> Graph:
    """An undirected graph in which every pair is linked with the same `probability`.

    It is the block model with one block, and takes `capacity` in the same way.

    >>> int(erdos_renyi(jax.random.key(0), 5, 1.0).edge_mask.sum())
    10
    """
    key, probability = as_key(key), as_number(probability, "probability")
    sizes = [as_count(num_nodes, "num_nodes", minimum=1)]
    return stochastic_block_model(key, sizes, probability.reshape(1, 1), capacity=capacity)


def block_parameters(sizes: Any, probabilities: Any) -> tuple[tuple[int, ...], Any, list[Check]]:
    """The parameters of a block model in standard form, and the checks on their values."""
    if not is_traced(sizes) and np.ndim(sizes) != 1:
        raise ValueError(f"sizes must list the number of nodes in each block, not {sizes!r}")
    sizes = sizes if is_traced(sizes) else np.asarray(sizes)
    sizes = tuple(as_count(size, "a block's size") for size in sizes)
    as_count(sum(sizes), "the number of nodes", minimum=1)
    probabilities = as_floats(probabilities, "probabilities")
    if probabilities.shape != (len(sizes),) * 2:
        raise ValueError(
            f"probabilities must have one row and one column for each of {len(sizes)} blocks, "
            f"but has shape {probabilities.shape}"
        )
    _, values = on_host_if_possible(without_gradient(probabilities))
    in_range = require(
        (values >= 0) & (values <= 1), "a probability must be between 0 and 1, not {p}", p=values
    )
    symmetric = require(
        nearly_equal(values, values.T),
        "probabilities must be symmetric, since the graph is undirected, but {p} faces {q}",
        p=values,
        q=values.T,
    )
    return sizes, probabilities, [in_range, symmetric]


def _count_pairs(sizes: tuple[int, ...]) -> tuple[Any, Any, Any]:
    """Every pair of blocks, low block first, and the number of pairs of nodes in it."""
    low, high = np.triu_indices(len(sizes))
    size = np.array(sizes, np.int64)
    return (
        low,
        high,
        np.where(low == high, size[low] * (size[low] - 1) // 2, size[low] * size[high]),
    )


def _derived_capacity(sizes: tuple[int, ...], probabilities: Any) -> int:
    if is_traced(probabilities):
        return all_pairs(sum(sizes), "traced probabilities")
    low, high, pairs = _count_pairs(sizes)
    chance = np.asarray(probabilities, np.float64)[low, high]
    spread = math.sqrt((pairs * chance * (1 - chance)).sum())
    needed = math.ceil((pairs * chance).sum() + DEVIATIONS * spread + SLACK)
    return max(1, min(rounded_up(needed), int(pairs.sum())))


def _most_draws(capacity: int, sizes: tuple[int, ...], probabilities: Any) -> int:
    """Enough draws for any probabilities under which `capacity` edges can plausibly suffice."""
    low, high, pairs = _count_pairs(sizes)
    mean, groups = capacity + DEVIATIONS * math.sqrt(capacity) + 50, np.count_nonzero(pairs)
    enough = mean + DEVIATIONS * math.sqrt(groups * mean) + (SLACK + 1) * groups
    if groups > 1 and not is_traced(probabilities):
        # That allows for edges spread evenly over all pairs of blocks, which takes the most.
        means = pairs * np.asarray(probabilities, np.float32)[low, high].astype(np.float64)
        budgets = means + DEVIATIONS * np.sqrt(means) + SLACK + 2
        enough = min(enough, rounded_up(math.ceil(budgets.sum())))
    return as_count(max(1, min(math.ceil(enough), int(pairs.sum()))), "the number of edges")


@partial(jax.jit, static_argnums=(3, 4, 5))
def _sample(
    key: Array,
    probabilities: Float[Array, "b b"],
    valid: Array,
    sizes: tuple[int, ...],
    capacity: int,
    num_draws: int,
) -> tuple[Graph, Check]:
    """Walk through the pairs of each two blocks in geometric skips, landing on the linked ones."""
    low, high, pairs = _count_pairs(sizes)
    num_nodes = sum(sizes)
    # One precision for constant and traced probabilities gives both the same graph.
    chance = jnp.where(valid, probabilities[low, high], 0).astype(jnp.float32)

    with wide_types():
        mean = pairs.astype(np.float64) * chance.astype(jnp.float64)
        budget = jnp.ceil(mean + DEVIATIONS * jnp.sqrt(mean) + SLACK).astype(jnp.int64)
        budget = jnp.where(mean > 0, jnp.minimum(budget, pairs), 0)
        budget = jnp.minimum(budget, num_draws + 1)
        ends = jnp.minimum(jnp.cumsum(budget), num_draws + 1).astype(jnp.int32)
    starts = jnp.pad(ends[:-1], (1, 0))
    draw = jnp.arange(num_draws, dtype=jnp.int32)
    group = jnp.cumsum(jnp.zeros_like(draw).at[ends[:-1]].add(1), dtype=jnp.int32)
    # A draw depends only on its pair of blocks and its rank there, and so not on the capacity.
    keys = jax.vmap(partial(jax.random.fold_in, key))(jnp.arange(low.size, dtype=jnp.int32))
    keys = jax.vmap(jax.random.fold_in)(keys[group], draw - starts[group])
    bits = jax.vmap(partial(jax.random.bits, dtype=jnp.uint32))(keys)
    height = jnp.asarray(np.maximum(sizes, 1)[low], jnp.int32)[group]

    with wide_types():
        available = jnp.asarray(pairs)
        scale = 1 / jnp.log1p(-chance.astype(jnp.float64))
        skips = jnp.log((bits.astype(jnp.float64) + 0.5) * 2.0**-32) * scale[group]
        skips = jnp.minimum(skips, available[group].astype(jnp.float64)).astype(jnp.int64) + 1
        covered = jnp.pad(jnp.cumsum(skips), (1, 0))
        position = covered[1:] - 1 - covered[starts][group]
        linked = (draw < ends[-1]) & (position < available[group])
        finished = (budget == 0) | (covered[ends] - covered[starts] >= available)
        column = lax.div(position, height.astype(jnp.int64))
        row = (position - column * height.astype(jnp.int64)).astype(jnp.int32)
        column, expected = column.astype(jnp.int32), mean.sum().astype(jnp.float32)

    # Inside a block, the column counts how far round a circle the other end lies.
    column = jnp.where(jnp.asarray(low == high)[group], (row + 1 + column) % height, column)
    first = jnp.asarray(np.cumsum([0, *sizes]), jnp.int32)
    one, other = first[low][group] + row, first[high][group] + column
    count = jnp.cumsum(linked, dtype=jnp.int32)
    slot = jnp.where(linked, count - 1, capacity)
    unused = jnp.full(capacity, num_nodes, jnp.int32)
    graph = simple_graph(
        unused.at[slot].set(jnp.minimum(one, other)),
        unused.at[slot].set(jnp.maximum(one, other)),
        num_nodes,
    )
    complete = finished.all() & (ends[-1] <= num_draws)
    needed = jnp.where(complete, count[-1], jnp.maximum(expected.astype(jnp.int32), count[-1]))
    return graph, check_capacity(needed, capacity, known=complete)
