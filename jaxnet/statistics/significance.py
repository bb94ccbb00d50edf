"""How far observed values lie from those of a null model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxnet.core.precision import default_float

SINGLE_TIE, DOUBLE_TIE = 1e-5, 1e-10
"""Values this close, relative to their size, may differ by rounding alone."""


class Significance(NamedTuple):
    mean: Float[np.ndarray, "*entries"]
    std: Float[np.ndarray, "*entries"]
    z: Float[np.ndarray, "*entries"]
    p: Float[np.ndarray, "*entries"]
    copies: Int[np.ndarray, "*entries"]
    """The replicates in which the entry is not NaN."""


def significance(
    observed: np.ndarray, parts: Iterable[Float[np.ndarray, "replicates *entries"]]
) -> Significance:
    """The null values come in `parts`, so that they need not fit in memory together."""
    rounding = 0.0
    if observed.dtype.kind == "f":
        is_double = observed.dtype == default_float() == np.float64
        rounding = DOUBLE_TIE if is_double else SINGLE_TIE
    observed = observed.astype(float)
    count, above, below, mean, squares, infinite = (np.zeros(observed.shape) for _ in range(6))
    least, most = np.full(observed.shape, np.inf), np.full(observed.shape, -np.inf)
    with np.errstate(invalid="ignore", divide="ignore"):
        for part in parts:
            values = part.astype(float)
            tied = np.isclose(values, observed, rounding, 0)
            above += (tied | (values > observed)).sum(axis=0)
            below += (tied | (values < observed)).sum(axis=0)
            least = np.fmin(least, np.fmin.reduce(values))
            most = np.fmax(most, np.fmax.reduce(values))
            infinite += values.sum(axis=0, where=np.isinf(values))
            known = ~np.isnan(values)
            count += known.sum(axis=0)
            # Deviations from the running mean, before and after this part, as in Welford's method.
            before = np.where(np.isfinite(values), values - mean, 0)
            mean += before.sum(axis=0) / np.maximum(count, 1)
            squares += (before * (values - mean)).sum(axis=0, where=np.isfinite(values))
        mean = np.where(count > 0, mean + infinite, np.nan)
        std = np.where(np.isclose(least, most, rounding, 0), 0, np.sqrt(squares / (count - 1)))
        std = np.where((count > 1) & np.isfinite(mean), std, np.nan)
        mean = np.where(least == most, least, mean)
        is_same = (std == 0) & (above > 0) & (below > 0)
        z = np.where(is_same, np.nan, (observed - mean) / std)
    p = np.minimum(1, 2 * (1 + np.minimum(above, below)) / (1 + count))
    p = np.where(np.isnan(observed) | (count == 0), np.nan, p)
    return Significance(mean, std, z, p, count.astype(int))
