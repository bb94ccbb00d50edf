"""Arrays of cells, and numbering their different texts."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from jaxnet.io.readers.listing import Indices

Cells: TypeAlias = NDArray[Any]
"""Text, as `str` objects or as UTF-8 of a fixed width. `distinct` reads either.

Among the objects, a whole column may be of floats, which then stand for their text.
"""
# Spaces that do not break look like plain ones, and those of no width like nothing.
_INVISIBLE = str.maketrans("\xa0\u2007\u202f", "   ", "\u200b\u2060\ufeff")


def cleaned(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_INVISIBLE)).strip()


def distinct(cells: Cells) -> tuple[Indices, list[str]]:
    """The different texts in order of appearance, and for each cell the index of its text."""
    flat = cells.ravel()
    if flat.dtype == object:
        index: dict[str, int] = {}
        codes = [index.setdefault(text, len(index)) for text in flat.tolist()]
        return np.array(codes, np.int64).reshape(cells.shape), list(map(str, index))
    import pandas

    # Eight bytes at a time as integers, which is several times faster than text.
    first, *others = flat.view(np.uint64).reshape(-1, flat.itemsize // 8).T
    numbers, seen = pandas.factorize(first)
    for word in filter(np.any, others):
        numbers, seen = pandas.factorize(numbers << 32 | pandas.factorize(word)[0])
    examples = np.empty(len(seen), flat.dtype)
    examples[numbers] = flat
    texts = [text.decode() for text in examples.tolist()]
    if (clean := list(map(cleaned, texts))) != texts:
        renumbered, texts = distinct(np.array(clean, object))
        numbers = renumbered[numbers]
    return numbers.reshape(cells.shape), texts


def is_empty(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(cells == "" if cells.dtype == object else np.strings.strip(cells) == b"")
