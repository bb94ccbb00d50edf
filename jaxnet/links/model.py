"""A logistic regression on a few measures, learnt from the graph itself."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.arguments import as_count, as_key
from jaxnet.core.checks import Check, check_finite, require
from jaxnet.core.lockstep import batch_max
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, Arcs, rows_of
from jaxnet.graph.convert import GraphLike, as_roomy_graph
from jaxnet.graph.measure import Input
from jaxnet.graph.simple import list_edges
from jaxnet.links.features import NAMES, Features
from jaxnet.links.scores import Ends, score_pairs
from jaxnet.links.split import hide, num_unlinked
from jaxnet.queries.nearest import Nearest, best_of_rows
from jaxnet.queries.request import FEWER

SHARE = 0.1
LEAST_EDGES = 10
EXAMPLES, MOST_PER_SPLIT, MOST_SPLITS = 2000, 500, 20
"""Hidden edges to learn from. Thirteen weights gain nothing from more."""
NEWTON_STEPS = 25
UNDIRECTED_FOR = "the link model"


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class LinkModel:
    """Called as `model(graph, pairs)`, it gives the log-odds of a link if half the pairs have one.

    They are `bias` + Σ `weights` · (feature - `means`) / `scales`. So a weight is what one standard
    deviation of its feature adds. `pairs` are as for `link_scores`.
    """

    weights: dict[str, Float[Array, ""]]
    means: dict[str, Float[Array, ""]]
    scales: dict[str, Float[Array, ""]]
    bias: Float[Array, ""]

    def __call__(self, graph: GraphLike, pairs: Any) -> Float[Array, "*pairs"]:
        _require_one(self)

        def score(graph: Any, ends: Ends) -> Array:
            return Input(graph, UNDIRECTED_FOR).evaluate(_at_pairs, self, ends)

        return score_pairs(graph, pairs, score)

    def suggest(self, graph: GraphLike, k: int, *, rows: Any = None) -> Nearest:
        """For each node, or those in `rows`, the `k` likeliest that it is not yet linked to."""
        _require_one(self)
        given, k = Input(graph, UNDIRECTED_FOR), as_count(k, "k", minimum=1)
        rows, checks = given.select_or_all(rows, "row")
        given.require_memory(2, rows.size, k, remedy=FEWER)
        return given.evaluate(_suggestions, self, rows, checks=checks, k=k)


def fit_link_model(key: Array, graph: GraphLike) -> LinkModel:
    """Learn which pairs are likely to be linked, from this graph alone.

    It hides a tenth of the edges several times over, and fits a logistic regression that tells
    them from unlinked pairs. A pair's features are computed while its edge is hidden.

    Args:
        key: A JAX random key.
        graph: Undirected, with at least ten edges. Only PageRank uses the weights. To judge the
            model, fit it on the `graph` of a split.

    >>> import networkx
    >>> caves = networkx.connected_caveman_graph(6, 6)
    >>> model = fit_link_model(jax.random.key(0), caves)
    >>> model.suggest(caves, 1, rows=0).nodes.tolist()
    [1]
    """
    key, graph = as_key(key), as_roomy_graph(graph)
    places = min(math.ceil(SHARE * graph.capacity) + 1, graph.capacity)
    given = Input(graph, UNDIRECTED_FOR)
    return given.evaluate(_fit, key, places=max(places, 1))


def _require_one(model: LinkModel) -> None:
    if np.ndim(model.bias):
        raise ValueError("this is a batch of models; call them under jax.vmap")


def _log_odds(model: LinkModel, features: list[Array]) -> Array:
    dtype = features[0].dtype
    total = model.bias.astype(dtype)
    for name, feature in zip(NAMES, features, strict=True):
        slope = (model.weights[name] / model.scales[name]).astype(dtype)
        total += slope * (feature - model.means[name].astype(dtype))
    return total


def _at_pairs(adjacency: Adjacency, model: LinkModel, ends: Ends) -> tuple[Array, list[Check]]:
    if not ends[0].size:
        return jnp.zeros(ends[0].shape, adjacency.weights.dtype), []
    features = Features(adjacency)
    scores = _log_odds(model, features.at(*(nodes.ravel() for nodes in ends)))
    return scores.reshape(ends[0].shape), features.matrix.checks


def _suggestions(
    adjacency: Adjacency, model: LinkModel, rows: Array, *, k: int
) -> tuple[Nearest, list[Check]]:
    features, exists = Features(adjacency), adjacency.node_mask
    everyone = jnp.arange(adjacency.num_nodes, dtype=jnp.int32)[None, :]

    def likeliest(nodes: Array, block: Array) -> tuple[Array, Array]:
        scores = _log_odds(model, features.of(nodes[:, None], everyone, block))
        allowed = (everyone != nodes[:, None]) & (rows_of(features.links, nodes) == 0)
        allowed &= exists[nodes][:, None] & exists[None, :]
        return best_of_rows(scores, allowed, k, -math.inf, large_is_close=True)

    return Nearest(*features.matrix.reduce_rows(likeliest, rows), rows), features.matrix.checks


def _fit(arcs: Arcs, key: Array, *, places: int) -> tuple[LinkModel, list[Check]]:
    edges, weights = list_edges(arcs, directed=False)
    count = jnp.round(SHARE * edges.count.astype(jnp.float32)).astype(jnp.int32)
    is_enough = require(
        (edges.count >= LEAST_EDGES) & (count <= num_unlinked(edges, arcs.node_mask)),
        f"the link model needs at least {LEAST_EDGES} edges, and a tenth as many unlinked pairs",
    )
    count, width = jnp.where(is_enough.passed, count, 0), min(places, MOST_PER_SPLIT)
    num_splits = jnp.minimum(-(-EXAMPLES // jnp.clip(count, 1, MOST_PER_SPLIT)), MOST_SPLITS)

    def add_split(number: Array, examples: Array) -> Array:
        own = jax.random.fold_in(key, number)
        split = hide(own, edges, weights, arcs.node_mask, count, places, directed=False)
        ends = (jnp.append(x[:width], y[:width]) for x, y in zip(*split[1:], strict=True))
        features = Features(Arcs.of(split.graph))
        found = jnp.stack(features.at(*(nodes % arcs.num_nodes for nodes in ends)), axis=1)
        solved = jnp.array([check.passed.all() for check in features.matrix.checks]).all()
        return examples.at[number].set(jnp.where(solved, found, jnp.nan))

    examples = jnp.zeros((MOST_SPLITS, 2 * width, len(NAMES)), weights.dtype)
    examples = lax.fori_loop(jnp.int32(0), batch_max(num_splits), add_split, examples)
    splits, slots = (x.ravel() for x in jnp.indices(examples.shape[:2], jnp.int32))
    counts = (splits < num_splits) & (slots % width < count)
    model = _regression(examples.reshape(-1, len(NAMES)), slots < width, counts)
    return model, [is_enough, check_finite(examples, "the model's features overflow")]


def _regression(
    examples: Float[Array, "examples features"],
    is_linked: Bool[Array, " examples"],
    counts: Bool[Array, " examples"],
) -> LinkModel:
    """Newton's method, with a standard normal prior that keeps the weights finite."""
    kept, dtype = counts[:, None], examples.dtype
    means = examples.mean(axis=0, where=kept)
    spread = examples.std(axis=0, where=kept)
    # A feature that never varies gets no weight.
    varies = spread > 1e-4 * (1 + abs(means))
    scales = jnp.where(varies, spread, 1)
    standard = jnp.where(varies[None, :], (examples - means[None, :]) / scales[None, :], 0)
    inputs = jnp.where(kept, jnp.pad(standard, ((0, 0), (1, 0)), constant_values=1), 0)
    signs = jnp.where(is_linked, 1, -1).astype(dtype)[:, None]
    lengths = 2.0 ** -jnp.arange(8, dtype=dtype)[None, :]

    def improve(_: Array, weights: Array) -> Array:
        missed = jax.nn.sigmoid(-signs * matmul(inputs, weights))
        slope = weights - matmul(inputs.T, signs * missed)
        curvature = matmul(inputs.T, missed * (1 - missed) * inputs) + jnp.eye(
            len(weights), dtype=dtype
        )
        # On nearly separable examples a whole step can overshoot, so the best of several is taken.
        tried = weights - jax.scipy.linalg.solve(curvature, slope, assume_a="pos") * lengths
        losses = jax.nn.softplus(-signs * matmul(inputs, tried)).sum(axis=0, where=kept)
        losses += (tried**2).sum(axis=0) / 2
        return tried[:, (losses <= losses.min() * (1 + 1e-5)).argmax(), None]

    start = jnp.zeros((inputs.shape[1], 1), dtype)
    bias, *weights = lax.fori_loop(0, NEWTON_STEPS, improve, start)[:, 0]
    named = [dict(zip(NAMES, values, strict=True)) for values in (weights, means, scales)]
    return LinkModel(named[0], named[1], named[2], bias)
