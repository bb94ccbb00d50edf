"""Names beside their nodes, each where it covers the least."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxnet.plots.style import as_plain_text, shortened

FONT_SIZE = 7.5
LETTER_WIDTH = 0.6
DISTANCES = (0, 9, 20, 34, 50, 70)
"""In points. A name that is not right beside its node gets a line to it."""
MOST_AVOIDED = 500
_TURNS = np.array([3, 9, 0, 6, 2, 4, 8, 10, 1, 5, 7, 11]) * np.pi / 6
_DIRECTIONS = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


def name_nodes(
    ax: Any,
    positions: Float[np.ndarray, "nodes 2"],
    radii: Float[np.ndarray, " nodes"],
    names: Sequence[tuple[int, str, bool]],
) -> None:
    """`names` are the nodes with their labels and whether these are bold, the first served best."""
    from matplotlib.patheffects import withStroke

    ax.apply_aspect()
    points = ax.transData.transform(positions) * 72 / ax.figure.dpi
    low, high = ax.bbox.get_points() * 72 / ax.figure.dpi
    distances = np.repeat(DISTANCES, len(_DIRECTIONS))
    directions = np.tile(_DIRECTIONS, (len(DISTANCES), 1))
    costs = np.full(len(points), 8.0 * (len(points) <= MOST_AVOIDED))
    costs[[node for node, *_ in names]] = 30
    # What to avoid, as boxes by their centres and half their sides. Each name then joins them.
    centres, halves, costs = points[costs > 0], np.tile(radii[costs > 0, None], 2), costs[costs > 0]
    for node, label, is_bold in names:
        text = shortened(label)
        half = FONT_SIZE / 2 * np.array([LETTER_WIDTH * (1 + is_bold / 6) * len(text) + 0.4, 1.15])
        offsets = directions * (radii[node] + 1 + distances[:, None])
        offsets += half * np.clip(1.6 * directions, -1, 1)
        places = points[node] + offsets
        covers = (abs(places[:, None] - centres) < half + halves).all(axis=2)
        is_outside = ((places - half < low) | (places + half > high)).any(axis=1)
        best = np.argmin(covers @ costs + distances + 40 * is_outside)
        centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
        costs = np.append(costs, 200)
        line = {"arrowstyle": "-", "linewidth": 0.5, "color": "0.15", "shrinkB": radii[node]}
        annotation = ax.annotate(
            text,
            positions[node],
            offsets[best],
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=FONT_SIZE,
            fontweight="bold" if is_bold else "normal",
            color="black",
            path_effects=[withStroke(linewidth=2, foreground="white", alpha=0.9)],
            bbox={"pad": 0, "visible": False},
            arrowprops=line | {"shrinkA": 0} if distances[best] else None,
            zorder=5 if distances[best] else 6,
            in_layout=False,
        )
        as_plain_text(annotation)
