import threading

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest

import jaxnet
from jaxnet import sweep
from jaxnet.sweeps import schedule, workers

pytestmark = pytest.mark.unoptimized


def draw(key, scale=1.0, **_):
    return {"draw": scale * jax.random.uniform(key)}


def test_the_dataset_has_the_grids_dimensions_and_the_trials_values():
    traced = []

    def trial(key, x, size, kind, flag):
        traced.append((size, kind, flag))
        return {
            "value": x * size * (2 if kind == "double" else 1) + flag,
            "row": jnp.arange(3) * size,
            **draw(key),
        }

    grid = {
        "x": [0, 0.5, 2],
        "size": np.array([1, 3]),
        "kind": ["single", "double"],
        "flag": [True],
    }
    results = sweep(trial, grid, replicates=2, dims={"row": ["rank"]})
    assert list(results) == ["value", "row", "draw", "failed"]
    assert results["row"].dims == ("x", "size", "kind", "flag", "replicate", "rank")
    assert results["value"].sel(x=0.5, size=3, kind="double").values.tolist() == [[4, 4]]
    assert results["row"].sel(
        x=2, size=3, kind="single", flag=True, replicate=1
    ).values.tolist() == [0, 3, 6]
    assert not results["failed"].any()
    assert len(set(traced)) == 4
    assert len(traced) == 2 * 4  # The second trace looks for draws outside JAX.


def test_a_key_depends_only_on_the_seed_the_replicate_and_the_point():
    whole = sweep(draw, {"a": [0.1, 0.2, 4.0], "b": [0.5]}, replicates=50, seed=7)["draw"]
    assert np.unique(whole).size == whole.size
    part = sweep(
        draw, {"b": np.float32([0.5]), "a": [4]}, replicates=9, seed=7, batch_size=4, static=["b"]
    )
    np.testing.assert_array_equal(part["draw"][0, 0], whole[2, 0, :9])
    other = sweep(draw, {"a": [0.1, 0.2, 4.0], "b": [0.5]}, replicates=50, seed=8)["draw"]
    assert not np.isin(other, whole).any()


def test_shared_parameters_meet_the_same_draws():
    results = sweep(draw, {"scale": [1.0, 2.0]}, replicates=5, shared=["scale"])["draw"].values
    np.testing.assert_array_equal(results[1], 2 * results[0])


def test_the_users_graphs_keep_their_size():
    def trial(key, graph, scale):
        return {"mean": scale * graph.to_dense().mean(), "nodes": graph.num_nodes}

    data = {"ring": nx.cycle_graph(5), "clique": nx.complete_graph(3), "path": nx.path_graph(5)}
    results = sweep(trial, {"scale": [2.0]}, data=data)
    assert results["graph"].values.tolist() == list(data)
    np.testing.assert_allclose(results["mean"].values.ravel(), [0.8, 4 / 3, 0.64], rtol=1e-6)
    assert results["nodes"].values.ravel().tolist() == [5, 3, 5]
    stacked = sweep(trial, {"scale": [2.0]}, data=jaxnet.stack(data.values()))
    np.testing.assert_allclose(stacked["mean"].values.ravel(), [0.8, 0.48, 0.64], rtol=1e-6)


def test_the_users_graphs_are_aligned_with_the_first():
    data = {"early": nx.Graph([("a", "b"), ("b", "c")]), "late": nx.Graph([("b", "c"), ("b", "a")])}
    with pytest.warns(UserWarning, match=r"data\['late'\] has the nodes of data\['early'\]"):
        results = sweep(lambda key, graph: {"degrees": jaxnet.degrees(graph)}, data=data)
    assert results["degrees"].values[:, 0].tolist() == [[1, 2, 1]] * 2


def test_no_result_depends_on_the_other_graphs():
    data = [jaxnet.as_graph(graph) for graph in (nx.path_graph(6), nx.cycle_graph(6))]
    results = sweep(lambda key, graph: {"mean": graph.weights.mean()}, data=data)
    np.testing.assert_allclose(results["mean"], 1, rtol=1e-6)


