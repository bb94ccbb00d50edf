"""Keeping every core or device busy with batches of a size that suits it."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import jax
import numpy as np

from jaxnet.core.hardware import count_cores, devices, free_memory, tuning_for
from jaxnet.sweeps.program import Program, Runner

Deliver = Callable[[np.ndarray, np.ndarray, dict[str, np.ndarray]], None]
"""Takes positions in a group, replicate numbers and results. Any thread may call it."""

Piece = tuple[np.ndarray, dict[str, np.ndarray]]

MAX_BATCH = 2**14
# While threads compete, XLA's memory grows with the length of a call, so a batch takes many calls.
PIECE_SECONDS = 0.15
# Batches start short, so that progress shows, and grow, so that a long sweep stores few files.
LONGEST_BATCH_SECONDS = 10.0
BATCH_SHARE_OF_ELAPSED = 0.02


def run_pending(
    program: Program, pending: np.ndarray, batch_size: int | None, deliver: Deliver
) -> None:
    """Run the replicates that `pending[position, replicate]` marks, and clear their marks.

    When the device runs out of memory, the work goes on in smaller pieces.
    """
    import scipy.linalg  # noqa: F401  (loads the BLAS that JAX calls, so that it can be limited)
    from threadpoolctl import threadpool_limits

    available = devices()
    tuning = tuning_for(available[0])
    budget = min(tuning.batch_bytes, free_memory(available[0]) // 2)
    if batch_size is not None:
        size = min(batch_size, pending.size)
    elif tuning.vectorize:
        _, bytes_each = program.compile(available[0], 1, vectorize=True)
        size = _even_batch(pending.size, budget // max(1, bytes_each), len(available))
    else:
        size = _even_batch(pending.size, budget // max(1, program.result_bytes), 1)
    most_workers = len(available) if tuning.vectorize else max(len(available), count_cores())

    while pending.any():
        try:
            compiled = [program.compile(d, size, vectorize=tuning.vectorize) for d in available]
            if not tuning.vectorize:
                fitting = free_memory(available[0]) * 3 // 4 // max(1, compiled[0][1])
                most_workers = max(1, min(most_workers, fitting))
            runners = [compiled[worker % len(available)][0] for worker in range(most_workers)]
            # BLAS threads that compete with the workers cost a factor of two or more.
            with threadpool_limits(1 if most_workers > 1 else None):
                _drain(runners, pending, size, batch_size is None and not tuning.vectorize, deliver)
        except jax.errors.JaxRuntimeError as error:
            out_of_memory = "RESOURCE_EXHAUSTED" in str(error) or "Out of memory" in str(error)
            if not out_of_memory or (size == 1 and (tuning.vectorize or most_workers == 1)):
                raise
            size = math.ceil(size / 2)
            most_workers = most_workers if tuning.vectorize else math.ceil(most_workers / 2)


def _even_batch(total: int, largest: int, workers: int) -> int:
    """A batch size of at most `largest` that leaves little padding in the last round."""
    rounds = math.ceil(total / (workers * max(1, min(largest, MAX_BATCH))))
    return math.ceil(total / (workers * rounds))


def _drain(
    runners: list[Runner], pending: np.ndarray, size: int, adaptive: bool, deliver: Deliver
) -> None:
    """One thread per runner. JAX releases the interpreter lock while a batch runs."""
    queue, lock, stop = np.flatnonzero(pending), threading.Lock(), threading.Event()
    started, x64 = time.monotonic(), jax.config.jax_enable_x64

    def take(count: int) -> np.ndarray:
        nonlocal queue
        with lock:
            if adaptive:
                count = min(count, math.ceil(queue.size / len(runners)))
            taken, queue = queue[:count], queue[count:]
        return taken

    def run_batch(run: Runner, count: int) -> tuple[list[Piece], int]:
        """The pieces of one batch, and how many tasks the next piece should have."""
        pieces: list[Piece] = []
        now = time.monotonic()
        end = now + min(BATCH_SHARE_OF_ELAPSED * (now - started), LONGEST_BATCH_SECONDS)
        while not stop.is_set() and (tasks := take(count)).size:
            with jax.enable_x64(x64):
                results = run(*np.unravel_index(tasks, pending.shape))
            pieces.append((tasks, results))
            begun, now = now, time.monotonic()
            if adaptive:
                count = max(1, min(int(tasks.size * PIECE_SECONDS / max(now - begun, 1e-6)), size))
            if not adaptive or now >= end or sum(len(done) for done, _ in pieces) >= size:
                break
        return pieces, count

    def work(run: Runner) -> None:
        pieces, count = run_batch(run, 1 if adaptive else size)
        while pieces:
            tasks, results = zip(*pieces, strict=True)
            places = np.unravel_index(np.concatenate(tasks), pending.shape)
            joined = {name: np.concatenate([part[name] for part in results]) for name in results[0]}
            deliver(places[0], places[1], joined)
            pending[places] = False
            pieces, count = run_batch(run, count)

    with ThreadPoolExecutor(len(runners)) as pool:
        try:
            futures = [pool.submit(work, run) for run in runners]
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:
            stop.set()
    for future in futures:
        future.result()
