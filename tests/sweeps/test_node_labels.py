"""The nodes of `data=` keep their labels, and no axis gets labels that are not its own."""

import jax.numpy as jnp
import networkx as nx
import pytest
import xarray

import jaxnet
from jaxnet import open_sweep, sweep
from jaxnet.sweeps import run

pytestmark = pytest.mark.unoptimized
STAR = nx.star_graph(["é", "b", "c"])
DIMS = {"degree": ["node"], "links": ["node", "other"]}


def trial(key, graph):
    degrees = jaxnet.degrees(graph)
    return {"degree": degrees, "sorted": jnp.sort(degrees), "links": graph.to_dense()}


def everywhere(folder, data, dims=DIMS):
    """The results, which are the same in the file and from `open_sweep`."""
    results = sweep(trial, data=data, dims=dims, out=folder)
    xarray.testing.assert_equal(xarray.load_dataset(folder / "results.nc"), results)
    xarray.testing.assert_equal(open_sweep(folder).drop_vars("finished"), results)
    return results.isel(replicate=0)


def test_graphs_with_the_same_nodes_share_their_labels(tmp_path):
    path = nx.path_graph(["c", "b", "é"])
    data = {"star": STAR, "network": jaxnet.as_network(path), "table": nx.to_pandas_adjacency(path)}
    with pytest.warns(UserWarning, match="another order"):
        results = everywhere(tmp_path, data)
    for name, graph in zip(data, (STAR, path, path), strict=True):
        assert results["degree"].sel(graph=name).to_series().to_dict() == dict(graph.degree)
    assert results["links"].sel(node="é", other="c").values.tolist() == [1, 0, 0]
    assert results["sorted_dim_0"].values.tolist() == [0, 1, 2]


@pytest.mark.parametrize("streams", [False, True])
def test_other_nodes_have_labels_by_graph(tmp_path, monkeypatch, streams):
    if streams:
        monkeypatch.setattr(run, "free_memory", lambda: 0)
    data = [STAR, nx.path_graph([7, (0, 1), "x\0"]), nx.to_numpy_array(STAR)]
    with everywhere(tmp_path, data) as results:
        assert results["node"].values.tolist() == [0, 1, 2]
        expected = [["é", "b", "c"], ["7", "(0, 1)", r"x\x00"], ["", "", ""]]
        assert results["degree"]["node_label"].values.tolist() == expected
        assert results["links"]["other_label"].values.tolist() == expected


@pytest.mark.parametrize(
    "data",
    [
        [nx.path_graph("abcd")],
        [STAR, nx.path_graph("abcd")],
        [nx.path_graph([1, "1", 2])],
        jaxnet.stack([STAR]),
    ],
)
def test_labels_that_do_not_fit_are_not_attached(data):
    def first_three(key, graph):
        return {"degree": jaxnet.degrees(graph)[:3]}

    results = sweep(first_three, data=data, dims={"degree": ["node"]})
    assert set(results.coords) == {"graph", "replicate", "node"}
    assert results["node"].values.tolist() == [0, 1, 2]


def test_stored_results_get_labels_without_being_computed_again(tmp_path):
    everywhere(tmp_path, {"g": jaxnet.as_network(STAR).graph}, dims=None)
    before = sorted(tmp_path.glob("batches/*"))
    assert everywhere(tmp_path, {"g": jaxnet.as_network(STAR)})["degree"].sel(node="é") == 2
    assert sorted(tmp_path.glob("batches/*")) == before
    with pytest.raises(ValueError, match="holds a sweep with variables"):
        sweep(trial, data={"g": jaxnet.as_network(STAR)}, dims={"degree": ["rank"]}, out=tmp_path)

    renamed = {"g": jaxnet.as_network(nx.star_graph("xyz"))}
    assert sweep(trial, data=renamed, dims=DIMS, out=tmp_path)["node"].values.tolist() == [*"xyz"]
    assert open_sweep(tmp_path)["node"].values.tolist() == [0, 1, 2]


def test_one_name_never_stands_for_two_lengths(tmp_path):
    def uneven(key):
        return {"two": jnp.ones(2), "three": jnp.ones(3)}

    sweep(uneven, dims={"two": ["rank"]}, out=tmp_path)
    with pytest.raises(ValueError, match="holds a sweep with variables"):
        sweep(uneven, dims={"three": ["rank"]}, out=tmp_path)


def test_graphs_of_separate_runs_keep_their_own_order(tmp_path):
    for name, nodes in (("first", "abc"), ("second", "cab")):
        sweep(trial, data={name: nx.star_graph(nodes)}, dims=DIMS, out=tmp_path)
    stored = open_sweep(tmp_path)["degree"].sel(graph=["first", "second"], replicate=0)
    assert stored["node_label"].values[stored.values == 2].tolist() == ["a", "c"]


def test_nodes_that_are_their_own_numbers_stay_numbers():
    def trial(key, graph):
        return {"degree": jaxnet.degrees(graph)}

    results = jaxnet.sweep(
        trial, data=[nx.star_graph(3)], dims={"degree": ["node"]}, progress=False
    )
    assert results["degree"].sel(node=0).item() == 3
