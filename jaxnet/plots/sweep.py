"""The picture of `jaxnet sweep`."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnet.io.writers.text import for_terminal
from jaxnet.plots.style import COLOURS, DASHES, figure_file, use_log_scale, use_plain_ticks
from jaxnet.sweeps.grid import FAILED, REPLICATE, describe
from jaxnet.sweeps.summary import count_not_finite, mean_and_deviation, result_names

if TYPE_CHECKING:
    import xarray

MOST_CURVES = 14


def plot_sweep(
    results: "xarray.Dataset",
    path: Path,
    *,
    title: str = "",
    quantity: str = "",
    captions: Mapping[str, str] | None = None,
) -> None:
    """Means and standard deviations over the replicates, along each result's longest axis.

    Results share one panel if they are all the same `quantity`, and otherwise get one each.
    """
    names = result_names(results)
    panels = [names] if quantity else [[name] for name in names]
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    size = (6.4, 4.4) if len(panels) == 1 else (4.4 * columns, 3.4 * rows)
    with figure_file(path, size) as figure:
        figure.suptitle(for_terminal(title))
        for number, panel in enumerate(panels):
            axis = figure.add_subplot(rows, columns, number + 1)
            _draw_panel(axis, results[[*panel, FAILED]], captions or {})
            axis.set_ylabel(quantity or panel[0])
            axis.set_title(_gaps(results, panel), fontsize="small", loc="right")


def _gaps(results: "xarray.Dataset", names: list[str]) -> str:
    """What the curves of a panel cannot show."""
    counts = Counter({"failed": int(results[FAILED].sum())})
    for name in names:
        counts.update({k: int(v.sum()) for k, v in count_not_finite(results, name).items()})
    return ", ".join(f"{count:,} {kind}" for kind, count in (+counts).items())


def _mark_infinite(axis: Any, x: np.ndarray, means: np.ndarray, colour: str) -> None:
    """With arrowheads on the upper or lower edge."""
    for infinity, edge, marker in ((np.inf, 1, "^"), (-np.inf, 0, "v")):
        if (places := x[means == infinity]).size:
            style = {"color": colour, "clip_on": False, "transform": axis.get_xaxis_transform()}
            axis.plot(places, np.full(places.size, edge), marker, **style)


def _scale_for_grid(axis: Any, x: np.ndarray) -> None:
    """Logarithmic, if the sorted values span a decade and lie more evenly so. A 0 keeps a place."""
    positive = x[(x > 0) & np.isfinite(x)]
    if x[0] < 0 or positive.size < 3 or positive[-1] < 10 * positive[0]:
        return
    widest_linear, widest_log = (np.diff(v).max() / np.ptp(v) for v in (positive, np.log(positive)))
    if widest_log >= widest_linear:
        return
    if x[0] > 0:
        use_log_scale(axis, "x")
    else:
        axis.set_xscale("symlog", linthresh=positive[0], linscale=0.5)
        use_plain_ticks(axis.xaxis)


def _draw_panel(axis: Any, results: "xarray.Dataset", captions: Mapping[str, str]) -> None:
    names = result_names(results)
    others = [str(dim) for dim in results.dims if dim != REPLICATE]
    if not others:
        for name in names:
            values = results[name].values.astype(float)
            axis.plot(np.sort(values[np.isfinite(values)]), ".-")
        axis.set_xlabel("replicates, sorted")
        return
    along = max(others, key=lambda dim: results.sizes[dim])
    others.remove(along)
    numeric = results[along].dtype.kind in "iuf"
    results = results.sortby(along) if numeric else results
    x = results[along].values if numeric else [for_terminal(str(v)) for v in results[along].values]
    curves = itertools.product(names, *(results[dim].values.tolist() for dim in others))
    count = len(names) * math.prod(results.sizes[dim] for dim in others)
    means: list[float] = []
    for number, (name, *values) in enumerate(itertools.islice(curves, MOST_CURVES)):
        point = dict(zip(others, values, strict=True))
        unbounded, deviation = mean_and_deviation(results.sel(point), str(name))
        mean = np.where(np.isfinite(unbounded), unbounded, np.nan)
        words = [captions.get(str(name), str(name))] if len(names) > 1 else []
        if point:
            words.append(describe(point))
        colour = COLOURS[number % len(COLOURS)]
        axis.plot(
            x,
            mean,
            linestyle=DASHES[number % len(DASHES)] if numeric else "",
            marker="o" if len(x) <= 25 else "",
            markersize=4,
            color=colour,
            label=", ".join(words),
        )
        if numeric:
            axis.fill_between(x, mean - deviation, mean + deviation, color=colour, alpha=0.2, lw=0)
        else:
            axis.errorbar(x, mean, deviation, linestyle="", color=colour)
        _mark_infinite(axis, np.asarray(x), unbounded, colour)
        means.extend(mean[np.isfinite(mean)])
    if means and 0 < 100 * min(means) < max(means):
        use_log_scale(axis, "y")
    if numeric:
        _scale_for_grid(axis, np.asarray(x, float))
    axis.set_xlabel(captions.get(along, along))
    if count > 1:
        axis.legend(title=f"the first {MOST_CURVES} of {count}" if count > MOST_CURVES else None)
