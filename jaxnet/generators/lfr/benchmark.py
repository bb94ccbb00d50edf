"""`lfr_benchmark`, which brings a draw on the host into JAX."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Int

from jaxnet.core.arguments import as_count, as_key, as_number
from jaxnet.core.checks import enforce, require, spoil
from jaxnet.core.tracing import OWN_CALLBACK, is_traced, without_gradient
from jaxnet.generators.capacity import all_pairs, simple_graph
from jaxnet.generators.lfr.draw import draw_graph
from jaxnet.generators.lfr.recipe import Recipe, count_edges
from jaxnet.graph.container import TOO_MANY_EDGES, Graph
from jaxnet.graph.slots import to_device


def lfr_benchmark(
    key: Array,
    num_nodes: int,
    *,
    mean_degree: Any,
    max_degree: int,
    mixing: Any,
    degree_exponent: Any,
    size_exponent: Any,
    min_size: int,
    max_size: int,
    capacity: int | None = None,
) -> tuple[Graph, Int[Array, " nodes"]]:
    """A simple undirected graph with planted communities, and each node's community.

    The graph meets `mean_degree` to 1% and `mixing` to 0.01, or the parameters are refused. It is
    drawn on the host, under `jit` and `vmap` too.

    Args:
        key: A JAX random key.
        num_nodes: The number of nodes. They are numbered community by community.
        mean_degree: It fixes the smallest degree.
        max_degree: The largest degree that a node may have.
        mixing: The share of each node's edges that leave its community.
        degree_exponent: γ in P(degree) ∝ degree^−γ.
        size_exponent: β in P(size) ∝ size^−β.
        min_size: The fewest nodes in a community.
        max_size: The most.
        capacity: Slots for edges. By default as many as there are edges, or all pairs for a traced
            `mean_degree`, which past 1024 nodes needs it given.

    >>> graph, communities = lfr_benchmark(
    ...     jax.random.key(0), 200, mean_degree=10, max_degree=20, mixing=0.2,
    ...     degree_exponent=2, size_exponent=1, min_size=20, max_size=40,
    ... )
    >>> round(float((communities[graph.senders] != communities[graph.receivers]).mean()), 1)
    0.2

    Reference: A. Lancichinetti, S. Fortunato and F. Radicchi, *Benchmark graphs for testing
    community detection algorithms* (2008).
    """
    key = as_key(key)
    counts = {
        "num_nodes": as_count(num_nodes, "num_nodes", minimum=2),
        "max_degree": as_count(max_degree, "max_degree", minimum=1),
        "min_size": as_count(min_size, "min_size", minimum=1),
        "max_size": as_count(max_size, "max_size", minimum=1),
    }
    reals = {
        "mean_degree": _as_real(mean_degree, "mean_degree"),
        "mixing": _as_real(mixing, "mixing"),
        "degree_exponent": _as_real(degree_exponent, "degree_exponent"),
        "size_exponent": _as_real(size_exponent, "size_exponent"),
    }
    num_nodes = counts["num_nodes"]
    if not is_traced(reals):
        _make_recipe(counts, reals)
    if capacity is None:
        capacity = _derived_capacity(num_nodes, reals["mean_degree"])
    capacity = as_count(capacity, "capacity", minimum=1)

    draw = partial(_draw_padded, capacity)
    seed = jax.random.bits(key, (4,), jnp.uint32)
    if is_traced((seed, reals)):
        blank = np.full((2, capacity), -1, np.int32), np.full(num_nodes, -1, np.int32)
        # As arguments, the counts are part of the traced program, which a sweep fingerprints.
        on_host = partial(_or_blank, draw, blank)
        with jax.named_scope(OWN_CALLBACK):
            ends, communities = jax.pure_callback(
                on_host, blank, seed, counts, reals, vmap_method="sequential"
            )
    else:
        ends, communities = draw(seed, counts, reals)
    graph = simple_graph(ends[0], ends[1], num_nodes)
    drawn = require(
        communities[0] >= 0,
        "lfr_benchmark found no graph with these parameters that fits the capacity; call it with "
        "the same values outside jit and sweeps to see the cause",
    )
    return spoil((to_device(graph), jnp.asarray(communities)), enforce([drawn]))


def _as_real(value: Any, name: str) -> Any:
    """One precision for constant and traced parameters gives both the same graph."""
    return as_number(without_gradient(value), name, np.dtype(np.float32))


def _as_typed(value: Any) -> float:
    """The shortest decimal for a float32, so that 30% of 50 edges are 15 and no more."""
    return float(str(np.float32(value)))


def _derived_capacity(num_nodes: int, mean_degree: Any) -> int:
    if is_traced(mean_degree):
        return all_pairs(num_nodes, "a traced mean_degree")
    return count_edges(num_nodes, _as_typed(mean_degree)) if 1 <= mean_degree < num_nodes else 1


def _make_recipe(counts: dict[str, Any], reals: dict[str, Any]) -> Recipe:
    typed: dict[str, Any] = {name: _as_typed(value) for name, value in reals.items()}
    return Recipe(**{name: int(count) for name, count in counts.items()}, **typed)


def _or_blank(draw: Any, blank: Any, *arguments: Any) -> Any:
    """Compiled code cannot raise."""
    try:
        return draw(*arguments)
    except ValueError:
        return blank


def _draw_padded(
    capacity: int, seed: Any, counts: dict[str, Any], reals: dict[str, Any]
) -> tuple[Int[np.ndarray, "2 capacity"], Int[np.ndarray, " nodes"]]:
    recipe = _make_recipe(counts, reals)
    if recipe.num_edges > capacity:
        raise ValueError(TOO_MANY_EDGES.format(needed=recipe.num_edges, capacity=capacity))
    edges, communities = draw_graph(np.random.default_rng(np.asarray(seed)), recipe)
    ends = np.pad(edges.T, [(0, 0), (0, capacity - len(edges))], constant_values=recipe.num_nodes)
    return ends.astype(np.int32), communities.astype(np.int32)
