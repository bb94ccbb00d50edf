"""The picture of `jaxnet proximity --plot`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxnet.io.writers.pairs import RowBlock
from jaxnet.plots.style import figure_file, shortened, use_plain_ticks

MOST_CELLS = 600
MOST_LABELS = 80


class HeatMap:
    """Means over cells of neighbouring rows and columns, so that no n × n array is needed.

    A node's entry for itself would take up the colour scale, and is left out, as are infinite ones.
    """

    def __init__(self, labels: Sequence[str], nodes: Sequence[int], others: Sequence[int]) -> None:
        self.rows, self.columns = ([labels[node] for node in axis] for axis in (nodes, others))
        self.others = np.asarray(others)
        shape = (min(len(nodes), MOST_CELLS), min(len(others), MOST_CELLS))
        self.sums, self.counts = np.zeros(shape), np.zeros(shape)

    def watch(self, blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
        """Pass the blocks on, and add them to the picture."""
        height, width = self.sums.shape
        cells = np.arange(len(self.columns)) * width // len(self.columns)
        done = 0
        for block in blocks:
            for node, values, _ in zip(*block, strict=True):
                shown = np.isfinite(values) & (self.others != node)
                row = done * height // len(self.rows)
                self.sums[row] += np.bincount(cells[shown], values[shown], width)
                self.counts[row] += np.bincount(cells[shown], minlength=width)
                done += 1
            yield block

    def means(self) -> Float[np.ndarray, "rows columns"]:
        return self.sums / np.where(self.counts > 0, self.counts, np.nan)

    def draw(self, path: Path, name: str, *, large_is_close: bool) -> None:
        from matplotlib import colormaps
        from matplotlib.colors import LogNorm, Normalize

        means = self.means()
        positive = means[means > 0]
        logarithmic = positive.size and not (means < 0).any() and np.ptp(np.log10(positive)) > 2
        colours = colormaps["viridis" if large_is_close else "viridis_r"]
        side = 10 if 30 < len(self.columns) <= MOST_LABELS else 7.5
        with figure_file(path, (side + 1, min(side, 3.5 + 0.2 * len(self.rows)))) as figure:
            axis = figure.add_subplot()
            image = axis.imshow(
                means,
                colours.with_extremes(bad="0.85"),
                LogNorm() if logarithmic else Normalize(),
                aspect="auto",
                interpolation="nearest",
                extent=(-0.5, len(self.columns) - 0.5, len(self.rows) - 0.5, -0.5),
            )
            bar = figure.colorbar(image, label=name)
            if logarithmic:
                use_plain_ticks(bar.ax.yaxis)
            _label(axis.xaxis, "other", self.columns, rotation=90)
            _label(axis.yaxis, "node", self.rows, rotation=0)
            grey = "0, infinite" if logarithmic else "infinite"
            axis.set_title(f"Bright is close; grey is {grey} or the node itself", fontsize="medium")
            axis.grid(False)


def _label(axis: Any, name: str, labels: Sequence[str], rotation: int) -> None:
    if len(labels) > MOST_LABELS:
        axis.set_label_text(f"{name}, by its position in the file")
        return
    shown = [shortened(label) for label in labels]
    size = "small" if len(labels) <= 40 else "x-small"
    axis.set_ticks(range(len(labels)), shown, rotation=rotation, fontsize=size)
    axis.set_label_text(name)
