"""`jaxnet centrality`."""

from pathlib import Path

import click
import numpy as np

from jaxnet.cli.measures import CENTRALITIES, parameter_options, prepare
from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import elapsed_time
from jaxnet.cli.reading import network_command
from jaxnet.core.checks import ConvergenceError
from jaxnet.io.network import Network
from jaxnet.plots.agreement import plot_agreement


@network_command
@click.option(
    "--measure",
    "typed",
    type=click.Choice([*CENTRALITIES, "all"]),
    multiple=True,
    default=("degree", "erdos", "pagerank"),
    show_default=True,
    help="One or more.",
)
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Only the first K nodes.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv file.")
@plot_option("centrality.png", "how far the measures agree")
def centrality(
    network: Network,
    typed: tuple[str, ...],
    top: int | None,
    out: Path | None,
    plot: Path | None,
    **parameters: float | None,
) -> None:
    """Score the nodes of FILE, and rank them by the first measure."""
    check_destination("--out", out, [".csv"])
    names = list(dict.fromkeys(n for t in typed for n in (CENTRALITIES if t == "all" else [t])))
    if plot is not None and len(names) < 2:
        raise ValueError("--plot compares measures, so give at least two")
    scores = {}
    for name, compute in prepare(CENTRALITIES, names, network.graph, parameters).items():
        try:
            with elapsed_time():
                scores[name] = np.asarray(compute())
        except (ValueError, ConvergenceError) as error:
            asked_for = any(parameters[own] is not None for own in CENTRALITIES[name].parameters)
            if name in typed or asked_for:
                raise
            notify(f"left out {name}: {error}")

    table = np.column_stack(list(scores.values()))
    order = np.argsort(-table[:, 0], kind="stable")[:top].tolist()
    labels = [network.labels[node] for node in order]
    rows = ((label, *table[node].tolist()) for label, node in zip(labels, order, strict=True))
    show_table(out, {"node": labels, **dict.fromkeys(scores)}, rows)
    if plot is not None:
        plot_agreement(scores, plot)
        notify(f"drew {plot}")


centrality.params += parameter_options(CENTRALITIES)
