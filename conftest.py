"""Settings for the tests and the docstring examples."""

import gc
import os
import tempfile
from pathlib import Path

import pytest

# Several test processes share the cores, and one GPU.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked as slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_configure(config):
    """Compiling takes most of the time, so all test processes share what they compile."""
    if not hasattr(config, "workerinput") and "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="jaxnet-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder.name
    jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
    # One process may read an entry that another is still writing. It then compiles for itself.
    config.addinivalue_line("filterwarnings", "ignore:Error reading persistent compilation cache")
    root = str(Path(__file__).parent)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield


@pytest.fixture(autouse=True)
def _optimization(request):
    """Tests marked `unoptimized` compile in half the time. Those of accuracy never are."""
    marked = request.node.get_closest_marker("unoptimized") is not None
    is_example = isinstance(request.node, pytest.DoctestItem)
    jax.config.update("jax_disable_most_optimizations", marked or is_example)


@pytest.fixture(autouse=True)
def _room_for_programs():
    """A compiled program holds hundreds of memory maps, and past 65,530 of them XLA crashes."""
    yield
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_bytes().count(b"\n") > 25_000:
        jax.clear_caches()
        gc.collect()


@pytest.fixture
def gpu_tuning(monkeypatch):
    """Make the CPU take the GPU's side of every choice by back end."""
    from jaxnet.core import hardware

    monkeypatch.setattr(hardware, "CPU", hardware.GPU)
    jax.clear_caches()
    yield
    jax.clear_caches()
