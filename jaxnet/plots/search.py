"""The picture of `jaxnet search --plot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxnet.dynamics.searching.navigability import PROGRESS, Outcome
from jaxnet.plots.style import COLOURS, DASHES, figure_file


class Trace(NamedTuple):
    """How one guidance fared, and the nodes that its agents passed."""

    kind: str
    label: str
    outcome: Outcome
    degree: Float[np.ndarray, " progress"]
    similarity: Float[np.ndarray, " progress"]


def plot_searches(traces: Sequence[Trace], path: Path, *, title: str) -> None:
    """Success and stretch above, and below the climb to the hubs and the descent to the target."""
    with figure_file(path, (10, 6.2 + 0.2 * len(traces))) as figure:
        figure.suptitle(title)
        grid = figure.add_gridspec(2, height_ratios=[1 + 0.2 * len(traces), 5])
        upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        success, stretch = upper.subplots(1, 2, sharey=True)
        _draw_bars(success, traces, [trace.outcome.success for trace in traces], "success rate")
        _draw_bars(stretch, traces, [trace.outcome.stretch for trace in traces], "stretch")
        success.set_xlim(0, 1.12)
        success.invert_yaxis()

        degree, similarity = lower.subplots(1, 2)
        _draw_profiles(degree, traces, [trace.degree for trace in traces])
        _draw_profiles(similarity, traces, [trace.similarity for trace in traces])
        degree.set(title="Zooming out", ylabel="mean degree")
        similarity.set(title="Zooming in", ylabel="mean cosine similarity to the target")
        lower.legend(handles=degree.lines, loc="outside lower center", ncols=5)


def _colours(traces: Sequence[Trace]) -> list[str]:
    """One for each kind of guidance."""
    kinds = list(dict.fromkeys(trace.kind for trace in traces))
    return [COLOURS[kinds.index(trace.kind) % len(COLOURS)] for trace in traces]


def _draw_bars(axis: Any, traces: Sequence[Trace], values: Sequence[float], name: str) -> None:
    colours = _colours(traces)
    bars = axis.barh([trace.label for trace in traces], np.nan_to_num(values), color=colours)
    labels = ["no success" if np.isnan(value) else f"{value:.3f}" for value in values]
    axis.bar_label(bars, labels, padding=3)
    axis.set(xlabel=name, xmargin=0.15, axisbelow=True)
    axis.grid(False, axis="y")


def _draw_profiles(axis: Any, traces: Sequence[Trace], profiles: Sequence[Any]) -> None:
    for number, (trace, profile) in enumerate(zip(traces, profiles, strict=True)):
        variant = sum(earlier.kind == trace.kind for earlier in traces[:number])
        dashes = DASHES[variant % len(DASHES)]
        axis.plot(PROGRESS, profile, dashes, color=_colours(traces)[number], label=trace.label)
    axis.set_ylim(bottom=0)
    axis.set_xlabel("progress along the successful paths")
    axis.set_xticks([0, 0.25, 0.5, 0.75, 1], ["source", "¼", "½", "¾", "target"])
