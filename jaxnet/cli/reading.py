"""What the commands on a network file share: the options that say how to read it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
from jaxnet.io.read import located
from jaxnet.io.readers.formats import FORMATS

READING_OPTIONS = [
    click.Option(["--directed/--undirected"], default=None, help="[default: as the file says]"),
    click.Option(["--weight"], metavar="NAME", help="The attribute or column with the weights."),
    click.Option(["--unweighted"], is_flag=True, help="Ignore the weights."),
    click.Option(["--count-repeats"], is_flag=True, help="Count repeated edges as weight."),
    click.Option(["--bipartite"], is_flag=True, help="Sources and targets are different nodes."),
    click.Option(["--part"], metavar="NAME", help="The relation, matrix, sheet or zipped file."),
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
        out, own = options.get("out"), located(file)
        if out and out.exists() and own.exists() and out.samefile(own):
            raise ValueError(f"--out would overwrite the network's own file, {file}")
        with jax.enable_x64(True):
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                network = jaxnet.read_graph(file, **reading)
            if network.notice:
                notify(network.notice)
            function(_largest_component(network) if largest_component else network, **options)

    largest = click.Option(["--largest-component"], is_flag=True, help="Leave out all other nodes.")
    command.params += [largest, *READING_OPTIONS]
    return command


@contextmanager
def undirected_in_float32(network: Network, subject: str) -> Iterator[jaxnet.Graph]:
    """For a command whose result has no digits to gain from float64, which takes twice the time."""
    graph = network.graph
    if graph.directed:
        notify(f"{subject} an undirected graph: each pair keeps the larger of its two weights")
        graph = graph.to_undirected()
    weights = np.asarray(graph.weights)
    with jax.enable_x64(False):
        yield graph.with_weights(weights / (weights.max(initial=0) or 1))


def _largest_component(network: Network) -> Network:
    component = network.subgraph(jaxnet.largest_component(network).node_mask)
    if (kept := len(component.labels)) < len(network.labels):
        notify(f"kept the largest component: {kept:,} of {len(network.labels):,} nodes")
    return component
