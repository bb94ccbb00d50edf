"""What the commands on a network file share: the options that say how to read it."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click
import jax
import numpy as np

import jaxnet
from jaxnet.cli.choice_lists import ListingCommand
from jaxnet.cli.output import notify
from jaxnet.io.network import Network
from jaxnet.io.readers.formats import FORMATS

READING_OPTIONS = [
    click.Option(["--directed/--undirected"], default=None, help="[default: as the file says]"),
    click.Option(["--weight"], metavar="NAME", help="The attribute or column with the weights."),
    click.Option(["--unweighted"], is_flag=True, help="Ignore the weights."),
    click.Option(["--count-repeats"], is_flag=True, help="Count repeated edges as weight."),
    click.Option(["--format"], type=click.Choice(FORMATS), help="[default: from the content]"),
    click.Option(["--header/--no-header"], default=None, help="Whether row 1 names the columns."),
    click.Option(["--source"], metavar="COLUMN", help="Where edges start: a name or a number."),
    click.Option(["--target"], metavar="COLUMN", help="Where edges end."),
    click.Option(["--delimiter"], metavar="CHAR", help="Between cells; 'tab' is a tab."),
    click.Option(["--decimal"], metavar="CHAR", help="The decimal mark, '.' or ','."),
    click.Option(["--comments"], metavar="CHARS", help="What starts a comment line."),
    click.Option(["--encoding"], help="[default: utf-8]"),
]


def network_command(function: Callable[..., None]) -> click.Command:
    """A command on a network file. `function` gets the network first, and computes in float64."""

    @click.command(cls=ListingCommand)
    @click.argument("file", type=click.Path(path_type=Path))
    @wraps(function)
    def command(file: Path, largest_component: bool, **options: Any) -> None:
        reading = {str(option.name): options.pop(str(option.name)) for option in READING_OPTIONS}
        if (out := options.get("out")) and out.exists() and file.exists() and out.samefile(file):
            raise ValueError(f"--out would overwrite the network's own file, {file}")
        with jax.enable_x64(True):
            network = jaxnet.read_graph(file, **reading)
            if network.notice:
                notify(network.notice)
            function(_largest_component(network) if largest_component else network, **options)

    largest = click.Option(["--largest-component"], is_flag=True, help="Leave out all other nodes.")
    command.params += [largest, *READING_OPTIONS]
    return command


def _largest_component(network: Network) -> Network:
    """The other nodes are removed, not masked, since time and memory go with the size."""
    graph = network.graph
    inside = np.asarray(jaxnet.largest_component(graph).node_mask)
    kept, new_index = np.flatnonzero(inside).tolist(), np.cumsum(inside) - 1
    senders, receivers, weights = map(np.asarray, (graph.senders, graph.receivers, graph.weights))
    edges = inside[senders] & inside[receivers]
    if len(kept) < graph.num_nodes:
        notify(f"kept the largest component: {len(kept):,} of {graph.num_nodes:,} nodes")
    component = jaxnet.Graph.from_edges(
        new_index[senders[edges]],
        new_index[receivers[edges]],
        weights[edges],
        num_nodes=len(kept),
        directed=graph.directed,
    )
    return replace(
        network,
        graph=component,
        labels=tuple(network.labels[node] for node in kept),
        attributes={k: tuple(v[node] for node in kept) for k, v in network.attributes.items()},
        num_loops=int((senders == receivers)[edges].sum()),
    )
