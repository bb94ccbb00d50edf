"""Measuring time and memory on a noisy machine."""

import importlib.util
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache

import jaxnet
from jaxnet.core.hardware import count_cores
from jaxnet.sweeps import schedule

SPAWN = multiprocessing.get_context("spawn")


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    for leaf in jax.tree.leaves(result) if isinstance(result, tuple) else [result]:
        if isinstance(leaf, jax.Array):
            leaf.block_until_ready()
    return time.perf_counter() - start


def in_a_loop(function, items):
    """The time per item."""
    return seconds(lambda: list(map(function, items))) / len(items)


def best_of(rounds, *measurements):
    """The least of each measurement. They take turns, so that all meet the same noise."""
    return np.min([[measure() for measure in measurements] for _ in range(rounds)], axis=0)


def sweep_timer(trial, grid, replicates, **options):
    """The seconds that a sweep compiles for, and a measurement of its time per network."""
    unshared = [values for name, values in grid.items() if name not in options.get("shared", ())]
    count = replicates * int(np.prod(list(map(len, unshared))))
    drain, running = schedule._drain, []

    def run():
        running.clear()
        with mock.patch.object(schedule, "_drain", lambda *x: running.append(seconds(drain, *x))):
            jaxnet.sweep(trial, grid, replicates=replicates, progress=False, **options)
        return sum(running) / count

    return seconds(run) - sum(running), run


@contextmanager
def fresh_compilation_cache():
    """Every call of `sweep` compiles anew. With a cache, only the first one really does."""
    with tempfile.TemporaryDirectory() as folder:
        jax.config.update("jax_compilation_cache_dir", folder)
        compilation_cache.reset_cache()
        yield
        jax.config.update("jax_compilation_cache_dir", None)
        compilation_cache.reset_cache()


def _one_thread():
    import scipy.linalg  # noqa: F401  (loads the BLAS that is to be limited)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    # Once glibc has freed a large array, it keeps smaller ones and spares their page faults.
    np.ones(30 * 2**20, np.uint8)


@contextmanager
def on_all_cores():
    """Gives `time_each(function, items)`, which uses one single-threaded process per core."""
    with ProcessPoolExecutor(count_cores(), SPAWN, _one_thread) as pool:

        def time_each(function, items):
            chunk = max(1, len(items) // count_cores() // 8)
            return seconds(lambda: list(pool.map(function, items, chunksize=chunk))) / len(items)

        yield time_each


def _with_peak(function, arguments):
    result = function(*arguments)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    on_device = (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0)
    return result, (int(status["VmHWM"].split()[0]) * 1024 + on_device) / 1e9


def in_new_process(function, *arguments):
    """The result, and the peak memory of the whole process in GB. Needs Linux."""
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def in_threads(function, items):
    """Each item with its result, in order. XLA compiles on as many cores as there are threads."""
    with ThreadPoolExecutor(count_cores()) as pool:
        yield from zip(items, pool.map(function, items), strict=True)


def optional(package):
    """A baseline's package, or None with a notice."""
    if importlib.util.find_spec(package) is None:
        print(f"{package} is not installed, so its baseline is left out", file=sys.stderr)
        return None
    return importlib.import_module(package)


def ratio(theirs, ours):
    return f"{theirs / ours:,.{0 if theirs > 30 * ours else 1 if theirs > 5 * ours else 2}f}×"


def versus(work, baseline, ours, theirs, compilation):
    return {
        "Work": work,
        "Baseline": baseline,
        "jaxnet, ms": f"{ours * 1e3:,.2f}",
        "Baseline, ms": f"{theirs * 1e3:,.2f}",
        "Ratio": ratio(theirs, ours),
        "Compilation, s": f"{compilation:.1f}",
    }
