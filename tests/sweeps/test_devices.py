"""Sweeps on accelerators, which the CPU stands in for."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray

from jaxnet import sweep
from jaxnet.core import hardware
from jaxnet.sweeps import run, schedule
from jaxnet.sweeps.plan import make_plan
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.workers import Accelerators

pytestmark = pytest.mark.unoptimized


def draw(key, scale=1.0, **_):
    return {"draw": scale * jax.random.uniform(key)}


@pytest.fixture
def compiled_sizes(monkeypatch, gpu_tuning):
    sizes, compile_at_once = [], Program.compile_at_once

    def record(self, devices, size):
        sizes.append(size)
        return compile_at_once(self, devices, size)

    monkeypatch.setattr(Program, "compile_at_once", record)
    return sizes


def test_each_program_compiles_once_for_the_work_that_is_left(compiled_sizes, tmp_path):
    grid = {"scale": [1.0, 3.0], "kind": ["a", "b", "c"]}
    sweep(draw, grid, replicates=500, out=tmp_path)
    assert compiled_sizes == [1024] * 3
    sweep(draw, grid, replicates=501, out=tmp_path)
    assert compiled_sizes[3:] == [2] * 3


def test_batches_are_even_and_fit_the_memory(compiled_sizes, monkeypatch):
    def large(key):
        return {"mean": jax.random.uniform(key, (100, 100)).mean()}

    monkeypatch.setattr(hardware, "GPU", replace(hardware.GPU, batch_bytes=10**7))
    monkeypatch.setattr(hardware, "CPU", hardware.GPU)
    assert np.unique(sweep(large, replicates=1000)["mean"]).size > 900
    (size,) = compiled_sizes
    assert 1 < size <= 10**7 / 40_000
    assert -1000 % size < 100


def test_batches_shrink_when_memory_runs_out(monkeypatch, request):
    expected = sweep(draw, {"scale": [1.0, 3.0]}, replicates=25)
    sizes, runners = request.getfixturevalue("compiled_sizes"), Accelerators.runners

    def out_of_memory(*_):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")

    monkeypatch.setattr(
        Accelerators, "runners", lambda self: [out_of_memory] if self.size > 16 else runners(self)
    )
    xarray.testing.assert_equal(sweep(draw, {"scale": [1.0, 3.0]}, replicates=25), expected)
    assert sizes == [64, 32, 16]


def test_the_next_programs_compile_while_one_runs(compiled_sizes, monkeypatch):
    begun, drain = [], schedule._drain
    monkeypatch.setattr(schedule, "count_cores", lambda: 3)
    monkeypatch.setattr(
        schedule, "_drain", lambda *x: (begun.append(len(compiled_sizes)), drain(*x))
    )
    results = sweep(lambda key, n: {"sum": jnp.arange(n).sum()}, {"n": [1, 2, 3, 4, 5]})
    assert results["sum"].values.ravel().tolist() == [0, 1, 3, 6, 10]
    assert begun == [3, 4, 5, 5, 5]


def test_each_of_eight_processes_computes_an_eighth(compiled_sizes, monkeypatch):
    plan, owners = make_plan({"scale": [1.0, 2.0, 3.0]}, 340, 0, None, (), ()), Counter()
    program = Program(draw, plan.groups[0])
    monkeypatch.setattr(jax, "process_count", lambda: 8)
    for rank in range(8):
        monkeypatch.setattr(jax, "process_index", lambda rank=rank: rank)
        mine = run._own_share(plan, (3, 340))
        owners.update(np.flatnonzero(mine).tolist())
        Accelerators(program, mine, None).runners()
    assert owners == Counter(range(1020))
    assert compiled_sizes == [128] * 8


EIGHT_DEVICES = """
import collections, jax, jaxnet, xarray
from jaxnet.core import hardware
from jaxnet.sweeps import program

def trial(key, fraction, graph):
    network = jaxnet.erdos_renyi(key, 12, 0.4, capacity=30)
    similarity = jaxnet.katz_similarity(network, fraction=fraction)
    return {"mean": similarity.mean() + graph.weights.sum()}

def sweep():
    data = {"a": [[0, 1], [1, 0]], "b": [[0, 2], [2, 0]]}
    return jaxnet.sweep(trial, {"fraction": [0.2, 0.5]}, data=data, replicates=251)

with jax.default_device(jax.devices()[0]):
    expected = sweep()
hardware.CPU, at_once, seen, traces = hardware.GPU, program._all_at_once, {}, []

def note(device, keys, numbers):
    seen.setdefault(int(device), []).extend(zip(map(bytes, keys), numbers.tolist()))

def watched(run, tasks, *rest):
    if "tasks" in jax.sharding.get_abstract_mesh().axis_names:
        traces.append(run)
        jax.debug.callback(note, jax.lax.axis_index("tasks"), tasks.key_data, tasks.replicate)
    return at_once(run, tasks, *rest)

program._all_at_once = watched
jax.clear_caches()
xarray.testing.assert_allclose(sweep(), expected)
assert expected["failed"].any() and len(traces) == 1
assert [len(seen[device]) for device in range(8)] == [128] * 8
assert len(set().union(*seen.values())) == 1004
"""


@pytest.mark.slow
def test_each_of_eight_devices_computes_an_eighth_with_one_program():
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "8"}
    subprocess.run([sys.executable, "-c", EIGHT_DEVICES], env=environment, check=True)


def test_the_bar_names_the_devices(capsys):
    sweep(draw, progress=True)
    assert f"on {hardware.describe_devices()}: 100%" in capsys.readouterr().err
