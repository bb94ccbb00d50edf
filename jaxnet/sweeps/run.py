"""`sweep`: plan, run what is missing, and gather the results."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from jaxnet.core.arguments import as_count
from jaxnet.core.hardware import devices, free_memory
from jaxnet.core.precision import default_float
from jaxnet.sweeps.batch import Batch
from jaxnet.sweeps.bundles import in_bundles
from jaxnet.sweeps.identity import trial_name
from jaxnet.sweeps.layout import Layout, declare_variables
from jaxnet.sweeps.node_labels import NODE_AXES, labels_of
from jaxnet.sweeps.plan import Plan, make_plan
from jaxnet.sweeps.program import Outputs
from jaxnet.sweeps.programs import AnyProgram, make_programs, require_reproducible
from jaxnet.sweeps.report import warn_of_gaps
from jaxnet.sweeps.results import Results
from jaxnet.sweeps.resume import Claim
from jaxnet.sweeps.schedule import Job, Progress, Scheduler
from jaxnet.sweeps.storable import require_storable
from jaxnet.sweeps.store import FORMAT_VERSION, RESULTS, Store
from jaxnet.sweeps.trial import Trial
from jaxnet.version import __version__

if TYPE_CHECKING:
    import xarray

POLL_SECONDS = 0.5


def sweep(
    trial: Trial,
    grid: Mapping[str, Any] | None = None,
    *,
    replicates: int = 1,
    seed: int = 0,
    data: Any = None,
    static: Sequence[str] = (),
    shared: Sequence[str] = (),
    dims: Mapping[str, Sequence[str]] | None = None,
    out: str | Path | None = None,
    batch_size: int | None = None,
    progress: Progress = None,
    jit: bool = True,
) -> "xarray.Dataset":
    """Run `trial(key, **point)` many times at every point of a grid, on all cores or devices.

    Args:
        trial: A JAX function that returns a dict of arrays.
        grid: The values of each parameter. Floats are traced; the rest compile once per value.
        replicates: Runs per point. A key depends only on `seed`, the replicate and the point.
        seed: A 64-bit integer.
        data: Your own graphs by label. The trial then gets `graph=`.
        static: Float parameters that the trial needs as plain numbers.
        shared: Parameters left out of the key, so that the same networks meet all their values.
            Work that depends on none of them, if they are traced, is done once per replicate.
        dims: Names for the axes of array results. Those called `node` and `other` get the labels
            of the nodes in `data`.
        out: A folder that keeps every finished batch. The same call then resumes.
        batch_size: Replicates per batch and device, by default chosen from memory and speed.
        progress: Whether to show a bar. By default it shows in a terminal or a notebook. A function
            is instead called with the share that is done.
        jit: With False the trial is plain Python. It is called for each replicate, on one core,
            and its results are stored as float64.

    Returns:
        One dimension per parameter, then `replicate`. A replicate in which a jaxnet function
        refused its input is NaN in every result. The variable `failed` marks those, and a
        `FailedReplicatesWarning` counts them and names the cause.

    >>> def trial(key, scale):
    ...     return {"draw": scale * jax.random.normal(key)}
    >>> dict(sweep(trial, {"scale": [0.5, 2.0]}, replicates=10)["draw"].sizes)
    {'scale': 2, 'replicate': 10}
    """
    if batch_size is not None:
        batch_size = as_count(batch_size, "batch_size", minimum=1)
    if out is None and jax.process_count() > 1:
        raise ValueError("processes share a sweep through its folder: pass out=, the same in all")
    plan = make_plan(grid, replicates, seed, data, static, shared)
    programs = make_programs(trial, plan, plan.groups, jit=jit, twice=plan.replicates > 1)
    variables = declare_variables(programs, plan.axes, dims or {})
    has_nodes = any(dim in NODE_AXES for variable in variables.values() for dim in variable.dims)
    labels = labels_of(plan.sources) if has_nodes else {}
    layout = Layout(plan.axes, plan.replicates, variables, _attributes(trial, plan), labels)
    fits = layout.num_bytes < free_memory() // 4
    if out is not None:
        require_storable(layout)
    elif not fits:
        raise ValueError(
            f"the results take {layout.num_bytes / 1e9:.1f} GB, too much for this machine's "
            "memory; pass out= to keep them on disk"
        )
    require_reproducible(programs, replicates=plan.replicates, is_stored=out is not None)

    scheduler = Scheduler(batch_size, progress)
    results = Results.in_memory(layout) if fits else Results(layout, {})
    mine = _own_share(plan, results.finished.shape)
    if out is None:
        _compute_missing(scheduler, programs, results, mine, lambda _: "memory", results.add)
        dataset = results.dataset()
    else:
        claim = Claim(Store(out), trial, plan, layout, programs, scheduler)
        dataset = _finish_in_folder(claim, scheduler, programs, results, mine)
    warn_of_gaps(results)
    return dataset


def _attributes(trial: Trial, plan: Plan) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "trial": trial_name(trial),
        "seed": plan.seed,
        "grid": json.dumps(plan.axes),
        "shared": json.dumps(plan.shared),
        "precision": default_float().name,
        "jaxnet_version": __version__,
        "jax_version": jax.__version__,
        "device": devices()[0].device_kind,
    }


def _own_share(plan: Plan, shape: tuple[int, ...]) -> np.ndarray:
    """Marks this process's replicates. Shares are fixed, so processes never have to agree."""
    mine, count = np.zeros(shape, bool), jax.process_count()
    # Where that divides evenly enough, one process takes all values that share a replicate's work.
    by_number = plan.shared and plan.replicates >= 4 * count
    (mine if by_number else mine.ravel())[..., jax.process_index() :: count] = True
    return mine


def _compute_missing(
    scheduler: Scheduler,
    programs: Sequence[AnyProgram],
    results: Results,
    mine: np.ndarray,
    origin: Callable[[AnyProgram], str],
    keep: Callable[[Batch], None],
) -> None:
    """Run this process's share of what is not finished."""
    finished, names = results.finished, results.layout.point_names

    def deliver(program: AnyProgram, positions: Any, replicates: Any, outputs: Outputs) -> None:
        points = names[program.group.places[positions]]
        keep(Batch(points, replicates, *outputs, [*program.trial.causes], origin(program)))

    pending = mine & ~finished
    jobs = [Job(p, pending[p.group.places], partial(deliver, p)) for p in programs]
    jobs = [part for job in jobs for part in in_bundles(job)]
    scheduler.run(jobs, done=int((mine & finished).sum()))


def _finish_in_folder(
    claim: Claim,
    scheduler: Scheduler,
    programs: Sequence[AnyProgram],
    results: Results,
    mine: np.ndarray,
) -> "xarray.Dataset":
    import xarray

    claim.gather(results)
    claim.register(adds_batches=not results.finished.all())
    if not results.finished[mine].all():
        _compute_missing(scheduler, programs, results, mine, claim.origin, claim.store.add_batch)
        claim.gather(results)
    if not results.finished[mine].all():
        raise OSError(f"some new batches in {claim.store.folder} are damaged or gone; run it again")
    while not results.finished.all():
        time.sleep(POLL_SECONDS)
        claim.gather(results)
    path = claim.store.folder / RESULTS
    if not results.arrays:
        results.write_from(path, claim.reusable_batches())
        return xarray.open_dataset(path)
    dataset = results.dataset()
    if jax.process_index() == 0:
        results.write(path)
    return dataset
