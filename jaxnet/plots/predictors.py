"""The picture of `jaxnet links --evaluate --plot`."""

from pathlib import Path
from typing import Any

from jaxnet.plots.style import COLOURS, figure_file


def plot_predictors(table: Any, path: Path) -> None:
    """A panel for each metric, from a DataFrame with its `mean` and `sem` for each predictor."""
    metrics = list(table.columns.unique(0))
    with figure_file(path, (3.6 * len(metrics), 1.4 + 0.35 * len(table))) as figure:
        axes = figure.subplots(1, len(metrics), sharey=True)
        for axis, metric in zip(axes, metrics, strict=True):
            means, errors = table[metric]["mean"], table[metric]["sem"]
            axis.errorbar(means, list(table.index), xerr=errors, fmt="o", color=COLOURS[0])
            axis.set_xlabel(metric)
        axes[0].invert_yaxis()
        figure.suptitle("Finding hidden edges: means over the splits, with standard errors")
