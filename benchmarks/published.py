"""Published networks, as graphs for both sides and as files for whole commands."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import jaxnet


@cache
def read(path):
    with warnings.catch_warnings(action="ignore"):
        return jaxnet.read_graph(path, directed=False).graph


def as_igraph(graph):
    import igraph

    ends = np.c_[graph.senders, graph.receivers]
    return igraph.Graph(graph.num_nodes, ends[np.asarray(graph.edge_mask)])


def command(name, path, *options):
    """The time and the peak memory of a first run, which has to compile. Needs Linux."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"XDG_CACHE_HOME": folder}
        environment.pop("JAX_COMPILATION_CACHE_DIR", None)
        arguments = [sys.executable, "-m", "jaxnet", name, path, *options]
        start = time.perf_counter()
        with subprocess.Popen([*arguments, "--out", Path(folder, "a.csv")], env=environment) as run:
            _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise RuntimeError(f"jaxnet {name} failed")
    return {
        "Command": f"`{' '.join([name, path.name, *options])}`",
        "s": f"{time.perf_counter() - start:.0f}",
        "Peak, GB": f"{usage.ru_maxrss * 1024 / 1e9:.2f}",
    }
