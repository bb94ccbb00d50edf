"""Joining a sweep's folder, which never mixes two experiments.

Stored replicates are reused if a fingerprint that covers the whole trial matches, or if a sample
from the same grid point and origin is computed again, agrees and is not refused.
"""

import reprlib
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxnet.sweeps.batch import Batch
from jaxnet.sweeps.grid import GRAPH, point_names
from jaxnet.sweeps.identity import Identity, refusal
from jaxnet.sweeps.layout import Layout
from jaxnet.sweeps.plan import Plan, make_plan
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.programs import AnyProgram, make_programs
from jaxnet.sweeps.recheck import Recheck
from jaxnet.sweeps.results import Results
from jaxnet.sweeps.samples import Sample, Samples
from jaxnet.sweeps.schedule import Scheduler
from jaxnet.sweeps.store import Request, Store, read_batches
from jaxnet.sweeps.trial import Trial


class Claim:
    """A run's place in a folder. Until `register`, the folder is left as it is."""

    def __init__(
        self,
        store: Store,
        trial: Trial,
        plan: Plan,
        layout: Layout,
        programs: Sequence[AnyProgram],
        scheduler: Scheduler,
    ) -> None:
        self.store, self._trial, self._plan, self._layout = store, trial, plan, layout
        self._programs, self._scheduler, self._run = programs, scheduler, uuid.uuid4().hex
        self._identity = Identity(store, trial, plan, layout)
        self._samples = Samples()
        self._seen: set[Path] = set()
        self._agreeing: dict[str, set[int]] = defaultdict(set)
        """By origin, the points whose samples agree with this run's trial."""
        self._checked: dict[str, dict[str, list[int]]] = {}
        """Those that this run checked, by the fingerprint for which later runs can rely on it."""
        self._origins: dict[int, str] = {}
        """For each point of this run's grid, the origin of its new batches."""
        for program in programs:
            self._identity.add(program.trial)
            points = layout.point_names[program.group.places].tolist()
            self._origins |= dict.fromkeys(points, self.origin(program))
        self._requests = store.requests()
        for stored in self._requests:
            self._identity.require_same(stored)
        self._recall_checks()

    def origin(self, program: AnyProgram) -> str:
        """Code outside JAX may change unseen from one run to the next."""
        traced = program.trial
        return f"{traced.fingerprint}-{self._run}" if traced.calls_out else traced.fingerprint

    def gather(self, results: Results) -> None:
        """Add to `results` what can be reused of the batches that are new to this run."""
        paths = [path for path in self.store.batch_files() if path not in self._seen]
        self._seen.update(paths)
        doubtful = []
        for path, batch in read_batches(paths, self._layout.variables):
            results.add(self._reusable(batch))
            if not (vouched := _at_each(batch, self._is_vouched_for)).all():
                self._samples.offer(path, batch, ~vouched)
                doubtful.append(path)
        if doubtful:
            self._recompute_samples(self._plan, self._layout.point_names, self._programs)
            for _, batch in read_batches(doubtful, self._layout.variables):
                results.add(self._reusable(batch))

    def reusable_batches(self) -> Iterator[Batch]:
        """What `gather` has added so far."""
        batches = read_batches(sorted(self._seen), self._layout.variables)
        return (self._reusable(batch) for _, batch in batches)

    def register(self, *, adds_batches: bool) -> None:
        """Add this run's request. Before it adds batches, all the folder must be its experiment."""
        if adds_batches:
            self._check_other_points()
        elif not (self._checked or self._identity.adds_names(self._requests)):
            return
        request = self._identity.request() | {"checked": self._checked}
        if not adds_batches:
            # This trial was checked on its own grid alone, so it must not bind later runs.
            request["programs"] = {}
        # Two runs may start at once. Each writes before it looks again, so one sees the other.
        path = self.store.add_request(request)
        try:
            for stored in self.store.requests():
                self._identity.require_same(stored)
        except ValueError:
            path.unlink(missing_ok=True)
            raise

    def _is_trusted(self, origin: str, point: int) -> bool:
        """Whether `origin` is the very program that this run's trial has at the point."""
        own = self._origins.get(point)
        return origin == own if own else origin in self._identity.trusted

    def _is_vouched_for(self, origin: str, point: int) -> bool:
        return self._is_trusted(origin, point) or point in self._agreeing[origin]

    def _reusable(self, batch: Batch) -> Batch:
        """No sample says whether this trial too would fail where another origin's did."""
        if (trusted := _at_each(batch, self._is_trusted)).all():
            return batch
        return batch.select(trusted | (_at_each(batch, self._is_vouched_for) & ~batch.failed))

    def _recall_checks(self) -> None:
        for stored in self._requests:
            for fingerprint, by_origin in stored.get("checked", {}).items():
                for origin, points in by_origin.items():
                    self._agreeing[origin].update(
                        point for point in points if self._is_trusted(fingerprint, point)
                    )

    def _check_other_points(self) -> None:
        for stored in self._requests:
            self._check_grid(stored)
        if self._samples.points():
            labels = {label for stored in self._requests for label in stored["data"]}
            missing = reprlib.repr(sorted(labels - set(map(str, self._plan.graphs))))
            raise refusal(
                self.store,
                f"the other graphs {missing}, whose results have to be checked against this trial",
                remedy="add them to data=",
            )

    def _check_grid(self, stored: Request) -> None:
        """Check the points of an earlier request, as far as this run has their graphs."""
        if not (unchecked := self._samples.points()):
            return
        own, grid, graphs = self._plan, dict(stored["grid"]), None
        if own.graphs:
            graphs = {label: own.graphs[label] for label in grid.pop(GRAPH) if label in own.graphs}
            if not graphs:
                return
        plan = make_plan(grid, stored["replicates"], own.seed, graphs, own.static, own.shared)
        names = point_names(plan.axes)
        groups = [g for g in plan.groups if not unchecked.isdisjoint(names[g.places].tolist())]
        jit = isinstance(self._programs[0], Program)
        programs = make_programs(self._trial, plan, groups, jit=jit)
        for program in programs:
            self._identity.add(program.trial)
        self._recall_checks()
        self._recompute_samples(plan, names, programs)

    def _recompute_samples(
        self, plan: Plan, names: np.ndarray, programs: Sequence[AnyProgram]
    ) -> None:
        rechecks = []
        for program in programs:
            points = names[program.group.places].tolist()
            samples = [self._unvouched_samples(point) for point in points]
            if any(samples):
                rechecks.append(Recheck(self.store, plan.axes, program, points, samples))
        if rechecks:
            self._scheduler.run(
                [check.job() for check in rechecks], title="checking stored results"
            )
        for recheck in rechecks:
            for origin, points in recheck.agreeing().items():
                self._agreeing[origin].update(points)
                if not (traced := recheck.program.trial).calls_out:
                    checked = self._checked.setdefault(traced.fingerprint, {})
                    checked.setdefault(origin, []).extend(points)

    def _unvouched_samples(self, point: int) -> list[Sample]:
        samples = self._samples.take(point)
        return [sample for sample in samples if not self._is_vouched_for(sample.origin, point)]


def _at_each(batch: Batch, test: Callable[[str, int], bool]) -> np.ndarray:
    """For each replicate of the batch, `test(origin, point)`."""
    points, positions = np.unique(batch.points, return_inverse=True)
    verdicts: np.ndarray = np.array([test(batch.origin, point) for point in points.tolist()], bool)
    return np.asarray(verdicts[positions])
