import time

import jax
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import jaxnet
from jaxnet.generators.lfr.wiring import is_graphical, wire_communities

pytestmark = pytest.mark.unoptimized
KEY = jax.random.key(0)
USUAL = {
    "num_nodes": 1000,
    "mean_degree": 20,
    "max_degree": 50,
    "mixing": 0.3,
    "degree_exponent": 2,
    "size_exponent": 1,
    "min_size": 10,
    "max_size": 50,
}
SMALL = USUAL | {"num_nodes": 120, "mean_degree": 6.3, "max_degree": 15, "max_size": 30}


def assert_meets(asked, graph, communities):
    """Returns the degrees, and each node's edges that leave its community."""
    links, communities = graph.to_scipy().toarray(), np.asarray(communities)
    assert set(np.unique(links)) == {0, 1}
    assert not links.diagonal().any()
    degrees = links.sum(axis=1)
    leaving = (links * (communities[:, None] != communities)).sum(axis=1)
    slack = max(0.01 * asked["mean_degree"] * asked["num_nodes"], 2)
    assert abs(degrees.sum() - asked["mean_degree"] * asked["num_nodes"]) <= slack
    assert abs(leaving.sum() - asked["mixing"] * degrees.sum()) <= slack
    assert degrees.max() <= asked["max_degree"]
    sizes = np.bincount(communities)
    assert asked["min_size"] <= sizes.min() <= sizes.max() <= asked["max_size"]
    return degrees, leaving


@pytest.mark.parametrize("mixing", [0, 0.1, 0.3, 0.8, 1])
def test_every_node_has_the_mixing(mixing):
    asked = USUAL | {"mixing": mixing, "max_size": 50 if mixing else 100}
    degrees, leaving = assert_meets(asked, *jaxnet.lfr_benchmark(KEY, **asked))
    assert np.mean(np.abs(leaving - mixing * degrees) <= 1) > 0.98
    if mixing in (0, 1):
        assert (leaving == mixing * degrees).all()


def test_degrees_and_sizes_follow_their_power_laws():
    asked = USUAL | {"num_nodes": 6000, "mean_degree": 4, "max_degree": 20, "mixing": 0.6}
    asked |= {"degree_exponent": 2.5, "size_exponent": 1.5, "max_size": 60}
    graph, communities = jaxnet.lfr_benchmark(KEY, **asked)

    def likeliest_exponent(values, low, high):
        exponents, choices = np.arange(0, 4, 0.01), np.arange(low, high + 1.0)
        totals = (choices ** -exponents[:, None]).sum(axis=1)
        return exponents[
            np.argmin(exponents * np.log(values[values >= low]).mean() + np.log(totals))
        ]

    assert likeliest_exponent(graph.to_scipy().sum(axis=1), 3, 20) == pytest.approx(2.5, abs=0.05)
    # Some 240 communities give a standard error of 0.13.
    assert likeliest_exponent(np.bincount(communities), 10, 60) == pytest.approx(1.5, abs=0.35)


def test_wiring_is_as_random_as_networkx_swaps():
    """Havel and Hakimi's graph of these degrees starts with its hubs in a clique."""
    degrees, rng = np.array([12] * 8 + [4] * 32), np.random.default_rng(0)
    found, expected = [], []
    for seed in range(40):
        edges = wire_communities(rng, np.array([40]), degrees, 0 * degrees)
        assert (np.bincount(edges.ravel()) == degrees).all()
        found.append((edges < 8).all(axis=1).sum())
        other = nx.double_edge_swap(nx.Graph(edges.tolist()), 600, 100_000, seed)
        expected.append(other.subgraph(range(8)).number_of_edges())
    error = np.sqrt((np.var(found) + np.var(expected)) / 40)
    assert abs(np.mean(found) - np.mean(expected)) < 3 * error


@given(st.lists(st.integers(0, 9), min_size=1, max_size=10).filter(lambda d: sum(d) % 2 == 0))
def test_graphical_as_in_networkx(degrees):
    assert is_graphical(np.array(degrees)) == nx.is_graphical(degrees)


@given(
    st.fixed_dictionaries(
        {
            "num_nodes": st.integers(30, 150),
            "mean_degree": st.integers(20, 80).map(lambda tenths: tenths / 10),
            "max_degree": st.integers(8, 20),
            "mixing": st.integers(0, 100).map(lambda percent: percent / 100),
            "degree_exponent": st.sampled_from([1, 2, 3]),
            "size_exponent": st.sampled_from([0, 1, 2]),
            "min_size": st.integers(3, 20),
            "max_size": st.integers(20, 60),
        }
    )
)
def test_what_is_not_refused_is_met(asked):
    try:
        drawn = jaxnet.lfr_benchmark(KEY, **asked)
    except ValueError:
        reject()
    assert_meets(asked, *drawn)


def test_one_draw_alone_batched_traced_and_at_any_capacity():
    def draw(key, mean_degree, mixing):
        return jaxnet.lfr_benchmark(key, **SMALL | {"mean_degree": mean_degree, "mixing": mixing})

    keys = jax.random.split(KEY, 3)
    batch, communities = jax.jit(jax.vmap(draw, (0, None, 0)))(keys, 6.3, np.array([0.3, 2, 0.3]))
    alone, own = jaxnet.lfr_benchmark(keys[2], **SMALL)
    assert (alone.capacity, batch.capacity) == (378, 120 * 119 // 2)
    np.testing.assert_array_equal(communities[2], own)
    np.testing.assert_array_equal(batch.senders[2, :378], alone.senders)
    np.testing.assert_array_equal(batch.receivers[2, :378], alone.receivers)
    assert (batch.senders[0] != batch.senders[2]).any()
    assert np.isnan(batch.weights[1]).all()
    assert (communities[1] == -1).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mixing": 1.1}, "between 0 and 1"),
        ({"mixing": np.nan}, "between 0 and 1"),
        ({"mixing": [0.1, 0.2]}, "one number"),
        ({"degree_exponent": -2}, "degree_exponent must be"),
        ({"mean_degree": 60}, "mean_degree <= max_degree"),
        ({"max_degree": 1000}, "max_degree < num_nodes"),
        ({"mean_degree": 2}, "from 1 up have the mean 2.77"),
        ({"min_size": 60}, "no communities"),
        ({"min_size": 600, "max_size": 700}, "no communities"),
        ({"max_size": 30}, "35 neighbours"),
        ({"mean_degree": 48, "size_exponent": 3}, "too small"),
        ({"min_size": 1000, "max_size": 1000}, "missed these parameters"),
        ({"capacity": 9999}, "10000 edges"),
    ],
)
def test_impossible_parameters_are_refused_within_seconds(changes, message):
    start = time.process_time()
    with pytest.raises(ValueError, match=message):
        jaxnet.lfr_benchmark(KEY, **USUAL | changes)
    assert time.process_time() - start < 5
