"""`sweep`: plan, run what is missing, and gather the results."""

import json
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from jaxnet.core.arguments import as_count
from jaxnet.core.hardware import devices, free_memory
from jaxnet.core.precision import default_float
from jaxnet.sweeps.grid import FAILED, describe
from jaxnet.sweeps.identity import trial_name
from jaxnet.sweeps.plan import Plan, make_plan
from jaxnet.sweeps.program import Program
from jaxnet.sweeps.purity import refuse_draws_in_python
from jaxnet.sweeps.results import Batch, Layout, declare_variables, mark_finished, nothing_finished
from jaxnet.sweeps.resume import claim
from jaxnet.sweeps.schedule import run_pending
from jaxnet.sweeps.store import FORMAT_VERSION, RESULTS, Store
from jaxnet.sweeps.trial import Trial
from jaxnet.version import __version__

if TYPE_CHECKING:
    import xarray

POLL_SECONDS = 0.5


class FailedReplicatesWarning(RuntimeWarning):
    """Some replicates of a sweep returned NaN."""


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
    progress: bool | None = None,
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
        dims: Names for the axes of array results.
        out: A folder that keeps every finished batch. The same call then resumes.
        batch_size: Replicates per batch, by default chosen from the device's memory and speed.
        progress: Whether to show a bar. By default it shows in a terminal or a notebook.

    Returns:
        One dimension per parameter, then `replicate`. The variable `failed` marks replicates that
        returned NaN, and a `FailedReplicatesWarning` counts them.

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
    programs = [Program(trial, group) for group in plan.groups]
    for program in programs if plan.replicates > 1 else []:
        refuse_draws_in_python(trial, program)
    variables = declare_variables(programs, plan.axes, dims or {})
    layout = Layout(plan.axes, plan.replicates, variables, _attributes(trial, plan))
    fits = layout.num_bytes < free_memory() // 4
    compute = partial(_compute, programs, layout, batch_size=batch_size, progress=progress)

    if out is not None:
        store = Store(out)
        claim(store, trial, plan, layout, programs)
        results = _finish_in_folder(store, layout, compute, load=fits)
    elif fits:
        arrays = layout.allocate()
        compute(nothing_finished(layout), partial(layout.fill, arrays))
        results = layout.dataset(arrays)
    else:
        raise ValueError(
            f"the results take {layout.num_bytes / 1e9:.1f} GB, too much for this machine's "
            "memory; pass out= to keep them on disk"
        )
    _warn_of_failures(results[FAILED].values, layout)
    return results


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


def _own_share(replicates: np.ndarray) -> np.ndarray:
    """A view of this process's entries. Shares are fixed, so processes never have to agree."""
    return replicates.ravel()[jax.process_index() :: jax.process_count()]


def _compute(
    programs: list[Program],
    layout: Layout,
    finished: np.ndarray,
    keep: Callable[[Batch], None],
    *,
    batch_size: int | None,
    progress: bool | None,
) -> None:
    """Run this process's share of what is not `finished`."""
    from tqdm.auto import tqdm

    mine = np.zeros(finished.shape, bool)
    _own_share(mine)[:] = True
    hidden = None if progress is None else not progress
    total, initial, lock = int(mine.sum()), int((mine & finished).sum()), threading.Lock()

    with tqdm(
        total=total,
        initial=initial,
        disable=hidden,
        unit=" replicates",
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 10,
    ) as bar:

        def deliver(
            names: np.ndarray, positions: np.ndarray, numbers: np.ndarray, values: Any
        ) -> None:
            keep(Batch(names[positions], numbers, values))
            with lock:
                bar.update(positions.size)

        for program in programs:
            places = program.group.places
            pending = mine[places] & ~finished[places]
            if pending.any():
                run_pending(
                    program, pending, batch_size, partial(deliver, layout.point_names[places])
                )


def _finish_in_folder(
    store: Store, layout: Layout, compute: Callable[..., None], *, load: bool
) -> "xarray.Dataset":
    import xarray

    names, finished = list(layout.variables), nothing_finished(layout)
    arrays = layout.allocate() if load else None
    seen: set[Path] = set()

    def read_new_batches() -> None:
        for batch in store.batches(names, seen):
            mark_finished(finished, layout, [batch])
            if arrays is not None:
                layout.fill(arrays, batch)

    read_new_batches()
    if not _own_share(finished).all():
        compute(finished, store.add_batch)
        read_new_batches()
    if not _own_share(finished).all():
        raise OSError(f"some new batches in {store.folder} are damaged or gone; run it again")
    while not finished.all():
        time.sleep(POLL_SECONDS)
        read_new_batches()
    path = store.folder / RESULTS
    # Only the first process writes, unless the others need the file in order to return.
    if jax.process_index() == 0 or arrays is None:
        layout.write(path, store.batches(names) if arrays is None else arrays)
    return xarray.open_dataset(path) if arrays is None else layout.dataset(arrays)


def _warn_of_failures(failed: np.ndarray, layout: Layout) -> None:
    if not failed.any():
        return
    counts = failed.sum(axis=-1)
    place = np.unravel_index(counts.argmax(), counts.shape)
    worst = {name: values[i] for (name, values), i in zip(layout.axes.items(), place, strict=True)}
    warnings.warn(
        f"{failed.sum()} of {failed.size} replicates returned NaN, {counts.max()} of them at "
        f"{describe(worst)}. The variable {FAILED!r} marks them; xarray's means skip NaN. "
        "To see the cause, call the trial directly at that point.",
        FailedReplicatesWarning,
        stacklevel=3,
    )
