"""Catching a trial whose replicates would share their random numbers."""

from jaxnet.sweeps.agreement import ROUNDING, agree
from jaxnet.sweeps.grid import describe
from jaxnet.sweeps.program import Program

SAMPLES = 3
REMEDY = (
    "draw from the key with jax.random or jaxnet's generators, or pass graphs as data=, "
    "or call the trial for each replicate with jit=False (--no-jit)"
)
SAME_REPLICATES = (
    "no result depends on the trial's key, so all replicates would be the same; {remedy}. "
    "If nothing in the trial is random, pass replicates=1 (--replicates 1)"
)


def require_own_draws(programs: list[Program]) -> None:
    """For a sweep of several replicates, whose programs were traced twice."""
    for program in programs:
        _refuse_draws_in_python(program)
    if not any(program.trial.uses_key() for program in programs):
        raise ValueError(SAME_REPLICATES.format(remedy=REMEDY))


def _refuse_draws_in_python(program: Program) -> None:
    """If the second call of the trial gave other code, that must give the same results."""
    if (second_run := program.trial.second_run()) is None:
        return
    (first, _), (second, _) = (
        program.run_few(run, SAMPLES) for run in (program.trial.run, second_run)
    )
    for name, values in first.items():
        if name not in second or not agree(values, second[name], ROUNDING):
            raise ValueError(
                f"at {describe(program.group.first_point)} the trial draws random numbers outside "
                f"JAX, as NumPy and NetworkX do, so every replicate would get the same ones; "
                f"{REMEDY}, or for one draw make it outside the trial"
            )
