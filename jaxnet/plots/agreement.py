"""The picture of `jaxnet centrality --plot`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxnet.plots.style import COLOURS, DASHES, figure_file, use_log_scale
from jaxnet.statistics.overlap import top_overlap

TIE = 1e-6
"""Scores this close, relative to their size, differ by rounding alone."""


def plot_agreement(scores: Mapping[str, Float[np.ndarray, " nodes"]], path: Path) -> None:
    """Rank correlations of all measures, and the top overlap of each with the first."""
    names, ranks = list(scores), np.array([_ranks(values) for values in scores.values()])
    with figure_file(path, (12, 5.2)) as figure:
        left, right = figure.subplots(1, 2)
        _draw_correlations(left, names, rank_correlations(ranks))
        sizes = np.arange(1, ranks.shape[1] + 1)
        for number, name in enumerate(names[1:]):
            colour, dashes = COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]
            overlap = top_overlap(ranks[0], ranks[number + 1])
            right.plot(sizes, overlap, dashes, color=colour, label=name)
        use_log_scale(right, "x")
        right.set(xlabel="number of top nodes", ylabel="top overlap", ylim=(0, 1.02))
        right.set_title(f"Agreement with {names[0]} at the top")
        right.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _ranks(values: Float[np.ndarray, " nodes"]) -> Float[np.ndarray, " nodes"]:
    """Tied nodes share the mean of their ranks."""
    order = np.argsort(values)
    groups = np.r_[0, np.cumsum(np.diff(values[order]) > TIE * values[order][1:])]
    sizes, ranks = np.bincount(groups), np.empty_like(values)
    ranks[order] = (np.cumsum(sizes) - sizes / 2)[groups]
    return ranks


def rank_correlations(
    ranks: Float[np.ndarray, "measures nodes"],
) -> Float[np.ndarray, "measures measures"]:
    """NaN for a measure that scores all nodes alike."""
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    directions = centred / np.where(lengths > 0, lengths, np.nan)
    correlations: np.ndarray = directions @ directions.T
    return correlations


def _draw_correlations(axis: Any, names: list[str], correlations: np.ndarray) -> None:
    image = axis.imshow(correlations, "viridis", vmax=1, vmin=np.nanmin([0.9, *correlations.flat]))
    for (row, column), value in np.ndenumerate(correlations):
        text = "–" if np.isnan(value) else f"{value:.2f}"
        colour = "white" if image.norm(value) < 0.6 else "black"
        axis.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    axis.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axis.set_yticks(range(len(names)), names)
    axis.set_title("Spearman's rank correlation")
    axis.grid(False)
