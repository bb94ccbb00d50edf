"""`jaxnet communities`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
import numpy as np
from jaxtyping import Int

from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command, undirected_in_float32
from jaxnet.communities.tiers import tiers
from jaxnet.graph.measure import Input
from jaxnet.io.network import Network
from jaxnet.plots.network import FIGURE_SIZE, draw
from jaxnet.plots.style import figure_file
from jaxnet.queries.parts import cut

LARGE = 2000
"""Past this many nodes, a tier takes too long to be computed unasked."""


@with_progress
@network_command
@click.option(
    "--tiers",
    "num_tiers",
    type=click.IntRange(min=0),
    metavar="K",
    help=f"Coarser tiers to add.  [default: all up to {LARGE:,} nodes, and otherwise none]",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv file.")
@plot_option("communities.png", "the network in the colours of its communities")
def communities(
    network: Network, progress: Progress, num_tiers: int | None, out: Path | None, plot: Path | None
) -> None:
    """Find the communities of FILE by Erdős numbers, and the tiers of larger groups above them."""
    check_destination("--out", out, [".csv"])
    size = network.graph.num_nodes
    if num_tiers is None and size > LARGE:
        notify("on a network this large each coarser tier takes as long again; --tiers K adds them")
        num_tiers = 0

    def cut_up(tier: int) -> Iterator[Int[np.ndarray, " rows"]]:
        progress.begin(f"tier {tier}" if tier else "communities")
        for part in cut(range(size), size):
            yield np.where(np.arange(part.padded.size) < len(part.items), part.padded, size)
            progress.reach(part.share)

    with undirected_in_float32(network, "communities need") as graph:
        found = tiers(Input(graph, "erdos_communities"), cut_up)
        columns = [
            _by_size(np.asarray(x))
            for x in islice(found, None if num_tiers is None else num_tiers + 1)
        ]

    progress.begin("writing")
    counts = [f"{labels.max() + 1:,}" for labels in columns]
    notify(f"communities: {counts[0]}" + "".join(f", then {count}" for count in counts[1:]))
    names = ["community", *(f"tier_{tier}" for tier in range(1, len(columns)))]
    order = np.lexsort(columns).tolist()
    labels = [network.labels[node] for node in order]
    rows = zip(labels, *(map(str, column[order]) for column in columns), strict=True)
    show_table(out, {"node": labels, **dict.fromkeys(names)}, rows)
    if plot is not None:
        progress.begin("drawing")
        with figure_file(plot, FIGURE_SIZE) as figure:
            draw(network, columns[0], ax=figure.add_subplot(), label="community", categorical=True)
        notify(f"drew {plot}")


def _by_size(labels: Int[np.ndarray, " nodes"]) -> Int[np.ndarray, " nodes"]:
    """The largest community gets the number 0."""
    ranks: np.ndarray = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return ranks
