"""`jaxnet proximity`."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from jaxnet.cli.blocks import BLOCK_ENTRIES, cut
from jaxnet.cli.measures import PAIR_MEASURES, Computation, parameter_options, prepare
from jaxnet.cli.output import check_destination, notify, plot_option, show_table, with_digits
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command
from jaxnet.io.network import Network
from jaxnet.io.writers.pairs import SUFFIXES, RowBlock, pair_rows, write_pairs
from jaxnet.plots.heat_map import HeatMap

INVERSE_LIMIT = 6000
"""Up to this many nodes, one inverse is quicker than steps for every row."""


@with_progress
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
    progress: Progress,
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
    (computation,) = prepare(PAIR_MEASURES, [name], network, parameters)
    if network.graph.directed and name == "first-passage":
        notify(
            "on a directed graph the time is inf wherever a walk may get stuck; see --undirected"
        )
    by_inverse = name in ("katz", "pagerank") and not wanted and len(labels) <= INVERSE_LIMIT
    compute = _by_rows if measure.takes_rows and not by_inverse else _at_once
    row_labels = [labels[node] for node in nodes]
    heat_map = HeatMap(row_labels, labels)
    blocks = compute(computation, nodes, progress)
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
        shown = ((node, other, with_digits(x, computation.digits)) for node, other, x in rows)
        show_table(None, {"node": row_labels, "other": labels, "value": None}, shown)
    if plot is not None:
        progress.begin("drawing")
        heat_map.draw(plot, name, large_is_close=measure.large_is_close)
        notify(f"drew {plot}")


proximity.params += parameter_options(PAIR_MEASURES)


def _at_once(
    computation: Computation, nodes: Sequence[int], progress: Progress
) -> Iterator[RowBlock]:
    matrix = computation.whole(progress, computation.name)
    progress.begin("writing")
    for done, node in enumerate(nodes, 1):
        yield [node], matrix[node][None]
        progress.reach(done / len(nodes))


def _by_rows(
    computation: Computation, nodes: Sequence[int], progress: Progress
) -> Iterator[RowBlock]:
    progress.begin(computation.name)
    for block in cut(nodes, BLOCK_ENTRIES // computation.network.graph.num_nodes):
        values = computation.call(computation.measure.function, rows=block.padded)
        yield block.items, values[: len(block.items)]
        progress.reach(block.share)
