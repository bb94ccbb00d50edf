"""Rows of a matrix over pairs of nodes, written as they arrive."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.netcdf import writing_netcdf
from jaxnet.io.writers.tables import Row, write_csv

SUFFIXES = (".csv", ".npy", ".nc")
LABEL_COLUMNS = ("axis", "index", "label")

RowBlock = tuple[Sequence[int], np.ndarray]
"""Some nodes, and their rows of the matrix."""


def pair_rows(
    blocks: Iterable[RowBlock], labels: Sequence[str], *, top: int | None, large_is_close: bool
) -> Iterator[Row]:
    """(node, other, value) for every other node, closest first."""
    for nodes, block in blocks:
        for node, values in zip(nodes, block, strict=True):
            order = np.argsort(-values if large_is_close else values, kind="stable")
            others = order[order != node][:top]
            for other, value in zip(others.tolist(), values[others].tolist(), strict=True):
                yield labels[node], labels[other], value


def write_pairs(
    path: Path,
    blocks: Iterable[RowBlock],
    labels: Sequence[str],
    nodes: Sequence[int],
    *,
    name: str,
    **ranking: Any,
) -> None:
    """A table of pairs, or a matrix with its labels, as the suffix says."""
    suffix, row_labels = path.suffix.lower(), [labels[node] for node in nodes]
    if suffix == ".csv":
        write_csv(path, ["node", "other", "value"], pair_rows(blocks, labels, **ranking))
    elif suffix == ".nc":
        axes = {"node": row_labels, "other": labels}
        with writing_netcdf(
            path, axes, {"value": (list(axes), float)}, {"measure": name}
        ) as arrays:
            start = 0
            for _, block in blocks:
                arrays["value"][start : start + len(block)] = block
                start += len(block)
    else:
        beside = _free_for_labels(path.with_suffix(".labels.csv"))
        header = {"descr": "<f8", "fortran_order": False, "shape": (len(nodes), len(labels))}
        with replacing(path) as partial, partial.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(block.astype("<f8").tobytes() for _, block in blocks)
            # An .npy file has no room for labels, so they go beside it.
            positions = [("row", *pair) for pair in enumerate(row_labels)]
            positions += [("column", *pair) for pair in enumerate(labels)]
            write_csv(beside, LABEL_COLUMNS, positions)


def _free_for_labels(path: Path) -> Path:
    """The user did not name this file, so it may only replace an earlier one of its kind."""
    if path.exists():
        with path.open("rb") as file:
            if not file.readline(100).startswith(",".join(LABEL_COLUMNS).encode()):
                raise ValueError(f"the labels would overwrite {path}; choose another name")
    return path
