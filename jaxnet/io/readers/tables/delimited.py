"""From delimited text to rows and columns of cells, all of which stay text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, SupportsInt

import numpy as np

from jaxnet.io.readers.listing import FileError, Indices, option, shown
from jaxnet.io.readers.tables.cells import Cells, cleaned, distinct, is_empty

HEAD_ROWS = 200
LARGE_TEXT = 100_000
MAX_PADDING = 10_000_000
CELL_SIZES = (8, 16, 32, 64, 128)
MAX_BYTES_PER_CHARACTER = 16


class Row(NamedTuple):
    """The cells of a row, without padding and without empty ones at its end."""

    line: int
    cells: list[str]


@dataclass
class Table:
    """Rows with any content, from `first_line` on. A space as delimiter means any run of blanks."""

    text: str
    delimiter: str
    first_line: int = 1

    def rows(self) -> Iterator[Row]:
        lines: Iterator[str] = (line[0] for line in re.finditer(r".*\n|.+", self.text))
        if self.delimiter == " ":
            lines = (line.replace("\t", " ") for line in lines)
        # A quote that is never closed swallows this last line, which is how it shows.
        lines = chain(lines, ["\0"])
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if cells == ["\0"]:
                    return
                if cells and cells[-1].endswith("\0"):
                    raise csv.Error
                if line >= self.first_line and (cells := _without_padding(cells)):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error:
            raise FileError("a quote is never closed, or a cell is too long", line) from None

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self.rows(), HEAD_ROWS))

    def line_of(self, row: SupportsInt) -> int:
        return next(islice(self.rows(), int(row), None)).line

    def cells(self, width: int | None = None) -> Cells:
        """All rows, with empty cells to make up `width`. A longer row is refused."""
        # Without a header to fix the width, any row may add a weight.
        filled = width or max(2, *(len(row.cells) for row in self.head))
        if len(self.text) > LARGE_TEXT and (packed := self._packed_cells(filled)) is not None:
            return packed
        width = width or max(3, filled)
        flat: list[str] = []
        for line, cells in self.rows():
            # Short rows under a very long header would take memory out of all proportion.
            if len(cells) > width or len(flat) > len(self.text) + MAX_PADDING:
                raise FileError(
                    f"expected {width} cells but found {len(cells)}: {shown(*cells)}; quote "
                    f"names that hold {self.delimiter!r}, or pass {option('delimiter', 'D')}",
                    line,
                )
            flat += cells + [""] * (width - len(cells))
        return np.array(flat, object).reshape(-1, width)

    def distinct_ends(self, cells: Cells, source: int, target: int) -> tuple[Indices, list[str]]:
        """`distinct` of these two columns of the table's own cells."""
        pair = slice(source, target + 1) if target == source + 1 else [source, target]
        return distinct(cells[:, pair])

    def _packed_cells(self, width: int) -> Cells | None:
        """The same without a Python object per cell, unless rows or cells are too long for that."""
        import pandas

        if not self.delimiter.isascii():
            return None
        data = self.text.split("\n", self.first_line - 1)[-1].encode()
        longest = max(len(cell.encode()) for row in self.head for cell in row.cells)
        room = MAX_BYTES_PER_CHARACTER * len(data) / (width * (data.count(b"\n") + 1))
        for size in (size for size in CELL_SIZES if longest < size <= room):
            try:
                frame = pandas.read_csv(
                    io.BytesIO(data),
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    header=None,
                    dtype=f"S{size}",
                    na_filter=False,
                    skipinitialspace=True,
                )
            except ValueError:
                return None
            cells = np.stack([np.asarray(frame[column], f"S{size}") for column in frame], axis=1)
            if cells.view(np.uint8)[:, size - 1 :: size].any():  # A cell was cut short.
                continue
            if cells.shape[1] < width or not is_empty(cells[:, width:]).all():
                return None
            maybe_empty = np.flatnonzero(is_empty(cells[:, 0]))
            empty = maybe_empty[is_empty(cells[maybe_empty]).all(axis=1)]
            return np.delete(cells[:, :width], empty, axis=0)
        return None


def _without_padding(cells: list[str]) -> list[str]:
    cells = list(map(cleaned, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells
