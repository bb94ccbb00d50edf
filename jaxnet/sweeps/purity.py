"""Catching a trial that draws random numbers in Python, which all its replicates would share."""

import numpy as np

from jaxnet.sweeps.grid import describe
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.results import agree
from jaxnet.sweeps.trial import Trial

SAMPLES = 3
ROUNDING = 1e-4
"""SciPy's eigensolvers start from random vectors, but their results differ by less than this."""


def refuse_draws_in_python(trial: Trial, program: Program) -> None:
    """Trace the trial again. If that gives another program, it must give the same results."""
    try:
        again = Program(trial, program.group)
        if again.trial.choices() == program.trial.choices():
            return
        first, second = _sample(program), _sample(again)
    except Exception:  # A cache of traced values allows only one trace, which is no fault.
        return
    for name, values in first.items():
        if name not in second or not agree(values, second[name], ROUNDING):
            raise ValueError(
                f"at {describe(program.group.first_point)} the trial draws random numbers outside "
                "JAX, as NumPy and NetworkX do, so every replicate would get the same ones; draw "
                "from the key, pass graphs as data=, or for one draw make it outside the trial"
            )


def _sample(program: Program) -> dict[str, np.ndarray]:
    positions = np.linspace(0, program.group.places.size - 1, SAMPLES).astype(int)
    return program.run_few(positions, np.arange(SAMPLES))
