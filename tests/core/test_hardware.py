"""The GPU's side of every choice by back end, and what importing the package may do."""

import os
import subprocess
import sys
from types import SimpleNamespace

import jax
import numpy as np
import psutil
import pytest
import references
from references import assert_close, random_matrix

import jaxnet
from jaxnet.core import hardware
from jaxnet.graph import measure


@pytest.mark.unoptimized
@pytest.mark.usefixtures("gpu_tuning")
def test_measures_with_the_gpus_tuning():
    matrices = [random_matrix(seed, 300, 4) for seed in range(2)]
    batch = jaxnet.stack(matrices)
    closeness = jaxnet.erdos_numbers(batch)
    similarity = jaxnet.katz_similarity(batch, fraction=[0.3, 0.9], rows=[4])
    for member, matrix in enumerate(matrices):
        assert_close(closeness[member, -2:], references.erdos(matrix, [298, 299]), 6e-3)
        expected = references.katz(matrix, 0.9 / references.radius(matrix))
        assert_close(similarity[member, 1, 0], expected[4], 1e-4)


@pytest.mark.usefixtures("gpu_tuning")
@pytest.mark.parametrize("fraction", [0.5, 0.999])
def test_the_gpus_inverse_keeps_the_smallest_entries(fraction):
    """Uneven rows would make an LU factorisation swap them, and then subtract."""
    weights = np.random.default_rng(0).lognormal(0, 0.5, 129).astype(np.float32).astype(float)
    chain = np.diag(weights, 1) + np.diag(weights, -1)
    alpha = float(np.float32(fraction / references.radius(chain)))
    expected = references.katz(chain, alpha)
    found = np.asarray(jaxnet.katz_similarity(chain, alpha=alpha))
    in_range = expected > 1e-36
    assert expected[in_range].min() < 1e-30
    assert_close(found[in_range], expected[in_range], 1e-5 + 1e-6 / (1 - fraction))


@pytest.mark.unoptimized
@pytest.mark.usefixtures("gpu_tuning")
def test_a_batch_is_cut_to_fit_the_device(monkeypatch):
    matrices = np.array([random_matrix(seed, 40, 6) for seed in range(101)])
    batch, room = jaxnet.stack(list(matrices)), 400_000

    def compiled():
        jax.clear_caches()
        return jax.jit(jaxnet.random_walk_centrality).lower(batch).compile()

    whole = compiled()
    monkeypatch.setattr(hardware, "accelerator_memory", lambda: 2 * room)
    in_parts = compiled()
    inputs = 2 * sum(x.nbytes for x in jax.tree.leaves(batch))
    assert in_parts.memory_analysis().temp_size_in_bytes < room + inputs
    assert whole.memory_analysis().temp_size_in_bytes > room + inputs
    assert_close(in_parts(batch), whole(batch), 1e-5)


def test_only_the_results_of_a_batch_add_up(monkeypatch):
    monkeypatch.setattr(measure, "free_memory", lambda device: 10**9)
    batch = jaxnet.stack([jaxnet.Graph.from_edges([0], [1], num_nodes=2000)] * 100)
    assert jax.eval_shape(jaxnet.random_walk_centrality, batch).shape == (100, 2000)
    with pytest.raises(ValueError, match=r"need about 1\.7 GB"):
        jaxnet.resistance_distance(batch)


def test_each_back_end_compiles_its_own_choice():
    def program(x):
        return hardware.tuned(lambda t: t.vectorize, lambda gpu: jax.lax.sin(x) if gpu else x * 3)

    modules = {
        platform: jax.export.export(jax.jit(program), platforms=[platform])(1.0).mlir_module()
        for platform in ("cpu", "cuda")
    }
    assert "stablehlo.sine" in modules["cuda"]
    assert "stablehlo.sine" not in modules["cpu"]


def test_only_the_gpus_own_program_fixes_the_layout():
    traced = jax.jit(jax.vmap(jaxnet.hop_distances)).trace(np.ones((2, 5, 5)))
    for platform, is_fixed in {"cpu": False, "cuda": True}.items():
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        assert ("LayoutConstraint" in text) == is_fixed


def test_import_is_light_and_changes_nothing():
    script = """
import sys, jax
before = dict(jax.config.values)
import jaxnet
assert dict(jax.config.values) == before
assert not {"matplotlib", "xarray", "pandas", "networkx"} & set(sys.modules)
jax.config.update("jax_num_cpu_devices", 3)  # Refused once a back end has started.
assert len(jax.devices("cpu")) == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("function", "remedy"),
    [
        (jaxnet.erdos_numbers, "rows="),
        (lambda graph: jaxnet.katz_similarity(graph, fraction=0.5), "rows="),
        (jaxnet.resistance_distance, "rows="),
        (jaxnet.simrank, "largest component"),
        (jaxnet.reachable, "connected_components"),
    ],
)
def test_a_request_that_cannot_fit_is_refused_with_the_way_out(function, remedy):
    graph = jaxnet.Graph.from_edges([0], [1], num_nodes=5_000_000)
    with pytest.raises(ValueError, match=f"need about [0-9,.]+ GB.*{remedy}"):
        function(graph)


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "CONTAINER_LIMIT", tmp_path / "memory.max")
    (tmp_path / "memory.max").write_text("1000\n")
    assert hardware.free_memory() == 0
    (tmp_path / "memory.max").write_text("max\n")
    assert hardware.free_memory() > 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's limits are read")
def test_a_limit_on_address_space_counts(monkeypatch):
    def rlimit(process, resource):
        limited = resource == psutil.RLIMIT_AS
        return [5000 if limited else psutil.RLIM_INFINITY] * 2

    monkeypatch.setattr(psutil.Process, "rlimit", rlimit)
    monkeypatch.setattr(psutil.Process, "num_threads", lambda process: 10_000)
    used = SimpleNamespace(vms=3000, data=0, rss=0)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda process: used)
    assert hardware.free_memory() == 2000


def test_all_erdos_numbers_take_little_more_memory_than_the_result():
    size = 20_000
    hub = jaxnet.Graph.from_edges(np.zeros(size - 1, int), np.arange(1, size), num_nodes=size)
    on_cpu = jax.device_put(hub, jax.devices("cpu")[0])
    memory = jax.jit(jaxnet.erdos_numbers).lower(on_cpu).compile().memory_analysis()
    assert memory.temp_size_in_bytes < 0.3 * memory.output_size_in_bytes


def test_cores_are_counted_on_any_system(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert hardware.count_cores() == os.cpu_count()
