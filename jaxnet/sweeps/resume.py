"""Joining a sweep's folder, if it holds the same experiment."""

import numpy as np

from jaxnet.sweeps.identity import check_compatible, make_request, refusal
from jaxnet.sweeps.plan import Plan
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.results import Batch, Layout, agree
from jaxnet.sweeps.store import Store
from jaxnet.sweeps.trial import Trial

RECOMPUTED = 3
AGREEMENT = 0.01
"""Two runs of a default iteration, each within 0.5%, may differ by this much."""


def claim(store: Store, trial: Trial, plan: Plan, layout: Layout, programs: list[Program]) -> None:
    """Add this run's request to the folder, or refuse and leave the folder as it is."""
    request = make_request(trial, plan, layout, programs)
    unknown = [] if check_compatible(store, request, trial) else programs
    for batch in store.batches(list(layout.variables)) if unknown else []:
        unknown = [p for p in unknown if not _recompute_sample(store, p, layout, batch)]
        if not unknown:
            break
    # Two runs may start at once. Each writes before it looks again, so one sees the other.
    path = store.add_request(request)
    try:
        check_compatible(store, request, trial)
    except ValueError:
        path.unlink(missing_ok=True)
        raise


def _recompute_sample(store: Store, program: Program, layout: Layout, batch: Batch) -> bool:
    """After an upgrade no fingerprint can vouch for the trial, so its stored results have to.

    Returns whether the batch had any results of this program.
    """
    entries, places, replicates = layout.locate(batch)
    chosen = np.flatnonzero(np.isin(places, program.group.places))
    if not chosen.size:
        return False
    chosen = chosen[np.unique(np.linspace(0, chosen.size - 1, RECOMPUTED).astype(int))]
    positions = np.searchsorted(program.group.places, places[chosen])
    results = program.run_few(positions, replicates[chosen])
    for name, values in results.items():
        if not agree(values, batch.values[name][entries[chosen]], AGREEMENT):
            cause = "another version of the trial, or a JAX that draws other numbers"
            raise refusal(store, f"other values of {name!r}: it was made by {cause}")
    return True
