"""`jaxnet proximity`."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from jaxnet.cli.measures import PAIR_MEASURES, parameter_options, prepare
from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import elapsed_time, progress_bar
from jaxnet.cli.reading import network_command
from jaxnet.io.network import Network
from jaxnet.io.writers.pairs import SUFFIXES, RowBlock, pair_rows, write_pairs
from jaxnet.plots.heat_map import HeatMap

BLOCK_ENTRIES = 2**22
INVERSE_LIMIT = 6000
"""Up to this many nodes, one inverse is quicker than sweeps for every row."""


@network_command
@click.option(
    "--measure", "name", type=click.Choice(list(PAIR_MEASURES)), default="erdos", show_default=True
)
@click.option("--node", "wanted", multiple=True, metavar="LABEL", help="[default: every node]")
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Only each node's K closest.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .npy or .nc file."
)
@plot_option("proximity.png", "a heat map")
def proximity(
    network: Network,
    name: str,
    wanted: tuple[str, ...],
    top: int | None,
    out: Path | None,
    plot: Path | None,
    **parameters: float | None,
) -> None:
    """List how close the nodes of FILE are, closest first.

    The value is the matrix entry [node, other]: for erdos the closeness from other to the target
    node, for first-passage the time from node to other.
    """
    measure, labels = PAIR_MEASURES[name], network.labels
    check_destination("--out", out, SUFFIXES)
    if out is not None and top is not None and out.suffix.lower() != ".csv":
        raise ValueError(f"a {out.suffix} file holds whole rows; leave out --top, or write a .csv")
    nodes = list(dict.fromkeys(map(network.index, wanted))) or range(len(labels))
    compute = prepare(PAIR_MEASURES, [name], network.graph, parameters)[name]
    if network.graph.directed and name == "first-passage":
        notify(
            "on a directed graph the time is inf wherever a walk may get stuck; see --undirected"
        )
    by_inverse = name in ("katz", "pagerank") and not wanted and len(labels) <= INVERSE_LIMIT
    if measure.takes_rows and not by_inverse:
        blocks = _by_rows(compute, nodes, len(labels))
    else:
        blocks = _at_once(compute, nodes)
    row_labels = [labels[node] for node in nodes]
    heat_map = HeatMap(row_labels, labels)
    if plot is not None:
        blocks = heat_map.watch(blocks)

    if out is not None:
        write_pairs(
            out, blocks, labels, nodes, name=name, top=top, large_is_close=measure.large_is_close
        )
    elif plot is not None and not wanted and top is None:
        deque(blocks, maxlen=0)  # Whoever asks for a picture does not want n² lines as well.
    else:
        rows = pair_rows(blocks, labels, top=top, large_is_close=measure.large_is_close)
        show_table(None, {"node": row_labels, "other": labels, "value": None}, rows)
    if plot is not None:
        heat_map.draw(plot, name, large_is_close=measure.large_is_close)
        notify(f"drew {plot}")


proximity.params += parameter_options(PAIR_MEASURES)


def _at_once(compute: Callable[..., Any], nodes: Sequence[int]) -> Iterator[RowBlock]:
    with elapsed_time():
        matrix = np.asarray(compute())
    for node in nodes:
        yield [node], matrix[node][None]


def _by_rows(
    compute: Callable[..., Any], nodes: Sequence[int], num_nodes: int
) -> Iterator[RowBlock]:
    """Rows in blocks of one size, so that memory is bounded and all share one compilation."""
    size = min(len(nodes), max(16, BLOCK_ENTRIES // num_nodes // 16 * 16))
    with progress_bar(len(nodes)) as bar:
        for start in range(0, len(nodes), size):
            block = nodes[start : start + size]
            values = np.asarray(compute(rows=np.resize(block, size)))
            bar.update(len(block))
            yield block, values[: len(block)]
