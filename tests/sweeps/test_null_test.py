from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from scipy.stats import kstest

import jaxnet

pytestmark = pytest.mark.unoptimized
NOVEL = nx.les_miserables_graph()
STRENGTHS = partial(jaxnet.degrees, weighted=True)


def test_it_sums_up_the_copies_in_its_folder(tmp_path):
    test = jaxnet.null_test(jaxnet.degrees, NOVEL, replicates=50, out=tmp_path, weighted=True)
    assert list(test) == ["observed", "mean", "std", "z", "p"]
    assert test["node"].values.tolist() == list(NOVEL)
    assert test["observed"].sel(node="Valjean") == NOVEL.degree("Valjean", "weight")
    values = jaxnet.open_sweep(tmp_path)["value"].values[0].astype(float)
    observed = test["observed"].values
    np.testing.assert_allclose(test["z"], (observed - values.mean(0)) / values.std(0, ddof=1))
    tails = np.minimum((values >= observed).sum(0), (values <= observed).sum(0))
    np.testing.assert_allclose(test["p"], np.minimum(1, 2 * (tails + 1) / 51))

    batches = set(tmp_path.glob("batches/*"))
    assert jaxnet.null_test(STRENGTHS, NOVEL, replicates=50, out=tmp_path).equals(test)
    assert set(tmp_path.glob("batches/*")) == batches
    with pytest.raises(ValueError, match="another version of the trial"):
        jaxnet.null_test(jaxnet.degrees, NOVEL, replicates=50, out=tmp_path)


def test_p_is_uniform_on_graphs_of_the_null_model():
    """The graphs lie side by side, and are rewired each within itself."""
    count, degrees = 150, [6, 5, 4, 4] + [3] * 4 + [2] * 10 + [1] * 11
    keys = jax.random.split(jax.random.key(1), count)
    graphs = jax.vmap(partial(jaxnet.configuration_model, degrees=degrees))(keys)
    offsets = 29 * np.arange(count)[:, None]

    def joined(batch):
        ends = ((x + offsets).ravel() for x in (batch.senders, batch.receivers))
        return jaxnet.Graph.from_edges(*ends, num_nodes=29 * count)

    def null(key, _):
        return joined(jax.vmap(jaxnet.rewire)(jax.random.split(key, count), graphs))

    def measure(graph):
        ends = (jnp.sqrt(1.0 + x % 29) for x in (graph.senders, graph.receivers))
        return jnp.multiply(*ends).reshape(count, -1).sum(axis=1)

    test = jaxnet.null_test(measure, joined(graphs), replicates=199, null=null)
    assert test["p"].dims == ("dim_0",)
    assert kstest(test["p"], "uniform").pvalue > 0.01
    assert kstest(test["z"], "norm").pvalue > 0.01


def test_a_constant_that_no_key_enters():
    test = jaxnet.null_test(lambda graph: graph.weights.sum(), NOVEL, replicates=5)
    np.testing.assert_array_equal(test.to_dataarray(), [820, 820, 0, np.nan, 1])


def test_a_graph_that_cannot_be_rewired_is_reported():
    with pytest.warns(UserWarning, match="every copy is the network itself"):
        jaxnet.null_test(STRENGTHS, nx.star_graph(4), replicates=5)


@pytest.mark.filterwarnings("ignore::jaxnet.NonFiniteResultsWarning")
@pytest.mark.parametrize(
    ("options", "coordinates"),
    [
        ({}, {"node": list(NOVEL), "other": list(NOVEL)}),
        ({"rows": "Javert"}, {"other": list(NOVEL)}),
        ({"rows": ["Javert", "Myriel"], "columns": "Fantine"}, {"node": ["Javert", "Myriel"]}),
        ({"pairs": (["Javert"] * 77, list(NOVEL))}, {}),
        ({"rows": "Javert", "dims": "rank"}, {}),
    ],
)
def test_axes_get_their_labels(options, coordinates):
    def entries(graph, rows=NOVEL.nodes, columns=NOVEL.nodes, pairs=None):
        index, matrix = jaxnet.as_network(NOVEL).index, np.asarray(graph.to_dense())
        if pairs:
            return matrix[tuple(map(index, pairs))]
        return matrix[index(rows)][..., index(columns)]

    test = jaxnet.null_test(entries, NOVEL, replicates=2, jit=False, **options)
    assert {name: index.tolist() for name, index in test.indexes.items()} == coordinates


def test_networkx_as_the_measure():
    def average(graph):
        return nx.average_clustering(graph.to_networkx())

    theirs = jaxnet.null_test(average, NOVEL, replicates=9, jit=False)
    ours = jaxnet.null_test(lambda graph: jaxnet.clustering(graph).mean(), NOVEL, replicates=9)
    np.testing.assert_allclose(theirs.to_dataarray(), ours.to_dataarray(), 1e-4)


def test_the_measure_can_name_nodes_by_label():
    club = nx.Graph(nx.karate_club_graph().edges)
    assert list(club).index(33) != 33
    test = jaxnet.null_test(jaxnet.pagerank, club, replicates=5, personalization={33: 1.0})
    assert test["observed"].idxmax() == test["mean"].idxmax() == "33"


def test_a_null_model_from_networkx_may_reorder_the_nodes():
    def null(key, graph):
        swapped = nx.double_edge_swap(graph.to_networkx(), 20, 999, int(jax.random.bits(key)))
        return nx.Graph(reversed(list(swapped.edges)))

    def degrees(graph):
        return dict(graph.to_networkx().degree)

    test = jaxnet.null_test(degrees, NOVEL, replicates=3, null=null, jit=False)
    assert test["mean"].to_series().to_dict() == dict(NOVEL.degree)
    with pytest.raises(TypeError, match="keep the nodes' numbers"):
        jaxnet.null_test(degrees, NOVEL, null=lambda *_: NOVEL, jit=False)


def test_mistakes():
    with pytest.raises(AttributeError, match="call its to_networkx"):
        jaxnet.null_test(nx.transitivity, NOVEL, jit=False)
    with pytest.raises(ValueError, match="must be functions"):
        jaxnet.null_test(NOVEL, jaxnet.degrees)
    with pytest.raises(TypeError, match="not this dict"):
        jaxnet.null_test(lambda graph: {"a": 1}, NOVEL)
    with pytest.raises(ValueError, match="cannot name its axes"):
        jaxnet.null_test(jaxnet.degrees, NOVEL, dims=["a", "b"])
