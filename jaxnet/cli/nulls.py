"""The `--null` option."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

import jaxnet
from jaxnet.cli.measures import PRECISE_STEPS, Computation
from jaxnet.cli.output import notify
from jaxnet.cli.progress import Progress
from jaxnet.plots.outliers import LEVEL

TOL = 1e-4
"""The copies differ by far more than this, so more digits would only take time."""


class Null(NamedTuple):
    copies: int
    seed: int
    connected: bool


def against_null(
    computation: Computation, null: Null, progress: Progress, title: str
) -> dict[str, Float[np.ndarray, " nodes"]]:
    """For each node z, p, and p adjusted for their number after Benjamini and Hochberg."""
    from scipy.stats import false_discovery_control

    options: dict[str, Any] = dict(computation.options)
    if computation.may_loosen:
        options |= {"tol": TOL, "max_steps": PRECISE_STEPS}
    progress.begin(f"{title}, {null.copies:,} copies")
    test = jaxnet.null_test(
        computation.measure.function,
        computation.network.graph,
        replicates=null.copies,
        seed=null.seed,
        null=partial(jaxnet.rewire, connected=null.connected),
        progress=progress.reach,
        **options,
    )
    z, p, worked = (test[name].values for name in ("z", "p", "copies"))
    adjusted, known = np.full(p.size, np.nan), ~np.isnan(p)
    adjusted[known] = false_discovery_control(p[known])
    if ((p == 1) & (test["std"].values == 0)).all():
        notify(f"{computation.name} is the same in every copy, so it has no z")
    elif (adjusted[(p < 1) & (p <= 2 / (worked + 1))] > LEVEL).any():
        enough = math.ceil(2 * p.size / LEVEL * null.copies / worked.max())
        notify(
            f"by {computation.name} some nodes lie beyond all copies, but those are too few for an "
            f"adjusted p of {LEVEL}; --null {enough} would be enough"
        )
    return {"z": z, "p": p, "p_adjusted": adjusted}
