"""Keeping every core or device busy with batches of a size that suits it."""

import math
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxnet.core.hardware import (
    count_cores,
    describe_devices,
    devices,
    is_out_of_memory,
    tuning_for,
)
from jaxnet.sweeps.plain import PlainProgram
from jaxnet.sweeps.program import Outputs, Program, Runner
from jaxnet.sweeps.programs import AnyProgram
from jaxnet.sweeps.threads import WAKE_SECONDS, in_background
from jaxnet.sweeps.workers import LONGEST_PIECE, Accelerators, Cores

Deliver = Callable[[np.ndarray, np.ndarray, Outputs], None]
"""Takes positions in a group, replicate numbers and their outputs, in the calling thread."""

Piece = tuple[np.ndarray, Outputs]
"""The tasks of one call of a runner, as indices into the flattened `pending`, and its outputs."""

Workers = Cores | Accelerators
Work = Callable[[np.ndarray, Deliver], None]
"""Runs the replicates that are marked as pending."""

Progress = bool | Callable[[float], None] | None
"""Whether to show a bar, or a function that takes the share that is done."""

MOST_COMPILING = 8
# While threads compete, XLA's memory grows with the length of a call, so a batch takes many calls.
PIECE_SECONDS = 0.15
# Batches start short, so that progress shows, and grow, so that a long sweep stores few files.
LONGEST_BATCH_SECONDS = 10.0
BATCH_SHARE_OF_ELAPSED = 0.02
# One point says nothing of the cost of the next, so pieces start small at each and then grow.
PIECE_GROWTH = 128
# Only a sweep that has passed many points takes several new ones at a time, to save calls.
POINTS_PER_UNTIMED_TASK = 100
MOST_UNTIMED_TASKS = 64


class Job(NamedTuple):
    program: AnyProgram
    pending: np.ndarray
    """Marks the replicates to run, by position in the program's group and by number."""
    deliver: Deliver
    covered: np.ndarray | None = None
    """How many of the user's replicates each one stands for, if not one."""

    def num_replicates(self, places: Any = ...) -> int:
        return int((self.pending if self.covered is None else self.covered)[places].sum())


@dataclass(frozen=True)
class Scheduler:
    batch_size: int | None
    progress: Progress

    def run(self, jobs: list[Job], *, done: int = 0, title: str | None = None) -> None:
        """Run the jobs in turn, under one bar that starts at `done` replicates."""
        from tqdm.auto import tqdm

        def deliver(job: Job, positions: np.ndarray, numbers: np.ndarray, outputs: Outputs) -> None:
            nonlocal done
            job.deliver(positions, numbers, outputs)
            bar.update(count := job.num_replicates((positions, numbers)))
            done += count
            if callable(self.progress):
                self.progress(done / total)

        total = done + sum(job.num_replicates() for job in jobs)
        is_plain = any(isinstance(job.program, PlainProgram) for job in jobs)
        with tqdm(
            desc=title or ("in Python" if is_plain else f"on {describe_devices()}"),
            total=total,
            initial=done,
            disable=None if self.progress is None else callable(self.progress) or not self.progress,
            unit=" replicates",
            smoothing=0.05,
            mininterval=0.2 if sys.stderr.isatty() else 10,
        ) as bar:
            for job, run in self._prepared([job for job in jobs if job.pending.any()]):
                run(job.pending, partial(deliver, job))

    def _prepared(self, jobs: list[Job]) -> Iterator[tuple[Job, Work]]:
        """An accelerator leaves the cores idle, so they compile the next few programs meanwhile."""
        vectorize = tuning_for(devices()[0]).vectorize
        ahead = min(MOST_COMPILING, count_cores()) if vectorize else 1
        prepared: deque[tuple[Job, Work]] = deque()
        for job in jobs:
            share = job.pending.sum() / job.num_replicates()
            size = self.batch_size and math.ceil(self.batch_size * share)
            if isinstance(job.program, Program):
                workers = (Accelerators if vectorize else Cores)(job.program, job.pending, size)
                prepared.append((job, partial(_run_pending, workers)))
            else:
                prepared.append((job, partial(_run_in_python, job.program, size)))
            if len(prepared) == ahead:
                yield prepared.popleft()
        while prepared:
            yield prepared.popleft()


def _next_delivery(started: float) -> float:
    now = time.monotonic()
    return now + min(BATCH_SHARE_OF_ELAPSED * (now - started), LONGEST_BATCH_SECONDS)


def _run_in_python(
    program: PlainProgram, size: int | None, pending: np.ndarray, deliver: Deliver
) -> None:
    """In this thread, since libraries such as igraph draw from one generator for the process."""

    def deliver_finished() -> None:
        if batch := [*finished]:
            finished.clear()
            deliver(*jax.tree.map(lambda *rows: np.stack(rows), *batch))

    finished: list[tuple[int, int, Outputs]] = []
    started = due = time.monotonic()
    try:
        for position, replicate in zip(*np.nonzero(pending), strict=True):
            outputs = program.trial.run(program.group, position, replicate)
            finished.append((position, replicate, outputs))
            if len(finished) == size if size else time.monotonic() >= due:
                deliver_finished()
                due = _next_delivery(started)
    finally:
        deliver_finished()


