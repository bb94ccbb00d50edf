"""How likely a generator is to draw a graph. Sampling has no derivative, but this has."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_floats
from jaxnet.core.checks import Check
from jaxnet.generators.block_model import block_parameters
from jaxnet.graph.adjacency import Adjacency, undirected
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input


def stochastic_block_model_log_prob(
    graph: GraphLike, sizes: Any, probabilities: Any
) -> Float[Array, "*batch"]:
    """The log-probability that `stochastic_block_model` draws the edges of `graph`.

    Only the presence of an edge counts, not its weight. A graph that cannot be drawn, such as one
    with a self-loop, gives -inf. The gradient of an ensemble mean E[f] by the probabilities is
    E[f · ∇ log-probability].

    >>> round(float(stochastic_block_model_log_prob([[0, 1], [1, 0]], [2], [[0.5]])), 4)
    -0.6931
    """
    given = Input(graph)
    sizes, probabilities, checks = block_parameters(sizes, probabilities)
    if sum(sizes) != given.num_nodes:
        raise ValueError(f"the blocks hold {sum(sizes)} nodes, but the graph has {given.num_nodes}")
    probabilities = as_floats(probabilities, "probabilities", given.dtype)
    return given.evaluate(_log_prob, probabilities, checks=checks, sizes=sizes)


def _log_prob(
    adjacency: Adjacency, probabilities: Array, *, sizes: tuple[int, ...]
) -> tuple[Array, list[Check]]:
    """Everything is counted in ordered pairs and halved, so the gradient is symmetric."""
    adjacency, checks = undirected(adjacency, "stochastic_block_model_log_prob")
    arcs, dtype = adjacency.sorted_arcs(), probabilities.dtype
    blocks = jnp.asarray(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))
    present = arcs.weights > 0
    links = jnp.zeros(probabilities.shape, jnp.int32)
    links = links.at[arcs.at_senders(blocks), arcs.at_receivers(blocks)].add(
        present.astype(jnp.int32)
    )
    members = jnp.zeros(len(sizes), jnp.int32).at[blocks].add(arcs.node_mask.astype(jnp.int32))
    links, members = links.astype(dtype), members.astype(dtype)
    gaps = members[:, None] * (members[None, :] - jnp.eye(len(sizes), dtype=dtype)) - links
    # An outcome that never occurs adds nothing, even where its probability is 0.
    linked = links * jnp.log(jnp.where(links > 0, probabilities, 1))
    unlinked = gaps * jnp.log1p(-jnp.where(gaps > 0, probabilities, 0))
    has_loop = (present & (arcs.senders == arcs.receivers)).any()
    return jnp.where(has_loop, -jnp.inf, (linked + unlinked).sum() / 2), checks
