"""The slots of a random graph, whose number of edges may not be known while it is traced."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Int

from jaxnet.core.checks import Check, require
from jaxnet.core.precision import default_float
from jaxnet.graph.container import TOO_MANY_EDGES, Graph

# A sum of independent links exceeds its mean by this much with a probability near 1e-12.
DEVIATIONS = 7
SLACK = 12

ALL_PAIRS_LIMIT = 1024
"""Up to this many nodes, traced parameters get a slot for every pair by default."""


def all_pairs(num_nodes: int, traced: str) -> int:
    if num_nodes > ALL_PAIRS_LIMIT:
        raise ValueError(
            f"with {traced} and more than {ALL_PAIRS_LIMIT} nodes, pass capacity=, the most edges "
            "to expect; in a sweep you can name the parameter in static= instead"
        )
    return max(1, num_nodes * (num_nodes - 1) // 2)


def rounded_up(count: int) -> int:
    """Nearby parameters get the same sizes, and so share their compiled code."""
    grain = 1 << max(0, count.bit_length() - 4)
    return math.ceil(count / grain) * grain


def simple_graph(
    senders: Int[Array, " capacity"], receivers: Int[Array, " capacity"], num_nodes: int
) -> Graph:
    """Undirected, with the weight 1 in every slot that is in use."""
    weights = (senders < num_nodes).astype(default_float())
    return Graph(senders, receivers, weights, jnp.ones(num_nodes, bool), num_nodes, directed=False)


def check_capacity(needed: Any, capacity: int, known: Any = True) -> Check:
    # As a detail, the capacity would leave `jit` traced, and a sweep could not quote it.
    message = TOO_MANY_EDGES.format(needed="{needed}", capacity=capacity)
    return require(known & (needed <= capacity), message, needed=needed)
