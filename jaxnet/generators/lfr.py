"""The LFR benchmark: communities and degrees that both follow power laws."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_key, as_number
from jaxnet.core.checks import spoil
from jaxnet.core.precision import default_float
from jaxnet.core.tracing import is_traced, without_gradient
from jaxnet.generators.block_model import ALL_PAIRS_LIMIT
from jaxnet.generators.wiring import is_graphical, wire_communities
from jaxnet.graph.container import TOO_MANY_EDGES, Graph, to_device

TOLERANCE = 0.01
"""On the mixing, and relative on the mean degree. A very small graph may be off by one edge."""

ATTEMPTS = 10
SIZE_DRAWS = 100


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

    draw = partial(_draw_padded, counts, capacity)
    seed = jax.random.bits(key, (4,), jnp.uint32)
    if is_traced((seed, reals)):
        blank = np.full((2, capacity), -1, np.int32), np.full(num_nodes, -1, np.int32)
        ends, communities = jax.pure_callback(
            partial(_or_blank, draw, blank), blank, seed, reals, vmap_method="sequential"
        )
    else:
        ends, communities = draw(seed, reals)
    weights = (ends[0] < num_nodes).astype(default_float())
    graph = Graph(ends[0], ends[1], weights, jnp.ones(num_nodes, bool), num_nodes, directed=False)
    return spoil(to_device(graph), communities[0] >= 0), jnp.asarray(communities)


def _as_real(value: Any, name: str) -> Any:
    """One precision for constant and traced parameters gives both the same graph."""
    return as_number(without_gradient(value), name, np.dtype(np.float32))


def _as_typed(value: Any) -> float:
    """The shortest decimal for a float32, so that 30% of 50 edges are 15 and no more."""
    return float(str(np.float32(value)))


def _count_edges(num_nodes: int, mean_degree: float) -> int:
    return math.floor(num_nodes * mean_degree / 2 + 1e-6)


def _derived_capacity(num_nodes: int, mean_degree: Any) -> int:
    pairs = num_nodes * (num_nodes - 1) // 2
    if not is_traced(mean_degree):
        in_range = 1 <= mean_degree < num_nodes
        return _count_edges(num_nodes, _as_typed(mean_degree)) if in_range else 1
    if num_nodes > ALL_PAIRS_LIMIT:
        raise ValueError(
            f"with a traced mean_degree and more than {ALL_PAIRS_LIMIT} nodes, pass capacity=, the "
            "most edges to expect; in a sweep you can name the parameter in static= instead"
        )
    return pairs


@dataclass(frozen=True)
class Recipe:
    """The parameters on the host. Those that plainly no graph meets are refused."""

    num_nodes: int
    max_degree: int
    min_size: int
    max_size: int
    mean_degree: float
    mixing: float
    degree_exponent: float
    size_exponent: float

    def __post_init__(self) -> None:
        if not 0 <= self.mixing <= 1:
            raise ValueError(f"mixing must be between 0 and 1, not {self.mixing}")
        for name in ("degree_exponent", "size_exponent"):
            if not 0 <= getattr(self, name) <= 20:
                raise ValueError(f"{name} must be between 0 and 20, not {getattr(self, name)}")
        if not 1 <= self.mean_degree <= self.max_degree < self.num_nodes:
            raise ValueError(
                "expected 1 <= mean_degree <= max_degree < num_nodes, but they are "
                f"{self.mean_degree:g}, {self.max_degree} and {self.num_nodes}"
            )
        if (least := self.mean_degree_from(1)) > self.mean_degree * (1 + TOLERANCE):
            raise ValueError(
                f"even degrees from 1 up have the mean {least:.3g}; raise mean_degree or "
                "degree_exponent, or lower max_degree"
            )
        if not self.community_counts:
            raise ValueError(
                f"no communities of {self.min_size} to {self.max_size} nodes add up to "
                f"{self.num_nodes}; lower min_size or raise max_size"
            )
        inside = math.floor(round((1 - self.mixing) * self.max_degree, 6))
        if inside >= self.max_size:
            raise ValueError(
                f"a node of max_degree has {inside} neighbours in its community, too many for "
                f"max_size={self.max_size}; raise that or mixing, or lower max_degree"
            )

    @property
    def num_edges(self) -> int:
        return _count_edges(self.num_nodes, self.mean_degree)

    @property
    def community_counts(self) -> range:
        return range(math.ceil(self.num_nodes / self.max_size), self.num_nodes // self.min_size + 1)

    def degree_chances(self, smallest: float) -> Float[np.ndarray, " max_degree"]:
        """Of the degrees 1, 2, ... A `smallest` between two integers thins out the lower one."""
        degrees = np.arange(1.0, self.max_degree + 1)
        chances = degrees**-self.degree_exponent * np.clip(degrees + 1 - smallest, 0, 1)
        return np.asarray(chances / chances.sum())

    def mean_degree_from(self, smallest: float) -> float:
        return float(self.degree_chances(smallest) @ np.arange(1, self.max_degree + 1))


def _make_recipe(counts: dict[str, int], reals: dict[str, Any]) -> Recipe:
    typed: dict[str, Any] = {name: _as_typed(value) for name, value in reals.items()}
    return Recipe(**counts, **typed)


def _or_blank(draw: Any, blank: Any, *arguments: Any) -> Any:
    """Compiled code cannot raise."""
    try:
        return draw(*arguments)
    except ValueError:
        return blank


def _draw_padded(
    counts: dict[str, int], capacity: int, seed: Any, reals: dict[str, Any]
) -> tuple[Int[np.ndarray, "2 capacity"], Int[np.ndarray, " nodes"]]:
    recipe = _make_recipe(counts, reals)
    if recipe.num_edges > capacity:
        raise ValueError(TOO_MANY_EDGES.format(needed=recipe.num_edges, capacity=capacity))
    edges, communities = _draw(np.random.default_rng(np.asarray(seed)), recipe)
    ends = np.pad(edges.T, [(0, 0), (0, capacity - len(edges))], constant_values=recipe.num_nodes)
    return ends.astype(np.int32), communities.astype(np.int32)


def _draw(
    rng: np.random.Generator, recipe: Recipe
) -> tuple[Int[np.ndarray, "edges 2"], Int[np.ndarray, " nodes"]]:
    wanted = recipe.num_nodes * recipe.mean_degree / 2
    slack = max(TOLERANCE * wanted, 1)
    for _ in range(ATTEMPTS):
        degrees = _draw_degrees(rng, recipe)
        # Rounding the running total rounds each node at random, and the total hardly at all.
        totals = np.floor(recipe.mixing * np.cumsum(degrees) + rng.random()).astype(int)
        inside = np.minimum(degrees - np.diff(totals, prepend=0), recipe.max_size - 1)
        sizes = _draw_fitting_sizes(rng, recipe, inside)
        order = _place_nodes(rng, sizes, inside)
        edges = wire_communities(rng, sizes, inside[order], (degrees - inside)[order])
        communities = np.repeat(np.arange(sizes.size), sizes)
        across = np.count_nonzero(np.diff(communities[edges], axis=1))
        if max(wanted - len(edges), abs(across - recipe.mixing * len(edges))) <= slack:
            return edges, communities
    raise ValueError(
        f"{ATTEMPTS} draws missed these parameters, the last with mean degree "
        f"{2 * len(edges) / recipe.num_nodes:.3g} and mixing {across / max(len(edges), 1):.3g}; "
        "lower max_degree, or choose sizes that give several communities with room for their edges"
    )


def _draw_degrees(rng: np.random.Generator, recipe: Recipe) -> Int[np.ndarray, " nodes"]:
    low, high = 1.0, float(recipe.max_degree)
    while high - low > 1e-9 * high:
        middle = (low + high) / 2
        too_low = recipe.mean_degree_from(middle) < recipe.mean_degree
        low, high = (middle, high) if too_low else (low, middle)
    # One draw from each quantile leaves the sum close to its mean.
    quantiles = (
        rng.permutation(recipe.num_nodes) + rng.random(recipe.num_nodes)
    ) / recipe.num_nodes
    degrees = 1 + np.searchsorted(np.cumsum(recipe.degree_chances(low))[:-1], quantiles, "right")
    smallest = min(math.floor(low), 2 * recipe.num_edges // recipe.num_nodes)
    return _with_sum(rng, degrees, 2 * recipe.num_edges, smallest, recipe.max_degree)


def _draw_fitting_sizes(
    rng: np.random.Generator, recipe: Recipe, inside: Int[np.ndarray, " nodes"]
) -> Int[np.ndarray, " communities"]:
    """Sizes in falling order, with a large enough community for every node's inside degree."""
    largest = min(recipe.max_size, recipe.num_nodes)
    choices = np.arange(recipe.min_size, largest + 1)
    chances = choices**-recipe.size_exponent
    counts, needs = recipe.community_counts, np.sort(inside)[::-1]
    for _ in range(SIZE_DRAWS):
        sizes = rng.choice(choices, counts[-1], p=chances / chances.sum())
        count = max(counts[0], int(np.abs(np.cumsum(sizes) - recipe.num_nodes).argmin()) + 1)
        sizes = _with_sum(rng, sizes[:count], recipe.num_nodes, recipe.min_size, largest)
        sizes = np.sort(sizes)[::-1]
        if (np.repeat(sizes, sizes) > needs).all():
            return sizes
    raise ValueError(
        f"in {SIZE_DRAWS} draws the communities were too small for the nodes' edges inside them; "
        "raise min_size, max_size or mixing, or lower the degrees"
    )


