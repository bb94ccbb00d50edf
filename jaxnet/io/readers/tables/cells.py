"""Arrays of cells, and numbering their different texts."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from jaxnet.io.readers.listing import Indices

Cells: TypeAlias = NDArray[Any]
"""Text, as `str` objects or as UTF-8 of a fixed width. `distinct` reads either."""
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def distinct(cells: Cells) -> tuple[Indices, list[str]]:
    """The different texts in order of appearance, and for each cell the index of its text."""
    flat = cells.ravel()
    if flat.dtype == object:
        index: dict[str, int] = {}
        codes = [index.setdefault(text, len(index)) for text in flat.tolist()]
        return np.array(codes, np.int64).reshape(cells.shape), list(index)
    first = _first_occurrences(flat)
    new = np.flatnonzero(first == np.arange(first.size, dtype=first.dtype))
    numbers = np.empty_like(first)
    numbers[new] = np.arange(new.size)
    numbers, texts = numbers[first], [text.decode() for text in flat[new].tolist()]
    stripped = [text.strip() for text in texts]
    if stripped != texts:
        renumbered, texts = distinct(np.array(stripped, object))
        numbers = renumbered[numbers]
    return numbers.reshape(cells.shape), texts


def _first_occurrences(cells: Cells) -> Indices:
    """For each cell of fixed width, the position of the first one that equals it.

    Sorting integers that hold a hash above a position is several times faster than `np.unique`
    or `pandas.factorize`, and this step is most of the time that a long file takes.
    """
    words, bits = cells.view(np.uint64).reshape(-1, cells.itemsize // 8), cells.size.bit_length()
    keys = np.zeros(cells.size, np.uint64)
    for word in words.T:
        keys ^= word
        keys *= HASH_MULTIPLIER
    keys >>= bits
    keys <<= bits
    keys |= np.arange(cells.size, dtype=np.uint32)
    keys.sort()
    positions = keys.astype(np.int32) & (2**bits - 1)
    keys >>= bits
    starts = np.flatnonzero(np.append(cells.size > 0, keys[1:] != keys[:-1]))
    first = np.empty(cells.size, np.int32)
    first[positions] = np.repeat(positions[starts], np.diff(starts, append=cells.size))
    # The few cells that only share a hash with an earlier one are matched exactly.
    others = np.flatnonzero((words != words[first]).any(axis=1))
    _, earliest, group = np.unique(cells[others], return_index=True, return_inverse=True)
    first[others] = others[earliest][group]
    return first


def is_empty(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(cells == "" if cells.dtype == object else np.strings.strip(cells) == b"")
