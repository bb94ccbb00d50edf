"""Work in several calls, for a caller that writes results as they come and counts its progress."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from jaxnet.core.blocks import even_size
from jaxnet.queries.declaration import Measure, PairMeasure

PART_ENTRIES = 2**21
WANTED_PARTS = LARGER_PARTS = 16
SMALL_PART = 256
WHOLE_LIMIT = 6000
"""Up to this many nodes, one dense computation is quicker than iterating for every row."""


class Part(NamedTuple):
    items: Sequence[int]
    padded: Int[np.ndarray, " size"]
    """The items, repeated up to the size of every part, so that all share one compilation."""
    share: float
    """Of all items, those in this part and before it."""


def cut(items: Sequence[int], entries_each: int) -> Iterator[Part]:
    total = len(items)
    most = min(PART_ENTRIES // entries_each, max(SMALL_PART, total // WANTED_PARTS))
    size = even_size(total, most)
    for start in range(0, total, size):
        part = items[start : start + size]
        yield Part(part, np.resize(part, size), (start + len(part)) / total)


def cut_rows(measure: Measure | None, rows: Sequence[int], num_nodes: int) -> Iterator[Part]:
    """Parts are larger where each call begins with work for all nodes, and one if it does all."""
    if isinstance(measure, PairMeasure) and measure.rows is None:
        return iter([Part(rows, np.array(rows), 1)])
    if isinstance(measure, PairMeasure) and measure.rows_need_diagonal:
        return cut(rows, -(-num_nodes // LARGER_PARTS))
    return cut(rows, num_nodes)


def is_best_whole(measure: PairMeasure, num_rows: int, num_nodes: int) -> bool:
    """Whether these rows should be taken from the whole matrix, in one call."""
    if measure.whole is None:
        return False
    return measure.rows is None or num_rows == num_nodes <= WHOLE_LIMIT