def _with_sum(
    rng: np.random.Generator, values: np.ndarray, total: int, least: int, most: int
) -> np.ndarray:
    """Move random entries by one at a time, within their bounds, until they add up to `total`."""
    values = values.copy()
    while missing := total - values.sum():
        movable = np.flatnonzero(values < most if missing > 0 else values > least)
        values[rng.permutation(movable)[: abs(missing)]] += np.sign(missing)
    return values


def _place_nodes(
    rng: np.random.Generator, sizes: Int[np.ndarray, " communities"], inside: np.ndarray
) -> Int[np.ndarray, " nodes"]:
    """The node in each seat. Seats run through the communities, which fall in size."""
    room = np.repeat(sizes, sizes) - 1
    seated = np.full(room.size, -1)
    for degree in np.unique(inside)[::-1]:
        nodes = np.flatnonzero(inside == degree)
        free = np.flatnonzero((seated < 0) & (room >= degree))
        seated[rng.choice(free, nodes.size, replace=False)] = nodes

    # Hubs need neighbours with edges to spare, so a community that lacks them trades up.
    communities = np.split(np.arange(room.size), np.cumsum(sizes)[:-1])
    for seats in communities:
        for other in rng.integers(room.size, size=4 * seats.size):
            degrees = inside[seated[seats]]
            if is_graphical(degrees):
                break
            if degrees.min() < inside[seated[other]] < seats.size:
                trade = [seats[degrees.argmin()], other]
                seated[trade] = seated[trade[::-1]]
    return seated
