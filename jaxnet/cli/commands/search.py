"""`jaxnet search`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import click
import jax
import numpy as np
from jaxtyping import Bool, Float, Int

import jaxnet
from jaxnet.cli.forecast import forecast
from jaxnet.cli.measures import notify_of_ignored_weights
from jaxnet.cli.output import check_destination, notify, plot_option, show_table
from jaxnet.cli.progress import Progress, with_progress
from jaxnet.cli.reading import network_command
from jaxnet.core.arguments import MAX_INDEX, as_rate
from jaxnet.core.checks import enforce
from jaxnet.core.hardware import free_memory
from jaxnet.dynamics.searching.guidance import all_kinds, ignores_weights, shared_neighbours
from jaxnet.dynamics.searching.navigability import (
    Outcome,
    Pairs,
    along_paths,
    sample_pairs,
    summarize,
)
from jaxnet.io.network import Network
from jaxnet.plots.search import Trace, plot_searches
from jaxnet.queries.declaration import PAIR_MEASURES, PairMeasure
from jaxnet.queries.parts import cut, cut_rows

DEFAULT_KINDS = ("katz", "erdos", "resistance", "simsek-jensen", "degree", "none")
DEFAULT_FRACTIONS = (0.05, 0.5, 0.9, 0.99)
COUNT: dict[str, Any] = {"type": click.IntRange(1, MAX_INDEX), "metavar": "N", "show_default": True}


class Guide(NamedTuple):
    """One line of the table."""

    kind: str
    options: dict[str, float]
    requested: bool
    """What the user asked for fails with an error. The rest is left out with a notice."""

    @property
    def label(self) -> str:
        return ", ".join([self.kind, *(f"{name} {x}" for name, x in self.options.items())])


@with_progress
@network_command
@click.option(
    "--guidance",
    "kinds",
    type=click.Choice(all_kinds()),
    multiple=True,
    help=f"May be repeated.  [default: {', '.join(DEFAULT_KINDS)}]",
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
    progress: Progress,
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
    enforce([as_rate(rules["temperature"], "--temperature", np.float64)[1]])
    guides = _guides(kinds, fractions, alphas)
    graph, rng, key = network.graph, np.random.default_rng(seed), jax.random.key(seed)
    _require_memory(graph.num_nodes, min(num_targets, graph.num_nodes), agents, rules["max_hops"])

    results: list[tuple[Guide, Outcome]] = []
    traces: list[Trace] = []
    notices: list[str] = []
    progress.begin("sampling pairs")
    pairs = sample_pairs(rng, graph, num_targets, agents)
    is_known = rng.random((pairs.targets.size, graph.num_nodes)) < known
    if plot:
        degrees = jaxnet.search_guidance(graph, "degree", pairs.targets)
        profiled = [degrees, shared_neighbours(graph, pairs.targets)]
    for number, guide in enumerate(guides):
        measure = PAIR_MEASURES.get(guide.kind)
        if measure and not measure.rows and guide.requested:
            progress.begin(guide.kind, _seconds_for_all_pairs(network, measure))
        elif progress.stage.name != "searching":
            progress.begin("searching")
        guiding, walking = (_part_of(progress, 2 * number + k, 2 * len(guides)) for k in (0, 1))
        guidance = _guidance(graph, guide, pairs.targets, is_known, notices, guiding)
        if guidance is None:
            continue
        searches = _send_agents(key, graph, guidance, pairs, rules, walking)
        results.append((guide, outcome := summarize(pairs, searches)))
        if plot:
            means = (along_paths(pairs, searches, values) for values in profiled)
            traces.append(Trace(guide.kind, guide.label, outcome, *means))
    blind = [guide.kind for guide, _ in results if ignores_weights(guide.kind)]
    notify_of_ignored_weights(network, [*blind, "stretch"])
    sample = f"{pairs.sources.size:,} searches for {pairs.targets.size:,} targets"
    for notice in [*dict.fromkeys(notices), f"each line is from the same {sample}"]:
        notify(notice)
    _report(results, "alpha" if alphas else "fraction", out)
    if plot:
        progress.begin("drawing")
        plot_searches(traces, plot, title=sample)


def _require_memory(num_nodes: int, num_targets: int, agents: int, max_hops: int) -> None:
    """A target has about six rows of floats. An agent has as many numbers, and three paths."""
    needed = num_targets * (48 * num_nodes + agents * (48 + 12 * (max_hops + 1)))
    if needed > (free := free_memory()):
        raise ValueError(
            f"{num_targets * agents:,} searches of up to {max_hops:,} hops need about "
            f"{needed / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB are free; "
            "lower --agents, --num-targets or --max-hops"
        )


def _seconds_for_all_pairs(network: Network, measure: PairMeasure) -> float | None:
    if measure.needs_undirected:
        network = replace(network, graph=network.graph.to_undirected())
    return forecast(measure.function, network, measure.cost) if measure.cost else None


def _part_of(progress: Progress, number: int, count: int) -> Callable[[float], None]:
    return lambda share: progress.reach((number + share) / count)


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


def _guidance(
    graph: jaxnet.Graph,
    guide: Guide,
    targets: Int[np.ndarray, " targets"],
    known: Bool[np.ndarray, "targets nodes"],
    notices: list[str],
    reach: Callable[[float], None],
) -> Float[np.ndarray, "targets nodes"] | None:
    """None if it is left out. Notices are collected, since several guides may give the same."""
    kind, measure, everyone = guide.kind, PAIR_MEASURES.get(guide.kind), range(targets.size)
    if graph.directed and measure and measure.needs_undirected:
        notices.append(
            f"{kind} is undefined on a directed graph, so it is computed with the larger "
            "weight of each pair; agents still follow the arcs"
        )
        graph = graph.to_undirected()
    guidance = np.empty(known.shape)
    try:
        for _, rows, share in cut_rows(measure, everyone, graph.num_nodes):
            guidance[rows] = jaxnet.search_guidance(
                graph, kind, targets[rows], known=known[rows], **guide.options
            )
            reach(share)
    except (ValueError, jaxnet.ConvergenceError) as error:
        if guide.requested:
            raise
        why = "as undefined" if isinstance(error, ValueError) else "since it did not converge"
        notices.append(f"left out {kind} {why}: {error}")
        return None
    return guidance


def _send_agents(
    key: jax.Array,
    graph: jaxnet.Graph,
    guidance: Float[np.ndarray, "targets nodes"],
    pairs: Pairs,
    rules: dict[str, Any],
    reach: Callable[[float], None],
) -> jaxnet.Searches:
    num_targets, agents = pairs.sources.shape
    parts = []
    for block in cut(range(agents), -(-num_targets * rules["max_hops"] // 8)):
        sources = pairs.sources[:, block.padded]
        searches = jaxnet.search(key, graph, guidance, sources, pairs.targets, **rules)
        parts.append([np.asarray(field)[:, : len(block.items)] for field in searches])
        key = jax.random.split(key)[0]
        reach(block.share)
    fields: Any = (np.concatenate(field, axis=1) for field in zip(*parts, strict=True))
    return jaxnet.Searches(*fields)


def _report(results: Sequence[tuple[Guide, Outcome]], parameter: str, out: Path | None) -> None:
    show: Any = "{:.3f}".format if out is None else float
    rows = [
        [guide.kind, str(guide.options.get(parameter, ""))]
        + ["" if np.isnan(value) else show(value) for value in outcome]
        for guide, outcome in results
    ]
    kinds = [guide.kind for guide, _ in results]
    show_table(out, {"guidance": kinds, **dict.fromkeys([parameter, *Outcome._fields])}, rows)
