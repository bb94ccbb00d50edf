"""Centrality as the speed with which a random walk finds a node."""

from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.graph.adjacency import Adjacency, normalized, strengths
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import sum_by_label
from jaxnet.proximity.laplacian import passage_times
from jaxnet.queries.declaration import (
    Measure,
    centrality_input,
    declare,
    dense_algebra,
)


def random_walk_centrality(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """C_i = 1 / Σ_j π_j τ[j, i], with the first-passage times τ and π = W/ΣW.

    The graph must be undirected. Each component is scored alone and multiplied by its share of ΣW.

    >>> random_walk_centrality([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).round(4).tolist()[1]
    2.0

    Reference: J. D. Noh and H. Rieger, *Random walks on complex networks* (2004).
    """
    return centrality_input(_RANDOM_WALK, graph).evaluate(passage_times, summary=_scores)


def _scores(
    adjacency: Adjacency, labels: Int[Array, " nodes"], times: Float[Array, "nodes nodes"]
) -> Float[Array, " nodes"]:
    strength = strengths(normalized(adjacency)[0])
    volume = sum_by_label(strength, labels)
    waits = (divide(strength, volume)[:, None] * times).sum(axis=0)
    return divide(divide(volume, strength.sum()), waits)


_RANDOM_WALK = declare(
    Measure(
        "random-walk", random_walk_centrality, needs_undirected=True, arrays=5, cost=dense_algebra
    )
)
