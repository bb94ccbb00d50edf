"""Rows of a matrix over pairs of nodes, written as they arrive."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.netcdf import writing_netcdf
from jaxnet.io.writers.tables import Row, write_csv

SUFFIXES = (".csv", ".npy", ".nc")
LABEL_COLUMNS = ("axis", "index", "label")


class RowBlock(NamedTuple):
    nodes: Sequence[int]
    values: Float[np.ndarray, "rows others"]
    closeness: Float[np.ndarray, "rows others"]
    """What ranks the values: large is close."""


def pair_rows(
    blocks: Iterable[RowBlock],
    labels: Sequence[str],
    others: Sequence[int],
    *,
    top: int | None,
    by_other: bool,
) -> Iterator[Row]:
    """(node, other, value) for distinct nodes, closest first for each node, or for each other."""
    if by_other:
        nodes, values, closeness = map(np.concatenate, zip(*blocks, strict=True))
        turned = RowBlock(others, values.T, closeness.T)
        for other, node, value in pair_rows(
            [turned], labels, nodes.tolist(), top=top, by_other=False
        ):
            yield node, other, value
        return
    columns = np.asarray(others)
    for block in blocks:
        for node, values, closeness in zip(*block, strict=True):
            order = np.argsort(-closeness, kind="stable")
            order = order[columns[order] != node][:top]
            for other, value in zip(columns[order].tolist(), values[order].tolist(), strict=True):
                yield labels[node], labels[other], value


def write_pairs(
    path: Path,
    blocks: Iterable[RowBlock],
    labels: Sequence[str],
    nodes: Sequence[int],
    others: Sequence[int],
    *,
    name: str,
    **ranking: Any,
) -> None:
    """A table of pairs, or a matrix with its labels, as the suffix says."""
    suffix = path.suffix.lower()
    row_labels, column_labels = ([labels[node] for node in axis] for axis in (nodes, others))
    if suffix == ".csv":
        write_csv(path, ["node", "other", "value"], pair_rows(blocks, labels, others, **ranking))
    elif suffix == ".nc":
        axes = {"node": row_labels, "other": column_labels}
        with writing_netcdf(
            path, axes, {"value": (list(axes), float)}, {"measure": name}
        ) as arrays:
            start = 0
            for _, block, _ in blocks:
                arrays["value"][start : start + len(block)] = block
                start += len(block)
    else:
        beside = _free_for_labels(path.with_suffix(".labels.csv"))
        header = {"descr": "<f8", "fortran_order": False, "shape": (len(nodes), len(others))}
        with replacing(path) as partial, partial.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(block.astype("<f8").tobytes() for _, block, _ in blocks)
            # An .npy file has no room for labels, so they go beside it.
            positions = [("row", *pair) for pair in enumerate(row_labels)]
            positions += [("column", *pair) for pair in enumerate(column_labels)]
            write_csv(beside, LABEL_COLUMNS, positions)


def _free_for_labels(path: Path) -> Path:
    """The user did not name this file, so it may only replace an earlier one of its kind."""
    if path.exists():
        with path.open("rb") as file:
            if not file.readline(100).startswith(",".join(LABEL_COLUMNS).encode()):
                raise ValueError(f"the labels would overwrite {path}; choose another name")
    return path
