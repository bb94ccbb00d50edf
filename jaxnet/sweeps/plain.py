"""A trial of plain Python, which is called once for each replicate."""

import itertools
import traceback
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import Array, ShapeDtypeStruct

from jaxnet.core.checks import ConvergenceError
from jaxnet.graph.measure import TooLargeError
from jaxnet.sweeps import source
from jaxnet.sweeps.agreement import ROUNDING, agree
from jaxnet.sweeps.grid import GRAPH, Value, describe, point_at
from jaxnet.sweeps.plan import Group, Plan
from jaxnet.sweeps.program import Outputs, note_place
from jaxnet.sweeps.purity import SAME_REPLICATES
from jaxnet.sweeps.refusals import NOT_REFUSED
from jaxnet.sweeps.trial import Trial, as_arrays, replicate_key

Values = dict[str, np.ndarray]
Run = tuple[Group, int, int]
"""A position in a group, and a replicate's number."""

MOST_FAILED_FIRST = 200
MOST_ALIKE = 50
MOST_CAUSES = 100
"""Messages quote values, so each refusal may have its own, and every batch stores them all."""
SEEDING = "seed other libraries with int(jax.random.bits(key))"


class PlainTrial:
    """Making this runs the trial until it succeeds once, which shows the shapes of its results."""

    calls_out = True

    def __init__(self, trial: Trial, plan: Plan) -> None:
        self._trial, self._plan = trial, plan
        self.fingerprint = f"python {jax.__version__} {source.digest()}"
        self.causes: list[str] = []
        self._early: dict[tuple[int, int], Values | Exception] = {}
        """What was computed ahead of its turn, by place in the grid and by replicate."""
        self._success, values = self._first_success()
        self.results = {k: ShapeDtypeStruct(x.shape, x.dtype) for k, x in values.items()}

    def run(self, group: Group, position: int, replicate: int) -> Outputs:
        outcome = self._early.pop((group.places[position], replicate), None)
        outcome = outcome or self._call(group, position, _key(group, position, replicate))
        if isinstance(outcome, Exception):
            blank = {name: np.full(like.shape, np.nan) for name, like in self.results.items()}
            return blank, np.asarray(self._number(str(outcome)), np.int32)
        first, own = ({k: x.shape for k, x in each.items()} for each in (self.results, outcome))
        if own != first:
            raise ValueError(
                f"results must have the same names and shapes in every replicate, but are {first} "
                f"in one and {own} at {describe(self._point(group, position))}; reduce or pad them"
            )
        return outcome, np.asarray(NOT_REFUSED)

    def require_own_draws(self) -> None:
        """Replicates differ at some point, or else the trial at least touches its key."""
        for group, position, replicate in self._runs(min(self._plan.replicates, MOST_ALIKE) - 1):
            one, other = (self._ahead(group, position, x) for x in (0, replicate + 1))
            if not _same(one, other, rtol=0) or (not replicate and self._uses_key(group, position)):
                return
        raise ValueError(SAME_REPLICATES.format(remedy=SEEDING))

    def require_repeatable(self) -> None:
        """A folder can resume only if its replicates come out the same again."""
        group, position, _ = self._success
        again = self._call(group, position, _key(*self._success))
        if not _same(self._ahead(*self._success), again, ROUNDING):
            raise ValueError(
                f"at {describe(self._point(group, position))} one key gave different results in "
                f"two calls, so the folder could never resume; {SEEDING}, or leave out out="
            )

    def _uses_key(self, group: Group, position: int) -> bool:
        """Any use of a deleted array is an error."""
        spent = _key(group, position, 0)
        spent.delete()
        try:
            return isinstance(self._call(group, position, spent), Exception)
        except Exception:
            return True

    def _runs(self, replicates: int) -> Iterator[Run]:
        for replicate, group in itertools.product(range(replicates), self._plan.groups):
            yield from ((group, position, replicate) for position in range(group.places.size))

    def _first_success(self) -> tuple[Run, Values]:
        most = max(MOST_FAILED_FIRST, sum(group.places.size for group in self._plan.groups))
        for run in itertools.islice(self._runs(min(most, self._plan.replicates)), most):
            if not isinstance(outcome := self._ahead(*run), Exception):
                return run, outcome
        error = next(iter(self._early.values()))
        assert isinstance(error, Exception)
        error.add_note(f"All {len(self._early):,} replicates that were tried failed.")
        raise error

    def _ahead(self, group: Group, position: int, replicate: int) -> Values | Exception:
        if (name := (group.places[position], replicate)) not in self._early:
            self._early[name] = self._call(group, position, _key(group, position, replicate))
        return self._early[name]

    def _point(self, group: Group, position: int) -> dict[str, Value]:
        return point_at(self._plan.axes, group.places[position])

    def _call(self, group: Group, position: int, key: Array) -> Values | Exception:
        """The results, or a refusal."""
        point = self._point(group, position)
        graph = {GRAPH: self._plan.graphs[point[GRAPH]]} if self._plan.graphs else {}
        try:
            results = self._trial(key, **point | graph)
        except Exception as error:
            if _is_refusal(error):
                return error.with_traceback(None)  # Its frames would keep their arrays alive.
            note_place(error, self._trial, point)
            raise
        return as_arrays(results, _as_float64)

    def _number(self, cause: str) -> int:
        if cause not in self.causes and len(self.causes) >= MOST_CAUSES:
            cause = "a jaxnet function refused its input"
        if cause not in self.causes:
            self.causes.append(cause)
        return self.causes.index(cause)


class PlainProgram:
    """What a `Program` is for a traced trial."""

    def __init__(self, trial: PlainTrial, group: Group) -> None:
        self.trial, self.group, self.results = trial, group, trial.results


def _key(group: Group, position: int, replicate: int) -> Array:
    key: Array = replicate_key(group.keys[position], np.uint32(replicate))
    return key


def _is_refusal(error: Exception) -> bool:
    """Whether jaxnet itself raised it, for a fault of the input and not of the machine."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_own = frame.f_globals.get("__name__", "").partition(".")[0] == "jaxnet"
    is_about_input = isinstance(error, ValueError | ConvergenceError)
    return is_own and is_about_input and not isinstance(error, TooLargeError)


def _as_float64(value: Any) -> np.ndarray:
    """Python gives 0 in one replicate and 0.5 in the next, so the first cannot fix the type."""
    given = np.asarray(value)
    values = given.astype(np.float64, casting="same_kind")
    if given.dtype.kind in "iu" and (abs(values) >= 2**53).any():
        raise OverflowError
    return values


def _same(one: Values | Exception, other: Values | Exception, rtol: float) -> bool:
    if isinstance(one, Exception) or isinstance(other, Exception) or one.keys() != other.keys():
        return False
    return all(agree(one[name], other[name], rtol, None if rtol else 0) for name in one)
