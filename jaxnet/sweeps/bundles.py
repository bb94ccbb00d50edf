"""Gathering the points that differ only in shared values, so that one task runs them all."""

import math
from collections import defaultdict

import jax
import numpy as np
from jaxtyping import Int

from jaxnet.core.hardware import CPU, count_cores
from jaxnet.sweeps.program import Outputs, Program
from jaxnet.sweeps.schedule import Job

WIDEST = 128
"""More values share little more, and a killed run would lose them all."""


def in_bundles(job: Job) -> list[Job]:
    """The same work, with whatever is left of a bundle that is mostly finished as a job apart."""
    program = job.program
    if not (isinstance(program, Program) and program.group.shared and job.pending.any()):
        return [job]
    bundles, is_real = _bundles(program, job.pending)
    width = bundles.shape[1]
    wanted = job.pending[bundles] & is_real[:, :, None]
    covered = wanted.sum(axis=1, dtype=np.int32)
    covered[covered <= max(1, width // 2)] = 0
    wanted &= covered[:, None, :] > 0
    rest = job.pending.copy()
    rest[bundles[is_real]] &= ~wanted[is_real]

    def deliver(rows: np.ndarray, replicates: np.ndarray, outputs: Outputs) -> None:
        tasks, columns = np.nonzero(wanted[rows, :, replicates])
        flat = jax.tree.map(lambda x: x[tasks, columns], outputs)
        job.deliver(bundles[rows[tasks], columns], replicates[tasks], flat)

    together = Job(program.bundled(bundles), covered > 0, deliver, covered)
    return [together, job._replace(pending=rest)]


def _bundles(
    program: Program, pending: np.ndarray
) -> tuple[Int[np.ndarray, "bundles width"], np.ndarray]:
    """Rows of positions, and which of them are not mere padding."""
    group, families = program.group, defaultdict(list)
    for position in np.flatnonzero(pending.any(axis=1)):
        families[group.keys[position].tobytes(), group.members[position]].append(position)
    largest = max(map(len, families.values()))
    # Every core should still get a task.
    per_core = math.ceil(pending.sum() / count_cores())
    most = max(1, min(WIDEST, per_core, CPU.batch_bytes // max(1, program.result_bytes)))
    width = math.ceil(largest / math.ceil(largest / most))
    rows = [x[at : at + width] for x in families.values() for at in range(0, len(x), width)]
    is_real = np.arange(width)[None, :] < np.array(list(map(len, rows)))[:, None]
    return np.array([row + row[-1:] * (width - len(row)) for row in rows]), is_real
