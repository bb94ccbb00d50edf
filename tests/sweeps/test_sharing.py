"""Work that no shared parameter enters is done once per replicate, with the same results."""

from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray

import jaxnet
from jaxnet import sweep
from jaxnet.proximity import katz_shortcuts
from jaxnet.studies.katz import block_similarity
from jaxnet.sweeps import bundles, run

pytestmark = pytest.mark.unoptimized
SCALES = [0.5, 1.0, 1.5, 2.0, 2.5]


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(bundles, "count_cores", lambda: 2)


@pytest.fixture
def unbundled(monkeypatch):
    def plain_sweep(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(run, "in_bundles", lambda job: [job])
            return sweep(*arguments, **options)

    return plain_sweep


def counting(calls):
    def counted(name, value):
        def count(value):
            calls.append(name)
            return value

        return jax.pure_callback(count, value, value, vmap_method="sequential")

    @jax.jit
    def trial(key, scale, shift):
        draw = counted("once", jax.random.uniform(key) + shift)
        return {"scaled": counted("each", scale * draw), "draw": draw, "row": scale * jnp.ones(3)}

    return trial


@pytest.mark.parametrize("on_gpu", [False, True])
def test_common_work_runs_once_per_replicate(on_gpu, unbundled, request):
    if on_gpu:
        request.getfixturevalue("gpu_tuning")
    calls, grid = [], {"shift": [0.0, 10.0], "scale": SCALES}
    results = sweep(counting(calls), grid, replicates=6, shared=["scale"])
    assert Counter(calls) == {"once": 12, "each": 60}
    xarray.testing.assert_identical(
        results, unbundled(counting([]), grid, replicates=6, shared=["scale"])
    )


def test_uneven_bundles_over_two_parameters_and_shared_graphs(monkeypatch, unbundled):
    def trial(key, graph, scale, shift, size):
        draw = jax.random.uniform(key, (size,)).sum()
        return {"value": scale * draw + shift * graph.weights.sum()}

    monkeypatch.setattr(bundles, "WIDEST", 4)
    grid = {"scale": SCALES, "shift": [1.0, 2.0, 3.0], "size": [1, 2]}
    options = {"replicates": 3, "data": [[[0, 1], [1, 0]], [[0, 2], [2, 0]]], "batch_size": 7}
    options["shared"] = ["scale", "shift", "size", "graph"]
    xarray.testing.assert_allclose(sweep(trial, grid, **options), unbundled(trial, grid, **options))


def test_a_refusal_fails_only_its_own_value():
    def trial(key, alpha):
        graph = jaxnet.erdos_renyi(key, 5, 1.0)
        return {"is_nan": jnp.isnan(jaxnet.katz_similarity(graph, alpha=alpha)).any()}

    with pytest.warns(jaxnet.FailedReplicatesWarning, match="alpha=0.3: alpha must be"):
        results = sweep(trial, {"alpha": [0.1, 0.3, 0.2]}, replicates=4, shared=["alpha"])
    assert results["failed"].values.tolist() == [[False] * 4, [True] * 4, [False] * 4]


def test_a_folder_grows_by_values_and_replicates_and_repeats_no_work(tmp_path, unbundled):
    def trial(key, scale):
        return {"scaled": scale * jax.random.uniform(key)}

    unbundled(trial, {"scale": SCALES[:4]}, replicates=3, shared=["scale"], out=tmp_path)
    grown = sweep(trial, {"scale": SCALES}, replicates=8, shared=["scale"], out=tmp_path)
    expected = unbundled(trial, {"scale": SCALES}, replicates=8, shared=["scale"])
    xarray.testing.assert_identical(grown["scaled"], expected["scaled"])
    stored = [np.load(path)["replicates"].size for path in tmp_path.glob("batches/*.npz")]
    assert sum(stored) == 5 * 8


def test_processes_divide_the_replicates_of_a_shared_sweep_by_number(monkeypatch):
    plan = run.make_plan({"scale": SCALES}, 13, 0, None, (), ["scale"])
    monkeypatch.setattr(jax, "process_count", lambda: 3)
    shares = []
    for index in range(3):
        monkeypatch.setattr(jax, "process_index", lambda index=index: index)
        shares.append(run._own_share(plan, (5, 13)))
    assert (np.sum(shares, axis=0) == 1).all()
    assert all((share == share[0]).all() for share in shares)


@pytest.mark.slow
def test_the_katz_study_scans_by_moments_and_agrees_with_single_fractions(monkeypatch, unbundled):
    scans, by_moments = [], katz_shortcuts.sums_by_moments
    monkeypatch.setattr(
        katz_shortcuts, "sums_by_moments", lambda *x: scans.append(x[3].size) or by_moments(*x)
    )
    grid = {"fraction": [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99]}
    results = sweep(block_similarity, grid, replicates=2, shared=["fraction"])
    assert set(scans) == {7}
    expected = unbundled(block_similarity, grid, replicates=2, shared=["fraction"])
    xarray.testing.assert_allclose(results, expected, rtol=3e-5, atol=0)


def with_plain_callback(key, scale):
    return jax.pure_callback(np.sin, scale, scale * jax.random.uniform(key))


def with_references(key, scale):
    table, total = jax.new_ref(jnp.arange(10.0)), jax.new_ref(jax.random.uniform(key))
    total[...] += table[(2 * scale).astype(int)]
    table[...] = jnp.zeros(10)
    return total[...] + table[3]


def with_own_batching(key, scale):
    return jax.custom_batching.sequential_vmap(lambda x: x * scale)(jax.random.uniform(key))


@pytest.mark.parametrize("value", [with_plain_callback, with_references, with_own_batching])
def test_trials_that_cannot_be_batched_or_reordered(value, unbundled):
    arguments = (lambda key, scale: {"value": value(key, scale)}, {"scale": SCALES})
    options = {"replicates": 4, "shared": ["scale"]}
    xarray.testing.assert_identical(sweep(*arguments, **options), unbundled(*arguments, **options))


def test_a_check_of_a_shared_value_leaves_later_loops_shared():
    calls = []

    def radius(key):
        value = jaxnet.spectral_radius(jaxnet.erdos_renyi(key, 4, 0.5))
        return jax.pure_callback(lambda x: calls.append(x) or x, value, value)

    def trial(key, scale):
        size = jaxnet.erdos_renyi(key, 4, scale / 3).weights.sum()
        return {"size": size, "radii": jax.lax.map(radius, jax.random.split(key, 3))}

    sweep(trial, {"scale": SCALES}, replicates=2, shared=["scale"])
    assert len(calls) == 2 * 3
