from pathlib import Path
from types import SimpleNamespace

import jax
import pytest

from jaxnet.cli import devices
from jaxnet.core import hardware

FOUR = {"CUDA_VISIBLE_DEVICES": "0,1,2,3"}


def slurm(tasks, nodes, **more):
    return {"SLURM_STEP_NUM_TASKS": str(tasks), "SLURM_STEP_NUM_NODES": str(nodes), **more}


@pytest.mark.parametrize(
    ("environment", "gpus"),
    [
        (slurm(8, 2, SLURM_GPUS_PER_TASK="1", CUDA_VISIBLE_DEVICES="0"), [0]),
        (slurm(8, 2, CUDA_VISIBLE_DEVICES="3"), [0]),
        (slurm(4, 2, SLURM_GPUS_PER_TASK="2", CUDA_VISIBLE_DEVICES="2,3"), [0, 1]),
        (slurm(2, 2, **FOUR), [0, 1, 2, 3]),
        (slurm(8, 2, **FOUR), None),
        (slurm(2, 2), None),
        (slurm(2, 2, JAX_LOCAL_DEVICE_IDS="1", **FOUR), None),
        (slurm(2, 2, OMPI_COMM_WORLD_LOCAL_SIZE="4", **FOUR), None),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "1", **FOUR}, [0, 1, 2, 3]),
    ],
)
def test_a_task_takes_the_gpus_that_are_its_own(environment, gpus, monkeypatch):
    asked = []
    monkeypatch.setattr(devices, "os", SimpleNamespace(environ=environment))
    monkeypatch.setattr(jax.distributed, "initialize", lambda **options: asked.append(options))
    devices.join_cluster()
    assert asked == [{"local_device_ids": gpus}]


def test_gpus_are_named_and_counted(monkeypatch):
    card = SimpleNamespace(platform="gpu", device_kind="NVIDIA H100")
    monkeypatch.setattr(hardware, "devices", lambda: [card] * 8)
    assert hardware.describe_devices() == "8 × NVIDIA H100"


@pytest.mark.slow
def test_a_gpu_that_fails_to_start_is_reported_in_one_line(jaxnet_process):
    Path("jax_plugins").mkdir()
    Path("jax_plugins/card.py").write_text("def initialize(): raise OSError('the driver is old')")
    process = jaxnet_process("centrality", "edges.txt", "--measure", "degree")
    out, errors = process.communicate(timeout=200)
    assert process.returncode == 0
    assert "degree" in out
    (line,) = [line for line in errors.splitlines() if "the driver is old" in line]
    assert line.startswith("jaxnet: warning: ")
    assert "Traceback" not in errors
