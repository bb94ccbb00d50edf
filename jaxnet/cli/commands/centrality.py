"""`jaxnet centrality`."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import jax
import numpy as np
from jaxtyping import Float

from jaxnet.cli.measures import Computation, parameter_options, prepare
from jaxnet.cli.nulls import Null, against_null
from jaxnet.cli.output import (
    check_destination,
    explain,
    notify,
    plot_option,
    show_table,
    with_digits,
)
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command
from jaxnet.core.checks import ConvergenceError
from jaxnet.core.hardware import is_out_of_memory
from jaxnet.io.network import Network
from jaxnet.plots.agreement import plot_agreement
from jaxnet.plots.outliers import plot_outliers
from jaxnet.queries.declaration import CENTRALITIES

DEFAULTS = ("degree", "erdos", "pagerank")
ALL = tuple(dict.fromkeys([*DEFAULTS, *CENTRALITIES]))
LARGE = 2000
"""Past this many nodes, seven digits of every Erdős number are not worth their time."""
NULL_DIGITS = 3


@with_progress
@network_command
@click.option(
    "--measure",
    "typed",
    type=click.Choice([*ALL, "all"]),
    multiple=True,
    default=DEFAULTS,
    show_default=True,
    help="One or more.",
)
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Only the first K nodes.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv file.")
@click.option(
    "--null",
    "copies",
    type=click.IntRange(min=2),
    metavar="N",
    help="Add z and p against N rewired copies with the same degrees.",
)
@click.option("--connected", is_flag=True, help="For --null: keep every component connected.")
@click.option("--seed", default=0, show_default=True, help="For --null.")
@plot_option("centrality.png", "how far the measures agree, or with --null who stands out")
def centrality(
    network: Network,
    progress: Progress,
    typed: tuple[str, ...],
    top: int | None,
    out: Path | None,
    copies: int | None,
    connected: bool,
    seed: int,
    plot: Path | None,
    **parameters: float | None,
) -> None:
    """Score the nodes of FILE, and rank them by the first measure."""
    check_destination("--out", out, [".csv"])
    names = list(dict.fromkeys(n for t in typed for n in (ALL if t == "all" else [t])))
    if plot is not None and len(names) < 2 and copies is None:
        raise ValueError("--plot compares measures, so give at least two, or --null")
    if connected and copies is None:
        raise ValueError("--connected is about the copies of --null, so give their number")
    large = network.graph.num_nodes > LARGE
    computations = prepare(CENTRALITIES, names, network, parameters, quick=large)
    asked_for = [
        each
        for each in computations
        if each.name in typed or any(parameters[own] is not None for own in each.measure.parameters)
    ]
    for each in asked_for[1:] if large else ():
        _check_without_computing(each)
    scores, tests = {}, {}
    for number, each in enumerate(computations, 1):
        title = f"{each.name} ({number} of {len(names)})" if len(names) > 1 else each.name
        with _left_out_on_failure(each.name, unless=each in asked_for):
            scores[each.name] = _scores(each, progress, title)
            if copies is not None:
                null = Null(copies, seed, connected)
                tests[each.name] = against_null(each, null, progress, title)

    progress.begin("writing")
    order = np.argsort(-next(iter(scores.values())), kind="stable")[:top]
    labels = [network.labels[node] for node in order.tolist()]
    columns = {}
    for each in (each for each in computations if each.name in scores):
        statistics = {f"{each.name}_{name}": x for name, x in tests.get(each.name, {}).items()}
        for name, values in {each.name: scores[each.name], **statistics}.items():
            digits = NULL_DIGITS if name in statistics else each.digits
            columns[name] = [x if out else with_digits(x, digits) for x in values[order].tolist()]
    rows = zip(labels, *columns.values(), strict=True)
    show_table(out, {"node": labels, **dict.fromkeys(columns)}, rows)
    if plot is not None:
        progress.begin("drawing")
        if tests:
            plot_outliers(network, tests, plot)
        else:
            plot_agreement(scores, plot)
        notify(f"drew {plot}")


centrality.params += parameter_options(CENTRALITIES)


def _check_without_computing(computation: Computation) -> None:
    """A bad parameter or a lack of memory should not wait for the measures before it."""
    function, graph = computation.measure.function, computation.network.graph
    jax.eval_shape(lambda: function(graph, **computation.options))


@contextmanager
def _left_out_on_failure(name: str, *, unless: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if unless or not (
            isinstance(error, ValueError | ConvergenceError) or is_out_of_memory(error)
        ):
            raise
        notify(f"left out {name}: {explain(error)}")


def _scores(
    computation: Computation, progress: Progress, title: str
) -> Float[np.ndarray, " nodes"]:
    if "rows" not in inspect.signature(computation.measure.function).parameters:
        return computation.whole(progress, title)
    parts = computation.by_rows(progress, title, range(computation.network.graph.num_nodes))
    return np.concatenate([scores for _, scores in parts])