def test_float64_reaches_the_worker_threads(float64):
    results = sweep(lambda key, x: {"y": x + 1e-12, **draw(key)}, {"x": [0.1]}, replicates=9)
    assert (results["y"] == 0.1 + 1e-12).all()


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="an accelerator has one worker")
def test_every_core_works_at_once(monkeypatch):
    monkeypatch.setattr(workers, "count_cores", lambda: 3)
    meeting, runners = threading.Barrier(3, timeout=60), workers.Cores.runners

    def meeting_first(run):
        return lambda *tasks: (meeting.wait(), run(*tasks))[1]

    monkeypatch.setattr(workers.Cores, "runners", lambda x: list(map(meeting_first, runners(x))))
    assert np.unique(sweep(draw, replicates=3)["draw"]).size == 3


def test_a_dear_point_after_a_cheap_one_starts_with_one_replicate():
    tasks = schedule._Tasks(np.ones((2, 50_000), bool), 2**14, workers=1, adaptive=True)
    pieces = [tasks.take(np.zeros(0, int), 0.0)]
    while pieces[-1].size:
        is_dear = pieces[-1] >= 50_000
        pieces.append(tasks.take(pieces[-1], np.where(is_dear, 0.01, 1e-8).sum()))
    np.testing.assert_array_equal(np.concatenate(pieces), np.arange(100_000))
    dear = [int((piece >= 50_000).sum()) for piece in pieces if (piece >= 50_000).any()]
    assert dear[0] == 1
    assert 0.01 * max(dear) <= schedule.PIECE_SECONDS
    assert len(pieces) - len(dear) < 5 + 50_000 / schedule.LONGEST_PIECE


def test_a_trial_that_raises_gives_its_own_error_with_the_point():
    with pytest.raises(ZeroDivisionError) as raised:
        sweep(lambda key, n: {"inverse": 1 / n}, {"n": [1, 0]})
    assert "at n=0" in " ".join(raised.value.__notes__)
    with pytest.raises(TypeError) as raised:
        sweep(lambda key, x: {"sign": 1 if x > 0 else 0}, {"x": [0.5]})
    assert "static=" in " ".join(raised.value.__notes__)
    with pytest.raises(TypeError) as raised:
        sweep(lambda graph: {"size": graph.num_nodes}, data=[[[1]]])
    assert "trial(key, graph=...)" in " ".join(raised.value.__notes__)
    with pytest.raises(TypeError) as raised:
        sweep(lambda key: {"sum": jnp.sum(1, misspelt=1)})
    assert "is called as" not in " ".join(raised.value.__notes__)


@pytest.mark.parametrize(
    ("trial", "options", "message"),
    [
        (
            lambda key, n: {"v": jnp.zeros(n)},
            {"grid": {"n": [1, 2]}},
            r"same names and shapes.*n=2",
        ),
        (lambda key: 1.0, {}, "must return a dict"),
        (lambda key: {"failed": 1.0}, {}, "cannot be called 'failed'"),
        (lambda key, x: {"x": x}, {"grid": {"x": [0.5]}}, "cannot be called 'x'"),
        (lambda key: {"v": 1j}, {}, "real numbers"),
        (lambda key: {"v": "text"}, {}, "real numbers"),
        (draw, {"dims": {"draw": ["rank"]}}, "cannot name its axes"),
        (draw, {"dims": {"other": ["rank"]}}, "the trial returns"),
        (draw, {"grid": {"x": []}}, "no values"),
        (draw, {"grid": {"x": 0.5}}, "a list of values"),
        (draw, {"grid": {"x": [1, 1.0]}}, "twice"),
        (draw, {"grid": {"x": [1, "a"]}}, "different types"),
        (draw, {"grid": {"x": [np.nan]}}, "NaN"),
        (draw, {"grid": {"x": [(1, 2)]}}, "numbers, booleans or strings"),
        (draw, {"grid": {"x": [nx.path_graph(2)]}}, "not a Graph; pass graphs as data="),
        (draw, {"static": ["x"]}, "static= names 'x'"),
        (draw, {"replicates": 0}, "replicates must be between 1"),
        (draw, {"grid": dict.fromkeys("abc", range(1000))}, "past a sweep's limits"),
        (draw, {"data": {"bad": [[-1]]}}, r"data\['bad'\]: weights"),
        (lambda key: {"v": jnp.zeros(10**8)}, {"replicates": 10**5}, "pass out="),
    ],
)
def test_bad_arguments_are_refused(trial, options, message):
    with pytest.raises(ValueError, match=message):
        sweep(trial, **options)
