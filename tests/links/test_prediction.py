import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from scipy.optimize import minimize

import jaxnet
from jaxnet.graph.adjacency import Arcs
from jaxnet.links.features import NAMES, Features
from jaxnet.links.model import _regression
from jaxnet.queries.declaration import PAIR_MEASURES

pytestmark = pytest.mark.unoptimized
KEY = jax.random.key(0)
CLUB = nx.karate_club_graph()
MATRIX = nx.to_numpy_array(CLUB)
ENDS = np.array([0, 5, 16, 33]), np.array([9, 30, 26, 2])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(x, marks=[pytest.mark.slow] * (x not in ("katz", "hops")))
        for x in PAIR_MEASURES
    ],
)
def test_scores_are_symmetric_and_higher_inside_a_clique(name):
    cliques = nx.barbell_graph(5, 0)
    cliques.remove_edge(0, 1)
    cliques.add_edge(10, 11)
    pairs = [[0, 1], [0, 9], [0, 10]], [[1, 0], [9, 0], [10, 0]]
    scores = jaxnet.link_scores(PAIR_MEASURES[name].function, cliques, pairs)
    np.testing.assert_allclose(scores[:, 0], scores[:, 1], 1e-5)
    assert scores[0, 0] > scores[1, 0] >= scores[2, 0]


def test_an_undirected_graph_adds_both_directions():
    score = jax.jit(lambda a: jaxnet.link_scores(jaxnet.personalized_pagerank, a, ENDS))
    for matrix, back in ((MATRIX, 1), (MATRIX + np.triu(MATRIX), 0)):
        whole = np.asarray(jaxnet.personalized_pagerank(matrix))
        np.testing.assert_allclose(score(matrix), (whole + back * whole.T)[ENDS], 1e-5)
    whole = np.asarray(jaxnet.importance(CLUB))
    found = jaxnet.link_scores(jaxnet.erdos_numbers, CLUB, ENDS)
    np.testing.assert_allclose(found, (whole + whole.T)[ENDS], 1e-2)


@pytest.mark.parametrize(
    ("measure", "name"),
    [(jaxnet.katz_similarity, "alpha"), (jaxnet.personalized_pagerank, "damping")],
)
def test_underflow_keeps_the_order(measure, name):
    chain = nx.path_graph(90)
    chain.add_node(90)
    pairs, small = (0, np.arange(1, 91)), {name: [0.001, 0.002]}
    assert not measure(chain, pairs=pairs, **small)[:, 40:].any()
    scores = np.asarray(jaxnet.link_scores(measure, chain, pairs, **small))
    assert (np.diff(scores) < 0).all()
    assert jaxnet.link_scores(measure, CLUB, ([], [])).shape == (0,)


def test_the_features_are_what_their_names_say():
    matrix = np.pad(MATRIX, (0, 1))
    links, (i, j) = np.sign(matrix), (np.r_[ENDS[0], 34], np.r_[ENDS[1], 0])
    k = links.sum(1)
    inverse = np.diag(1 / np.maximum(k, 1))
    walks = np.linalg.inv(np.eye(35) - matrix / np.maximum(matrix.sum(1, keepdims=True), 1) / 2) / 2
    around = links @ k @ inverse
    of_nodes = np.log1p(k), np.log1p(around), np.log(np.where(k, 34, 1)), k == 0
    pairs = [sorted(pair, key=lambda x: (k[x], around[x])) for pair in zip(i, j, strict=True)]
    expected = [
        np.log1p(links @ links)[i, j],
        np.log(links @ inverse @ links + 1e-3)[i, j],
        np.log(links @ inverse**0.5 @ links @ inverse**0.5 @ links + 1e-3)[i, j],
        np.log((walks + walks.T)[i, j] + (i == 34)),
        i < 34,
        *(values[end] for end in np.transpose(pairs) for values in of_nodes),
    ]
    found = jax.jit(lambda graph: Features(Arcs.of(graph)).at(i, j))(jaxnet.as_graph(matrix))
    assert len(found) == len(NAMES)
    np.testing.assert_allclose(found, expected, 1e-5, 1e-6)


@pytest.mark.parametrize("gap", [0.3, 30])
def test_the_regression_finds_the_best_weights(gap):
    rng, is_linked = np.random.default_rng(0), np.arange(300) % 2 == 0
    examples = rng.normal(size=(300, len(NAMES))) + gap * is_linked[:, None]
    examples[:, 0] = 7
    model = _regression(jnp.array(examples), is_linked, np.arange(300) < 200)
    kept = examples[:200, 1:]
    inputs = np.c_[np.ones(200), np.zeros(200), (kept - kept.mean(0)) / kept.std(0)]
    signs = np.where(is_linked[:200], 1, -1)
    best = minimize(
        lambda w: np.logaddexp(0, -signs * (inputs @ w)).sum() + w @ w / 2, np.zeros(14)
    )
    np.testing.assert_allclose([model.bias, *map(model.weights.get, NAMES)], best.x, atol=1e-3)


@pytest.mark.slow
def test_no_hidden_edge_reaches_the_model():
    """In a random graph nothing tells a hidden edge from another pair, unless it leaks."""

    def trial(key, inside):
        keys = jax.random.split(key, 3)
        probabilities = jnp.where(np.eye(10, dtype=bool), inside, (8 - 19 * inside) / 180)
        graph = jaxnet.stochastic_block_model(keys[0], [20] * 10, probabilities, capacity=1000)
        rest, linked, unlinked = jaxnet.split_edges(keys[1], graph)
        model = jaxnet.fit_link_model(keys[2], rest)
        scores = model(rest, tuple(map(jnp.stack, zip(linked, unlinked, strict=True))))
        return {"auc": jaxnet.auc(*scores), "confidence": jnp.nanmean(abs(scores))}

    results = jaxnet.sweep(trial, {"inside": [8 / 199, 0.4]}, replicates=12).mean("replicate")
    assert abs(results["auc"][0] - 0.5) < 0.04
    # A fit that had seen its own examples' edges would be sure of itself, and wrong.
    assert results["confidence"][0] < 0.3
    assert results["auc"][1] > 0.88


def test_suggestions_are_the_best_scores_of_unlinked_pairs():
    caves = nx.connected_caveman_graph(6, 6)
    model = jaxnet.fit_link_model(KEY, caves)
    scores = np.array(model(caves, tuple(np.indices((36, 36)))))
    np.testing.assert_allclose(scores, scores.T, atol=1e-4)
    scores[nx.to_numpy_array(caves) + np.eye(36) > 0] = -np.inf
    nodes, values = model.suggest(caves, 3)
    np.testing.assert_allclose(values, -np.sort(-scores)[:, :3], atol=1e-4)
    np.testing.assert_allclose(values, np.take_along_axis(scores, nodes, 1), atol=1e-4)
    assert nodes[::6, 0].tolist() == list(range(1, 36, 6))
    with pytest.raises(ValueError, match="at least 10 edges"):
        jaxnet.fit_link_model(KEY, jaxnet.Graph.from_edges([0], [1], num_nodes=36, capacity=128))
