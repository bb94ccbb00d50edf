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

from jaxnet.io.readers.listing import FileError, option, shown
from jaxnet.io.readers.tables.cells import Cells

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
        regular = self._regular_cells() if len(self.text) > LARGE_TEXT else None
        if regular is not None and regular.shape[1] == (width or max(regular.shape[1], 2)):
            return regular
        # Without a header to fix the width, any row may add a weight.
        width = width or max(3, *(len(row.cells) for row in self.head))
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

    def _regular_cells(self) -> Cells | None:
        """The same without a Python object per cell, if the table is regular enough for NumPy."""
        by_blanks = self.delimiter == " "
        # NumPy takes bytes of some letters for blanks, and a quote after padding for a letter.
        would_differ = not self.text.isascii() if by_blanks else ' "' in self.text
        if would_differ or self.text.count('"') % 2:
            return None
        longest = max(len(cell.encode()) for row in self.head for cell in row.cells)
        width = max(len(row.cells) for row in self.head)
        room = MAX_BYTES_PER_CHARACTER * len(self.text) / (width * (self.text.count("\n") + 1))
        for size in (size for size in CELL_SIZES if longest < size <= room):
            try:
                cells = np.loadtxt(
                    io.BytesIO(self.text.encode()),
                    f"S{size}",
                    comments=None,
                    delimiter=None if by_blanks else self.delimiter,
                    quotechar='"',
                    skiprows=self.first_line - 1,
                    encoding="latin-1",
                    ndmin=2,
                )
            except ValueError:
                return None
            letters = cells.view(np.uint8).reshape(*cells.shape, size)
            if (letters[:, 0, 0] <= ord(" ")).any():  # Such a row may be empty.
                return None
            if not letters[..., -1].any():  # Otherwise a cell was cut short.
                return cells
        return None


def _without_padding(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
