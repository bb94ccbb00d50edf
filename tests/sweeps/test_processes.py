"""Real processes: killed, interrupted, doubled, and spread over devices."""

import os
import random
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from jaxnet import open_sweep

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

REPLICATES, BATCH = 300, 4
STUDY = """
import jax, jax.numpy as jnp

def trial(key, x):
    start = jax.random.uniform(key)
    slow = jax.lax.fori_loop(0, 150_000, lambda _, y: jnp.sin(y) + x * start, start)
    return {"draw": start, "slow": slow}
"""
ENDLESS = """
import sys, jax, jax.numpy as jnp, jaxnet

def trial(key, x):
    going_on = lambda y: x * y > 0
    return {"y": jax.lax.while_loop(going_on, lambda y: jnp.cos(y), jax.random.uniform(key))}

if __name__ == "__main__":
    jaxnet.sweep(trial, {"x": [0.0, 1.0]}, replicates=1000, out=sys.argv[1])
"""
LIBRARY = f"""
import sys, jax, jaxnet
from study import trial
folder, batch, *cluster = sys.argv[1:]
if cluster:
    jax.distributed.initialize(cluster[0], 2, int(cluster[1]), coordinator_bind_address=cluster[0])
grid = {{"x": [0.5, 1.5]}}
results = jaxnet.sweep(trial, grid, replicates={REPLICATES}, out=folder, batch_size=int(batch))
assert not results["draw"].isnull().any()
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    (folder / "study.py").write_text(STUDY)
    (folder / "library.py").write_text(LIBRARY)
    (folder / "endless.py").write_text(ENDLESS)
    return folder


@pytest.fixture(scope="module")
def launch(home):
    started = []
    # A shell's background job ignores SIGINT, and so would every process that it starts.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments, **variables):
        command = [sys.executable, *map(str, arguments)]
        environment = {**os.environ, "JAX_PLATFORMS": "cpu", **variables}
        started.append(
            subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    signal.signal(signal.SIGINT, handler)
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="module")
def undisturbed(launch, home):
    finish(launch("library.py", "undisturbed", 7))
    return open_sweep(home / "undisturbed")


def finish(process):
    _, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors


def stored(folder):
    return list(folder.glob("batches/[!.]*.npz"))


def count_stored(folder):
    return sum(len(dict(np.load(path))["points"]) for path in stored(folder))


def wait_for_more(folder, process):
    before = len(stored(folder))
    while len(stored(folder)) == before:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


@pytest.mark.slow
def test_killed_interrupted_and_moved_between_layouts(launch, undisturbed, tmp_path):
    moments = random.Random(0)
    for attempt in range(5):
        process = launch(
            "library.py", tmp_path, BATCH, JAX_NUM_CPU_DEVICES="4" if attempt == 4 else "1"
        )
        wait_for_more(tmp_path, process)
        time.sleep(moments.uniform(0, 0.02))
        process.kill()
        process.wait()
    assert 0 < open_sweep(tmp_path)["finished"].sum() == count_stored(tmp_path) < 2 * REPLICATES

    options = ["--grid", "x=0.5,1.5", "--replicates", REPLICATES, "--batch-size", BATCH]
    process = launch("-m", "jaxnet", "sweep", "study.py:trial", *options, "--out", tmp_path)
    wait_for_more(tmp_path, process)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=200)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].endswith("the same command resumes")
    # A batch whose delivery Ctrl-C cuts short is stored again, since it may not have been.
    twice = count_stored(tmp_path) - int(open_sweep(tmp_path)["finished"].sum())
    assert twice in (0, BATCH)

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    for process in [launch("library.py", tmp_path, 9, address, rank) for rank in range(2)]:
        finish(process)
    assert open_sweep(tmp_path).equals(undisturbed)
    assert count_stored(tmp_path) == 2 * REPLICATES + twice
    assert (tmp_path / "results.nc").exists()


@pytest.mark.parametrize(
    "call",
    [
        "endless.py",
        pytest.param(
            "-m jaxnet sweep endless.py:trial --grid x=0.0,1.0 --replicates 1000 --out",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_replicate_that_never_ends_holds_up_neither_storing_nor_ctrl_c(launch, tmp_path, call):
    process = launch(*call.split(), tmp_path)
    while count_stored(tmp_path) < 1000:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode in (130, -signal.SIGINT)
    assert open_sweep(tmp_path)["finished"].sum("replicate").values.tolist() == [1000, 0]


@pytest.mark.slow
def test_two_runs_by_accident(launch, undisturbed, tmp_path):
    for process in [launch("library.py", tmp_path, size) for size in (BATCH, 11)]:
        finish(process)
    assert open_sweep(tmp_path).equals(undisturbed)
