"""The picture of `jaxnet centrality --null --plot`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxnet.graph.structure import degrees
from jaxnet.io.network import Network
from jaxnet.plots.style import COLOURS, figure_file, shortened, use_log_scale

LEVEL = 0.05
MOST_NAMED = 12

Statistics = Mapping[str, Float[np.ndarray, " nodes"]]


def plot_outliers(network: Network, tests: Mapping[str, Statistics], path: Path) -> None:
    """For each measure, every node's z over its degree, beside the names of those farthest out."""
    varying = {name: test for name, test in tests.items() if not np.isnan(test["z"]).all()}
    tests, counts = varying or tests, np.asarray(degrees(network.graph.to_undirected()))
    with figure_file(path, (10, 4 * len(tests))) as figure:
        rows = figure.subplots(len(tests), 2, squeeze=False, width_ratios=(3, 2))
        for (left, right), (name, test) in zip(rows, tests.items(), strict=True):
            stands_out = test["p_adjusted"] <= LEVEL
            _draw_all(left, counts, test["z"], stands_out)
            left.set_title(f"{name}: {stands_out.sum():,} of {counts.size:,} nodes stand out")
            _draw_farthest(right, network, test["z"], stands_out)


def _draw_all(axis: Any, counts: np.ndarray, z: np.ndarray, stands_out: np.ndarray) -> None:
    axis.axhline(0, color="black", linewidth=0.8)
    axis.plot(counts[~stands_out], z[~stands_out], ".", color="0.65", label="the others")
    style = {"color": COLOURS[0], "markersize": 4, "label": f"adjusted p ≤ {LEVEL}"}
    axis.plot(counts[stands_out], z[stands_out], "o", **style)
    if counts.max() > 30 * counts[counts > 0].min(initial=math.inf):
        use_log_scale(axis, "x")
    axis.set(xlabel="degree", ylabel="z against the rewired copies")
    axis.legend()


def _draw_farthest(axis: Any, network: Network, z: np.ndarray, stands_out: np.ndarray) -> None:
    known = np.flatnonzero(~np.isnan(z))
    nodes = known[np.lexsort((abs(z[known]), stands_out[known]))][-MOST_NAMED:]
    nodes = nodes[np.argsort(z[nodes])]
    longest = 1.2 * abs(z[np.isfinite(z)]).max(initial=1)
    colours = [COLOURS[0] if stands_out[node] else "0.65" for node in nodes]
    bars = axis.barh(range(nodes.size), np.clip(z[nodes], -longest, longest), color=colours)
    axis.bar_label(bars, [f"{x:.1f}" for x in z[nodes]], padding=2, fontsize="small")
    axis.set_yticks(range(nodes.size), [shortened(network.labels[node]) for node in nodes])
    axis.set(xlabel="z", title="The farthest out")
    axis.margins(x=0.2)
    axis.grid(False)
