"""Tables for files and for the terminal. A cell is a label (a string) or a number."""

import csv
import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.text import for_spreadsheet, for_terminal

Row = Sequence[Any]

NUMBER_WIDTH = 13
LABEL_WIDTH = 32
"""A longer label is not cut, but pushes its row out of line."""


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Numbers keep all their digits."""
    safe = cache(for_spreadsheet)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe, header))
        writer.writerows([safe(c) if isinstance(c, str) else c for c in row] for row in rows)


def aligned_lines(
    columns: Mapping[str, Iterable[str] | None], rows: Iterable[Row]
) -> Iterator[str]:
    """A header and rows. `columns` gives the labels that each column may hold, or None for numbers.

    Rows are never all held, since a table of pairs can have hundreds of millions.
    """

    def formatter(name: str, labels: Iterable[str] | None) -> Callable[[Any], str]:
        if labels is None:
            width = max(NUMBER_WIDTH, len(name))
            return lambda cell: (cell if isinstance(cell, str) else f"{cell:.7g}").rjust(width)
        longest = max(_width(for_terminal(label)) for label in (name, *labels))
        width = min(longest, LABEL_WIDTH)
        return cache(lambda cell: (shown := for_terminal(cell)) + " " * (width - _width(shown)))

    formatters = [formatter(name, labels) for name, labels in columns.items()]
    # The header waits for the first row, so that a computation that fails prints nothing.
    rows = iter(rows)
    for row in itertools.chain([list(columns), *itertools.islice(rows, 1)], rows):
        yield "  ".join(show(cell) for show, cell in zip(formatters, row, strict=True))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