def _run_pending(workers: Workers, pending: np.ndarray, deliver: Deliver) -> None:
    """Run the replicates that `pending[position, replicate]` marks, and clear their marks.

    When the device runs out of memory, the work goes on in smaller pieces.
    """
    import scipy.linalg  # noqa: F401  (loads the BLAS that JAX calls, so that it can be limited)
    from threadpoolctl import threadpool_limits

    while pending.any():
        try:
            runners = workers.runners()
            # BLAS threads that compete with the workers cost a factor of two or more.
            with threadpool_limits(1 if len(runners) > 1 else None):
                _drain(runners, pending, workers.size, workers.adaptive, deliver)
        except jax.errors.JaxRuntimeError as error:
            if not (is_out_of_memory(error) and workers.shrink()):
                raise


class _Tasks:
    """Hands the pending tasks out in order, to any thread."""

    def __init__(self, pending: np.ndarray, size: int, workers: int, adaptive: bool) -> None:
        self._left, self._lock = np.flatnonzero(pending), threading.Lock()
        self._replicates, self._size, self._workers = pending.shape[1], size, workers
        self._adaptive, self._points_passed = adaptive, 0

    def take(self, previous: np.ndarray, seconds: float) -> np.ndarray:
        """The next piece for a worker whose `previous` one took so long. It is empty at the end."""
        with self._lock:
            count = self._size
            if self._adaptive and self._left.size:
                count = max(1, min(count, LONGEST_PIECE, self._affordable(previous, seconds)))
            self._points_passed += int(
                np.count_nonzero(np.diff(self._left[: count + 1] // self._replicates))
            )
            taken, self._left = self._left[:count], self._left[count:]
        return taken

    def _affordable(self, previous: np.ndarray, seconds: float) -> int:
        point = self._left[0] // self._replicates
        left_at_point = int(np.searchsorted(self._left, (point + 1) * self._replicates))
        timed = min(
            left_at_point, PIECE_GROWTH * int((previous // self._replicates == point).sum())
        )
        untimed = min(self._points_passed // POINTS_PER_UNTIMED_TASK, MOST_UNTIMED_TASKS)
        in_time = int(previous.size * PIECE_SECONDS / max(seconds, 1e-6))
        return min(max(timed, untimed), in_time, math.ceil(self._left.size / self._workers))


def _drain(
    runners: list[Runner], pending: np.ndarray, size: int, adaptive: bool, deliver: Deliver
) -> None:
    """One thread per runner computes, while this one delivers and so stays open to Ctrl-C."""
    tasks = _Tasks(pending, size, len(runners), adaptive)
    stop, abandoned = threading.Event(), threading.Event()
    # Workers wait for a slow disk, or results would pile up in memory.
    done: queue.Queue[Piece | None] = queue.Queue(2 * len(runners))

    def hand_over(piece: Piece | None) -> None:
        while not abandoned.is_set():
            with suppress(queue.Full):
                done.put(piece, timeout=WAKE_SECONDS)
                break

    def work(run: Runner) -> None:
        taken, seconds = np.zeros(0, int), 0.0
        try:
            while not stop.is_set() and (taken := tasks.take(taken, seconds)).size:
                begun = time.monotonic()
                outputs = run(*np.unravel_index(taken, pending.shape))
                seconds = time.monotonic() - begun
                hand_over((taken, outputs))
        finally:
            # Either no task is left, or this one failed and the others should end too.
            stop.set()
            hand_over(None)

    def deliver_pieces() -> None:
        if pieces:
            taken, outputs = jax.tree.map(lambda *parts: np.concatenate(parts), *pieces)
            places = np.unravel_index(taken, pending.shape)
            deliver(places[0], places[1], outputs)
            pending[places] = False
            pieces.clear()

    pieces: list[Piece] = []
    started = due = time.monotonic()
    working, gathered = len(runners), 0
    try:
        workers = [in_background(partial(work, run)) for run in runners]
        while working:
            with suppress(queue.Empty):
                if (piece := done.get(timeout=WAKE_SECONDS)) is None:
                    working -= 1
                else:
                    pieces.append(piece)
                    gathered += piece[0].size
            if not (adaptive and working) or gathered >= size or time.monotonic() >= due:
                deliver_pieces()
                gathered, due = 0, _next_delivery(started)
    except KeyboardInterrupt:
        stop.set()
        pieces.extend(filter(None, [done.get() for _ in range(done.qsize())]))
        deliver_pieces()
        raise
    finally:
        stop.set()
        abandoned.set()
    for worker in workers:
        worker.result()
