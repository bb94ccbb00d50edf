"""Sweeps with `jit=False`."""

import itertools

import jax
import networkx as nx
import numpy as np
import pytest

import jaxnet

pytestmark = pytest.mark.unoptimized


def seed_of(key):
    return int(jax.random.bits(key))


def test_keys_and_labels_are_those_of_a_compiled_sweep():
    def trial(key, graph, x, kind):
        return {"bits": jax.random.bits(key), "degrees": jaxnet.degrees(graph) + len(kind)}

    grid = {"x": [0.1, 0.2], "kind": ["a", "bc"]}
    options = {"data": {"ring": nx.cycle_graph("abc")}, "dims": {"degrees": ["node"]}}
    plain, compiled = (
        jaxnet.sweep(trial, grid, replicates=3, seed=5, shared=["x"], jit=jit, **options)
        for jit in (False, True)
    )
    assert plain.equals(compiled)


def test_values_arrive_whole_and_no_result_is_truncated():
    calls = []

    def trial(key, x):
        calls.append(x)
        return {"same": x or 0, "seed": seed_of(key)}

    results = jaxnet.sweep(trial, {"x": [0.0, 0.1]}, replicates=2, jit=False)
    assert results["same"].values.tolist() == [[0, 0], [0.1, 0.1]]
    assert calls == [0, 0, 0.1, 0.1]


def test_a_refusal_fails_its_replicate():
    def trial(key, p):
        return {"edges": jaxnet.erdos_renyi(key, 10, p, capacity=20).to_networkx().size()}

    with pytest.warns(jaxnet.FailedReplicatesWarning, match="3 of 6 .* 45 edges but capacity=20"):
        results = jaxnet.sweep(trial, {"p": [1.0, 0.1]}, replicates=3, jit=False)
    assert results["failed"].equals(results["edges"].isnull())
    with pytest.raises(ValueError, match="All 3 replicates that were tried failed"):
        jaxnet.sweep(trial, {"p": [1.0]}, replicates=3, jit=False)


@pytest.mark.parametrize("error", [ValueError, nx.NetworkXError, KeyboardInterrupt])
def test_another_exception_stops_the_sweep_and_the_folder_resumes(error, tmp_path):
    calls, stops = [], True

    def trial(key, x):
        calls.append(x)
        if stops and x == 2:
            raise error("stop")
        return {"draw": np.random.default_rng(seed_of(key)).random()}

    options = {"grid": {"x": [1.0, 2.0]}, "replicates": 30, "jit": False}
    with pytest.raises(error, match="stop"):
        jaxnet.sweep(trial, out=tmp_path, **options)
    assert jaxnet.open_sweep(tmp_path)["finished"].sum() == 30
    calls, stops = [], False
    resumed = jaxnet.sweep(trial, out=tmp_path, **options)
    assert calls.count(1) < 8
    assert resumed.equals(jaxnet.sweep(trial, **options))


@pytest.mark.parametrize("jit", [False, True])
@pytest.mark.parametrize("values", [[1.0], [2.0]])
@pytest.mark.usefixtures("float64")
def test_a_changed_trial_is_refused(values, jit, tmp_path):
    def trial(key, x):
        return {"draw": scale * jax.random.uniform(key)}

    scale = 1
    jaxnet.sweep(trial, {"x": [1.0]}, replicates=3, out=tmp_path, jit=False)
    scale, files = 2, set(tmp_path.rglob("*"))
    with pytest.raises(ValueError, match="other values of 'draw'"):
        jaxnet.sweep(trial, {"x": values}, replicates=5, out=tmp_path, jit=jit)
    assert set(tmp_path.rglob("*")) == files


def test_randomness_has_to_come_from_the_key(tmp_path):
    def fixed(key):
        return {"edges": nx.gnp_random_graph(9, 0.5, seed=0).size()}

    with pytest.raises(ValueError, match="no result depends on the trial's key"):
        jaxnet.sweep(fixed, replicates=3, jit=False)
    always = jaxnet.sweep(lambda key: {"sure": seed_of(key) >= 0}, replicates=3, jit=False)
    assert always["sure"].all()
    counter = itertools.count(1)
    rare = jaxnet.sweep(lambda key: {"a": next(counter) > 9}, replicates=20, jit=False)
    assert 0 < rare["a"].mean() < 1
    with pytest.raises(ValueError, match="could never resume"):
        jaxnet.sweep(lambda key: {"a": next(counter)}, replicates=3, out=tmp_path, jit=False)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x: np.zeros(x), "same names and shapes"),
        (lambda x: "text", "real numbers"),
        (lambda x: {0: 1.0}, "real numbers"),
        (lambda x: 2**60 + 1, "too large"),
    ],
)
def test_results_that_cannot_be_stored(result, message):
    with pytest.raises(ValueError, match=message):
        jaxnet.sweep(lambda key, x: {"a": result(x)}, {"x": [1, 2]}, jit=False)


@pytest.mark.parametrize(
    "use",
    [
        seed_of,
        np.random.default_rng,
        lambda key: nx.gnp_random_graph(5, 0.5, seed=key),
        lambda key: jaxnet.erdos_renyi(key, 5, 0.5).to_networkx(),
    ],
)
def test_a_tracer_error_points_here(use):
    with pytest.raises((TypeError, ValueError), match=r"plain Python, pass jit=False"):
        jaxnet.sweep(lambda key: {"a": use(key)})
