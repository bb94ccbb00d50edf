"""The two ways to run a trial: compiled, or as plain Python."""

from collections.abc import Sequence

from jaxnet.sweeps.plain import PlainProgram, PlainTrial
from jaxnet.sweeps.plan import Group, Plan
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.purity import require_own_draws
from jaxnet.sweeps.trial import Trial

AnyProgram = Program | PlainProgram


def make_programs(
    trial: Trial, plan: Plan, groups: list[Group], *, jit: bool, twice: bool = False
) -> Sequence[AnyProgram]:
    if jit or not groups:
        return [Program(trial, group, twice=twice) for group in groups]
    plain = PlainTrial(trial, plan)
    return [PlainProgram(plain, group) for group in groups]


def require_reproducible(
    programs: Sequence[AnyProgram], *, replicates: int, is_stored: bool
) -> None:
    """Replicates have to differ by their keys, and stored ones by nothing else."""
    if isinstance(plain := programs[0].trial, PlainTrial):
        if replicates > 1:
            plain.require_own_draws()
        if is_stored:
            plain.require_repeatable()
    elif replicates > 1:
        require_own_draws([program for program in programs if isinstance(program, Program)])
