"""Centrality as the speed with which a random walk finds a node."""

from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency, normalized, strengths
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import sum_by_label
from jaxnet.proximity.laplacian import passage_times
from jaxnet.proximity.laplacian_routes import DENSE_ARRAYS, by_size
from jaxnet.queries.declaration import Measure, declare
from jaxnet.solvers.grounded.passage import mean_waits


def random_walk_centrality(graph: GraphLike) -> Float[Array, "*batch nodes"]:
    """C_i = 1 / Σ_j π_j τ[j, i], with the first-passage times τ and π = W/ΣW.

    The graph must be undirected. Each component is scored alone and multiplied by its share of ΣW.

    >>> random_walk_centrality([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).round(4).tolist()[1]
    2.0

    Reference: J. D. Noh and H. Rieger, *Random walks on complex networks* (2004).
    """
    given = _RANDOM_WALK.input(graph)

    def densely() -> Array:
        given.require_memory(DENSE_ARRAYS, results=0, remedy="pass a sparse Graph")
        return given.evaluate(passage_times, summary=_from_times)

    return by_size(given, lambda: given.evaluate(_from_diagonal), densely)


def _from_times(
    adjacency: Adjacency, labels: Int[Array, " nodes"], times: Float[Array, "nodes nodes"]
) -> Float[Array, " nodes"]:
    strength = strengths(normalized(adjacency)[0])
    stationary = divide(strength, sum_by_label(strength, labels))
    return _scores(strength, labels, (stationary[:, None] * times).sum(axis=0))


def _from_diagonal(adjacency: Adjacency) -> tuple[Float[Array, " nodes"], list[Check]]:
    waits, labels, checks = mean_waits(adjacency)
    return _scores(strengths(normalized(adjacency)[0]), labels, waits), checks


def _scores(strength: Array, labels: Int[Array, " nodes"], waits: Array) -> Float[Array, " nodes"]:
    return divide(divide(sum_by_label(strength, labels), strength.sum()), waits)


_RANDOM_WALK = declare(Measure("random-walk", random_walk_centrality, needs_undirected=True))
