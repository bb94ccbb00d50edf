"""Published networks, as graphs for both sides and as files for whole commands."""

import os
import sys
import tempfile
import time
import warnings
from functools import cache

import jax
import numpy as np

import jaxnet
from benchmarks.timing import in_new_process


@cache
def read(path):
    with warnings.catch_warnings(action="ignore"):
        return jaxnet.read_graph(path, directed=False).graph


def as_igraph(graph):
    import igraph

    ends = np.c_[graph.senders, graph.receivers]
    return igraph.Graph(graph.num_nodes, ends[np.asarray(graph.edge_mask)])


def _run_command(arguments):
    from jaxnet import cli

    with tempfile.TemporaryDirectory() as folder:
        jax.config.update("jax_compilation_cache_dir", None)
        os.environ["XDG_CACHE_HOME"] = folder
        sys.argv = ["jaxnet", *map(str, arguments), "--out", f"{folder}/table.csv"]
        return cli.run()


def command(name, path, *options):
    """The time and the peak memory of a first run, which has to compile."""
    start = time.perf_counter()
    status, peak = in_new_process(_run_command, [name, path, *options])
    if status:
        raise RuntimeError(f"jaxnet {name} failed")
    return {
        "Command": f"`{' '.join([name, path.name, *options])}`",
        "s": f"{time.perf_counter() - start:.0f}",
        "Peak, GB": f"{peak:.2f}",
    }
