"""A table of pandas as the cells that its file would have, for which the rules are written."""

import re
from collections.abc import Iterator
from typing import Any, SupportsInt
from unicodedata import normalize

import numpy as np

from jaxnet.graph.naming import as_label
from jaxnet.io.readers.listing import Indices, numbered
from jaxnet.io.readers.tables.cells import Cells, cleaned, distinct
from jaxnet.io.readers.tables.delimited import HEAD_ROWS, Row, Table
from jaxnet.io.readers.tables.layout import Layout

FIRST_LINE = 2
"""That of the first row, below the names of the columns."""


class FrameTable(Table):
    """Nothing is parsed, so no comma, quote or # in a label means anything."""

    def __init__(self, frame: Any, ends: tuple[int, ...] = ()) -> None:
        super().__init__(text="", delimiter=",", first_line=FIRST_LINE)
        self._frame = frame
        self._ends = {end: _coded(frame.iloc[:, end]) for end in ends}

    def rows(self) -> Iterator[Row]:
        for start in range(0, len(self._frame), HEAD_ROWS):
            block = self._frame.iloc[start : start + HEAD_ROWS].to_numpy(object)
            for row, cells in enumerate(as_texts(block.ravel()).reshape(block.shape), start):
                yield Row(self.line_of(row), cells.tolist())

    def line_of(self, row: SupportsInt) -> int:
        return int(row) + FIRST_LINE

    def cells(self, width: int | None = None) -> Cells:
        cells = np.empty(self._frame.shape, object, order="F")
        for position, (_, column) in enumerate(self._frame.items()):
            if position in self._ends:
                codes, texts = self._ends[position]
                cells[:, position] = texts[codes]
            elif (column := column.infer_objects()).dtype.kind == "f" and (column % 1 > 0).any():
                # Printing and parsing weights would take longer than all the rest.
                cells[:, position] = column.to_numpy(object, na_value="")
            else:
                cells[:, position] = as_texts(column)
        return cells

    def distinct_ends(self, cells: Cells, source: int, target: int) -> tuple[Indices, list[str]]:
        """From the codes of each column, so that no cell is hashed again."""
        import pandas

        (starts, first), (stops, second) = self._ends[source], self._ends[target]
        merged, texts = distinct(np.append(first, second))
        ends = np.stack([merged[: first.size][starts], merged[first.size :][stops]], axis=1)
        numbers, seen = pandas.factorize(ends.ravel())
        return numbers.reshape(ends.shape), [texts[code] for code in seen.tolist()]


def frame_layout(frame: Any, ends: tuple[int, ...] = ()) -> Layout:
    header = None if is_counting(frame.columns) else Row(FIRST_LINE - 1, column_names(frame))
    return Layout(FrameTable(frame, ends), header, comments=[], notes=[])


def column_names(frame: Any) -> list[str]:
    """The default 0, 1, 2 are no names, so those columns count from 1 like those of a file."""
    if is_counting(frame.columns):
        return numbered(frame.shape[1], 1)
    # `read_csv` fills in an empty name.
    return [re.sub(r"^Unnamed: \d+$", "", name) for name in as_texts(frame.columns)]


def is_counting(axis: Any) -> bool:
    return axis.dtype.kind in "iu" and axis.name is None and np.array_equal(axis, range(len(axis)))


def as_texts(values: Any) -> Cells:
    codes, texts = _coded(values)
    return texts.take(codes)


def _coded(values: Any) -> tuple[Indices, Cells]:
    """Each value's place among the texts of the different ones. A missing value is empty."""
    import pandas

    try:
        codes, found = pandas.factorize(values)
    except TypeError:  # Lists and dicts have no hash.
        codes, found = np.where(pandas.isna(values), -1, np.arange(len(values))), values
    if found.dtype.kind in "iumM":
        texts = found.astype(str).tolist()
    else:
        texts = [normalize("NFC", cleaned(as_label(value))) for value in found.tolist()]
    return codes, np.array([*texts, ""], object)
