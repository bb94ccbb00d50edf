"""The picture of `jaxnet proximity --plot` for one row or one column."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from jaxnet.io.network import Network
from jaxnet.io.writers.pairs import RowBlock
from jaxnet.plots.network import FIGURE_SIZE, draw
from jaxnet.plots.style import figure_file, shortened


class ColouredNetwork:
    def __init__(self, network: Network, node: int, *, is_row: bool) -> None:
        self.network, self.node, self.is_row = network, node, is_row
        self.parts: list[np.ndarray] = []

    def watch(self, blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
        """Pass the blocks on, and keep their values."""
        for block in blocks:
            self.parts.append(block.values.ravel())
            yield block

    def draw(self, path: Path, name: str, *, large_is_close: bool) -> None:
        own = shortened(self.network.labels[self.node])
        title = f"{name} [{own}, node]" if self.is_row else f"{name} [node, {own}]"
        with figure_file(path, FIGURE_SIZE) as figure:
            values, axes = np.concatenate(self.parts), figure.add_subplot()
            draw(
                self.network,
                values,
                ax=axes,
                highlight=[self.node],
                label=title,
                large_is_close=large_is_close,
            )
