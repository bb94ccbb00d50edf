"""`jaxnet search`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import jax
import numpy as np

import jaxnet
from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import elapsed_time
from jaxnet.cli.reading import network_command
from jaxnet.core.arguments import MAX_INDEX
from jaxnet.dynamics.searching.guidance import KINDS, shared_neighbours
from jaxnet.dynamics.searching.navigability import Outcome, along_paths, sample_pairs, summarize
from jaxnet.io.network import Network
from jaxnet.plots.search import Trace, plot_searches

DEFAULT_KINDS = [kind for kind in KINDS if kind != "hops"]
DEFAULT_FRACTIONS = (0.05, 0.5, 0.9, 0.99)
NEED_UNDIRECTED = ("erdos", "resistance")
RESISTANCE_LIMIT = 3000
"""Resistance has no single rows. Up to this many nodes, all pairs take seconds."""
COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N", "show_default": True}


class Guide(NamedTuple):
    """One line of the table."""

    kind: str
    options: dict[str, float]
    requested: bool
    """What the user asked for fails with an error. The rest is left out with a notice."""

    @property
    def label(self) -> str:
        return ", ".join([self.kind, *(f"{name} {x}" for name, x in self.options.items())])


@network_command
@click.option(
    "--guidance",
    "kinds",
    type=click.Choice(list(KINDS)),
    multiple=True,
    help="May be repeated.  [default: all but hops]",
)
@click.option(
    "--fraction",
    "fractions",
    type=float,
    multiple=True,
    help="Katz: α as a share of 1/λ₁; may be repeated.  "
    f"[default: {', '.join(map(str, DEFAULT_FRACTIONS))}]",
)
@click.option(
    "--alpha",
    "alphas",
    type=float,
    multiple=True,
    help="Katz: α itself, which a graph without cycles needs.",
)
@click.option("--num-targets", default=64, help="Targets to sample.", **COUNT)
@click.option("--agents", default=64, help="Sources to sample for each target.", **COUNT)
@click.option("--max-hops", default=100, help="Steps after which an agent gives up.", **COUNT)
@click.option("--temperature", type=float, default=0.0, help="[default: 0, which is greedy]")
@click.option("--revisit", is_flag=True, help="Agents have no memory of where they have been.")
@click.option(
    "--known",
    type=float,
    default=1.0,
    metavar="SHARE",
    help="The share of the nodes whose guidance agents know.  [default: 1]",
)
@click.option("--seed", type=click.IntRange(0, MAX_INDEX), default=0, help="[default: 0]")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv file.")
@plot_option("search.png", "the results")
def search(
    network: Network,
    kinds: tuple[str, ...],
    fractions: tuple[float, ...],
    alphas: tuple[float, ...],
    num_targets: int,
    agents: int,
    known: float,
    seed: int,
    out: Path | None,
    plot: Path | None,
    **rules: Any,
) -> None:
    """Measure how well agents that see only their neighbours find their way through FILE.

    Success is the share of reachable pairs in which the agent arrives. Stretch is its hops over
    those of a shortest path, averaged over the successful searches.
    """
    check_destination("--out", out, [".csv"])
    if not 0 <= known <= 1:
        raise ValueError(f"--known must be between 0 and 1, but is {known}")
    guides = _guides(kinds, fractions, alphas)
    graph, rng, key = network.graph, np.random.default_rng(seed), jax.random.key(seed)
    pairs = sample_pairs(rng, graph, num_targets, agents)
    is_known = rng.random((pairs.targets.size, graph.num_nodes)) < known

    results: list[tuple[Guide, Outcome]] = []
    traces: list[Trace] = []
    notices: list[str] = []
    if plot:
        degrees = jaxnet.search_guidance(graph, "degree", pairs.targets)
        profiled = [degrees, shared_neighbours(graph, pairs.targets)]
    with elapsed_time():
        for guide, guidance in _each_guidance(graph, guides, pairs.targets, is_known, notices):
            searches = jaxnet.search(key, graph, guidance, pairs.sources, pairs.targets, **rules)
            results.append((guide, outcome := summarize(pairs, searches)))
            if plot:
                means = (along_paths(pairs, searches, values) for values in profiled)
                traces.append(Trace(guide.kind, guide.label, outcome, *means))
    sample = f"{pairs.sources.size:,} searches for {pairs.targets.size:,} targets"
    for notice in [*dict.fromkeys(notices), f"each line is from the same {sample}"]:
        notify(notice)
    _report(results, "alpha" if alphas else "fraction", out)
    if plot:
        plot_searches(traces, plot, title=sample)


def _guides(
    kinds: Sequence[str], fractions: Sequence[float], alphas: Sequence[float]
) -> list[Guide]:
    if fractions and alphas:
        raise ValueError("give --fraction or --alpha, not both")
    name, values = ("alpha", alphas) if alphas else ("fraction", fractions)
    if values and kinds and "katz" not in kinds:
        raise ValueError(f"--{name} belongs to --guidance katz")
    katz = [
        Guide("katz", {name: value}, requested=bool(kinds or values))
        for value in dict.fromkeys(values or DEFAULT_FRACTIONS)
    ]
    return [
        guide
        for kind in dict.fromkeys(kinds or DEFAULT_KINDS)
        for guide in (katz if kind == "katz" else [Guide(kind, {}, requested=bool(kinds))])
    ]


def _each_guidance(
    graph: jaxnet.Graph, guides: Sequence[Guide], targets: Any, known: Any, notices: list[str]
) -> Iterator[tuple[Guide, jax.Array]]:
    """Notices are collected, since printing would break into the progress line."""
    for guide in guides:
        kind, source = guide.kind, graph
        if kind == "resistance" and graph.num_nodes > RESISTANCE_LIMIT and not guide.requested:
            notices.append(
                f"left out resistance as too costly: it needs all pairs of {graph.num_nodes:,} "
                "nodes; --guidance resistance tries it anyway"
            )
            continue
        if graph.directed and kind in NEED_UNDIRECTED:
            notices.append(
                f"{kind} is undefined on a directed graph, so it is computed with the larger "
                "weight of each pair; agents still follow the arcs"
            )
            source = graph.to_undirected()
        try:
            guidance = jaxnet.search_guidance(source, kind, targets, known=known, **guide.options)
        except (ValueError, jaxnet.ConvergenceError) as error:
            if guide.requested:
                raise
            why = "as undefined" if isinstance(error, ValueError) else "since it did not converge"
            notices.append(f"left out {kind} {why}: {error}")
        else:
            yield guide, guidance


def _report(results: Sequence[tuple[Guide, Outcome]], parameter: str, out: Path | None) -> None:
    show: Any = "{:.3f}".format if out is None else float
    rows = [
        [guide.kind, str(guide.options.get(parameter, ""))]
        + ["" if np.isnan(value) else show(value) for value in outcome]
        for guide, outcome in results
    ]
    kinds = [guide.kind for guide, _ in results]
    show_table(out, {"guidance": kinds, **dict.fromkeys([parameter, *Outcome._fields])}, rows)
