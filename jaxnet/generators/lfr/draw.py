"""One LFR graph, drawn on the host: degrees, then community sizes, then seats and edges."""

import math

import numpy as np
from jaxtyping import Int

from jaxnet.generators.lfr.recipe import TOLERANCE, Recipe
from jaxnet.generators.lfr.wiring import is_graphical, wire_communities

ATTEMPTS = 10
SIZE_DRAWS = 100


def draw_graph(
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
