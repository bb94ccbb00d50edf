"""Computing samples of a folder again, and refusing it if they come out differently."""

from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from jaxnet.core.hardware import devices
from jaxnet.sweeps.agreement import ITERATION, ROUNDING, agree, magnitudes
from jaxnet.sweeps.batch import FORMAT_1, Batch
from jaxnet.sweeps.grid import Axes, describe, point_at
from jaxnet.sweeps.identity import refusal
from jaxnet.sweeps.program import Outputs
from jaxnet.sweeps.programs import AnyProgram
from jaxnet.sweeps.refusals import NOT_REFUSED
from jaxnet.sweeps.samples import Sample
from jaxnet.sweeps.schedule import Job
from jaxnet.sweeps.store import Store, read_batches


class Recheck:
    """`points` and `samples` have an entry for each position in the program's group."""

    def __init__(
        self,
        store: Store,
        axes: Axes,
        program: AnyProgram,
        points: list[int],
        samples: list[list[Sample]],
    ) -> None:
        self.program, self._store, self._axes = program, store, axes
        self._points, self._samples = points, samples
        self._refused: set[int] = set()
        """The positions at which a sample of format 1 is now refused."""
        self._hides_refusals = False
        self._read = lru_cache(8)(partial(_read_with_scales, list(program.results)))

    def job(self) -> Job:
        wanted = [
            (at, sample.replicate) for at, part in enumerate(self._samples) for sample in part
        ]
        positions, replicates = np.array(wanted).T
        pending = np.zeros((len(self._points), replicates.max() + 1), bool)
        pending[positions, replicates] = True
        return Job(self.program, pending, self._compare)

    def agreeing(self) -> dict[str, list[int]]:
        """Once the job has run, the points that can be reused, by origin."""
        points = defaultdict(list)
        for position, samples in enumerate(self._samples):
            is_suspect = self._hides_refusals or position in self._refused
            for origin in sorted({sample.origin for sample in samples}):
                if not (is_suspect and origin == FORMAT_1):
                    points[origin].append(self._points[position])
        return points

    def _compare(self, positions: np.ndarray, replicates: np.ndarray, outputs: Outputs) -> None:
        values, refusals = outputs
        tasks = [
            (sample, row, position)
            for row, position in enumerate(positions.tolist())
            for sample in self._samples[position]
            if sample.replicate == replicates[row]
        ]
        for sample, row, position in sorted(tasks, key=lambda task: task[0].path):
            stored, scales = self._read(sample.path)
            for name, column in stored.values.items():
                rtol, scale = self._tolerance(sample.origin), scales[name][sample.entry]
                if not agree(values[name][row], column[sample.entry], rtol, scale):
                    raise self._refusal(f"other values of {name!r}", position)
            if refusals[row] != NOT_REFUSED:
                if sample.origin != FORMAT_1:
                    raise self._refusal("a replicate that this trial fails", position)
                self._refused.add(position)
                # Format 1 stored what this trial makes of a refusal, and any point may hide one.
                self._hides_refusals |= not stored.select(np.array([sample.entry])).failed[0]
        self._read.cache_clear()

    def _tolerance(self, origin: str) -> float:
        """On a CPU the same code takes the same steps."""
        is_same_code = origin.startswith(self.program.trial.fingerprint)
        return ROUNDING if is_same_code and devices()[0].platform == "cpu" else ITERATION

    def _refusal(self, difference: str, position: int) -> ValueError:
        point = describe(point_at(self._axes, self.program.group.places[position]))
        cause = "another version of the trial, or software that gave other numbers"
        return refusal(self._store, f"{difference} at {point}: it was made by {cause}")


def _read_with_scales(names: list[str], path: Path) -> tuple[Batch, dict[str, np.ndarray]]:
    """A batch, and for each result and entry the largest magnitude at that entry's point."""
    if (batch := dict(read_batches([path], names)).get(path)) is None:
        raise OSError(f"{path} was damaged while it was checked; run the sweep again")
    distinct, at = np.unique(batch.points, return_inverse=True)
    scales = {}
    for name in names:
        largest = np.zeros(distinct.size)
        np.maximum.at(largest, at, magnitudes(batch.rows(name)).max(axis=1, initial=0))
        scales[name] = largest[at]
    return batch, scales
