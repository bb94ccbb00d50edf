"""`jaxnet proximity`."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from jaxnet.cli.measures import Computation, parameter_options, prepare
from jaxnet.cli.output import check_destination, notify, plot_option, show_table, with_digits
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command
from jaxnet.io.network import Network
from jaxnet.io.writers.pairs import SUFFIXES, RowBlock, pair_rows, write_pairs
from jaxnet.plots.coloured_network import ColouredNetwork
from jaxnet.plots.heat_map import HeatMap
from jaxnet.plots.network import can_draw
from jaxnet.queries.declaration import PAIR_MEASURES
from jaxnet.queries.parts import is_best_whole
from jaxnet.queries.request import own_parameters


@with_progress
@network_command
@click.option(
    "--measure",
    "name",
    type=click.Choice(sorted(PAIR_MEASURES)),
    default="erdos",
    show_default=True,
)
@click.option(
    "--node", "wanted", multiple=True, metavar="LABEL", help="A row.  [default: every node]"
)
@click.option("--to", multiple=True, metavar="LABEL", help="A column.  [default: every node]")
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Only each node's K closest.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .npy or .nc file."
)
@plot_option("proximity.png", "the network coloured by one row or column, or else a heat map")
def proximity(
    network: Network,
    progress: Progress,
    name: str,
    wanted: tuple[str, ...],
    to: tuple[str, ...],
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
    nodes, others = (
        list(dict.fromkeys(map(network.index, named))) or range(len(labels))
        for named in (wanted, to)
    )
    (computation,) = prepare(PAIR_MEASURES, [name], network, parameters)
    if network.graph.directed and name == "first-passage":
        notify(
            "on a directed graph the time is inf wherever a walk may get stuck; see --undirected"
        )
    is_listed = out is None or out.suffix.lower() == ".csv"
    blocks = _compute(computation, progress, nodes, others if to else None, ranked=is_listed)
    if plot is not None:
        is_one = len(set(wanted)) + len(set(to)) == 1
        picture = (
            ColouredNetwork(network, nodes[0] if wanted else others[0], is_row=bool(wanted))
            if is_one and can_draw(network)
            else HeatMap(labels, nodes, others)
        )
        blocks = picture.watch(blocks)
    ranking: dict[str, Any] = {"top": top, "by_other": bool(to and not wanted)}
    if out is not None:
        write_pairs(out, blocks, labels, nodes, others, name=name, **ranking)
    elif plot is not None and not (wanted or to or top):
        deque(blocks, maxlen=0)  # Whoever asks for a picture does not want n² lines as well.
    else:
        rows = pair_rows(blocks, labels, others, **ranking)
        shown = ((node, other, with_digits(x, computation.digits)) for node, other, x in rows)
        show_table(
            None, {"node": [labels[node] for node in nodes], "other": labels, "value": None}, shown
        )
    if plot is not None:
        progress.begin("drawing")
        picture.draw(plot, name, large_is_close=measure.large_is_close)
        notify(f"drew {plot}")


proximity.params += parameter_options(PAIR_MEASURES)


def _compute(
    computation: Computation,
    progress: Progress,
    nodes: Sequence[int],
    others: Sequence[int] | None,
    *,
    ranked: bool,
) -> Iterator[RowBlock]:
    name, measure = computation.name, PAIR_MEASURES[computation.name]
    selection: dict[str, Any] = {} if others is None else {"columns": others}
    if ranked and "log" in own_parameters(measure.function):
        selection["log"] = True  # The order stays right where the values underflow.

    def block(nodes: Sequence[int], values: np.ndarray) -> RowBlock:
        closeness = values if measure.large_is_close else -values
        return RowBlock(nodes, np.exp(values) if "log" in selection else values, closeness)

    size = computation.network.graph.num_nodes
    if others is not None and measure.rows and measure.has_columns and len(others) < len(nodes):
        progress.begin(name)
        rows = None if isinstance(nodes, range) else nodes
        yield block(nodes, computation.call(rows=rows, **selection))
    elif is_best_whole(measure, len(nodes), size):
        selection.pop("columns", None)
        matrix = computation.whole(progress, name, **selection)
        progress.begin("writing")
        for done, node in enumerate(nodes, 1):
            yield block([node], matrix[node, others or slice(None)][None])
            progress.reach(done / len(nodes))
    else:
        for part in computation.by_rows(progress, name, nodes, **selection):
            yield block(*part)
